"""An in-memory file system, as one user sees it. Errors are the usual OSErrors."""

import copy
import errno
import os
import posixpath
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .processes import FIRST_APP_UID, ROOT_UID, SHELL_UID, SYSTEM_UID, Process

WRITABLE = (
    "/data/local/tmp/",
    "/sdcard/",
    "/data/misc/perfetto-traces/",
    "/data/user_de/0/com.android.shell/",
)
UNLISTABLE = ("/data", "/data/app", "/data/data", "/data/local")
PRIVATE = ("/data/user/", "/data/system/", "/data/anr/", "/data/tombstones/")
APP_DATA = "/data/data"
_ALIASES = {"/storage/emulated/0": "/sdcard", "/storage/self/primary": "/sdcard", "/data/user/0": APP_DATA}


@dataclass(frozen=True)
class Entry:
    mode: int
    data: bytes = b""  # of a link, its target, which is never followed
    modified: int = field(default_factory=lambda: int(time.time()))
    owner: int = SHELL_UID

    @property
    def is_directory(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def size(self) -> int:
        return 4096 if self.is_directory else len(self.data)


def user_name(uid: int) -> str:
    return Process(0, 0, uid, "").user


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class FileSystem:
    """The shell user's view. `seen_by` gives another's."""

    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._uid, self._directory = SHELL_UID, "/"
        for path in ("/data/local/tmp", "/data/app", APP_DATA, "/system/bin"):
            self.place(path, None)
        for name in ("DCIM", "Documents", "Download", "Movies", "Music", "Pictures"):
            self.place(f"/sdcard/{name}", None)

    def seen_by(self, uid: int, directory: str = "/") -> "FileSystem":
        view = copy.copy(self)
        view._uid, view._directory = uid, directory
        return view

    def resolve(self, path: str) -> str:
        path = posixpath.normpath("/" + posixpath.join(self._directory, path).lstrip("/"))
        for alias, real in _ALIASES.items():
            if f"{path}/".startswith(f"{alias}/"):
                return real + path.removeprefix(alias)
        return path

    def place(self, path: str, data: bytes | None, owner: int | None = None, mode: int = 0) -> None:
        """Create a file, or without data a directory, with the system's rights."""
        if owner is None:
            owner = SHELL_UID if f"{path}/".startswith(WRITABLE) else SYSTEM_UID
        usual = stat.S_IFDIR | 0o771 if data is None else stat.S_IFREG | 0o644
        self._entries[path] = Entry(mode or usual, data or b"", owner=owner)
        if (parent := posixpath.dirname(path)) not in self._entries:
            self.place(parent, None, owner if path.startswith(f"{APP_DATA}/") else None)

    def discard(self, path: str) -> None:
        """Remove a whole tree, with the system's rights."""
        for other in list(self._entries):
            if f"{other}/".startswith(f"{path}/"):
                self._entries.pop(other, None)

    def stat(self, path: str) -> Entry:
        path = self.resolve(path)
        if not self._may_reach(path):
            raise _error(errno.EACCES)
        if entry := self._entries.get(path):
            return entry
        raise _error(errno.ENOENT)

    def find(self, path: str) -> Entry | None:
        """Whatever the user's rights."""
        return self._entries.get(self.resolve(path))

    def read(self, path: str) -> bytes:
        entry = self.stat(path)
        if entry.is_directory:
            raise _error(errno.EISDIR)
        if self._uid not in (ROOT_UID, entry.owner) and not entry.mode & stat.S_IROTH:
            raise _error(errno.EACCES)
        return entry.data

    def children(self, path: str) -> dict[str, Entry]:
        path = self.resolve(path)
        if not self.stat(path).is_directory:
            raise _error(errno.ENOTDIR)
        if self._uid != ROOT_UID and (path in UNLISTABLE or not self._may_reach(f"{path}/.")):
            raise _error(errno.EACCES)
        return {
            posixpath.basename(other): entry
            for other, entry in sorted(self._entries.copy().items())
            if other != path and posixpath.dirname(other) == path
        }

    def walk(self, path: str) -> Iterator[tuple[str, Entry]]:
        entry = self.stat(path)
        yield path, entry
        for name in self.children(path) if entry.is_directory else ():
            yield from self.walk(posixpath.join(path, name))

    def write(self, path: str, data: bytes, mode: int = 0o666, modified: int = 0) -> None:
        if (existing := self.find(path)) and existing.is_directory:
            raise _error(errno.EISDIR)
        path = self._writable(path)
        if not self.stat(posixpath.dirname(path)).is_directory:
            raise _error(errno.ENOTDIR)
        owner = existing.owner if existing else self._uid
        self._entries[path] = Entry(stat.S_IFREG | mode & 0o7777, data, modified or int(time.time()), owner)

    def make_directories(self, path: str) -> None:
        if existing := self.find(path):
            if not existing.is_directory:
                raise _error(errno.EEXIST)
            return
        path = self._writable(path)
        self.make_directories(posixpath.dirname(path))
        self.place(path, None, self._uid)

    def remove(self, path: str) -> None:
        self.stat(path)
        self.discard(self._writable(path))

    def move(self, source: str, target: str) -> None:
        moved = list(self.walk(source := self._writable(source)))
        if (existing := self.find(target)) and existing.is_directory:
            raise _error(errno.EISDIR)
        self.stat(posixpath.dirname(target := self._writable(target)))
        self.discard(source)
        self._entries.update((target + path.removeprefix(source), entry) for path, entry in moved)

    def change(self, path: str, mode: int | None = None, owner: int | None = None) -> None:
        entry = self.stat(path)
        if self._uid != ROOT_UID and (self._uid != entry.owner or owner not in (None, self._uid)):
            raise _error(errno.EPERM)
        self._entries[self.resolve(path)] = replace(
            entry,
            mode=entry.mode if mode is None else stat.S_IFMT(entry.mode) | mode,
            owner=entry.owner if owner is None else owner,
        )

    def _may_reach(self, path: str) -> bool:
        if self._uid == ROOT_UID:
            return True
        if path.startswith(f"{APP_DATA}/"):
            home = self._entries.get("/".join(path.split("/")[:4]))
            return bool(home and home.owner == self._uid)
        # `run-as` has the app's user, but not its view of shared storage.
        return not path.startswith(PRIVATE + ("/sdcard/",) * (self._uid >= FIRST_APP_UID))

    def _writable(self, path: str) -> str:
        path = self.resolve(path)
        places = {ROOT_UID: ("/data/", "/sdcard/", "/proc/"), SHELL_UID: WRITABLE}.get(
            self._uid, (f"{APP_DATA}/",)
        )
        if not path.startswith(places) or not self._may_reach(path):
            raise _error(errno.EACCES if path.startswith(("/data/", "/sdcard/", "/proc/")) else errno.EROFS)
        return path
