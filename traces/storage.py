import os
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage

from agentweb.core.local_files import writing_whole


class AtomicFileStorage(FileSystemStorage):
    """A name is the hash of its content, so a half-written file must never carry it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        with writing_whole(Path(self.path(name))) as file:
            file.writelines(content.chunks(1 << 20))
        return name

    def touch(self, name: str) -> bool:
        """Makes a file new again. False if there is none."""
        try:
            os.utime(self.path(name))
        except FileNotFoundError:
            return False
        return True
