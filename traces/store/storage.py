"""What `files` needs of Django's storage, and the one for a single machine."""

import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage
from django.db import Error, connection
from django.db.models.functions import Length
from django.utils import timezone

from agentweb.core.local_files import writing_whole
from traces.models import OwnFile, SmallFile
from traces.store.batches import rows_of

_SMALL_BYTES = 16 << 10
_PACKED_TEXTS = (".xml.gz", ".txt.gz")
# What reading a file that was cut short or overwritten may raise.
DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error)


class Stored(NamedTuple):
    name: str
    size_on_disk: int
    modified_at: datetime


class ContentStorage(Protocol):
    """A name is the hash of its content, so a half-written file must never carry it."""

    def save(self, name: str, content: "File[Any]") -> str: ...

    def open(self, name: str) -> IO[bytes]: ...

    def exists(self, name: str) -> bool: ...

    def touch(self, name: str) -> bool:
        """Makes a file new again. False if it has to be saved."""

    def inventory(self) -> Iterator[Stored]: ...

    def unknown_among(self, names: set[str]) -> set[str]:
        """Those of the inventory that were not stored for this database."""

    def delete_unless_touched(self, name: str, stored_at: datetime) -> None:
        """`stored_at` is what the inventory said, so no two clocks are compared."""


class AtomicFileStorage(FileSystemStorage):
    """Trees and replies are far smaller than a block of the disk, so they are rows of the database."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        is_small = _may_be_a_row(name) and content.size <= _SMALL_BYTES
        if is_small:
            with suppress(Error):
                values = name, _now(), b"".join(content.chunks())
                _run("REPLACE INTO traces_smallfile (name, stored_at, content) VALUES (%s, %s, %s)", *values)
                return name
        # A step's files are wanted even while the database takes no rows. Once named, they are its own.
        with writing_whole(Path(self.path(name)), follow_link=False) as file:
            file.writelines(content.chunks(1 << 20))
        if not is_small:
            with suppress(Error):
                _run("INSERT OR IGNORE INTO traces_ownfile (name) VALUES (%s)", name)
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        if super().exists(name) or (content := _row_content(name)) is None:
            return File(Path(self.path(name)).open(mode))
        return File(io.BytesIO(content), name)

    def exists(self, name: str) -> bool:
        return super().exists(name) or _row_content(name) is not None

    def touch(self, name: str) -> bool:
        try:
            _remove_if_damaged(path := Path(self.path(name)))
            os.utime(path)
        except FileNotFoundError:
            with suppress(Error):
                # Most files are new, and only a write has to wait for other writers.
                if _row_content(name) is not None:
                    return bool(SmallFile.objects.filter(name=name).update(stored_at=timezone.now()))
            return False
        return True

    def inventory(self) -> Iterator[Stored]:
        for path in Path(self.location).glob("*/*"):
            name = f"{path.parent.name}/{path.name}"
            with suppress(FileNotFoundError):
                yield Stored(name, self.size(name), self.get_modified_time(name))
        if _has_rows():
            sized = SmallFile.objects.annotate(size=Length("content"))
            yield from map(Stored._make, rows_of(sized, "name", "size", "stored_at"))

    def unknown_among(self, names: set[str]) -> set[str]:
        return names.difference(*(own.objects.values_list("name", flat=True) for own in (OwnFile, SmallFile)))

    def delete_unless_touched(self, name: str, stored_at: datetime) -> None:
        with suppress(FileNotFoundError):
            if self.get_modified_time(name) == stored_at:
                OwnFile.objects.filter(name=name).delete()
                self.delete(name)
        if _may_be_a_row(name):
            SmallFile.objects.filter(name=name, stored_at=stored_at).delete()


def _remove_if_damaged(path: Path) -> None:
    """A power cut may have emptied it, and a caller who was given its path may have edited it."""
    is_packed = path.name.endswith(_PACKED_TEXTS)
    with suppress(*DAMAGE), gzip.open(path) if is_packed else path.open("rb") as file:
        if path.name.startswith(hashlib.file_digest(file, "sha256").hexdigest()):
            return
    path.unlink()


def _may_be_a_row(name: str) -> bool:
    """Any other file's path may be given to a caller."""
    return name.endswith(_PACKED_TEXTS)


def _has_rows() -> bool:
    """A backup may be made of a home that has not been upgraded yet."""
    return SmallFile._meta.db_table in connection.introspection.table_names()


def _row_content(name: str) -> bytes | None:
    try:
        found = _may_be_a_row(name) and _run("SELECT content FROM traces_smallfile WHERE name = %s", name)
    except Error:
        if _has_rows():
            raise
        return None
    return found[0][0] if found else None


def _now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _run(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    """These run in every command, where the ORM would take longer to build them than SQLite to run them."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())
