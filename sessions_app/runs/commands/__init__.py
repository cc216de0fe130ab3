"""Importing these modules declares their commands, in the order that the help lists them."""

from . import flows, recording, replay, runs, suites  # noqa: F401
