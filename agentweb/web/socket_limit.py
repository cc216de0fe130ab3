"""Bounds the websockets that one user holds open, so that nobody can use up the server for the rest."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller

MOST_FOR_A_USER = 200

# Only the event loop touches it.
_open: Counter[int] = Counter()


@contextmanager
def counted(caller: Caller) -> Iterator[None]:
    if _open[caller.user_id] >= MOST_FOR_A_USER:
        message = f"{caller.name} has {MOST_FOR_A_USER} websockets open, which is the limit."
        raise CommandError(Code.QUEUE_FULL, message, "Close some of the dashboard's tabs.")
    _open[caller.user_id] += 1
    try:
        yield
    finally:
        _open[caller.user_id] -= 1
