"""Masks and stores the two outputs from which a screen can be read again."""

import time
from collections.abc import Callable
from typing import NamedTuple

from devices.fleet.phone import Observation
from traces.masking import Secrets
from traces.store import files

_REMEMBERED = 4
# Well within the day for which a file that no row names is safe from collection.
_REMEMBERED_S = 3600


class TreeFiles(NamedTuple):
    dump_file: str
    windows_file: str
    was_masked: bool


class _Stored(NamedTuple):
    text: str
    secrets_version: int
    at: float
    file: str
    was_masked: bool


class TreeStore:
    """An output that it stored a moment ago costs nothing."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._latest: list[_Stored] = []

    def keep(self, seen: Observation) -> TreeFiles:
        dump = self._keep(seen.dump, self._secrets.mask_dump, "xml")
        windows = self._keep(seen.window_text, self._secrets.mask_window_text, "txt")
        return TreeFiles(dump.file, windows.file, dump.was_masked)

    def _keep(self, text: str, mask: Callable[[str], str], extension: str) -> _Stored:
        version, now = self._secrets.version, time.time()
        good = [
            each for each in self._latest if each.secrets_version == version and now - each.at < _REMEMBERED_S
        ]
        stored = next((each for each in good if each.file.endswith(extension) and each.text == text), None)
        if stored is None:
            masked = mask(text)
            file = files.put(masked.encode(errors="replace"), extension)
            stored = _Stored(text, version, now, file, masked != text)
        self._latest = [stored, *(each for each in good if each is not stored)][:_REMEMBERED]
        return stored
