import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

Row = TypeVar("Row")
_READ_AT_ONCE = 2000
_WRITTEN_AT_ONCE = 200
# Writers wait while a full checkpoint waits for a reader.
_CHECKPOINT_PATIENCE_MS = 2000


def rows_of(table: "QuerySet[Any]", *columns: str) -> Iterator[tuple[Any, ...]]:
    """In the order of their keys. `iterator` would hold a whole table, for want of a server-side cursor."""
    rest = ordered = table.order_by("pk").values_list("pk", *columns)
    while batch := list(rest[:_READ_AT_ONCE]):
        yield from (row[1:] for row in batch)
        if len(batch) < _READ_AT_ONCE:
            return
        rest = ordered.filter(pk__gt=batch[-1][0])


def in_turns(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """For a long write. SQLite has one writer, and a device's command needs that turn to record its step."""
    took_s = 0.0
    for start in range(0, len(rows), _WRITTEN_AT_ONCE):
        # A waiting writer only polls, so without a pause it would never find the lock free.
        time.sleep(0 if settings.TEAM else took_s)
        began = time.monotonic()
        yield rows[start : start + _WRITTEN_AT_ONCE]
        took_s = time.monotonic() - began


def shrink_database() -> None:
    """SQLite keeps the pages of removed rows for itself, which would leave a full disk full."""
    if settings.TEAM:
        return
    with connection.cursor() as cursor, connection.wrap_database_errors:
        [(free_pages,)] = cursor.execute("PRAGMA freelist_count").fetchall()
        for pages in in_turns(range(free_pages)):
            # `execute` would stop after the first page.
            cursor.executescript(f"PRAGMA incremental_vacuum({len(pages)})")
        if not free_pages:
            return
        # This holds up nobody, but leaves the file as long as it was if anybody reads or writes meanwhile.
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        [(usual_ms,)] = cursor.execute("PRAGMA busy_timeout").fetchall()
        cursor.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_PATIENCE_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(FULL)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_ms}")
