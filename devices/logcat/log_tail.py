"""A device's whole log: what it holds now, or its lines from now on."""

import re
import socket
import threading
from collections import deque
from contextlib import suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.link import AdbLink, hang_up, shell_line
from devices.parsers.logcat import parse_line

_MOST_LINES, _MOST_CHARACTERS = 20_000, 4 << 20
_MAX_LINE_BYTES = 16 * 1024
# The automation server logs each request's body, so all that is typed or copied, and the nodes that it reads.
AUTOMATION_TAGS = (
    "UIAutomatorStub",
    "uidumper",
    "UiObject",
    "UiObject2",
    "UiDevice",
    "ByMatcher",
    "QueryController",
    "AccessibilityNodeInfoDumper",
)
_NEW_WITH_EPOCH = 24


def logcat_line(*options: str | int) -> str:
    """The automation server's lines never leave the device."""
    return shell_line("logcat", "-v", "threadtime", *options, *(f"{tag}:S" for tag in AUTOMATION_TAGS))


def is_from_automation(line: str) -> bool:
    return (entry := parse_line(line)) is not None and entry.tag in AUTOMATION_TAGS


def read_log(link: AdbLink, deadline: Deadline, since: str | int | None = None) -> list[str]:
    """`since` is a number of entries or a time, as logcat's `-t` takes it."""
    lines = _lines(link, deadline, logcat_line("-d") if since is None else logcat_line("-t", since))
    if not str(since).isdecimal() or sum(map(_is_entry, lines)) >= (wanted := int(since or 0)):
        return lines
    # logcat counts entries before it filters them.
    return list(filter(_is_entry, read_log(link, deadline)))[-wanted:]


def end_of_log(link: AdbLink, deadline: Deadline, sdk: int | None) -> str:
    """What `read_log` takes for all that is logged from now on. It is by the device's clock."""
    if sdk and sdk < _NEW_WITH_EPOCH:
        times = [it.time for it in map(parse_line, _lines(link, deadline, "logcat -v threadtime -t 1")) if it]
    else:
        # Unlike a date, this outlasts New Year and a change of time zone.
        times = re.findall(
            r"^ *(\d+\.\d{3}) ", "\n".join(_lines(link, deadline, "logcat -v epoch -t 1")), re.M
        )
    # The end of that entry's millisecond.
    return f"{times[-1]}999" if times else "1.000"


def _is_entry(line: str) -> bool:
    return not line.startswith("---------")


def _lines(link: AdbLink, deadline: Deadline, line: str) -> list[str]:
    result = link.shell(line, deadline)
    if result.status:
        raise CommandError(
            Code.ADB_COMMAND,
            f"logcat failed: {quoted(result.output[-200:].strip())}",
            "Check the time given, or let the device finish booting.",
        )
    return result.output.removesuffix("\n").split("\n") if result.output else []


def last_lines(link: AdbLink, deadline: Deadline) -> list[str]:
    """Those of the last millisecond in which anything was logged."""
    lines = _lines(link, deadline, logcat_line("-t", 50))
    timed = [(entry.time, line) for line in lines if (entry := parse_line(line))]
    return [line for time, line in timed if time == timed[-1][0]]


class LogTail:
    """Follows the log on a thread, and keeps its newest lines under rising numbers."""

    def __init__(self, link: AdbLink, deadline: Deadline, *, required: bool = True) -> None:
        """One that is not `required` has a single line if logcat fails, and `fault` says why."""
        self.has_ended = False
        self.fault: str | None = None
        self._stream: socket.socket | None = None
        self._lines: deque[str] = deque()
        self._count = self._taken = self._characters = 0
        self._arrived = threading.Condition()
        # logcat always repeats the lines of the time at which it is told to start.
        try:
            known = last_lines(link, deadline)
        except CommandError as failure:
            if required or failure.code is not Code.ADB_COMMAND:
                raise
            self._append(f"--------- the log is missing: {failure.message}")
            self.fault, self.has_ended = failure.message, True
            return
        since = entry.time if known and (entry := parse_line(known[-1])) else 1
        self._stream = link.follow(logcat_line("-T", since), deadline)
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

    def add(self, lines: list[str]) -> None:
        """Lines that did not come from logcat."""
        with self._arrived:
            for line in lines:
                self._append(line)
            self._arrived.notify_all()

    def close(self) -> None:
        if self._stream:
            hang_up(self._stream)

    def _append(self, line: str) -> None:
        self._lines.append(line)
        self._count += 1
        self._characters += len(line)
        while len(self._lines) > _MOST_LINES or self._characters > _MOST_CHARACTERS:
            self._characters -= len(self._lines.popleft())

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
                            self._append(line)
                    self._arrived.notify_all()
        stream.close()
        with self._arrived:
            self.has_ended = True
            self._arrived.notify_all()
