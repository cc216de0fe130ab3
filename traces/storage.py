from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage

from agentweb.core.disk import write_whole


class AtomicFileStorage(FileSystemStorage):
    """A name is the hash of its content, so a half-written file must never carry it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, b"".join(content.chunks()))
        return name
