"""Files that a caller sends, a chunk at a time.

Each chunk is stored with the hash of the one before it, and a handle names the last. So the server keeps
no state between requests, a chunk may be sent twice, and any worker can read the file from the store.
"""

import bisect
import io
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings

from agentweb.core.errors import Code, CommandError
from agentweb.core.folders import require_within
from agentweb.core.local_files import MAX_FILE_BYTES, expanded, pack_folder, unreadable
from agentweb.core.permissions import Caller
from traces.store import files
from traces.store.ranges import RangeReader

MAX_CHUNKS = 10_000
_HANDLE = re.compile(r"upload:(?P<hash>[0-9a-f]{64})/(?P<name>.+)", re.DOTALL)
# A slash at the end marks a folder's archive.
_FILE_NAME = re.compile(r"(?!\.\.?/?$)[^/\0]{1,255}/?")
_HEADER = struct.Struct("<32sQQI")


class _Chunk(NamedTuple):
    previous: bytes
    start: int
    end: int
    number: int


@dataclass(frozen=True)
class Uploaded:
    file: IO[bytes]
    name: str
    size: int
    # If so, `file` is a tar archive of what the folder holds.
    is_folder: bool = False


def add_chunk(content: bytes, *, name: str = "", after: str = "") -> tuple[str, int]:
    """Begins a file with `name`, or continues the one of the handle `after`. Returns a handle and a size."""
    last, digest = _Chunk(b"", 0, 0, 0), ""
    if handle := _HANDLE.fullmatch(after):
        digest, name = handle["hash"], handle["name"]
        last = _chunk(digest)
    if (after and not handle) or not _FILE_NAME.fullmatch(name):
        raise CommandError(
            Code.INVALID_REQUEST,
            "The upload has neither a file's name nor an earlier chunk's handle.",
            "Send the first chunk with ?name=NAME, without a folder, and the rest with ?after=HANDLE.",
        )
    chunk = _Chunk(bytes.fromhex(digest), last.end, last.end + len(content), last.number + 1)
    if chunk.end > MAX_FILE_BYTES or chunk.number > MAX_CHUNKS:
        raise CommandError(
            Code.TOO_LARGE,
            f"The upload is over {MAX_FILE_BYTES >> 30} GiB or {MAX_CHUNKS:,} chunks.",
            "Split the file, or send larger chunks.",
        )
    stored = files.put(_HEADER.pack(*chunk) + content, "upload-chunk")
    return f"upload:{stored.partition('.')[0]}/{name}", chunk.end


@contextmanager
def open_upload(caller: Caller, value: str, *, folders: bool = False) -> Iterator[Uploaded]:
    """The file of an `Upload` field: a handle or, from the local owner, a path on this machine."""
    with ExitStack() as stack:
        handle = _HANDLE.fullmatch(value)
        if handle and not _FILE_NAME.fullmatch(handle["name"]):
            raise _gone()
        path = None if handle else local_path(caller, value)
        name = handle["name"] if handle else Path(value).name
        try:
            is_folder = path.is_dir() if path else name.endswith("/")
            if is_folder and not folders:
                raise CommandError(Code.FILE_NOT_FOUND, f"{name!r} is a folder.", "Name a file.")
            if handle:
                file: IO[bytes] = stack.enter_context(_chain(handle["hash"]))
            else:
                file = _open_local(expanded(value), stack)
        except OSError as fault:
            raise unreadable(repr(value[:300]), fault) from None
        size = file.seek(0, io.SEEK_END)
        if size > MAX_FILE_BYTES:
            raise CommandError(Code.TOO_LARGE, f"{name!r} is over {MAX_FILE_BYTES >> 30} GiB.", "Split it.")
        file.seek(0)
        yield Uploaded(file, name.rstrip("/"), size, is_folder)


def local_path(caller: Caller, value: str) -> Path:
    """A path on the server's disk, from the only caller to whom that means anything."""
    if not caller.is_local_owner:
        raise CommandError(
            Code.FORBIDDEN,
            "A path means nothing here: the server does not share your disk.",
            "Use the CLI, or upload to /api/v1/uploads and download the reply's `file`.",
        )
    if "\0" in value or not value.startswith(("/", "~/")):
        raise CommandError(
            Code.FILE_NOT_FOUND,
            f"{value[:300]!r} is not an absolute path, and the server does not know your directory.",
            "Give the full path, or use agentweb's own CLI.",
        )
    # `save_copy` checks again before it writes.
    require_within(path := expanded(value), caller.folders, settings.HOME, to_write=False)
    return path


def _open_local(path: Path, stack: ExitStack) -> IO[bytes]:
    if path.is_dir():
        archive = stack.enter_context(files.scratch())
        pack_folder(path, archive)
        return archive
    # Opening a pipe would wait for ever.
    if path.exists() and not path.is_file():
        raise OSError(0, "It is not a regular file")
    return stack.enter_context(path.open("rb"))


def _gone() -> CommandError:
    return CommandError(
        Code.FILE_NOT_FOUND, "The upload is unknown, or has expired.", "Upload the file again."
    )


def _read(digest: str, offset: int, count: int) -> bytes:
    try:
        with files.opened(f"{digest}.upload-chunk") as file:
            file.seek(offset)
            return file.read(count)
    except CommandError as fault:
        raise (_gone() if fault.code is Code.FILE_NOT_FOUND else fault) from None


def _chunk(digest: str) -> _Chunk:
    try:
        return _Chunk(*_HEADER.unpack(_read(digest, 0, _HEADER.size)))
    except struct.error:
        raise _gone() from None


def _chain(last: str) -> IO[bytes]:
    """The chunks of an upload, read as one file."""
    chunks = [(last, _chunk(last))]
    for _ in range(min(chunks[0][1].number, MAX_CHUNKS) - 1):
        previous = chunks[-1][1].previous.hex()
        chunks.append((previous, _chunk(previous)))
    chunks.reverse()
    ends = [chunk.end for _, chunk in chunks]

    def fetch(position: int, length: int) -> bytes:
        digest, chunk = chunks[bisect.bisect_right(ends, position)]
        return _read(digest, _HEADER.size + position - chunk.start, length)

    return io.BufferedReader(RangeReader(ends[-1], fetch))
