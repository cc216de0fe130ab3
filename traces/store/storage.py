"""What `files` needs of Django's storage, and the one for a single machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage
from django.db import Error, connection

from agentweb.core.local_files import writing_whole
from traces.models import OwnFile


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
        """Makes a file new again. False if there is none."""

    def inventory(self) -> Iterator[Stored]: ...

    def unknown_among(self, names: set[str]) -> set[str]:
        """Those of the inventory that were not stored for this database."""

    def delete_unless_touched(self, name: str, stored_at: datetime) -> None:
        """`stored_at` is what the inventory said, so no two clocks are compared."""


class AtomicFileStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        with writing_whole(Path(self.path(name))) as file:
            file.writelines(content.chunks(1 << 20))
        # A step's files are wanted even while the database takes no rows. Once named, they are its own.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("INSERT OR IGNORE INTO traces_ownfile (name) VALUES (%s)", [name])
        return name

    def touch(self, name: str) -> bool:
        try:
            os.utime(self.path(name))
        except FileNotFoundError:
            return False
        return True

    def inventory(self) -> Iterator[Stored]:
        for path in Path(self.location).glob("*/*"):
            name = f"{path.parent.name}/{path.name}"
            with suppress(FileNotFoundError):
                yield Stored(name, self.size(name), self.get_modified_time(name))

    def unknown_among(self, names: set[str]) -> set[str]:
        return names.difference(OwnFile.objects.values_list("name", flat=True))

    def delete_unless_touched(self, name: str, stored_at: datetime) -> None:
        with suppress(FileNotFoundError):
            if self.get_modified_time(name) == stored_at:
                OwnFile.objects.filter(name=name).delete()
                self.delete(name)
