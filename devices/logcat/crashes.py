"""Follows a device's log in the background for crashes and ANRs."""

import itertools
import socket
import threading
from collections import deque
from contextlib import suppress

from agentweb.core.calls import Deadline
from devices.adb.link import AdbLink, hang_up, shell_line
from devices.parsers.logcat import CRASH_FILTER, Crash, CrashWatcher, parse_line

# A report has no last line. It is over when the log has been quiet for this long.
_QUIET_S = 0.05
_MAX_LINE_BYTES = 64 * 1024


class CrashFollower:
    def __init__(self, link: AdbLink) -> None:
        self._link = link
        self._stream: socket.socket | None = None
        self._lifecycle = threading.Lock()
        self._complete = threading.Event()
        self._complete.set()
        self._numbers = itertools.count(1)
        self._found: deque[tuple[int, Crash]] = deque(maxlen=100)

    @property
    def latest(self) -> int:
        return self._found[-1][0] if self._found else 0

    def ensure_following(self, deadline: Deadline) -> None:
        with self._lifecycle:
            if self._stream is None:
                since = self._time_of_last_entry(deadline)
                line = shell_line("logcat", "-v", "threadtime", "-T", since or 1, *CRASH_FILTER)
                stream = self._stream = self._link.follow(line, deadline)
                threading.Thread(target=self._read, args=[stream, since], name="crashes", daemon=True).start()

    def _time_of_last_entry(self, deadline: Deadline) -> str | None:
        """By the device's clock. logcat always repeats that entry, and it may be an old crash."""
        printed = self._link.shell("logcat -v threadtime -t 1", deadline).output
        return next((entry.time for line in printed.splitlines()[::-1] if (entry := parse_line(line))), None)

    def stop(self) -> None:
        with self._lifecycle:
            if self._stream:
                hang_up(self._stream)
                self._stream = None

    def since(self, number: int) -> list[tuple[int, Crash]]:
        """Waits briefly for a report that is still arriving."""
        self._complete.wait(4 * _QUIET_S)
        return [entry for entry in list(self._found) if entry[0] > number]

    def _read(self, stream: socket.socket, since: str | None) -> None:
        watcher = CrashWatcher()
        unfinished = b""
        with suppress(OSError):
            while True:
                stream.settimeout(_QUIET_S if watcher.pending else None)
                try:
                    chunk = stream.recv(65536)
                except TimeoutError:
                    self._collect(watcher, flush=True)
                    continue
                if not chunk:
                    break
                *lines, unfinished = (unfinished[-_MAX_LINE_BYTES:] + chunk).split(b"\n")
                for line in lines:
                    if not (since and line.startswith(since.encode())):
                        watcher.feed(line.decode(errors="replace").rstrip("\r"))
                self._collect(watcher, flush=False)
        self._collect(watcher, flush=True)
        stream.close()
        with self._lifecycle:
            if self._stream is stream:
                self._stream = None

    def _collect(self, watcher: CrashWatcher, *, flush: bool) -> None:
        self._found.extend((next(self._numbers), crash) for crash in watcher.take(flush=flush))
        if watcher.pending:
            self._complete.clear()
        else:
            self._complete.set()
