"""Finding an app's process, connecting to it, and telling why the connection ended."""

import time
from contextlib import closing
from typing import NamedTuple

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.codes import DeviceCode
from devices.adb.link import ServiceRefusedError
from devices.debugger.errors import DebugCode, explained
from devices.debugger.wire.connection import ANSWER_TIMEOUT_S, Connection, acknowledge
from devices.debugger.wire.protocol import ClosedError, WireError
from devices.fleet.phone import Phone
from devices.parsers.logcat import crashes_in
from devices.parsers.processes import parse_processes

# A process that has just started takes a moment to get its name, and to be offered to debuggers.
_APPEAR_S = 2.0
# After one debugger has left, the VM takes a moment to listen again.
_LISTEN_AGAIN_S = 1.0
_POLL_S = 0.03
_POST_MORTEM_S = 4.0
_DYING_S = 1.0


class Process(NamedTuple):
    package: str
    name: str
    pid: int


def _debuggable_pids(phone: Phone, deadline: Deadline) -> set[int]:
    """From `track-jdwp`, whose list has a length. That of `jdwp` has no end on some releases."""
    try:
        stream = phone.link.open("track-jdwp", deadline)
    except ServiceRefusedError:
        return set()
    acknowledge(stream)
    with closing(stream), stream.makefile("rb") as listed, phone.link.faults_explained():
        try:
            return {int(pid) for pid in listed.read(int(listed.read(4), 16)).split()}
        except ValueError:
            raise phone.link.lost() from None


def find_process(phone: Phone, deadline: Deadline, package: str, wanted: str | None) -> Process:
    """The one that is named, or the only one, or the main one."""
    name = package + wanted if wanted and wanted.startswith(":") else wanted
    give_up_at = time.monotonic() + _APPEAR_S
    while True:
        with phone.link.start_shell(phone.process_query, deadline) as listing:
            offered = _debuggable_pids(phone, deadline)
            names = parse_processes(phone.link.finish_shell(listing, deadline).output)
        own = [
            Process(package, each, pid) for pid, each in names.items() if each.partition(":")[0] == package
        ]
        meant = [
            each
            for each in own
            if not name or each.name in (name, f"{package}:{name}") or str(each.pid) == name
        ]
        if candidates := [each for each in meant if each.pid in offered]:
            return _only_or_main(candidates)
        if time.monotonic() > give_up_at:
            raise _not_debuggable(phone, meant[0]) if meant else _not_running(package, name, own)
        deadline.sleep(_POLL_S)


def _only_or_main(candidates: list[Process]) -> Process:
    chosen = (
        candidates if len(candidates) == 1 else [each for each in candidates if each.name == each.package]
    )
    if len(chosen) == 1:
        return chosen[0]
    raise CommandError(
        DebugCode.MULTIPLE_DEBUGGABLE_PROCESSES,
        f"{candidates[0].package} has several debuggable processes: {_listed(candidates)}.",
        "Choose one with --process, by its name or its pid.",
        candidates=[{"pid": each.pid, "name": each.name} for each in candidates],
    )


def _listed(processes: list[Process]) -> str:
    return ", ".join(f"{each.name} (pid {each.pid})" for each in processes)


def _not_running(package: str, name: str | None, own: list[Process]) -> CommandError:
    if own:
        message, hint = f"{package} has no process {quoted((name or '')[:80])}.", f"It has: {_listed(own)}."
    else:
        message, hint = f"{package} is not running.", f"Start it with `agentweb app launch {package}`."
    return CommandError(DeviceCode.PROCESS_NOT_FOUND, message, hint, package=package)


def _not_debuggable(phone: Phone, process: Process) -> CommandError:
    return CommandError(
        DebugCode.APP_NOT_DEBUGGABLE,
        f"{process.name} (pid {process.pid}) is running, but is not open to a debugger.",
        "The virtual phone's own apps have no VM. Use a device or an emulator."
        if phone.device.is_virtual
        else "Install a debug build, which has android:debuggable=true.",
        package=process.package,
    )


def connect(phone: Phone, deadline: Deadline, process: Process) -> Connection:
    """Straight through the adb server. A forwarded port could be left behind, open to the whole host."""
    give_up_at = time.monotonic() + _LISTEN_AGAIN_S
    while True:
        try:
            stream = phone.link.open(f"jdwp:{process.pid}", deadline)
            return Connection(stream, min(ANSWER_TIMEOUT_S, max(deadline.remaining_s(), _POLL_S)))
        except ServiceRefusedError:
            raise _not_running(process.package, process.name, []) from None
        except ClosedError:
            if time.monotonic() > give_up_at:
                # ART takes one debugger, and hangs up on the next.
                raise CommandError(
                    DebugCode.ALREADY_ATTACHED,
                    f"{process.name} hung up, as it does when another debugger is attached.",
                    "Detach Android Studio, jdb or the other session from it, then try again.",
                ) from None
            deadline.sleep(_POLL_S)
        except WireError as fault:
            raise explained(fault) from None


def cause_of_end(phone: Phone, process: Process, why: WireError) -> tuple[str, str, str]:
    """The type of the event, its reason and its detail. The VM itself says nothing when Android kills it."""
    if not isinstance(why, ClosedError):
        return "bridge_disconnected", "bridge_crashed", f"The debugger hung up: {why}."
    deadline, give_up_at = Deadline.after(_POST_MORTEM_S), time.monotonic() + _DYING_S
    try:
        while process.pid in parse_processes(phone.link.shell(phone.process_query, deadline).output):
            if time.monotonic() > give_up_at:
                return (
                    "vm_disconnected",
                    "device_disconnected",
                    f"The connection broke, and {process.name} runs on.",
                )
            deadline.sleep(_POLL_S)
        log = phone.link.shell("logcat -b crash -v threadtime -d", deadline).output
    except CommandError as fault:
        detail = fault.message if fault.code is Code.DEVICE_OFFLINE else f"{phone.serial} does not answer."
        return "vm_disconnected", "device_disconnected", detail
    if crashes := [crash for crash in crashes_in(log.splitlines()) if crash.pid == process.pid]:
        return "vm_disconnected", "app_crashed", crashes[-1].summary
    return "vm_disconnected", "app_killed", f"{process.name} (pid {process.pid}) has ended."
