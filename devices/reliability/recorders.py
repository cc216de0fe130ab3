"""Has a device make a file, and copies it into `sink`. Each checks that the file is whole."""

import io
import re
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import ShellResult, shell_line
from devices.adb.privileges import SHELL, Access, find_root
from devices.control.device_files import STAGING, DeviceFiles
from devices.control.packages import running_pids
from devices.fleet.calls import DeviceCall
from devices.fleet.work import CLEAN_UP_S, Running
from devices.reliability.codes import ReliabilityCode
from devices.reliability.programs import Program, scratch_path

_BUGREPORT_PATH = re.compile(r"^(?:BEGIN|OK):((?:/\w[\w.-]*)+/\w[\w.+=-]{8,})\.zip\r?$", re.MULTILINE)
_END_OF_HEAP_DUMP = 0x2C
_STILL_WRITING_S = 3.0


def failed(
    what: str, why: str, remedy: str = "Check the device's free space, then try again."
) -> CommandError:
    return CommandError(ReliabilityCode.RECORDING_FAILED, f"The device made no {what}: {why}.", remedy)


def _said(result: ShellResult) -> str:
    return f"it said {what_it_said(result.output[-600:])}"


def fetch(call: DeviceCall, work: Running, path: str, sink: IO[bytes], access: Access = SHELL) -> bytes:
    """Returns how the file starts, which is nothing if there is no file."""
    files = DeviceFiles(call, access)
    if (facts := files.stat_if_there(path)) is None:
        return b""
    try:
        files.pull(path, sink, work.copying(facts.size_bytes))
    except CommandError as fault:
        # On Android 10 the shell may read a Perfetto trace, and adbd may not.
        if fault.code is not DeviceCode.PERMISSION:
            raise
        if call.phone.link.copy_output(shell_line("cat", path), sink, call.deadline) != facts.size_bytes:
            raise
    sink.seek(0)
    return sink.read(32)


def _record_for(program: Program, work: Running, seconds: int) -> ShellResult:
    started = time.monotonic()
    return program.run(
        work.deadline, lambda _: work.report("recording", (time.monotonic() - started) / seconds)
    )


def perfetto(call: DeviceCall, work: Running, sink: IO[bytes], seconds: int, categories: list[str]) -> str:
    """Returns where the file was on the device."""
    path = scratch_path("/data/misc/perfetto-traces", "perfetto-trace")
    work.clean_up_with(shell_line("rm", "-f", path))
    program = Program(call.phone.link, "perfetto", "-o", path, "-t", f"{seconds}s", *categories, path=path)
    result = _record_for(program, work, seconds)
    # A trace is a series of protobuf fields with the number 1.
    if result.status or not fetch(call, work, path, sink).startswith(b"\x0a"):
        remedy = "Before Android 11, first run `adb shell setprop persist.traced.enable 1`."
        raise failed("trace", _said(result), remedy)
    return path


@dataclass(frozen=True)
class Profile:
    remote_path: str
    # None if `simpleperf report` failed, with `complaint` saying how.
    report: str | None
    complaint: str


def simpleperf(
    call: DeviceCall, work: Running, sink: IO[bytes], package: str, pid: int, seconds: int
) -> Profile:
    path, link = scratch_path(STAGING, "data"), call.phone.link
    work.clean_up_with(shell_line("rm", "-f", path))

    def record(access: Access, *target: str) -> ShellResult:
        # Emulators have no hardware counters, so the default event would fail there.
        words = ("simpleperf", "record", *target, "-e", "cpu-clock", "--duration", str(seconds), "-o", path)
        return _record_for(Program(link, *words, path=path, access=access), work, seconds)

    def is_denied() -> bool:
        return "debuggable/profileable" in result.output or "Permission denied" in result.output

    # With --app, simpleperf takes on the rights of an app that allows it. Only root may name a pid.
    access, result = SHELL, record(SHELL, "--app", package)
    if is_denied() and (root := find_root(link, call.deadline)):
        access, result = root, record(root, "-p", str(pid))
    if is_denied():
        raise CommandError(
            DeviceCode.PERMISSION,
            f"{package} may not be profiled: {_said(result)}.",
            'Install a build that is debuggable or has <profileable android:shell="true"/>, or use root.',
            package=package,
        )
    if result.status or not fetch(call, work, path, sink, access).startswith(b"PERFILE2"):
        raise failed("profile", _said(result))
    work.report("making the report")
    report = call.shell(access.line(shell_line("simpleperf", "report", "-i", path)))
    return Profile(path, None if report.status else report.output, _said(report))


def heap_dump(call: DeviceCall, work: Running, sink: IO[bytes], package: str, pid: int) -> str:
    """Returns where the file is on the device."""
    path = scratch_path(STAGING, "hprof")
    work.clean_up_with(shell_line("rm", "-f", path))
    looked_at = time.monotonic()

    def watch(_: str) -> None:
        nonlocal looked_at
        work.report("dumping the heap")
        # `am` waits for ever for an app that has died.
        if time.monotonic() - looked_at > 1:
            looked_at = time.monotonic()
            if pid not in running_pids(call, package):
                raise failed("heap dump", f"{package} died", "See `agentweb reliability exit-info`.")

    result = Program(call.phone.link, "am", "dumpheap", package, path).run(call.deadline, watch)
    if "not debuggable" in result.output:
        raise CommandError(
            DeviceCode.PERMISSION,
            f"The heap of {package} is private, since the app is not debuggable.",
            "Install a debuggable build, or use an emulator without Google Play or a debug build of Android.",
            package=package,
        )
    if result.status or re.search(r"Exception|Error|FAILED", result.output):
        raise failed("heap dump", _said(result))
    if "Waiting for dump" not in result.output:
        _wait_until_written(call, path)
    if not fetch(call, work, path, sink).startswith(b"JAVA PROFILE") or not _ends_like_a_heap_dump(sink):
        raise failed("whole heap dump", "its file is empty or cut")
    return path


def _wait_until_written(call: DeviceCall, path: str) -> None:
    """An older `am` returns before the app has begun to write."""
    size, changed_at = 0, time.monotonic()
    while time.monotonic() - changed_at < _STILL_WRITING_S * (1 if size else 10):
        call.deadline.sleep(0.25)
        facts = DeviceFiles(call).stat_if_there(path)
        if facts is None:
            return
        if facts.size_bytes != size:
            size, changed_at = facts.size_bytes, time.monotonic()


def _ends_like_a_heap_dump(file: IO[bytes]) -> bool:
    file.seek(-9, io.SEEK_END)
    record = file.read()
    return record[0] == _END_OF_HEAP_DUMP and record[5:] == bytes(4)


def bugreport(call: DeviceCall, work: Running, sink: IO[bytes]) -> None:
    link, stem = call.phone.link, ""

    def watch(printed: str) -> None:
        nonlocal stem
        if (named := _BUGREPORT_PATH.findall(printed)) and named[-1] != stem:
            stem = named[-1]
            # Beside the archive are its log and its unfinished text.
            work.clean_up_with("rm -f " + " ".join(f"{shell_line(each)}*" for each in set(named)))
        steps = re.findall(r"PROGRESS:(\d{1,9})/([1-9]\d{0,8})\s", printed[-200:])
        work.report("collecting", int(steps[-1][0]) / int(steps[-1][1]) if steps else None)

    try:
        result = Program(link, "bugreportz", "-p").run(call.deadline, watch)
    except CommandError as fault:
        # A service makes the report. Left alone it goes on for minutes, and refuses the next one meanwhile.
        if fault.code is not ReliabilityCode.UNAVAILABLE:
            with suppress(CommandError):
                link.shell("setprop ctl.stop dumpstatez", Deadline.after(CLEAN_UP_S))
        raise
    if not stem or f"OK:{stem}" not in result.output:
        complaint = what_it_said(re.sub(r"(?m)^(PROGRESS|BEGIN):.*", "", result.output))
        remedy = "If another bug report is being made, wait a few minutes. Then try again."
        raise failed("bug report", f"it said {complaint}", remedy)
    if not fetch(call, work, f"{stem}.zip", sink) or not zipfile.is_zipfile(sink):
        raise failed("whole bug report", "its archive is missing or cut")
