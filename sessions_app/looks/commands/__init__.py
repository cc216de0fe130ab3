"""Importing these modules declares their commands, and what they add to a report."""

from sessions_app.looks import reporting  # noqa: F401

from . import audit, screenshots  # noqa: F401
