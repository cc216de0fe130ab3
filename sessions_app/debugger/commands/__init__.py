"""Importing these modules declares their commands, in the order that the help lists them."""

from . import attaching, breakpoints, events, observe, steps, values  # noqa: F401
