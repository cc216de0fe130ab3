"""Stored files, addressed by content: `<sha256>.<extension>`. Rows hold only these names."""

import gzip
import hashlib
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import IO, NamedTuple, cast

from django.core.files.base import File
from django.core.files.storage import default_storage

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller

_EXTENSION = re.compile(r"[a-z0-9][a-z0-9-]{0,14}")
NAME = re.compile(rf"[0-9a-f]{{64}}\.{_EXTENSION.pattern}")
# Trees shrink twentyfold, and there is one for each snapshot.
_KEPT_COMPRESSED = (".xml", ".txt")


class Stored(NamedTuple):
    name: str
    size_on_disk: int
    modified_at: datetime


def put(content: bytes, extension: str) -> str:
    return put_stream(io.BytesIO(content), extension)


def put_stream(content: IO[bytes], extension: str) -> str:
    """Stores a seekable file from its start. One that is already there counts as new again."""
    if not _EXTENSION.fullmatch(extension):
        raise ValueError(f"{extension!r} is not an extension")
    content.seek(0)
    digest = hashlib.sha256()
    while block := content.read(1 << 20):
        digest.update(block)
    name = f"{digest.hexdigest()}.{extension}"
    # A storage that cannot touch a file gets it again.
    touch = getattr(default_storage, "touch", None)
    if touch and touch(_location(name)):
        return name
    content.seek(0)
    if not name.endswith(_KEPT_COMPRESSED):
        default_storage.save(_location(name), File(content))
        return name
    with scratch() as packed:
        with gzip.GzipFile("", "wb", 1, packed, mtime=0) as packing:
            shutil.copyfileobj(content, packing)
        default_storage.save(_location(name), File(packed))
    return name


def scratch() -> IO[bytes]:
    """A nameless file to fill and then store. Once large, it moves from memory to the disk."""
    return tempfile.SpooledTemporaryFile(max_size=1 << 20)


def extension_for(file_name: str) -> str:
    """For a file of any kind. It is never one that is kept compressed, so `path_for` leads to the bytes."""
    _, dot, extension = file_name.lower().rpartition(".")
    usable = dot and _EXTENSION.fullmatch(extension) and f".{extension}" not in _KEPT_COMPRESSED
    return extension if usable else "bin"


def exists(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and default_storage.exists(_location(name))


def get(name: str) -> bytes:
    with opened(name) as file:
        return file.read()


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    with _as_stored(name) as file:
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if name.endswith(_KEPT_COMPRESSED) else file


def size(name: str) -> int:
    """Of the content, however it is kept."""
    with _as_stored(name) as file:
        if not name.endswith(_KEPT_COMPRESSED):
            return file.seek(0, io.SEEK_END)
        file.seek(-4, io.SEEK_END)
        return int.from_bytes(file.read(4), "little")


def delete(name: str) -> None:
    if NAME.fullmatch(name):
        default_storage.delete(_location(name))


def listing() -> Iterator[Stored]:
    for folder in default_storage.listdir("")[0] if default_storage.exists("") else ():
        for kept_as in default_storage.listdir(folder)[1]:
            name = kept_as if NAME.fullmatch(kept_as) else kept_as.removesuffix(".gz")
            if NAME.fullmatch(name):
                where = _location(name)
                with suppress(FileNotFoundError):
                    yield Stored(name, default_storage.size(where), default_storage.get_modified_time(where))


def path_for(caller: Caller, name: str) -> str | None:
    """Where a file lies on the server's disk. Only the local owner is told."""
    return default_storage.path(_location(name)) if caller.is_local_owner else None


def _as_stored(name: str) -> IO[bytes]:
    if NAME.fullmatch(name):
        with suppress(FileNotFoundError):
            return cast(IO[bytes], default_storage.open(_location(name)))
    raise CommandError(
        Code.FILE_NOT_FOUND, f"No stored file is named {name[:80]!r}.", "Use the `file` field of a reply."
    )


def _location(name: str) -> str:
    return f"{name[:2]}/{name}{'.gz' if name.endswith(_KEPT_COMPRESSED) else ''}"
