"""Follows the log, and cuts it into replays by writing marks into it."""

import secrets
import time
from collections import deque
from collections.abc import Iterator

from agentweb.core.errors import CommandError
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.fleet.calls import DeviceCall
from devices.logcat.log_tail import LogTail
from devices.parsers.logcat import LogLine, parse_line
from sessions_app.spans.lines import SpanLine, SpanPattern, moment_of
from traces.spans.codes import SpanCode

_TAG = "agentweb"
_MARK_S = 15.0
_WAKE_S = 0.1


class SpanLog:
    """A mark travels with the app's lines, so their order holds however late the host reads them."""

    def __init__(self, device: DeviceCall, pattern: SpanPattern) -> None:
        self._device = device
        self._pattern = pattern
        self._tail = LogTail(device.phone.link, device.deadline)
        self._position = 0
        self._unread: deque[str] = deque()

    def close(self) -> None:
        self._tail.close()

    def mark(self, what: str) -> tuple[list[SpanLine], float]:
        """Returns the span's lines up to a new mark, and the mark's time."""
        words = f"{what} {secrets.token_hex(4)}"
        said = self._device.shell(shell_line("log", "-t", _TAG, words)).output
        found: list[SpanLine] = []
        for line in self._lines(_MARK_S) if not said.strip() else ():
            if (line.tag, line.message) == (_TAG, words):
                return found, moment_of(line)
            found += filter(None, [self._read(line)])
        why = f"`log` said {what_it_said(said)}" if said.strip() else "a line written to it did not come back"
        raise _unreadable(
            why, "Set the log buffer's size in the developer options to something other than Off."
        )

    def next_line(self, wait_s: float) -> SpanLine | None:
        return next(filter(None, map(self._read, self._lines(wait_s))), None)

    def _read(self, line: LogLine) -> SpanLine | None:
        # adbd logs the command that writes a mark.
        return None if line.tag in (_TAG, "adbd") else self._pattern.read(line)

    def _lines(self, wait_s: float) -> Iterator[LogLine]:
        until = time.monotonic() + wait_s
        while True:
            while self._unread:
                self._device.deadline.check()
                if line := parse_line(self._unread.popleft()):
                    yield line
            left_s = until - time.monotonic()
            self._device.deadline.check()
            if left_s <= 0:
                return
            had_ended = self._tail.has_ended
            lines, position = self._tail.after(self._position, min(left_s, _WAKE_S))
            if lines and lines[0].endswith("lines were not read in time") and not parse_line(lines[0]):
                raise _unreadable(
                    "the device logs so much that lines were lost", "Quiet it, or shorten the flow."
                )
            if had_ended and not lines:
                raise _unreadable("logcat has ended", "Check the device's connection, then measure again.")
            self._position = position
            self._unread += lines


def _unreadable(why: str, remediation: str) -> CommandError:
    return CommandError(SpanCode.LOG_UNREADABLE, f"The log cannot be followed: {why}.", remediation)
