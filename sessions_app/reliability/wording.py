"""Short text for an agent. What came from a device is escaped, and cannot pass for a line of ours."""

from collections.abc import Iterable
from dataclasses import replace

from agentweb.core.schema import quoted
from agentweb.core.wording import counted, one_line
from devices.parsers.frames import FrameSummary
from devices.parsers.memory import MemorySummary
from devices.parsers.reports import Cause, Report
from devices.parsers.stacks import short_stack
from traces.masking import Masker

UNAVAILABLE = "unavailable"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {one_line(line)}" for line in lines]


def newest(lines: list[str], count: int) -> list[str]:
    earlier = len(lines) - count
    return [f"({earlier} earlier lines are in --json)", *lines[-count:]] if earlier > 0 else lines


def mebibytes(kibibytes: int | None) -> str:
    return UNAVAILABLE if kibibytes is None else f"{kibibytes / 1024:.1f} MiB"


def memory_line(summary: MemorySummary) -> str:
    parts = {
        "TOTAL PSS": summary.total_pss_kb,
        "RSS": summary.total_rss_kb,
        "Java heap": summary.java_heap_kb,
        "native heap": summary.native_private_kb,
        "graphics": summary.graphics_kb,
        "code": summary.code_kb,
    }
    return ", ".join(f"{name} {mebibytes(value)}" for name, value in parts.items())


def percentiles_text(percentiles: dict[str, float] | None) -> str:
    return " ".join(f"{name.removesuffix('_ms')}={ms:g}ms" for name, ms in (percentiles or {}).items())


def frames_line(summary: FrameSummary) -> str:
    if not summary.total_frames:
        return "no frames have been drawn"
    janky = f"{summary.janky_frames} janky ({summary.janky_percent})"
    parts = [
        counted(summary.total_frames, "frame"),
        janky if summary.janky_percent else f"jank {UNAVAILABLE}",
    ]
    return ", ".join(filter(None, [*parts, percentiles_text(summary.percentiles)]))


def report_lines(report: Report, frames: int = 5) -> list[str]:
    what = {"java": "crash", "native": "native crash", "anr": "ANR", "threads": "thread dump"}[report.kind]
    who = " ".join(
        filter(None, [report.time, what, report.process, f"(pid {report.pid})" if report.pid else None])
    )
    lines = [f"{one_line(who)}: {quoted(report.summary[:300])}"]
    if not frames:
        return lines
    notes = {"Abort message": report.abort_message, "Cause": report.probable_cause}
    stack = short_stack(report.stack, report.package, frames)
    lines += indented([*(f"{name}: {note}" for name, note in notes.items() if note), *stack])
    for cause in report.causes[-1:]:
        lines += indented(
            [f"Root cause: {cause.exception}", *short_stack(cause.stack, report.package, frames)]
        )
    for thread in report.blocking_chain[1:4]:
        lines += indented(
            [f"Lock held by {quoted(thread.name)} ({thread.state}):", *thread.stack[: frames + 2]]
        )
    return lines + ["  These threads are deadlocked."] * bool(report.is_deadlock)


def masked(report: Report, secrets: Masker) -> Report:
    """Messages may echo what was typed. Masking before parsing could spoil a pid that looks like a PIN."""

    def each(lines: list[str]) -> list[str]:
        return [line if line.startswith(("at ", "#")) else secrets.mask(line) for line in lines]

    return replace(
        report,
        summary=secrets.mask(report.summary),
        stack=each(report.stack),
        thread=report.thread and secrets.mask(report.thread),
        causes=[Cause(secrets.mask(cause.exception), cause.stack) for cause in report.causes],
        abort_message=report.abort_message and secrets.mask(report.abort_message),
        blocking_chain=[replace(thread, name=secrets.mask(thread.name)) for thread in report.blocking_chain],
    )
