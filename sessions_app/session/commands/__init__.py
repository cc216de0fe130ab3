"""Importing these modules declares their commands, in the order that the help lists them."""

from . import sessions, health, batch, capabilities, long_work, tracing  # noqa: F401, I001
