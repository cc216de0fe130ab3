"""`reliability` commands that have the device make a file. Each is long work, beside the lane."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, when_present
from agentweb.core.table import Where, command
from devices.fleet import leases, work
from devices.reliability import readings, recorders
from sessions_app.reliability.commands.vitals import ProcessInput
from sessions_app.reliability.wording import indented
from sessions_app.session.artifacts import CaptureInput, Kept, check_duration, check_name, keep
from sessions_app.session.calls import SessionCall
from traces.store import files

DEFAULT_CATEGORIES = "sched freq idle am wm gfx view binder_driver hal dalvik input res"
_LONGEST_PROFILE_S = 120
_HOTTEST_SHOWN = 8

Duration = Annotated[int, Flags("--duration")]


@contextmanager
def capturing(call: SessionCall, args: CaptureInput) -> Iterator[tuple[work.Running, IO[bytes]]]:
    check_name(args)
    with (
        work.tracked(call.job, call.phone.serial, call.deadline, call.phone) as running,
        files.scratch() as content,
    ):
        yield running, content


@command("reliability bugreport", "/reliability/bugreport", where=Where.WORKER)
def bugreport(call: SessionCall, args: CaptureInput) -> Kept:
    """Save Android's bug report. It takes minutes, and holds unmasked logs."""
    with capturing(call, args) as (running, content):
        recorders.bugreport(call, running, content)
        return Kept(**keep(call, content, "bugreport", "zip"))


class PerfettoInput(CaptureInput):
    duration_seconds: Duration = 10
    """From 1 to 120 seconds."""
    categories: Annotated[str | None, Field(max_length=2000)] = None
    """atrace categories or ftrace events, between spaces or commas. Without it, a set that suits an app."""


class Traced(Kept):
    remote_path: str
    """Where it was on the device."""
    duration_seconds: int
    categories: str


@command("reliability perfetto", "/reliability/perfetto", where=Where.WORKER)
def perfetto(call: SessionCall, args: PerfettoInput) -> Traced:
    """Record a system trace, to open in Perfetto's viewer."""
    check_duration(args.duration_seconds, _LONGEST_PROFILE_S)
    categories = (args.categories or "").replace(",", " ").split() or DEFAULT_CATEGORIES.split()
    if odd := [name for name in categories if not re.fullmatch(r"\w+(/(\w+|\*))?", name, re.ASCII)]:
        message = f"{odd[0][:60]!r} is not a category."
        raise CommandError(Code.INVALID_REQUEST, message, "Give ones such as 'gfx view sched/sched_switch'.")
    with capturing(call, args) as (running, content):
        path = recorders.perfetto(call, running, content, args.duration_seconds, categories)
        return Traced(
            **keep(call, content, "perfetto", "perfetto-trace"),
            remote_path=path,
            duration_seconds=args.duration_seconds,
            categories=" ".join(categories),
        )


class SimpleperfInput(ProcessInput, CaptureInput):
    duration_seconds: Duration = 10
    """From 1 to 120 seconds."""


class Sampled(Kept):
    package: str
    pid: int
    remote_path: str
    duration_seconds: int
    report_file: str | None
    """The text of `simpleperf report`, for `artifact get`."""
    report_path: str | None = when_present("Where that is on the server's disk.")
    samples: int | None
    hottest: list[str]
    """The report's first rows."""

    def lines(self) -> list[str]:
        report = [f"{self.samples} samples. Report: {self.report_path or self.report_file}"]
        return [*super().lines(), *report * bool(self.report_file), *indented(self.hottest)]


@command("reliability simpleperf", "/reliability/simpleperf", where=Where.WORKER)
def simpleperf(call: SessionCall, args: SimpleperfInput) -> Sampled:
    """Sample where an app spends its CPU time. It needs a debuggable or profileable app, or root."""
    check_duration(args.duration_seconds, _LONGEST_PROFILE_S)
    pid, package = readings.require_pid(call, args.package), readings.package_of(args.package)
    with capturing(call, args) as (running, content):
        profile = recorders.simpleperf(call, running, content, package, pid, args.duration_seconds)
        kept, text = keep(call, content, f"simpleperf-{args.package}", "data"), profile.report or ""
        report = None
        if text:
            masked = call.secrets.past.mask(text).encode(errors="replace")
            report = files.put_stream(io.BytesIO(masked), "log")
            call.keep_artifact(report, f"{kept['file_name'].removesuffix('.data')}-report.log")
    samples = re.search(r"^Samples: (\d{1,12})", text, re.MULTILINE)
    # Its columns are the share, the thread, two ids, the library and the symbol.
    rows = re.findall(r"^ *([\d.]+%) +.*? \d+ +\d+ +(\S+) +(.*)", text[:100_000], re.MULTILINE)
    hottest = [f"{share} {symbol[:120]} ({library.rpartition('/')[2]})" for share, library, symbol in rows]
    idle = "There are no samples: the app was idle. Use it while this records." if text and not rows else None
    return Sampled(
        **kept,
        package=args.package,
        pid=pid,
        remote_path=profile.remote_path,
        duration_seconds=args.duration_seconds,
        report_file=report,
        report_path=report and files.path_for(call.caller, report),
        samples=int(samples[1]) if samples else None,
        hottest=hottest[:_HOTTEST_SHOWN],
        warning=idle if text else f"The report is unavailable: {profile.complaint}.",
    )


class HeapInput(ProcessInput, CaptureInput):
    keep_remote: bool = False
    """Leave the file on the device too."""


class HeapDumped(Kept):
    package: str
    pid: int
    remote_path: str | None = when_present("With keep_remote: where it is on the device.")


@command("reliability dumpheap", "/reliability/dumpheap", where=Where.WORKER)
def dumpheap(call: SessionCall, args: HeapInput) -> HeapDumped:
    """Save a debuggable app's Java heap. The app stands still meanwhile, and the file is not masked."""
    leases.require_no_other_holder(call.phone.device.pk, call.caller)
    pid = readings.require_pid(call, args.package)
    with capturing(call, args) as (running, content):
        path = recorders.heap_dump(call, running, content, args.package, pid)
        kept = keep(call, content, f"heap-{args.package}", "hprof")
        if args.keep_remote:
            running.clean_up_with("")
        return HeapDumped(
            **kept, package=args.package, pid=pid, remote_path=path if args.keep_remote else None
        )
