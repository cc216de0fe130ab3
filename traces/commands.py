"""Importing this puts the commands about traces and stored files in the table."""

from traces import transfers  # noqa: F401
