"""Importing these modules declares their commands."""

from . import audit, screenshots  # noqa: F401
