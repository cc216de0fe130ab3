"""Masks and stores the two outputs from which a screen can be read again."""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from agentweb.core.caches import MB, Cache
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
    at: float
    file: str
    was_masked: bool


class TreeStore:
    """An output that it stored a moment ago costs nothing."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._latest: Cache[tuple[str, str, int], _Stored] = Cache(2 * MB, _REMEMBERED)

    def keep(self, seen: Observation) -> TreeFiles:
        dump = self._keep(seen.dump, self._secrets.mask_dump, "xml")
        windows = self._keep(seen.window_text, self._secrets.mask_window_text, "txt")
        return TreeFiles(dump.file, windows.file, dump.was_masked)

    def _keep(self, text: str, mask: Callable[[str], str], extension: str) -> _Stored:
        key, now = (text, extension, self._secrets.version), time.time()
        stored = self._latest.get(key)
        if stored is None or now - stored.at >= _REMEMBERED_S:
            masked = mask(text)
            file = files.put(masked.encode(errors="replace"), extension)
            stored = self._latest.put(key, _Stored(now, file, masked != text), sys.getsizeof(text))
        return stored
