"""Reports that were unpacked or given a name for the local owner. Each is also in the store."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from traces.store.storage import Stored


def folder() -> Path:
    return Path(settings.HOME, "artifacts", "reliability")


def listing() -> Iterator[Stored]:
    for copy in folder().glob("[!.]*"):
        with suppress(FileNotFoundError):
            parts = [copy.lstat(), *(part.lstat() for part in (copy.rglob("*") if _is_folder(copy) else ()))]
            written_at = datetime.fromtimestamp(max(part.st_mtime for part in parts), UTC)
            yield Stored(copy.name, sum(part.st_size for part in parts), written_at)


def remove(name: str) -> bool:
    copy = folder() / name
    try:
        shutil.rmtree(copy) if _is_folder(copy) else copy.unlink()
    except OSError:
        return False
    return True


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
