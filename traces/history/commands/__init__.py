"""Importing these modules declares their commands, in the order that the help lists them."""

from . import archives, reading, retention, summaries  # noqa: F401
