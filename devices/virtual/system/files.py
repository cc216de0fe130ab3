"""An in-memory file system, as the `shell` user sees it. Errors are the usual OSErrors."""

import errno
import os
import posixpath
import stat
import time
from dataclasses import dataclass, field

WRITABLE = ("/data/local/tmp/", "/sdcard/")
UNLISTABLE = ("/data", "/data/app", "/data/data", "/data/local")
PRIVATE = ("/data/data/", "/data/user/", "/data/system/", "/data/anr/", "/data/tombstones/")
SHARED_STORAGE = "/storage/emulated/0"


@dataclass(frozen=True)
class Entry:
    mode: int
    data: bytes = b""
    modified: int = field(default_factory=lambda: int(time.time()))

    @property
    def is_directory(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def size(self) -> int:
        return 4096 if self.is_directory else len(self.data)


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def resolve(path: str) -> str:
    path = posixpath.normpath("/" + path.lstrip("/"))
    if f"{path}/".startswith(f"{SHARED_STORAGE}/"):
        return "/sdcard" + path.removeprefix(SHARED_STORAGE)
    return path


class FileSystem:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        for path in ("/data/local/tmp", "/data/app", "/data/data", "/system/bin"):
            self.place(path, None)
        for name in ("DCIM", "Documents", "Download", "Movies", "Music", "Pictures"):
            self.place(f"/sdcard/{name}", None)

    def place(self, path: str, data: bytes | None) -> None:
        """Create a file, or without data a directory, with the system's rights."""
        self._entries[path] = (
            Entry(stat.S_IFDIR | 0o771) if data is None else Entry(stat.S_IFREG | 0o644, data)
        )
        if (parent := posixpath.dirname(path)) not in self._entries:
            self.place(parent, None)

    def discard(self, path: str) -> None:
        """Remove a whole tree, with the system's rights."""
        for other in list(self._entries):
            if f"{other}/".startswith(f"{path}/"):
                self._entries.pop(other, None)

    def stat(self, path: str) -> Entry:
        path = resolve(path)
        if path.startswith(PRIVATE):
            raise _error(errno.EACCES)
        if entry := self._entries.get(path):
            return entry
        raise _error(errno.ENOENT)

    def find(self, path: str) -> Entry | None:
        return self._entries.get(resolve(path))

    def read(self, path: str) -> bytes:
        entry = self.stat(path)
        if entry.is_directory:
            raise _error(errno.EISDIR)
        return entry.data

    def children(self, path: str) -> dict[str, Entry]:
        path = resolve(path)
        if not self.stat(path).is_directory:
            raise _error(errno.ENOTDIR)
        if path in UNLISTABLE:
            raise _error(errno.EACCES)
        return {
            posixpath.basename(other): entry
            for other, entry in sorted(self._entries.copy().items())
            if other != path and posixpath.dirname(other) == path
        }

    def write(self, path: str, data: bytes, mode: int = 0o666, modified: int = 0) -> None:
        if (existing := self.find(path)) and existing.is_directory:
            raise _error(errno.EISDIR)
        path = self._writable(path)
        if not self.stat(posixpath.dirname(path)).is_directory:
            raise _error(errno.ENOTDIR)
        self._entries[path] = Entry(
            stat.S_IFREG | stat.S_IMODE(mode & 0o7777), data, modified or int(time.time())
        )

    def make_directories(self, path: str) -> None:
        if existing := self.find(path):
            if not existing.is_directory:
                raise _error(errno.EEXIST)
            return
        path = self._writable(path)
        self.make_directories(posixpath.dirname(path))
        self.place(path, None)

    def remove(self, path: str) -> None:
        self.stat(path)
        self.discard(self._writable(path))

    def _writable(self, path: str) -> str:
        path = resolve(path)
        if not path.startswith(WRITABLE):
            raise _error(errno.EACCES if path.startswith("/data/") else errno.EROFS)
        return path
