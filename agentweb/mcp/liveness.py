"""Tells which of this user's `agentweb mcp` processes were killed, so that their devices can be freed.

Each locks a file that is named after its agent, and the system unlocks that however the process ends.
Without a home that can be written, or on Windows, a killed agent's lease lapses as any other does.
"""

import os
from contextlib import suppress
from pathlib import Path

from agentweb import home


def _folder() -> Path:
    return home.directory() / "agents"


def announce(agent: str) -> None:
    with suppress(OSError, ImportError):
        import fcntl

        home.directory().mkdir(0o700, parents=True, exist_ok=True)
        _folder().mkdir(0o700, exist_ok=True)
        # The descriptor stays open until the process ends.
        descriptor = os.open(_folder() / agent, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def has_died(agent: str) -> bool:
    """False for an agent of another machine or of HTTP, which has no file here."""
    with suppress(OSError, ImportError):
        import fcntl

        if agent.isalnum():
            with (_folder() / agent).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return True
    return False


def forget(agent: str) -> None:
    """For an agent that has no session left."""
    with suppress(OSError):
        (_folder() / agent).unlink()
