"""`reliability` commands that put an app under strain, or change how it runs."""

import re
from typing import Annotated, Literal

from pydantic import Field

from agentweb.core.errors import CommandError
from agentweb.core.schema import when_present
from agentweb.core.table import Where, command
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import shell_line
from devices.adb.privileges import Access, find_root, require_root
from devices.control.device_files import DeviceFiles
from devices.control.packages import require_installed
from devices.parsers.reports import Thread, parse_report
from devices.reliability import readings
from devices.reliability.codes import ReliabilityCode
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.device_setup.commands.settings import SettingSet, StateInput, is_on, set_to
from sessions_app.reliability.commands.vitals import AboutApp, ProcessInput, read_score
from sessions_app.reliability.wording import indented, masked
from sessions_app.session.artifacts import dated_name
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice
from traces.store import files

_TRIM_LEVELS = (
    *("RUNNING_MODERATE", "RUNNING_LOW", "RUNNING_CRITICAL"),
    *("UI_HIDDEN", "BACKGROUND", "MODERATE", "COMPLETE"),
)
_TRIM_REMEDIES = {
    "foreground process": "Use a RUNNING_ level, or first press Home and wait a few seconds.",
    "higher trim level": "It has had this level or a stronger one. Use a stronger one, or restart the app.",
}
_COMPILES_S = 900.0
_DUMPS_THREADS_S = 10.0


def _refused(message: str, remedy: str) -> CommandError:
    return CommandError(DeviceCode.SYSTEM_COMMAND_FAILED, message, remedy)


class CompileInput(AppInput):
    mode: Literal["reset", "speed"] = "reset"
    """`reset` drops the compiled code, as after an install. `speed` compiles all of it."""

    def patience_s(self) -> float:
        return _COMPILES_S


class Compiled(AboutApp):
    mode: str
    compiler_filter: str | None
    """What Android reports for the app afterwards, such as speed or verify."""

    def lines(self) -> list[str]:
        return [f"✓ Done: the compiler filter of {self.package} is {self.compiler_filter or 'unavailable'}"]


@command("reliability compile", "/reliability/compile", where=Where.WORKER, changes_device=True)
def compile_app(call: SessionCall, args: CompileInput) -> Compiled:
    """Compile an app ahead of time, or drop its compiled code."""
    require_installed(call, args.package)
    how = ("--reset",) if args.mode == "reset" else ("-m", "speed", "-f")
    result = call.send_shell(shell_line("cmd", "package", "compile", *how, args.package))
    if result.status or re.search(r"Failure|Error|Exception", result.output):
        message = f"{args.package} was not compiled: the device said {what_it_said(result.output)}."
        raise _refused(message, "Check the device's free space. It needs Android 7 or newer.")
    described = call.shell(shell_line("dumpsys", "package", args.package)).output
    state = re.search(r"\[status=([\w-]+)\]", described.partition("Dexopt state:")[2])
    reply = Compiled(
        serial=call.phone.serial,
        package=args.package,
        output=result.output.strip(),
        mode=args.mode,
        compiler_filter=state[1] if state else None,
    )
    if state and (state[1] == "speed") != (args.mode == "speed"):
        if "DEBUGGABLE" not in described:
            message = f"The device reported success, but the filter of {args.package} is {state[1]}."
            raise _refused(
                message, "An app with android:vmSafeMode, or one built into the system, keeps its own."
            )
        reply.warning = "Android never compiles a debuggable app ahead of time. Measure a release build."
    return reply


class AlwaysFinish(SettingSet):
    enabled: bool


@command("reliability always-finish", "/reliability/always_finish", where=Where.LANE, changes_device=True)
def always_finish(call: SessionCall, args: StateInput) -> AlwaysFinish:
    """Set "Don't keep activities". `device restore` undoes it."""
    changed = set_to(call, "always_finish", [str(int(is_on(args)))])
    reply = AlwaysFinish.model_validate(changed.model_dump() | {"enabled": is_on(args)})
    if changed.previous != changed.value:
        reply.warning = (
            "Android reads this when it boots. Reboot, or use the switch in the developer options."
        )
    return reply


class TrimInput(ProcessInput):
    level: str = "RUNNING_CRITICAL"
    """RUNNING_MODERATE, RUNNING_LOW, RUNNING_CRITICAL, UI_HIDDEN, BACKGROUND, MODERATE or COMPLETE."""


class Trimmed(AboutApp):
    level: str

    def lines(self) -> list[str]:
        return [f"✓ Done: sent {self.level} to {self.package}"]


@command("reliability trim-memory", "/reliability/trim_memory", where=Where.LANE, changes_device=True)
def trim_memory(call: SessionCall, args: TrimInput) -> Trimmed:
    """Tell an app that memory is short."""
    level = args.level.strip().upper().replace("-", "_").removeprefix("TRIM_MEMORY_")
    if (level := "UI_HIDDEN" if level == "HIDDEN" else level) not in _TRIM_LEVELS:
        message = f"{args.level[:40]!r} is not a trim level."
        raise CommandError(ReliabilityCode.INVALID_LEVEL, message, f"Give one of {', '.join(_TRIM_LEVELS)}.")
    readings.require_pid(call, args.package)
    # `am` has its own name for this one.
    result = call.send_shell(shell_line("am", "send-trim-memory", args.package, level.removeprefix("UI_")))
    if result.status or re.search(r"Error|Exception", result.output):
        message = f"{args.package} was not sent {level}: the device said {what_it_said(result.output)}."
        for words, remedy in _TRIM_REMEDIES.items():
            if words in result.output:
                raise CommandError(ReliabilityCode.INVALID_LEVEL, message, remedy)
        if "SecurityException" in result.output:
            raise CommandError(DeviceCode.PERMISSION, message, "Install a debuggable build.")
        raise _refused(message, "Check that the app still runs.")
    return Trimmed(serial=call.phone.serial, package=args.package, output=result.output, level=level)


class ScoreInput(ProcessInput):
    score: Annotated[int, Field(ge=-1000, le=1000)] = 1000
    """From -1000 to 1000. The higher, the sooner the process is killed when memory is short."""


class Scored(OnDevice):
    package: str
    pid: int
    score: int

    def lines(self) -> list[str]:
        return [f"✓ Done: oom_score_adj of pid {self.pid} is {self.score}, until Android next ranks the app"]


@command("reliability oom-adj", "/reliability/oom_adj", where=Where.LANE, changes_device=True)
def oom_adj(call: SessionCall, args: ScoreInput) -> Scored:
    """Make an app the first, or the last, to be killed for memory. It needs root."""
    readings.package_of(args.package)
    root = require_root(call.phone.link, call.deadline, to="change a process's oom_score_adj")
    pid = readings.require_pid(call, args.package)
    result = call.send_shell(root.line(f"echo {args.score} > /proc/{pid}/oom_score_adj"))
    if (now := read_score(call, pid, root)) != str(args.score):
        message = (
            f"The score of pid {pid} is {now or 'unreadable'}. The device said {what_it_said(result.output)}."
        )
        raise _refused(message, "Android sets it anew whenever the app's state changes. Try again.")
    return Scored(serial=call.phone.serial, package=args.package, pid=pid, score=args.score)


class ThreadsDumped(OnDevice):
    package: str
    pid: int
    file: str | None = when_present("With root: the stacks of all threads, for `artifact get`.")
    file_name: str | None = when_present("What to call that file.")
    path: str | None = when_present("Where it is on the server's disk. Only the local owner is told.")
    blocking_chain: list[Thread] | None = when_present(
        "With root: the main thread, and those that it waits for."
    )

    def lines(self) -> list[str]:
        lines = [
            f"✓ Done: pid {self.pid} wrote its threads' stacks -> {self.path or self.file or '/data/anr'}"
        ]
        for thread in self.blocking_chain or ():
            lines += indented(
                [f"{thread.name} ({thread.state}):", *(f"  {frame}" for frame in thread.stack[:8])]
            )
        return lines


@command("reliability sigquit", "/reliability/sigquit", where=Where.WORKER, changes_device=True)
def sigquit(call: SessionCall, args: ProcessInput) -> ThreadsDumped:
    """Have an app write its threads' stacks. It needs a debuggable app or root, and root to read them."""
    pid, package = readings.require_pid(call, args.package), readings.package_of(args.package)
    # The shell's own user may not signal an app.
    access = find_root(call.phone.link, call.deadline) or Access("run-as", package)

    def dumps() -> set[str]:
        printed = call.shell(
            shell_line("logcat", "-d", "-v", "threadtime", f"--pid={pid}", "-t", 2000)
        ).output
        return {line for line in printed.split("\n") if "Wrote stack traces" in line}

    earlier = dumps()
    result = call.send_shell(access.line(f"kill -3 {pid}"))
    if result.status or result.output.strip():
        raise CommandError(
            DeviceCode.PERMISSION,
            f"{args.package} may not be signalled: the device said {what_it_said(result.output)}.",
            "Install a debuggable build, or use root. `agentweb reliability bugreport` has all apps' stacks.",
        )
    if not any(dumps() - earlier for _ in call.polls(_DUMPS_THREADS_S)):
        message = f"The signal was sent, but pid {pid} did not log that it wrote its stacks."
        raise _refused(message, "A cached app is frozen until it is brought to the front. Then try again.")
    reply = ThreadsDumped(serial=call.phone.serial, package=args.package, pid=pid)
    if not (access.is_root and _fetch_stacks(call, access, reply)):
        reply.warning = (
            "They could not be read, which needs root. `agentweb reliability bugreport` includes stacks."
        )
    return reply


def _fetch_stacks(call: SessionCall, root: Access, reply: ThreadsDumped) -> bool:
    secrets = call.secrets.past
    found, _ = DeviceFiles(call, root).find("/data/anr", "-type", "f", "-name", "trace*")
    for facts in sorted(found, key=lambda each: (each.mtime_epoch, each.path), reverse=True)[:3]:
        text = call.shell(root.line(shell_line("cat", facts.path))).output
        # Up to Android 8.0, all dumps are added to one file.
        text = text[max(0, text.rfind(f"----- pid {reply.pid} at ")) :]
        if (report := parse_report(text)) and report.pid == reply.pid:
            reply.file = files.put(secrets.mask(text).encode(errors="replace"), "log")
            reply.file_name = f"{dated_name('threads')}.log"
            reply.path = files.path_for(call.caller, reply.file)
            reply.blocking_chain = masked(report, secrets).blocking_chain
            call.keep_artifact(reply.file, reply.file_name)
            return True
    return False
