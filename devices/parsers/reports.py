"""What Android writes when an app fails: Java stack traces, tombstones and the thread dumps of ANRs."""

import re
from dataclasses import dataclass, field
from typing import Literal

# Of each thread in a dump. A crash keeps as many as Android prints.
MAX_FRAMES = 64
_CRASH_FRAMES = 1024
_MAX_LINE_CHARS = 500
_HEADER = re.compile(r"^([A-Z][\w-]*): (.*)$", re.MULTILINE)
_TOMBSTONE_PROCESS = re.compile(
    r"^pid: (\d{1,9}), (?:ppid: \d+, )?tid: (\d{1,9}), name: (.*?)  >>> (.*) <<<", re.MULTILINE
)
_SIGNAL = re.compile(
    r"^signal \d+ \((\w+)\)(?:, code -?\d+ \((\w+)[^)\n]*\))?(?:, fault addr (0x[0-9a-f]+|[0-9a-f]{8,}))?.*",
    re.MULTILINE,
)
_DUMP = re.compile(r"^----- pid (\d{1,9}) at (.*) -----$", re.MULTILINE)
_THREAD = re.compile(
    r'"(.*)"(?: daemon)?(?: prio=-?\d+)?(?: tid=(\d{1,9}) (\w+)| \(not attached\)| sysTid=\d+)'
)
_WAITING = re.compile(r"- waiting to lock .* held by thread (\d{1,9})")


@dataclass(frozen=True)
class Thread:
    name: str
    tid: int | None
    state: str | None
    # The tid of the thread that holds the lock for which this one waits.
    blocked_by: int | None
    stack: list[str]


@dataclass(frozen=True)
class Cause:
    exception: str
    stack: list[str]


@dataclass
class Report:
    # `threads` is a dump that was asked for, as with SIGQUIT.
    kind: Literal["java", "native", "anr", "threads"]
    summary: str
    # Of the thread that crashed, or of an ANR's main thread.
    stack: list[str]
    process: str | None = None
    pid: int | None = None
    time: str | None = None
    thread: str | None = None
    # java: each "Caused by", with the root cause last.
    causes: list[Cause] = field(default_factory=list)
    # native
    signal: str | None = None
    signal_code: str | None = None
    fault_address: str | None = None
    abort_message: str | None = None
    probable_cause: str | None = None
    # anr: the main thread, then whichever holds the lock that each waits for.
    blocking_chain: list[Thread] = field(default_factory=list)
    is_deadlock: bool | None = None
    thread_count: int | None = None

    @property
    def package(self) -> str | None:
        return self.process.partition(":")[0] if self.process and "/" not in self.process else None


def parse_report(text: str, kind: str | None = None) -> Report | None:
    """A file of /data/anr or /data/tombstones, or a drop box entry, whose tag gives its `kind`."""
    text = text.replace("\r", "").removeprefix("\ufeff")
    if kind is None:
        kind = "native" if _TOMBSTONE_PROCESS.search(text) else "anr" if _DUMP.search(text) else None
    head, _, body = text.partition("\n\n")
    headers = dict(_HEADER.findall(head)[::-1])
    pid = int(headers["PID"]) if re.fullmatch(r"\d{1,9}", headers.get("PID", "")) else None
    if kind == "java":
        report = parse_java_trace(body if headers.keys() & {"Process", "Build"} else text)
    elif kind == "native":
        report = parse_tombstone(text)
    else:
        report = _parse_anr(text, pid) if kind == "anr" else None
    if report:
        report.process, report.pid = headers.get("Process", report.process), pid or report.pid
    return report


def parse_java_trace(text: str) -> Report | None:
    chain: list[tuple[list[str], list[str]]] = []
    is_suppressed = False
    for line in filter(str.strip, text.split("\n")):
        said = line.strip()[:_MAX_LINE_CHARS]
        # An indented cause belongs to a suppressed exception.
        if not chain or line.startswith("Caused by: "):
            chain.append(([said.removeprefix("Caused by: ")], []))
            is_suppressed = False
        elif line[0].isspace() and said.startswith("Suppressed: "):
            is_suppressed = True
        elif line[0].isspace() and said.startswith("at "):
            chain[-1][1].extend([] if is_suppressed else [said])
        elif not chain[-1][1] and len(chain[-1][0]) < 10:
            chain[-1][0].append(said)
    causes = [Cause("\n".join(message), frames[:_CRASH_FRAMES]) for message, frames in chain]
    if not causes:
        return None
    return Report("java", causes[0].exception, causes[0].stack, causes=causes[1:][-10:])


def parse_tombstone(text: str) -> Report | None:
    if not (process := _TOMBSTONE_PROCESS.search(text)):
        return None
    # The other threads follow, each with a backtrace of its own.
    crashed = text.partition("\n--- --- ---")[0]
    signal = _SIGNAL.search(crashed)
    backtrace = crashed.partition("\nbacktrace:\n")[2].partition("\n\n")[0]

    def line(name: str) -> str | None:
        found = re.search(rf"^{name}: (.*)", crashed, re.MULTILINE)
        return found[1][:_MAX_LINE_CHARS] if found else None

    abort = line("Abort message")
    return Report(
        kind="native",
        summary=signal[0][:_MAX_LINE_CHARS] if signal else "Crashed in native code",
        stack=list(map(_frame, re.findall(r"^ +(#\d+ pc .*)", backtrace, re.MULTILINE)[:_CRASH_FRAMES])),
        process=process[4].partition(" ")[0],
        pid=int(process[1]),
        time=line("Timestamp"),
        thread=process[3],
        signal=signal[1] if signal else None,
        signal_code=signal[2] if signal else None,
        fault_address=signal[3] if signal else None,
        abort_message=abort and abort.removeprefix("'").removesuffix("'"),
        probable_cause=line("Cause"),
        thread_count=len(_TOMBSTONE_PROCESS.findall(text)) if crashed != text else None,
    )


def _parse_anr(text: str, pid: int | None) -> Report:
    """The file goes on with system_server and other processes. The app's own dump is the first."""
    subject = re.search(r"^Subject: (.*)", text, re.MULTILINE)
    report = Report("anr", subject[1][:_MAX_LINE_CHARS] if subject else "", [])
    if dump := next((found for found in _DUMP.finditer(text) if pid in (None, int(found[1]))), None):
        body = text[dump.end() :].partition("\n----- ")[0]
        name = re.search(r"^Cmd line: (\S+)", body, re.MULTILINE)
        threads = parse_threads(body)
        report.process, report.pid, report.time = name[1] if name else None, int(dump[1]), dump[2]
        report.thread_count = len(threads) or None
        _follow_locks(report, threads)
    report.summary = report.summary or "Application Not Responding"
    return report


def _follow_locks(report: Report, threads: list[Thread]) -> None:
    by_tid = {thread.tid: thread for thread in threads if thread.tid is not None}
    # A dump of native stacks alone names the main thread, which is its first, after the process.
    main = next((each for each in threads if each.name == "main"), threads[0] if threads else None)
    if main is None:
        return
    thread: Thread | None = main
    while thread and thread not in report.blocking_chain and len(report.blocking_chain) < MAX_FRAMES:
        report.blocking_chain.append(thread)
        thread = by_tid.get(thread.blocked_by) if thread.blocked_by is not None else None
    waited_for = report.blocking_chain[-1].blocked_by
    report.is_deadlock = waited_for is not None and any(waited_for == t.tid for t in report.blocking_chain)
    report.thread, report.stack = main.name, main.stack
    report.summary = report.summary or (f"The main thread is {main.state}" if main.state else "")


def parse_threads(text: str) -> list[Thread]:
    threads = []
    for block in re.split(r'\n(?=")', text):
        heading, *lines = block.split("\n")
        if named := _THREAD.match(heading[:_MAX_LINE_CHARS]):
            stack = [
                _frame(line) for line in lines if line.lstrip().startswith(("at ", "- ", "native:", "#"))
            ]
            holder = next((int(found[1]) for line in stack if (found := _WAITING.match(line))), None)
            tid = int(named[2]) if named[2] else None
            threads.append(Thread(named[1], tid, named[3], holder, stack[:MAX_FRAMES]))
    return threads


def _frame(line: str) -> str:
    return line.strip().partition(" (BuildId: ")[0][:_MAX_LINE_CHARS]
