"""One collection at a time, and none during a backup, across all of a server's processes."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from agentweb.core.errors import CommandError, ErrorCode

_ADVISORY_KEY = int.from_bytes(b"awebgc")
_RETRY_S = 0.1


class UpkeepCode(ErrorCode):
    UPKEEP_RUNNING = 409, "A backup or another `gc` is running."


@contextmanager
def collecting_lock(patience_s: float) -> Iterator[None]:
    give_up_at = time.monotonic() + patience_s
    while True:
        with _in_postgres() if settings.TEAM else _in_home() as is_taken:
            if is_taken:
                yield
                return
        if time.monotonic() >= give_up_at:
            raise CommandError(
                UpkeepCode.UPKEEP_RUNNING,
                "A backup or another `gc` is running.",
                "Try again once it is done.",
            )
        time.sleep(_RETRY_S)


@contextmanager
def _in_home() -> Iterator[bool]:
    with (settings.HOME / "gc.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


@contextmanager
def _in_postgres() -> Iterator[bool]:
    # The open cursor keeps this thread on the connection that has the lock.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [_ADVISORY_KEY])
        [(is_taken,)] = cursor.fetchall()
        try:
            yield is_taken
        finally:
            if is_taken:
                # A connection that has broken holds nothing.
                with suppress(DatabaseError, InterfaceError):
                    cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_KEY])
