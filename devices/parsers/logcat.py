"""Logcat lines, and the crash and ANR reports that are spread over them."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

CRASH_FILTER = (
    *("-b", "main", "-b", "system", "-b", "crash"),
    *("AndroidRuntime:E", "libc:F", "DEBUG:I", "WindowManager:I"),
    *("ActivityManager:W", "ActivityTaskManager:W", "*:S"),
)

# Android prints at most 1,024 frames of an exception, as of a stack overflow.
MAX_STACK_LINES = 4096
MAX_LINE_CHARS = 300
MAX_OPEN_REPORTS = 16
MAX_KEPT_CRASHES = 64
# A report's lines are written in one burst, but a native backtrace follows its signal after a pause.
_REPORT_SPAN_SECONDS = {"java": 1.0, "anr": 1.0, "native": 10.0}
_ANR_ECHO_SECONDS = 60.0
# The kernel keeps only this much of a process name; the tombstone has all of it.
_KERNEL_NAME_CHARS = 15

_TIME = r"((?:\d{4}-)?\d\d-\d\d \d\d:\d\d:\d\d\.\d{3,9})(?: [+-]\d{4})?"
_THREADTIME = re.compile(rf"{_TIME} +(?:\w+ +)??(\d{{1,9}}) +(\d{{1,9}}) ([VDIWEFA]) (.*?):(?: |$)(.*)", re.S)
_TIME_FORMAT = re.compile(rf"{_TIME} ([VDIWEFA])/(.*?)\( *(\d{{1,9}})\):(?: |$)(.*)", re.S)
_JAVA_PROCESS = re.compile(r"(?:Process: (\S+), )?PID: (\d{1,9})$")
_FATAL_SIGNAL = re.compile(r"Fatal (signal \d+ .*?)(?:,? in tid .*|, thread .*)?$")
_SIGNALLED_PROCESS = re.compile(r", pid (\d{1,9}) \((.*)\)$")
_TOMBSTONE_PROCESS = re.compile(r"pid: (\d{1,9}), .*>>> (\S+).* <<<")
_NATIVE_FRAME = re.compile(r"#\d+ pc ")
_FORCE_FINISHED = re.compile(r"\s*Force finishing activity ([\w.]+)/")
_REGISTERS = re.compile(r"\w{2,3} +[0-9a-f]{8,16}\b")
_ANR = re.compile(r"ANR in ([\w.:]+)")
_WINDOW_ANR = re.compile(r"ANR in (?:Window|ActivityRecord)\{\w+ u\d+ ([\w.]+)/.*?Reason: ?(.*)")

CrashKind = Literal["java", "native", "anr", "javascript"]


class LogLine(NamedTuple):
    time: str
    pid: int
    tid: int | None
    level: str
    tag: str
    message: str


def parse_line(line: str) -> LogLine | None:
    """Read one line of `logcat -v threadtime` or `-v time`. Anything else gives None."""
    line = line.rstrip("\r\n")
    if match := _THREADTIME.match(line):
        return LogLine(match[1], int(match[2]), int(match[3]), match[4], match[5].strip(), match[6])
    if match := _TIME_FORMAT.match(line):
        return LogLine(match[1], int(match[4]), None, match[2], match[3].strip(), match[5])
    return None


def force_finished(entry: LogLine) -> str | None:
    """The app whose activity Android closes, as it does after a crash. Before Android 10 the tag differs."""
    is_system = entry.tag in ("ActivityTaskManager", "ActivityManager")
    return found[1] if is_system and (found := _FORCE_FINISHED.match(entry.message)) else None


@dataclass(frozen=True, slots=True)
class Crash:
    kind: CrashKind
    package: str | None
    process: str | None
    pid: int | None
    time: str
    summary: str
    stack: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"stack": list(self.stack)}


@dataclass(slots=True)
class _Report:
    kind: CrashKind
    time: str
    pid: int | None
    process: str | None = None
    summary: str = ""
    stack: list[str] = field(default_factory=list)
    left_out: int = 0
    has_frames: bool = False
    # The part that is being read, where that decides what becomes of a line.
    within: Literal["suppressed", "abort message"] | None = None
    name_may_be_cut: bool = False

    def add(self, line: str) -> None:
        if len(self.stack) < MAX_STACK_LINES:
            self.stack.append(line)
        else:
            self.left_out += 1

    def finish(self) -> Crash:
        is_app = self.process is not None and "/" not in self.process and not self.name_may_be_cut
        package = self.process.partition(":")[0] if self.process and is_app else None
        summary = self.summary or ("Application Not Responding" if self.kind == "anr" else "Crashed")
        stack = (*self.stack, *([f"… {self.left_out} more lines"] if self.left_out else []))
        return Crash(self.kind, package, self.process, self.pid, self.time, summary, stack)


class CrashWatcher:
    """Collects crashes from a stream of logcat lines, in bounded memory.

    Nothing marks the end of a Java stack trace. It stays `pending` until a later line shows that it is
    over, so call `take(flush=True)` once the stream has gone quiet.
    """

    def __init__(self) -> None:
        self._open: dict[tuple[CrashKind, int], _Report] = {}
        self._done: deque[Crash] = deque(maxlen=MAX_KEPT_CRASHES)
        self._announced_anrs: deque[tuple[str, str]] = deque(maxlen=MAX_OPEN_REPORTS)

    @property
    def pending(self) -> bool:
        return bool(self._open)

    def take_finished(self) -> list[Crash]:
        """For a stream that has gone quiet. A native crash stays pending until its backtrace has come."""
        for key, report in list(self._open.items()):
            if report.kind != "native" or report.has_frames:
                self._close(key)
        return self.take()

    def take(self, flush: bool = False) -> list[Crash]:
        if flush:
            for key in list(self._open):
                self._close(key)
        crashes = list(self._done)
        self._done.clear()
        return crashes

    def feed(self, line: str | LogLine) -> None:
        entry = parse_line(line) if isinstance(line, str) else line
        if entry is None:
            return
        for key, report in list(self._open.items()):
            if _seconds_apart(report.time, entry.time) > _REPORT_SPAN_SECONDS[report.kind]:
                self._close(key)
        message = entry.message.strip()[:1000]
        if entry.tag == "AndroidRuntime" and entry.level == "E":
            self._read_java(entry, message)
        elif entry.tag == "libc":
            self._read_signal(entry, message)
        elif entry.tag == "DEBUG":
            self._read_tombstone(entry, message)
        elif entry.tag == "ActivityManager":
            self._read_anr(entry, message)
        elif entry.tag == "WindowManager" and (match := _WINDOW_ANR.match(message)):
            self._announced_anrs.append((match[1], entry.time))
            self._done.append(_Report("anr", entry.time, None, match[1], match[2][:MAX_LINE_CHARS]).finish())

    def _start(self, writer: int, report: _Report) -> None:
        self._close((report.kind, writer))
        if len(self._open) >= MAX_OPEN_REPORTS:
            self._close(next(iter(self._open)))
        self._open[report.kind, writer] = report

    def _close(self, key: tuple[CrashKind, int]) -> None:
        if report := self._open.pop(key, None):
            self._done.append(report.finish())

    def _read_java(self, entry: LogLine, message: str) -> None:
        if message.startswith(("FATAL EXCEPTION", "*** FATAL EXCEPTION IN SYSTEM PROCESS")):
            process = "system_server" if message.startswith("*") else None
            self._start(entry.pid, _Report("java", entry.time, entry.pid, process))
            return
        report = self._open.get(("java", entry.pid))
        if report is None:
            return
        message = message[:MAX_LINE_CHARS]
        if not report.summary:
            if match := _JAVA_PROCESS.match(message):
                report.process = match[1]
            else:
                report.summary = message
        # An indented cause belongs to a suppressed exception, not to the crash.
        elif entry.message.startswith("Caused by: "):
            report.within = None
            report.add(message)
        elif message.startswith("Suppressed: "):
            report.within = "suppressed"
        elif message and not report.within:
            report.add(message)

    def _read_signal(self, entry: LogLine, message: str) -> None:
        if match := _FATAL_SIGNAL.match(message):
            process = _SIGNALLED_PROCESS.search(message)
            name = process[2] if process else None
            report = _Report("native", entry.time, entry.pid, name, match[1][:MAX_LINE_CHARS])
            report.name_may_be_cut = len(name or "") >= _KERNEL_NAME_CHARS
            self._start(entry.pid, report)

    def _read_tombstone(self, entry: LogLine, message: str) -> None:
        """A helper process writes the tombstone, and names the one that crashed."""
        if match := _TOMBSTONE_PROCESS.match(message):
            pid = int(match[1])
            announced = self._open.pop(("native", pid), None)
            time, summary = (announced.time, announced.summary) if announced else (entry.time, "")
            self._start(entry.pid, _Report("native", time, pid, match[2], summary))
            return
        report = self._open.get(("native", entry.pid))
        if report is None:
            return
        message = message.partition(" (BuildId: ")[0][:MAX_LINE_CHARS]
        if _NATIVE_FRAME.match(message):
            report.has_frames = True
            report.add(message)
        elif report.has_frames:
            self._close(("native", entry.pid))
        elif message.startswith("signal "):
            report.summary = message
        elif message.startswith(("Abort message: ", "Cause: ")):
            is_unclosed = message.startswith("Abort") and not entry.message.rstrip().endswith("'")
            report.within = "abort message" if is_unclosed else None
            report.add(message)
        elif message.endswith("backtrace:") or _REGISTERS.match(message):
            report.within = None
        elif message and report.within:
            report.add(message)

    def _read_anr(self, entry: LogLine, message: str) -> None:
        if match := _ANR.match(message):
            if not self._was_announced(match[1].partition(":")[0], entry.time):
                self._start(entry.pid, _Report("anr", entry.time, None, match[1]))
        elif report := self._open.get(("anr", entry.pid)):
            if pid := _JAVA_PROCESS.match(message):
                report.pid = int(pid[2])
            elif message.startswith("Reason: "):
                report.summary = message.removeprefix("Reason: ")[:MAX_LINE_CHARS]
                self._close(("anr", entry.pid))

    def _was_announced(self, package: str, time: str) -> bool:
        """The window manager reports an input ANR at once, and the activity manager repeats it later."""
        for announced in self._announced_anrs:
            if announced[0] == package and _seconds_apart(announced[1], time) < _ANR_ECHO_SECONDS:
                self._announced_anrs.remove(announced)
                return True
        return False


def crashes_in(lines: Iterable[str]) -> list[Crash]:
    """Those of a log that has been read to its end, oldest first."""
    watcher = CrashWatcher()
    for line in lines:
        watcher.feed(line)
    return watcher.take(flush=True)


def seconds_after(first: str, second: str) -> float:
    """Between two times of the log that are less than half a day apart."""
    return (_second_of_day(second) - _second_of_day(first) + 43_200) % 86_400 - 43_200


def _seconds_apart(first: str, second: str) -> float:
    return abs(seconds_after(first, second))


def _second_of_day(time: str) -> float:
    hours, minutes, seconds = time.rpartition(" ")[2].split(":")
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds)
