"""`stat -c`. A name may hold any character, so each record stands between two copies of a random mark."""

import posixpath
import re
import stat
from dataclasses import dataclass

_KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "dir",
    stat.S_IFLNK: "link",
    stat.S_IFSOCK: "socket",
    stat.S_IFIFO: "fifo",
    stat.S_IFBLK: "block",
    stat.S_IFCHR: "char",
}
# Android pads some of the numbers.
_NUMBER = r" *(-?\d{1,20})\|"


@dataclass(frozen=True)
class FileFacts:
    path: str
    name: str
    kind: str
    type_raw: str
    size_bytes: int
    uid: int
    gid: int
    mode: str
    mtime_epoch: int


def stat_format(mark: str) -> str:
    return f"{mark}%f|%F|%s|%u|%g|%Y|%n{mark}"


def parse_file_facts(text: str, mark: str) -> tuple[list[FileFacts], list[str]]:
    """The records, and the lines between them, which are complaints."""
    record = re.compile(rf"{mark}([0-9a-f]{{1,4}})\|([^|]*)\|{_NUMBER * 4}(.*?){mark}\n?", re.DOTALL)
    found = [
        FileFacts(
            path=path,
            name=posixpath.basename(path.rstrip("/")) or path,
            kind=_KINDS.get(stat.S_IFMT(int(mode, 16)), "other"),
            type_raw=type_raw,
            size_bytes=int(size),
            uid=int(uid),
            gid=int(gid),
            mode=f"{stat.S_IMODE(int(mode, 16)):o}",
            mtime_epoch=int(modified),
        )
        for mode, type_raw, size, uid, gid, modified, path in record.findall(text)
    ]
    return found, [line for line in record.sub("", text).split("\n") if line.strip()]
