"""Tells whether agentweb has been replaced under a running server. Without pathlib, for the CLI's sake."""

import os

# ruff: noqa: PTH112, PTH116, PTH118, PTH120, PTH202

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100
# The distribution agentweb-client has none.
HAS_SERVER = os.path.isdir(os.path.join(FOLDER, "server"))
HOW_TO_RESTART = (
    "Restart it, which keeps open sessions: run `agentweb daemon stop`, then start it as you did before."
)


def stamp_of(folder: str) -> str:
    """An installer writes every file anew. In a checkout, the command table's size changes more often."""
    try:
        written_ns = os.stat(os.path.join(folder, "__init__.py")).st_mtime_ns
        return f"{written_ns}-{os.path.getsize(os.path.join(folder, 'client', 'commands.json'))}"
    except OSError:
        return "removed"


STAMP = stamp_of(FOLDER)


def was_replaced() -> bool:
    """Since this process began."""
    return stamp_of(FOLDER) != STAMP
