"""Importing these modules declares their commands."""

from . import capturing, checks, reading, stubs  # noqa: F401
