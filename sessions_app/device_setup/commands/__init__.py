"""Importing these modules declares their commands, in the order that the help lists them."""

from . import apps, installing, intents, emulators, files, folders, settings, notifications, permissions  # noqa: F401, I001
