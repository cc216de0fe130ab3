"""Room on the home's disk. A file holds some back, and gives it up when the disk is nearly full.

What is under way can then still be recorded, a trace can be stopped, and `gc` can run.
"""

import os
from contextlib import suppress
from pathlib import Path

from agentweb.core.disk import write_whole

RESERVE_BYTES = 8 << 20
_FEWEST_INODES = 100


def file_in(home: Path) -> Path:
    return home / "reserve"


def shortage(home: Path, least_free_bytes: int) -> str | None:
    """If too little would be free with the reserve in place, deletes it and returns the reason."""
    disk, reserve = os.statvfs(home), file_in(home)
    free = disk.f_bavail * disk.f_frsize
    has_bytes = free >= least_free_bytes + (0 if reserve.exists() else RESERVE_BYTES)
    # A file system without a fixed number of inodes reports none at all.
    if has_bytes and (disk.f_favail >= _FEWEST_INODES or not disk.f_files):
        return None
    with suppress(OSError):
        reserve.unlink()
    if has_bytes:
        return "The disk is full: it has no room for more files."
    needed = least_free_bytes + RESERVE_BYTES
    return f"The disk is full: {free >> 20:,} MiB are free, and {needed >> 20:,} are needed."


def renew(home: Path) -> None:
    if not file_in(home).exists():
        write_whole(file_in(home), bytes(RESERVE_BYTES))
