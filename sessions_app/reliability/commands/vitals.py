"""`reliability` commands that read how a running app is doing."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Positional, quoted
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, one_line
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import shell_line
from devices.adb.privileges import Access
from devices.control.device_files import device_path
from devices.control.packages import require_installed
from devices.fleet import leases
from devices.fleet.calls import DeviceCall
from devices.parsers.background import Job, app_op_mode, bucket_name, parse_jobs
from devices.parsers.frames import FrameStats, FrameSummary, parse_gfxinfo
from devices.parsers.memory import MemorySummary, parse_meminfo
from devices.reliability import readings
from devices.reliability.codes import unavailable
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.reliability import wording
from sessions_app.reliability.wording import UNAVAILABLE
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput

_MOST_JOB_LINES = 240
_MOST_LISTED_LINES = 200
_NO_ANSWER = (
    "A cached app is frozen, and one that hangs cannot answer. Bring it to the front, then try again."
)


class ProcessInput(TargetInput):
    package: Annotated[str, Positional()]
    """The app, or one of its other processes as PACKAGE:NAME."""


class AboutApp(OnDevice):
    package: str
    output: str
    """What the device printed."""


class MeminfoInput(ProcessInput):
    local: bool = False
    """Do not ask the app itself, which makes it collect garbage. There are then no counts of objects."""


class Meminfo(AboutApp):
    pid: int
    summary: MemorySummary
    """In KiB. A figure that the device does not give is null."""
    table: dict[str, dict[str, int]] | None
    objects: dict[str, int] | None
    """Counts of live views, activities and the like."""

    def lines(self) -> list[str]:
        counts = self.objects or {}
        alive = [f"{name} {counts[name]}" for name in ("activities", "views", "web_views") if name in counts]
        return [
            f"{self.package} (pid {self.pid}): {wording.memory_line(self.summary)}",
            f"Objects: {', '.join(alive) or UNAVAILABLE}",
        ]


@command("reliability meminfo", "/reliability/meminfo", where=Where.WORKER)
def meminfo(call: SessionCall, args: MeminfoInput) -> Meminfo:
    """Show how much memory an app uses."""
    printed = readings.dump_of_process(call, args.package, "meminfo", *["--local"] * args.local, args.package)
    memory = next(iter(parse_meminfo(printed)), None)
    if not memory or not memory.summary:
        raise unavailable(f"The memory of {args.package}", what_it_said(printed[-200:]), _NO_ANSWER)
    return Meminfo(
        serial=call.phone.serial,
        package=args.package,
        output=printed,
        pid=memory.pid,
        summary=memory.summary,
        table=memory.table,
        objects=memory.objects,
    )


class GfxinfoInput(ProcessInput):
    framestats: bool = False
    """Add the times of the last 120 frames or so."""
    reset: bool = False
    """Start counting anew after this reading."""


class Gfxinfo(AboutApp):
    pid: int
    summary: FrameSummary
    """Since the process started, or the last reset."""
    framestats: FrameStats | None
    """Null unless it was asked for, and the app has drawn."""

    def lines(self) -> list[str]:
        lines = [f"{self.package} (pid {self.pid}): {wording.frames_line(self.summary)}"]
        if causes := [f"{name} {count}" for name, count in self.summary.causes.items() if count]:
            lines.append(f"Causes: {', '.join(causes)}")
        if stats := self.framestats:
            worst = max(stats.frames, key=lambda frame: frame.duration_ms)
            lines.append(
                f"Last {counted(stats.count, 'frame')}: {stats.missed_deadline} late, "
                f"{wording.percentiles_text(stats.percentiles)}, "
                f"worst {worst.duration_ms:g}ms (mostly {worst.slowest_stage})"
            )
        return lines


@command("reliability gfxinfo", "/reliability/gfxinfo", where=Where.WORKER)
def gfxinfo(call: SessionCall, args: GfxinfoInput) -> Gfxinfo:
    """Show how smoothly an app draws."""
    if args.reset:
        leases.require_no_other_holder(call.phone.device.pk, call.caller)
    printed = readings.dump_of_process(
        call, args.package, "gfxinfo", args.package, *["framestats"] * args.framestats
    )
    graphics = next(iter(parse_gfxinfo(printed)), None)
    if not graphics or not graphics.summary:
        raise unavailable(f"The frame count of {args.package}", what_it_said(printed[-200:]), _NO_ANSWER)
    if args.reset:
        readings.dump_of_process(call, args.package, "gfxinfo", args.package, "reset")
    has_no_stats = args.framestats and not graphics.framestats
    return Gfxinfo(
        serial=call.phone.serial,
        package=args.package,
        output=printed,
        pid=graphics.pid,
        summary=graphics.summary,
        framestats=graphics.framestats,
        warning="Frame times are unavailable: no window of the app has drawn." if has_no_stats else None,
    )


class ProcessState(AboutApp):
    pid: int
    oom_score_adj: str | None
    """From -1000 to 1000, and the higher the sooner it is killed. A string, as android-emu-agent's is."""
    ps: str
    process_state: str | None
    """/proc/PID/status."""
    state: str | None
    threads: int | None
    rss_kb: int | None

    def lines(self) -> list[str]:
        return [
            f"{self.package} (pid {self.pid}): state {one_line(self.state or UNAVAILABLE)}, "
            f"oom_score_adj {self.oom_score_adj or UNAVAILABLE}, threads {self.threads or UNAVAILABLE}, "
            f"RSS {wording.mebibytes(self.rss_kb)}"
        ]


def read_score(call: DeviceCall, pid: int, access: Access | None = None) -> str | None:
    line = f"cat /proc/{pid}/oom_score_adj"
    printed = call.shell(access.line(line) if access else line).output.strip()
    return printed if re.fullmatch(r"-?\d{1,4}", printed) else None


@command("reliability process", "/reliability/process", where=Where.WORKER)
def process(call: SessionCall, args: ProcessInput) -> ProcessState:
    """Show an app's process, and how soon Android would kill it."""
    pid = readings.require_pid(call, args.package)
    listed, status = call.shell(f"ps -p {pid}").output.rstrip(), call.shell(f"cat /proc/{pid}/status")
    facts = dict(re.findall(r"^(\w+):\s+(.*)", status.output, re.MULTILINE)) if not status.status else {}
    score = read_score(call, pid)

    def number(name: str) -> int | None:
        found = re.match(r"\d{1,15}", facts.get(name, ""))
        return int(found[0]) if found else None

    return ProcessState(
        serial=call.phone.serial,
        package=args.package,
        output=f"PID: {pid}\nOOM_SCORE_ADJ: {score or UNAVAILABLE}\n\nPS:\n{listed}\n\n{status.output}",
        pid=pid,
        oom_score_adj=score,
        ps=listed,
        process_state=status.output.rstrip() if facts else None,
        state=facts.get("State"),
        threads=number("Threads"),
        rss_kb=number("VmRSS"),
    )


class Background(AboutApp):
    appops: str
    standby_bucket: str | None
    """Android's number for it."""
    run_in_background: str | None
    """allow, ignore, deny or default."""
    bucket: str | None
    """Such as active, rare or restricted."""

    def lines(self) -> list[str]:
        bucket = self.bucket or self.standby_bucket or UNAVAILABLE
        return [
            f"{self.package}: run in background {self.run_in_background or UNAVAILABLE}, "
            f"standby bucket {bucket}"
        ]


@command("reliability background", "/reliability/background", where=Where.WORKER)
def background(call: SessionCall, args: AppInput) -> Background:
    """Show what Android lets an app do in the background."""
    # Android puts any name at all in a bucket.
    require_installed(call, args.package)
    operations = readings.output_of(call, "cmd", "appops", "get", args.package, "RUN_IN_BACKGROUND").strip()
    bucket = call.shell(shell_line("am", "get-standby-bucket", args.package)).output.strip()
    return Background(
        serial=call.phone.serial,
        package=args.package,
        output=f"RUN_IN_BACKGROUND:\n{operations}\n\nSTANDBY_BUCKET:\n{bucket}",
        appops=operations,
        standby_bucket=bucket if bucket.isdecimal() else None,
        run_in_background=app_op_mode(operations, "RUN_IN_BACKGROUND"),
        bucket=bucket_name(bucket),
    )


class Jobs(AboutApp):
    jobs: list[Job]

    def lines(self) -> list[str]:
        def state(job: Job) -> str:
            if job.unsatisfied:
                return f"waits for {', '.join(job.unsatisfied)}"
            return {True: "ready", False: "not ready", None: f"state {UNAVAILABLE}"}[job.ready]

        each = (f"#{job.id} {job.service}: {state(job)}" for job in self.jobs)
        return [f"{self.package} has {counted(len(self.jobs), 'job')}", *wording.indented(each)]


@command("reliability jobscheduler", "/reliability/jobscheduler", where=Where.WORKER)
def jobscheduler(call: SessionCall, args: AppInput) -> Jobs:
    """List an app's scheduled jobs, and what each waits for."""
    require_installed(call, args.package)
    printed = readings.output_of(call, "dumpsys", "jobscheduler", args.package)
    if (jobs := parse_jobs(printed, args.package)) is None:
        raise unavailable("The list of jobs", what_it_said(printed), "Try `agentweb reliability bugreport`.")
    lines = "\n".join([f"Registered jobs for {args.package}: {len(jobs)}", *(job.text for job in jobs)])
    output = "\n".join(lines.split("\n")[:_MOST_JOB_LINES])
    return Jobs(serial=call.phone.serial, package=args.package, output=output, jobs=jobs)


class ListingInput(AppInput):
    path: Annotated[str, Field(max_length=1024)] = "files/"
    """A folder. A relative one starts at the app's own."""


class Listing(AboutApp):
    path: str

    def lines(self) -> list[str]:
        lines = self.output.rstrip("\n").split("\n")
        more = [f"({len(lines) - _MOST_LISTED_LINES} more lines are in --json)"] * (
            len(lines) > _MOST_LISTED_LINES
        )
        return [*map(one_line, lines[:_MOST_LISTED_LINES]), *more]

    def headline(self) -> str:
        return f"Listed {quoted(self.path)}"


@command("reliability run-as-ls", "/reliability/run_as_ls", where=Where.WORKER)
def run_as_ls(call: SessionCall, args: ListingInput) -> Listing:
    """List a debuggable app's files, with those in the folders below."""
    device_path(args.path, "/")
    require_installed(call, args.package)
    result = call.shell(shell_line("run-as", args.package, "ls", "-R", "--", args.path))
    said = f"{quoted(args.path)} cannot be listed: {what_it_said(result.output[-300:])}."
    if result.output.startswith("run-as:") or (result.status and "Permission denied" in result.output):
        remedy = "Install a debuggable build. With root, use `agentweb file list`."
        raise CommandError(DeviceCode.PERMISSION, said, remedy, package=args.package)
    if result.status:
        code = Code.FILE_NOT_FOUND if "No such file" in result.output else Code.ADB_COMMAND
        raise CommandError(code, said, "See what the app has with --path .", path=args.path)
    return Listing(serial=call.phone.serial, package=args.package, output=result.output, path=args.path)
