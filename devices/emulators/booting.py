"""Starts an emulator on this worker, and waits until Android is ready on it."""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.emulators.codes import EmulatorCode
from devices.emulators.sdk import NAME, find_emulator, list_avds
from devices.fleet.inventory import fleet
from devices.models import Device

# A restarted adb server finds emulators only on these.
PORTS = range(5554, 5585, 2)
_POLL_S = 0.2
_ENDS_S = 5.0

# Ports that were given to an emulator of ours that is still running, and may not have opened them yet.
_given: dict[int, "subprocess.Popen[bytes]"] = {}
_launching = threading.Lock()


@dataclass(frozen=True)
class Options:
    snapshot: str | None = None
    wipe_data: bool = False
    cold_boot: bool = False
    no_snapshot_save: bool = False
    read_only: bool = False
    no_window: bool = False
    port: int | None = None

    def flags(self) -> list[str]:
        switches = {
            "-wipe-data": self.wipe_data,
            "-no-snapshot-load": self.cold_boot,
            "-no-snapshot-save": self.no_snapshot_save,
            "-read-only": self.read_only,
            "-no-window": self.no_window,
        }
        snapshot = ["-snapshot", self.snapshot] if self.snapshot else []
        return [*snapshot, *(flag for flag, is_on in switches.items() if is_on)]


@dataclass(frozen=True)
class Emulator:
    serial: str
    pid: int
    log: Path


def check_snapshot_name(name: str) -> None:
    if not NAME.fullmatch(name) or name.startswith("-") or not name.strip("."):
        raise CommandError(
            EmulatorCode.INVALID_SNAPSHOT_NAME,
            f"{name[:80]!r} is not a snapshot's name.",
            "Use up to 128 letters, digits, dots, dashes and underscores, and do not begin with a dash.",
        )


def boot(
    avd: str, deadline: Deadline, options: Options, *, wait: bool = True, report: Callable[[str], None]
) -> Emulator:
    """Returns once commands can be sent to it. If it fails or the deadline comes first, it is ended.

    The emulator outlives this process. Without `wait`, it returns as soon as adb lists it.
    """
    _check(avd, options)
    deadline.check()
    process, emulator = _launch(avd, options)
    stage = "starting"
    try:
        while stage := _stage_of(emulator.serial, deadline):
            if process.poll() is not None:
                raise _launch_failed(
                    f"{avd} ended with status {process.returncode} before it had booted", emulator
                )
            if not wait and stage != "starting":
                break
            report(stage)
            deadline.sleep(_POLL_S)
    except BaseException as fault:
        _end(process)
        if isinstance(fault, CommandError) and fault.code is Code.DEADLINE:
            raise _launch_failed(
                f"{avd} was still {stage} at the deadline, and was stopped", emulator
            ) from None
        raise
    return emulator


def wait_until_ready(serial: str, deadline: Deadline, report: Callable[[str], None]) -> None:
    while stage := _stage_of(serial, deadline):
        report(stage)
        deadline.sleep(_POLL_S)


def _stage_of(serial: str, deadline: Deadline) -> str:
    """What it is doing, or nothing once it is ready."""
    phone = next((phone for phone in fleet.phones() if phone.serial == serial), None)
    if phone is None or phone.link.state == Device.ABSENT:
        return "starting"
    if phone.link.state != Device.READY:
        return f"{phone.link.state} to adb"
    with suppress(CommandError):
        # The property is set a moment before the package manager answers.
        printed = phone.link.shell("getprop sys.boot_completed; pm list packages android", deadline.sooner(5))
        if printed.output.startswith("1\n") and "package:" in printed.output and phone.device.probed:
            return ""
    return "booting"


def _check(avd: str, options: Options) -> None:
    if options.snapshot is not None:
        check_snapshot_name(options.snapshot)
        if options.cold_boot or options.wipe_data:
            message = "A snapshot cannot be loaded in a cold boot, or over wiped data."
            raise CommandError(Code.INVALID_MODE, message, "Leave out --snapshot, or the other option.")
    if options.port is not None and options.port not in PORTS:
        message = f"{options.port} is not an emulator's port."
        raise CommandError(EmulatorCode.INVALID_EMULATOR_PORT, message, "Give an even one from 5554 to 5584.")
    if avd not in (known := list_avds()):
        remedy = (
            f"Use one of {', '.join(known)}." if known else "Make one with Android Studio or `avdmanager`."
        )
        raise CommandError(
            EmulatorCode.AVD_NOT_FOUND, f"There is no AVD {avd[:80]!r}.", remedy, available=known
        )


def _launch(avd: str, options: Options) -> tuple["subprocess.Popen[bytes]", Emulator]:
    with _launching:
        port = _free_port(options.port)
        log = Path(settings.HOME, "emulators", f"emulator-{port}.log")
        try:
            log.parent.mkdir(exist_ok=True)
            with log.open("wb") as output:
                process = _given[port] = subprocess.Popen(
                    [find_emulator(), "-avd", avd, "-port", str(port), *options.flags()],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as fault:
            message = f"The emulator cannot be started: {fault}."
            raise CommandError(
                EmulatorCode.EMULATOR_LAUNCH_FAILED, message, "Run `agentweb doctor`."
            ) from None
    threading.Thread(target=process.wait, name="emulator", daemon=True).start()
    return process, Emulator(f"emulator-{port}", process.pid, log)


def _free_port(wanted: int | None) -> int:
    """We choose it, since the serial follows from it, and two boots at once must not be confused."""
    ready = {phone.serial for phone in fleet.phones() if phone.link.state == Device.READY}
    for port in [wanted] if wanted else PORTS:
        if f"emulator-{port}" not in ready and has_ended(port):
            return port
    raise CommandError(
        EmulatorCode.INVALID_EMULATOR_PORT,
        f"Port {wanted} or the next is taken." if wanted else "All ports from 5554 to 5585 are taken.",
        "Leave out --port." if wanted else "Use one that runs, or stop one that you started.",
    )


def _is_free(port: int) -> bool:
    """The console's port, and adb's after it."""
    try:
        with ExitStack() as stack:
            for each in (port, port + 1):
                stack.enter_context(socket.create_server(("127.0.0.1", each)))
    except OSError:
        return False
    return True


def has_ended(port: int) -> bool:
    """Its AVD stays locked until its process is gone, which we can see only of one that we started."""
    return (port not in _given or _given[port].poll() is not None) and _is_free(port)


def _end(process: "subprocess.Popen[bytes]") -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            if process.poll() is None:
                os.killpg(process.pid, number)
                process.wait(_ENDS_S)


def _launch_failed(what: str, emulator: Emulator) -> CommandError:
    lines = emulator.log.read_bytes()[-8192:].decode(errors="replace").strip().splitlines()
    telling = [line for line in lines if any(word in line for word in ("ERROR", "FATAL", "PANIC"))]
    said = f" It said {' '.join(' '.join(telling[-2:]).split())[:400]!r}." if telling else ""
    return CommandError(
        EmulatorCode.EMULATOR_LAUNCH_FAILED,
        f"{what}.{said}",
        f"Read {emulator.log}. A slow machine needs a longer --boot-timeout-ms, a damaged snapshot "
        "--cold-boot, and a second copy of an AVD --read-only on both.",
        serial=emulator.serial,
        log=lines[-20:],
    )
