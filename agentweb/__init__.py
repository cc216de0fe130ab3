"""Let a coding agent drive an Android device, and watch it in a browser."""

__version__ = "0.1.0"
