"""Reads an app's health from a device. What cannot be read is an error, and never an empty answer."""

import re
from dataclasses import dataclass

from agentweb.core.errors import Code, CommandError
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import shell_line
from devices.control.packages import check_package_name, require_installed
from devices.fleet.calls import DeviceCall
from devices.logcat.log_filters import logcat_start
from devices.parsers.dropbox import Entry, parse_dropbox
from devices.parsers.logcat import parse_line
from devices.parsers.processes import parse_processes
from devices.reliability.codes import ReliabilityCode, unavailable
from devices.screen.patterns import compile_pattern

DEFAULT_EVENTS = "am_proc_died|am_anr|am_crash|am_low_memory|wm_on_paused|wm_on_resumed"
_MATCHING_S = 2.0


def output_of(call: DeviceCall, *words: str | int) -> str:
    result = call.shell(shell_line(*words))
    # dumpsys exits 0 whatever became of the service.
    if result.status or re.match(r"\s*(Can't find service|Permission Denial)", result.output):
        raise CommandError(
            Code.ADB_COMMAND,
            f"`{' '.join(map(str, words[:3]))}` failed: the device said {what_it_said(result.output)}.",
            "Wait until the device has booted, then try again.",
        )
    return result.output


def package_of(process: str) -> str:
    """A process is named by its package, or as `package:name`."""
    package, colon, name = process.partition(":")
    check_package_name(package if not colon or re.fullmatch(r"[\w.:]{1,255}", name, re.ASCII) else process)
    return package


def not_running(call: DeviceCall, process: str) -> CommandError:
    require_installed(call, package_of(process))
    return CommandError(
        DeviceCode.PROCESS_NOT_FOUND,
        f"{process} is not running on {call.phone.serial}.",
        f"Launch it, or see why it ended with `agentweb reliability exit-info {package_of(process)}`.",
        package=process,
    )


def require_pid(call: DeviceCall, process: str) -> int:
    package_of(process)
    listed = parse_processes(output_of(call, *call.phone.process_query.split()))
    if pids := [pid for pid, name in listed.items() if name == process]:
        return pids[0]
    raise not_running(call, process)


def dump_of_process(call: DeviceCall, process: str, *words: str) -> str:
    package_of(process)
    printed = output_of(call, "dumpsys", *words)
    if printed.startswith("No process found"):
        raise not_running(call, process)
    return printed


def dropbox(call: DeviceCall, *words: str) -> tuple[list[Entry], str]:
    printed = output_of(call, "dumpsys", "dropbox", *words)
    if (entries := parse_dropbox(printed)) is None:
        raise unavailable("The drop box", what_it_said(printed), "Try `agentweb reliability bugreport`.")
    return entries, printed


@dataclass(frozen=True)
class Events:
    lines: list[str]
    total: int


def events(call: DeviceCall, pattern: str, package: str | None, since: str | None) -> Events:
    if package:
        check_package_name(package)
    try:
        wanted = compile_pattern(pattern)
    except ValueError as fault:
        raise _bad_pattern(f"is malformed: {fault}") from None
    start = ("-t", logcat_start(since, lambda: float(output_of(call, "date", "+%s")))) if since else ()
    printed = output_of(call, "logcat", "-b", "events", "-v", "threadtime", "-d", *start)
    lines = [line for line in printed.split("\n") if parse_line(line)]
    # Lifecycle events name the activity's class, which usually begins with the package.
    names_it = re.compile(rf"(?<![\w.]){re.escape(package)}(?!\w|\.[a-z]\w*[,:/\]])" if package else "")
    matching = call.deadline.sooner(_MATCHING_S + len(lines) / 10_000)
    try:
        found = [
            line
            for line in lines
            if names_it.search(line) and wanted.search(line, timeout=max(0.001, matching.remaining_s()))
        ]
    except (TimeoutError, MemoryError):
        raise _bad_pattern("takes too long to match") from None
    return Events(found, len(lines))


def _bad_pattern(problem: str) -> CommandError:
    return CommandError(
        ReliabilityCode.INVALID_PATTERN, f"The pattern {problem}.", "Give one such as 'am_crash|am_anr'."
    )
