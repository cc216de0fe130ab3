"""A device's whole log: what it holds now, or its lines from now on."""

import socket
import threading
from collections import deque
from contextlib import suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.link import AdbLink, hang_up, shell_line
from devices.parsers.logcat import parse_line

_MOST_LINES = 20_000
_MAX_LINE_BYTES = 16 * 1024


def read_log(link: AdbLink, deadline: Deadline, since: str | int | None = None) -> list[str]:
    """`since` is a number of entries or a time, as logcat's `-t` takes it."""
    start = ["-d"] if since is None else ["-t", since]
    result = link.shell(shell_line("logcat", "-v", "threadtime", *start), deadline)
    if result.status:
        raise CommandError(
            Code.ADB_COMMAND,
            f"logcat failed: {quoted(result.output[-200:].strip())}",
            "Check the time given, or let the device finish booting.",
        )
    return result.output.removesuffix("\n").split("\n") if result.output else []


def last_lines(link: AdbLink, deadline: Deadline) -> list[str]:
    """Those of the last millisecond in which anything was logged."""
    timed = [(entry.time, line) for line in read_log(link, deadline, 50) if (entry := parse_line(line))]
    return [line for time, line in timed if time == timed[-1][0]]


class LogTail:
    """Follows the log on a thread, and keeps its newest lines under rising numbers."""

    def __init__(self, link: AdbLink, deadline: Deadline, *, required: bool = True) -> None:
        """One that is not `required` has a single line if logcat fails, and `fault` says why."""
        self.has_ended = False
        self.fault: str | None = None
        self._stream: socket.socket | None = None
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)
        self._count = self._taken = 0
        self._arrived = threading.Condition()
        # logcat always repeats the lines of the time at which it is told to start.
        try:
            known = last_lines(link, deadline)
        except CommandError as failure:
            if required or failure.code is not Code.ADB_COMMAND:
                raise
            self._lines.append(f"--------- the log is missing: {failure.message}")
            self._count, self.fault, self.has_ended = 1, failure.message, True
            return
        since = entry.time if known and (entry := parse_line(known[-1])) else 1
        self._stream = link.follow(shell_line("logcat", "-v", "threadtime", "-T", since), deadline)
        threading.Thread(target=self._read, args=[self._stream, known], name="log", daemon=True).start()

    def after(self, number: int, wait_s: float = 0) -> tuple[list[str], int]:
        """The lines after that one, and the number of the last."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._count > number or self.has_ended, wait_s)
            wanted = self._count - number
            lost = wanted - len(self._lines)
            gap = [f"--------- {lost} lines were not read in time"] if lost > 0 else []
            return gap + list(self._lines)[-wanted:] if wanted > 0 else [], self._count

    def take(self) -> list[str]:
        """For a single reader: the lines since it last asked."""
        lines, self._taken = self.after(self._taken)
        return lines

    def close(self) -> None:
        if self._stream:
            hang_up(self._stream)

    def _read(self, stream: socket.socket, known: list[str]) -> None:
        unfinished = b""
        with suppress(OSError):
            while chunk := stream.recv(65536):
                *complete, unfinished = (unfinished[:_MAX_LINE_BYTES] + chunk).split(b"\n")
                with self._arrived:
                    for line in (each.decode(errors="replace").rstrip("\r") for each in complete):
                        if line in known:
                            known.remove(line)
                        elif not line.startswith("--------- beginning of"):
                            self._lines.append(line)
                            self._count += 1
                    self._arrived.notify_all()
        stream.close()
        with self._arrived:
            self.has_ended = True
            self._arrived.notify_all()
