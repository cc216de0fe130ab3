"""The log buffers."""

import threading
import time
from collections import deque
from typing import NamedTuple

SYSTEM_SERVER_PID = 597
KEPT = 5000


class LogEntry(NamedTuple):
    number: int
    time: float
    buffer: str
    pid: int
    level: str
    tag: str
    message: str  # may have several lines


class Log:
    def __init__(self) -> None:
        self._entries: deque[LogEntry] = deque(maxlen=KEPT)
        self._written = 0
        self._changed = threading.Condition()

    def write(self, level: str, tag: str, message: str, pid: int, buffer: str = "main") -> None:
        with self._changed:
            self._written += 1
            self._entries.append(LogEntry(self._written, time.time(), buffer, pid, level, tag, message))
            self._changed.notify_all()

    def system(self, level: str, tag: str, message: str) -> None:
        self.write(level, tag, message, SYSTEM_SERVER_PID, "system")

    def event(self, tag: str, *values: object) -> None:
        self.write("I", tag, f"[{','.join(map(str, values))}]", SYSTEM_SERVER_PID, "events")

    def after(self, number: int, wait: float = 0) -> tuple[list[LogEntry], int]:
        """The entries after that number, and the number to ask with next."""
        with self._changed:
            if self._written == number and wait:
                self._changed.wait(wait)
            if self._written == number:
                return [], number
            return [entry for entry in self._entries if entry.number > number], self._written

    def wake_readers(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def clear(self, buffers: set[str] | None = None) -> None:
        with self._changed:
            kept = (entry for entry in self._entries if buffers and entry.buffer not in buffers)
            self._entries = deque(kept, maxlen=KEPT)
