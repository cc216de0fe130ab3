"""An archive's members, read within limits. A member's name is only ever a key, never a path."""

import hashlib
import io
import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, TypeVar

from PIL import Image
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from agentweb.core.errors import Code, CommandError
from devices.screen import MAX_DUMP_BYTES
from traces.history import archive
from traces.history.codes import ArchiveCode
from traces.store.uploads import Uploaded

MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 4 << 30
MAX_EVENTS = 100_000
# Without the elements of snapshots, which are not kept.
MAX_EVENTS_BYTES = 256 << 20
MAX_MEMBER_BYTES = max(32 << 20, MAX_DUMP_BYTES)
MAX_PIXELS = 30_000_000
# A zip's directory is read whole before its members can be counted. Ours needs 130 bytes for each.
_MAX_DIRECTORY_BYTES = MAX_MEMBERS * 300
_FIRST_MEMBERS = (archive.MANIFEST, archive.BUNDLE)
Parsed = TypeVar("Parsed")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError),
)


def invalid(
    why: str, remediation: str = "Give an .aea-trace.zip or a bundle's zip, as agentweb writes them."
) -> CommandError:
    return CommandError(ArchiveCode.TRACE_INVALID, f"The trace cannot be read: {why}.", remediation)


def too_large(what: str) -> CommandError:
    return CommandError(Code.TOO_LARGE, f"The trace has {what}.", "Record shorter traces.")


def parsed_json(text: str, place: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as fault:
        cause = "it has typographic quotes" if "“" in text[:40] else str(fault)
        raise invalid(f"{place} is not JSON ({cause})") from None


def validated(adapter: TypeAdapter[Parsed], value: Any, place: str) -> Parsed:
    try:
        return adapter.validate_python(value)
    except ValidationError as wrong:
        fault = wrong.errors(include_input=False, include_url=False)[0]
        field = ".".join(map(str, fault["loc"]))[:100] or "its content"
        raise invalid(f"in {place}, {field} does not fit ({fault['msg'][:200]})") from None


class Members:
    def __init__(self, entries: dict[str, tuple[int, Callable[[], IO[bytes] | None]]]) -> None:
        if sum(size for size, _ in entries.values()) > MAX_UNPACKED_BYTES:
            raise too_large(f"over {MAX_UNPACKED_BYTES >> 30} GiB in it when unpacked")
        # Zipping an unpacked trace again usually puts it inside its folder.
        marks = sorted((n for n in entries if PurePosixPath(n).name in _FIRST_MEMBERS), key=len)
        if not marks:
            raise invalid(f"it has no {' or '.join(_FIRST_MEMBERS)}")
        folder = marks[0].removesuffix(PurePosixPath(marks[0]).name)
        self._entries = {n.removeprefix(folder): e for n, e in entries.items() if n.startswith(folder)}

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def find_stored_file(self, name: str, end: str) -> None:
        """A bundle's own files are at the top of its zip, in members whose names have this end."""
        for found in [n for n in self._entries if n.endswith(end) and "/" not in n]:
            self._entries.setdefault(archive.FILES + name, self._entries[found])

    @contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self._entries:
            raise invalid(f"it has no {name}")
        try:
            with self._entries[name][1]() or io.BytesIO() as content:
                yield content
        except UnicodeError:
            raise invalid(f"{name} is not UTF-8", "Save it as UTF-8.") from None
        except _DAMAGE as fault:
            raise invalid(f"{name} is damaged ({fault})", "Copy the file again.") from None

    def read(self, name: str) -> bytes:
        with self._opened(name) as content:
            if (size := self._entries[name][0]) > MAX_MEMBER_BYTES:
                raise too_large(f"a member of over {MAX_MEMBER_BYTES >> 20} MiB, {name}")
            return content.read(size)

    def lines(self, name: str) -> Iterator[str]:
        """An editor may have saved it again, with a byte order mark or as UTF-16."""
        with self._opened(name) as content:
            encoding = json.detect_encoding(content.read(4))
            content.seek(0)
            text = io.TextIOWrapper(content, encoding)
            while line := text.readline(MAX_EVENTS_BYTES):
                if len(line) == MAX_EVENTS_BYTES:
                    raise too_large(f"a line of over {MAX_EVENTS_BYTES >> 20} MiB, in {name}")
                yield line

    def text(self, name: str) -> str:
        if name in self and self._entries[name][0] > MAX_EVENTS_BYTES:
            raise too_large(f"a member of over {MAX_EVENTS_BYTES >> 20} MiB, {name}")
        return "".join(self.lines(name))

    def parsed(self, name: str) -> Any:
        return parsed_json(self.text(name), name)

    def stored_file(self, name: str) -> bytes:
        content = self.read(archive.FILES + name)
        if hashlib.sha256(content).hexdigest() != name.partition(".")[0]:
            raise invalid(f"{name} is not what its hash says", "Copy the file again.")
        if name.endswith((".jpg", ".png")):
            _check_picture(name, content)
        return content


def _check_picture(name: str, content: bytes) -> None:
    try:
        width, height = Image.open(io.BytesIO(content), formats=["PNG" if ".png" in name else "JPEG"]).size
    except Image.DecompressionBombError:
        width = height = MAX_PIXELS
    except OSError:
        raise invalid(f"{name} is not a picture") from None
    if width * height > MAX_PIXELS:
        raise too_large(f"a picture of over {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def members_of(given: Uploaded) -> Iterator[Members]:
    """Of a zip, or of the folder that one was unpacked to."""
    entries: dict[str, tuple[int, Callable[[], IO[bytes] | None]]] = {}
    try:
        if given.is_folder:
            tar = tarfile.open(fileobj=given.file, mode="r:")  # noqa: SIM115 (it only wraps the open file)
            for count, entry in enumerate(tar, start=1):
                _require_few(count)
                if entry.isfile():
                    entries[entry.name] = entry.size, partial(tar.extractfile, entry)
        else:
            _require_small_directory(given.file)
            packed = zipfile.ZipFile(given.file)
            _require_few(len(packed.infolist()))
            for info in packed.infolist():
                if info.flag_bits & 1:
                    raise invalid("it is encrypted", "Zip it without a password.")
                # Other methods cannot be stopped at a member's stated size.
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise invalid("it is compressed in an unusual way", "Zip it again with plain deflate.")
                entries[info.filename.replace("\\", "/")] = info.file_size, partial(packed.open, info)
    except _DAMAGE:
        raise invalid(f"{given.name[:100]!r} is not a zip file, or is cut short") from None
    yield Members(entries)


def _require_few(count: int) -> None:
    if count > MAX_MEMBERS:
        raise too_large(f"over {MAX_MEMBERS:,} members")


def _require_small_directory(file: IO[bytes]) -> None:
    size = file.seek(0, io.SEEK_END)
    file.seek(max(0, size - 66_000))
    tail = file.read()
    stated = []
    if (end := tail.rfind(b"PK\x05\x06")) >= 0:
        stated.append(int.from_bytes(tail[end + 12 : end + 16], "little") % 0xFFFFFFFF)
    if end >= 76 and tail[end - 76 : end - 72] == b"PK\x06\x06":
        stated.append(int.from_bytes(tail[end - 36 : end - 28], "little"))
    if max(stated, default=0) > _MAX_DIRECTORY_BYTES:
        raise too_large(f"over {MAX_MEMBERS:,} members")
