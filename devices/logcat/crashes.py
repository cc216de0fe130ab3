"""Follows a device's log in the background for crashes and ANRs, and says which input each one followed."""

import itertools
import math
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.link import AdbLink, hang_up, shell_line
from devices.parsers.logcat import (
    CRASH_FILTER,
    Crash,
    CrashWatcher,
    force_finished,
    parse_line,
    seconds_after,
)
from devices.screen.red_box import RedBox

# A report has no last line. It is over when the log has been quiet for this long.
_QUIET_S = 0.05
# How long a native crash's backtrace is waited for, and how long a command waits for any report.
_BACKTRACE_S, _PATIENCE_S = 10.0, 1.0
# An ANR takes 5 s to be declared. A crash later than this after a command is not put down to it.
_AFTERMATH_S = 10.0
# The log's times are compared by the time of day, so they must be less than half a day apart.
_LONGEST_CATCH_UP = timedelta(hours=11)
_MAX_LINE_BYTES = 64 * 1024
_CLOCK_QUERY = "date +%H:%M:%S.%N"
# An old `date` does not know %N.
_CLOCK = re.compile(r"\d\d:\d\d:\d\d\.\d{9}")


@dataclass
class Sender:
    """A command that has sent input. Times are those of `time.monotonic`."""

    diagnostic_id: str
    began_at: float
    ended_at: float = math.inf


@dataclass
class Found:
    number: int
    crash: Crash
    happened_at: float
    # The command whose input came last before it, if that was recent.
    sender: Sender | None
    had_activity: bool = False


class CrashFollower:
    def __init__(self, link: AdbLink) -> None:
        # Called when there is news, from the reading thread. They must return at once.
        self.subscribers: list[Callable[[], None]] = []
        self._link = link
        self._stream: socket.socket | None = None
        self._lifecycle = threading.Lock()
        self._complete = threading.Event()
        self._complete.set()
        self._pending_since = self._following_since = 0.0
        self._numbers = itertools.count(1)
        self._found: deque[Found] = deque(maxlen=100)
        self._senders: deque[Sender] = deque(maxlen=200)
        self._red_box: tuple[object, ...] | None = None
        self._finished: dict[str, float] = {}
        # When each time of the log first arrived, for the reports that are still being read.
        self._arrivals: dict[str, float] = {}

    @property
    def latest(self) -> int:
        return self._found[-1].number if self._found else 0

    @property
    def last_sender(self) -> Sender | None:
        return self._senders[-1] if self._senders else None

    @property
    def last_input_began(self) -> float | None:
        return self._senders[-1].began_at if self._senders else None

    def note_red_box(self, box: RedBox | None) -> None:
        """For each look at the screen. A red box is a crash once, however long it stays."""
        # Its frames come later than its message, and scroll.
        shown = box[:2] if box else None
        is_new, self._red_box = shown != self._red_box, shown
        if box and is_new:
            now, logged = time.monotonic(), time.strftime("%m-%d %H:%M:%S.000")
            crash = Crash("javascript", box.package, box.package, None, logged, box.summary, box.stack)
            self._found.append(Found(next(self._numbers), crash, now, self._sender_before(now), True))
            self._tell()

    def _sender_before(self, at: float) -> Sender | None:
        last = next((each for each in reversed(list(self._senders)) if each.began_at <= at), None)
        return last if last and at - last.ended_at < _AFTERMATH_S else None

    def note_input(self, diagnostic_id: str) -> Sender:
        self._senders.append(sender := Sender(diagnostic_id, time.monotonic()))
        return sender

    def note_end(self, sender: Sender) -> None:
        sender.ended_at = time.monotonic()
        if any(found.sender is sender for found in list(self._found)):
            self._tell()

    def why_screen_is_later(self, found: Found) -> str | None:
        """Why the screen may no longer be as the crash left it."""
        if found.happened_at < self._following_since:
            return "It happened while agentweb could not watch the device."
        if self._senders and self._senders[-1].began_at > found.happened_at:
            return "Other input had reached the device before the crash was reported."
        return None

    def ensure_following(self, deadline: Deadline, unwatched: Callable[[], timedelta | None]) -> None:
        """`unwatched` says for how long crashes may have been missed, as over a restart or a lost cable."""
        with self._lifecycle:
            if self._stream is None:
                since = self._time_ago(unwatched(), deadline) or self._time_of_last_entry(deadline)
                self._following_since = time.monotonic()
                line = shell_line("logcat", "-v", "threadtime", "-T", since or 1, *CRASH_FILTER)
                stream = self._stream = self._link.follow(line, deadline)
                threading.Thread(target=self._read, args=[stream, since], name="crashes", daemon=True).start()

    def _time_ago(self, age: timedelta | None, deadline: Deadline) -> str | None:
        """As the device's log writes it."""
        if age is not None:
            printed = self._link.shell("date '+%Y-%m-%d %H:%M:%S.%N'", deadline).output
            with suppress(ValueError):
                then = datetime.fromisoformat(printed.strip()) - min(age, _LONGEST_CATCH_UP)
                return f"{then:%m-%d %H:%M:%S.%f}"[:-3]
        return None

    def _time_of_last_entry(self, deadline: Deadline) -> str | None:
        """By the device's clock. logcat always repeats that entry, and it may be an old crash."""
        printed = self._link.shell("logcat -v threadtime -t 1", deadline).output
        return next((entry.time for line in printed.splitlines()[::-1] if (entry := parse_line(line))), None)

    def stop(self) -> None:
        self._red_box = None
        with self._lifecycle:
            if self._stream:
                hang_up(self._stream)
                self._stream = None

    def since(self, number: int) -> list[Found]:
        """Waits briefly for a report that is still arriving."""
        self._complete.wait(max(0.0, self._pending_since + _PATIENCE_S - time.monotonic()))
        return [found for found in list(self._found) if found.number > number]

    def _read(self, stream: socket.socket, since: str | None) -> None:
        watcher = CrashWatcher()
        unfinished = b""
        with suppress(OSError):
            while True:
                stream.settimeout(_QUIET_S if watcher.pending else None)
                try:
                    chunk = stream.recv(65536)
                except TimeoutError:
                    is_overdue = time.monotonic() - self._pending_since > _BACKTRACE_S
                    self._collect(
                        watcher.take(flush=True) if is_overdue else watcher.take_finished(), watcher
                    )
                    continue
                if not chunk:
                    break
                *lines, unfinished = (unfinished[-_MAX_LINE_BYTES:] + chunk).split(b"\n")
                for entry in filter(None, (parse_line(line.decode(errors="replace")) for line in lines)):
                    if entry.time != since:
                        self._arrivals.setdefault(entry.time, time.monotonic())
                        watcher.feed(entry)
                        self._note_finished(force_finished(entry))
                self._collect(watcher.take(), watcher)
        self._collect(watcher.take(flush=True), watcher)
        stream.close()
        with self._lifecycle:
            if self._stream is stream:
                self._stream = None

    def _collect(self, crashes: list[Crash], watcher: CrashWatcher) -> None:
        known = [found.crash for found in list(self._found)]
        crashes = [crash for crash in crashes if crash not in known]
        if (crashes or watcher.pending) and self._complete.is_set():
            self._pending_since = time.monotonic()
            self._complete.clear()
        for crash, at in zip(crashes, self._times_of(crashes), strict=True):
            sender = self._sender_before(at)
            had_activity = self._finished.get(crash.package or "", -math.inf) > at - _PATIENCE_S
            self._found.append(Found(next(self._numbers), crash, at, sender, had_activity))
        if not watcher.pending:
            self._arrivals.clear()
            self._complete.set()
        if crashes:
            self._tell()

    def _note_finished(self, package: str | None) -> None:
        """Android says so a moment after the report, which may or may not be complete by then."""
        if package:
            now = self._finished[package] = time.monotonic()
            for found in list(self._found):
                if found.crash.package == package and now - found.happened_at < _BACKTRACE_S:
                    found.had_activity = True
                    self._tell()

    def _times_of(self, crashes: list[Crash]) -> list[float]:
        """By the log's own time if that is earlier, since input may be sent before a report has arrived."""
        times = [self._arrivals.get(crash.time, self._pending_since) for crash in crashes]
        with suppress(CommandError):
            printed = self._link.shell(_CLOCK_QUERY, Deadline.after(_PATIENCE_S)).output if crashes else ""
            # The log cuts its times to milliseconds.
            now = time.monotonic() + 0.001
            if clock := _CLOCK.match(printed):
                logged = (now + seconds_after(clock[0], crash.time) for crash in crashes)
                return list(map(min, times, logged))
        return times

    def _tell(self) -> None:
        for subscriber in list(self.subscribers):
            subscriber()
