"""`obj_N`: names for objects, good until the thread on which they were seen runs again."""

import itertools
import re

from agentweb.core.errors import CommandError
from devices.debugger.errors import DebugCode
from devices.debugger.wire.codec import Value

HANDLE = re.compile(r"obj_[0-9]+")
_MAX_HANDLES = 20_000


class Handles:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._names: dict[tuple[int, int], str] = {}
        self._values: dict[str, Value] = {}

    def name(self, value: Value, thread: int) -> str:
        if (thread, value.id) not in self._names:
            if len(self._names) >= _MAX_HANDLES:
                del self._values[self._names.pop(next(iter(self._names)))]
            handle = self._names[thread, value.id] = f"obj_{next(self._numbers)}"
            self._values[handle] = value
        return self._names[thread, value.id]

    def value(self, handle: str) -> Value:
        if handle not in self._values:
            raise CommandError(
                DebugCode.OBJECT_COLLECTED,
                f"{handle[:40]} has expired, or was never given out.",
                "A handle lasts until its thread runs again. Start from a variable.",
            )
        return self._values[handle]

    def expire(self, thread: int) -> None:
        for key in [key for key in self._names if key[0] == thread]:
            del self._values[self._names.pop(key)]
