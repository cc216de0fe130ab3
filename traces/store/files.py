"""Stored files, addressed by content: `<sha256>.<extension>`. Rows hold only these names."""

import gzip
import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from django.core.files.base import File
from django.core.files.storage import default_storage

from agentweb.core.errors import Code, CommandError
from agentweb.core.hashing import hash_of
from agentweb.core.permissions import Caller
from traces.store.storage import DAMAGE, ContentStorage, Stored

_EXTENSION = re.compile(r"[a-z0-9][a-z0-9-]{0,14}")
NAME = re.compile(rf"[0-9a-f]{{64}}\.{_EXTENSION.pattern}")
# Trees shrink twentyfold, and there is one for each snapshot.
_KEPT_COMPRESSED = (".xml", ".txt")

_storage = cast(ContentStorage, default_storage)


def put(content: bytes, extension: str) -> str:
    return put_stream(io.BytesIO(content), extension)


def put_stream(content: IO[bytes], extension: str) -> str:
    """Stores a seekable file from its start. One that is already there counts as new again."""
    if not _EXTENSION.fullmatch(extension):
        raise ValueError(f"{extension!r} is not an extension")
    name = f"{hash_of(content)}.{extension}"
    if _storage.touch(_location(name)):
        return name
    content.seek(0)
    if not name.endswith(_KEPT_COMPRESSED):
        _storage.save(_location(name), File(content))
        return name
    with scratch() as packed:
        with gzip.GzipFile("", "wb", 6, packed, mtime=0) as packing:
            shutil.copyfileobj(content, packing)
        _storage.save(_location(name), File(packed))
    return name


def is_file_column(name: str) -> bool:
    """Such a column, in any app, holds a stored file's name and keeps the file alive."""
    return name == "file" or name.endswith("_file")


def scratch() -> IO[bytes]:
    """A nameless file to fill and then store. Once large, it moves from memory to the disk."""
    return tempfile.SpooledTemporaryFile(max_size=1 << 20)


def extension_for(file_name: str) -> str:
    """For a file of any kind. It is never one that is kept compressed, so `path_for` leads to the bytes."""
    _, dot, extension = file_name.lower().rpartition(".")
    usable = dot and _EXTENSION.fullmatch(extension) and f".{extension}" not in _KEPT_COMPRESSED
    return extension if usable else "bin"


def exists(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and _storage.exists(_location(name))


def get(name: str) -> bytes:
    try:
        with opened(name) as file:
            return file.read()
    except DAMAGE:
        raise lost(name) from None


def lost(name: str) -> CommandError:
    return CommandError(
        Code.FILE_NOT_FOUND, f"The stored file {name} is lost or damaged.", "A backup may still have it."
    )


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


def listing() -> Iterator[Stored]:
    for file in _storage.inventory():
        kept_as = file.name.rpartition("/")[2]
        name = kept_as if NAME.fullmatch(kept_as) else kept_as.removesuffix(".gz")
        if NAME.fullmatch(name) and _location(name) == file.name:
            yield file._replace(name=name)


def unknown_among(names: Iterable[str]) -> set[str]:
    by_location = {_location(name): name for name in names}
    return {by_location[location] for location in _storage.unknown_among(set(by_location))}


def delete_unless_stored_again(listed: Stored) -> None:
    _storage.delete_unless_touched(_location(listed.name), listed.modified_at)


def path_for(caller: Caller, name: str) -> str | None:
    """Where a file lies on the server's disk. Only the local owner is told."""
    return default_storage.path(_location(name)) if caller.is_local_owner else None


def _as_stored(name: str) -> IO[bytes]:
    if NAME.fullmatch(name):
        with suppress(FileNotFoundError):
            return _storage.open(_location(name))
    raise CommandError(
        Code.FILE_NOT_FOUND, f"No stored file is named {name[:80]!r}.", "Use the `file` field of a reply."
    )


def _location(name: str) -> str:
    return f"{name[:2]}/{name}{'.gz' if name.endswith(_KEPT_COMPRESSED) else ''}"
