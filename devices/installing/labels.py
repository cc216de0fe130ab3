"""The names under apps' icons. No shell command prints them, so they are read from the APKs on the device."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any

from devices.adb.link import shell_line
from devices.control.packages import no_package_manager
from devices.fleet.calls import DeviceCall
from devices.installing.apks import MANIFEST, attributes_of, parse_manifest
from devices.parsers.resources import string_resource

_LAUNCHER = "android.intent.category.LAUNCHER"
_ICONS = f"cmd package query-activities --brief -a android.intent.action.MAIN -c {_LAUNCHER}"
_BLOCK = 64 * 1024
_AT_ONCE = 8
_MOST_BYTES = 64 << 20
_MOST_KNOWN = 10_000

# By device, path and size. Android gives each install a new path.
_known: dict[tuple[str, str, int], list[str]] = {}


def launcher_labels(call: DeviceCall) -> dict[str, list[str]]:
    """For each app that has an icon, the names that could be read."""
    printed = call.shell(f"{_ICONS}; pm list packages -f").output
    paths = {package: path for path, package in re.findall(r"^package:(.+)=([\w.]+)$", printed, re.MULTILINE)}
    if not paths:
        raise no_package_manager(printed)
    packages = [name for name in dict.fromkeys(re.findall(r"^ +([\w.]+)/", printed, re.M)) if name in paths]
    listed = call.shell(shell_line("stat", "-c", "%s %n", *(paths[name] for name in packages))).output
    sizes = {path: int(size) for size, path in re.findall(r"^(\d+) (.+)$", listed, re.MULTILINE)}

    def labels(package: str) -> list[str]:
        key = (call.phone.serial, paths[package], sizes.get(paths[package], 0))
        if (found := _known.get(key)) is None:
            found = _known[key] = labels_in(_Blocks(key[2], partial(_fetch, call, key[1])).as_file())
        return found

    if len(_known) > _MOST_KNOWN:
        _known.clear()
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return dict(zip(packages, threads.map(labels, packages), strict=True))


def _fetch(call: DeviceCall, path: str, number: int) -> bytes:
    line = shell_line("dd", f"if={path}", f"bs={_BLOCK}", f"skip={number}", "count=1")
    return call.phone.link.read_bytes(f"{line} 2>/dev/null", call.deadline)


def labels_in(apk: IO[bytes]) -> list[str]:
    """Those of its launcher activities, and the app's own. None at all if it cannot be read."""
    unreadable = zipfile.BadZipFile, zlib.error, struct.error, LookupError, ValueError, OSError, EOFError
    with suppress(*unreadable, RuntimeError), zipfile.ZipFile(apk) as archive:
        root = parse_manifest(archive.open(MANIFEST).read(_MOST_BYTES))
        icons = [each for each in root.iter("category") if attributes_of(each).get("name") == _LAUNCHER]
        named = [parent for icon in icons for parent in icon.iterancestors("activity", "activity-alias")]
        written = filter(
            None, (attributes_of(each).get("label") for each in [*named, *root.iter("application")])
        )
        table = cache(partial(_table, apk, archive))
        labels = (
            string_resource(table(), int(it[1:])) if re.fullmatch(r"@\d+", it) else it for it in written
        )
        return list(dict.fromkeys(filter(None, labels)))
    return []


def _table(apk: IO[bytes], archive: zipfile.ZipFile) -> IO[bytes]:
    entry = archive.getinfo("resources.arsc")
    if entry.compress_type != zipfile.ZIP_STORED:
        return io.BytesIO(archive.open(entry).read(_MOST_BYTES))
    # Python's own reader of an entry reads all that it seeks over.
    apk.seek(entry.header_offset + 26)
    start = entry.header_offset + 30 + sum(struct.unpack("<HH", apk.read(4)))

    def fetch(number: int) -> bytes:
        apk.seek(start + number * _BLOCK)
        return apk.read(_BLOCK)

    return _Blocks(entry.file_size, fetch).as_file()


class _Blocks(io.RawIOBase):
    """A file whose blocks are fetched as they are first read."""

    def __init__(self, size: int, fetch: Callable[[int], bytes]) -> None:
        self._size, self._fetch, self._at = size, cache(fetch), 0

    def as_file(self) -> IO[bytes]:
        return io.BufferedReader(self, 512)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        number, within = divmod(self._at, _BLOCK)
        data = self._fetch(number)[within : within + len(buffer)] if self._at < self._size else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
