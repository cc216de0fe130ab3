"""Importing these modules declares their commands, in the order that the help lists them."""

from . import vitals, captures, postmortem, profile, report_folders, stress, videos  # noqa: F401, I001
