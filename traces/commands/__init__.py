"""Importing this puts the commands about traces, failures and stored files in the table."""

from traces import transfers  # noqa: F401
from traces.commands import archives, evidence, failures, reading, spans, upkeep  # noqa: F401
