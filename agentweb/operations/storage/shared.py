"""Django's storage for a team. Postgres lists every file, so only large content ever costs a trip to S3."""

import io
import threading
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any

from django.core.files.base import File
from django.core.files.storage import Storage
from django.db import connection, transaction
from psycopg import Cursor

from agentweb.core.errors import CommandError
from agentweb.operations.codes import OperationsCode
from agentweb.operations.models import StoredFile
from traces.store.batches import rows_of
from traces.store.ranges import RangeReader
from traces.store.storage import Stored

if TYPE_CHECKING:
    from agentweb.operations.storage.bucket import Bucket

BLOCK_BYTES = 512 << 10
# Enough for a tree or a reply to come with the query that finds it.
_READ_AT_ONCE = 64 << 10

# These run in every command, where the ORM would spend longer on building them than Postgres on running them.
# The commit does not wait for the disk: that of the row which names the file does, for both.
_COMMITTING = (
    "RETURNING set_config('synchronous_commit', coalesce(%s, current_setting('synchronous_commit')), true)"
)
_TOUCH = f"""UPDATE operations_storedfile SET stored_at = clock_timestamp()
    WHERE name = %s {_COMMITTING}, head IS NOT NULL"""
_ADD = f"""INSERT INTO operations_storedfile (name, size, stored_at, head)
    VALUES (%s, %s, clock_timestamp(), %s) ON CONFLICT (name) DO NOTHING {_COMMITTING}"""
_ADD_BLOCK = "INSERT INTO operations_block (whole_id, start, content) VALUES (%s, %s, %s) RETURNING start"
_FIND = f"SELECT size, substring(head FOR {_READ_AT_ONCE}) FROM operations_storedfile WHERE name = %s"
_READ_HEAD = "SELECT substring(head FROM %s FOR %s) FROM operations_storedfile WHERE name = %s"
_READ_BLOCK = (
    "SELECT substring(content FROM %s FOR %s) FROM operations_block WHERE whole_id = %s AND start = %s"
)

# Each keeps a pooled connection until its last block, and taps need the rest.
_long_saves = threading.Semaphore(2)


def _row(statement: str, *values: Any) -> tuple[Any, ...] | None:
    """Queries through psycopg, since Django's cursor sends content as hex, at several times the cost."""
    with connection.cursor(), connection.wrap_database_errors, Cursor(connection.connection) as cursor:
        row: tuple[Any, ...] | None = cursor.execute(statement, values, binary=True).fetchone()
        return row


def _change(statement: str, *values: Any) -> tuple[Any, ...] | None:
    """A caller's transaction is left to commit as it would."""
    return _row(statement, *values, None if connection.in_atomic_block else "off")


def _read_blocks(name: str, position: int, length: int) -> bytes:
    offset = position % BLOCK_BYTES
    if position == offset:
        found = _row(_READ_HEAD, offset + 1, length, name)
    else:
        found = _row(_READ_BLOCK, offset + 1, length, name, position - offset)
    if not (found and found[0]):
        raise FileNotFoundError(f"{name} was removed while it was being read")
    return bytes(found[0])


class SharedStorage(Storage):
    def __init__(self, bucket: str = "") -> None:
        self._bucket_path = bucket

    @cached_property
    def bucket(self) -> "Bucket":
        if not self._bucket_path:
            raise CommandError(
                OperationsCode.BUCKET_UNAVAILABLE,
                "The file is in an S3 bucket, and this host has no AGENTWEB_S3_BUCKET.",
                "Give every web process and worker the same S3 settings.",
            )
        from agentweb.operations.storage.bucket import Bucket

        return Bucket(self._bucket_path)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: IO[bytes]) -> str:
        size = content.seek(0, io.SEEK_END)
        content.seek(0)
        is_small = size <= BLOCK_BYTES
        # Nearly every command stores a tree or a reply, and must not wait for S3.
        if self._bucket_path and not (is_small and name.endswith(".gz")):
            self.bucket.put(name, content)
            _change(_ADD, name, size, None)
        elif is_small:
            _change(_ADD, name, size, content.read())
        else:
            with _long_saves, transaction.atomic():
                if _change(_ADD, name, size, content.read(BLOCK_BYTES)):
                    for start in range(BLOCK_BYTES, size, BLOCK_BYTES):
                        _row(_ADD_BLOCK, name, start, content.read(BLOCK_BYTES))
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        if (found := _row(_FIND, name)) is None:
            raise FileNotFoundError(name)
        size, head = found
        fetch = partial(self.bucket.read if head is None else _read_blocks, name)
        return File(io.BufferedReader(RangeReader(size, fetch, bytes(head or b""))), name)

    def exists(self, name: str) -> bool:
        return StoredFile.objects.filter(name=name).exists()

    def touch(self, name: str) -> bool:
        """One that is in the bucket is saved again, since the bucket may have lost it."""
        _, is_in_database = _change(_TOUCH, name) or (None, False)
        return bool(is_in_database)

    def inventory(self) -> Iterator[Stored]:
        return map(Stored._make, rows_of(StoredFile.objects.all(), "name", "size", "stored_at"))

    def unknown_among(self, names: set[str]) -> set[str]:
        """The inventory is in the database, so another's objects in the bucket are never seen."""
        return set()

    def delete_unless_touched(self, name: str, stored_at: datetime) -> None:
        # The lock holds back whoever stores it again, until it is gone from both places.
        with transaction.atomic():
            untouched = StoredFile.objects.filter(name=name, stored_at=stored_at).only("name")
            if row := untouched.select_for_update().first():
                if untouched.filter(head=None).exists():
                    self.bucket.delete(name)
                row.delete()
