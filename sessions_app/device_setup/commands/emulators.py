"""The `emulator` group. It runs on a worker, where the SDK and the consoles are."""

import re
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from agentweb.core.calls import Call, Deadline, Job, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Positional, when_present
from agentweb.core.table import Where, command
from devices.emulators import booting, sdk
from devices.emulators.codes import EmulatorCode
from devices.emulators.console import Console, RefusedError, console_port
from devices.fleet import work
from devices.fleet.calls import DeviceCall
from devices.fleet.lookup import choose_device, choose_worker, route_to
from devices.models import Device
from sessions_app.session.artifacts import WorkInput, dated_name
from sessions_app.session.device_calls import OnDevice
from traces.models import Artifact
from traces.store import files

_STOPS_S = 30.0
_SNAPSHOT_S = 300.0
_RESUMES_S = 10.0
_LARGEST_LOG = 1 << 20

BootTimeout = Annotated[int, Field(ge=1, le=3_600_000)]


class WorkerInput(RoutedInput):
    worker: str | None = None
    """On a team's server, the host. It may be left out when exactly one worker runs."""

    async def locate(self, job: Job) -> Route:
        return Route((await in_thread(choose_worker, self.worker)).name, serial="the emulators")


class EmulatorInput(RoutedInput):
    serial: Annotated[str, Positional()]
    """Such as emulator-5554."""

    async def locate(self, job: Job) -> Route:
        """The emulator may be in any state, since one that hangs must be stopped or restored."""
        console_port(self.serial.partition("@")[0])
        # A console is tried only where adb has found an emulator.
        return route_to(await in_thread(lambda: choose_device(self.serial, in_any_state=True)))


class Avds(Done):
    count: int
    avds: list[str]
    output: str

    def lines(self) -> list[str]:
        return list(self.avds) or ["There are no AVDs. Make one with Android Studio or `avdmanager`."]


@command("emulator list-avds", "/emulator/avds", method="GET", where=Where.WORKER)
def list_avds(call: Call, args: WorkerInput) -> Avds:
    """List the SDK's virtual devices."""
    names = sdk.list_avds()
    return Avds(count=len(names), avds=names, output="\n".join(names))


class StartInput(WorkerInput, WorkInput):
    avd_name: Annotated[str, Field(max_length=255), Positional()]
    """From `emulator list-avds`."""
    snapshot: str | None = None
    """Start from this snapshot."""
    wipe_data: bool = False
    """Erase its apps and data first."""
    cold_boot: bool = False
    """Do not resume from where it was left."""
    no_snapshot_save: bool = False
    """Do not save its state when it stops."""
    read_only: bool = False
    """Keep no changes, which lets several copies of one AVD run."""
    no_window: bool = False
    """Run it without a window."""
    port: int | None = None
    """Its console's port: even, from 5554 to 5584. Without it, the first that is free."""
    wait_boot: bool = True
    """Answer when Android is ready, not as soon as adb lists it."""
    boot_timeout_ms: BootTimeout = 180_000
    """An emulator that is not ready by then is stopped."""

    def patience_s(self) -> float:
        return self.boot_timeout_ms / 1000


class Started(OnDevice):
    avd_name: str
    pid: int
    wait_boot: bool
    elapsed_ms: float
    log_file: str | None = when_present("What the emulator printed meanwhile, for `artifact get`.")
    output: str = ""

    def lines(self) -> list[str]:
        state = "is ready" if self.wait_boot else "is booting"
        return [
            f"✓ {self.avd_name} {state} as {self.serial} (pid {self.pid}, {self.elapsed_ms / 1000:.0f} s)"
        ]


@command("emulator start", "/emulator/start", where=Where.WORKER)
def start(call: Call, args: StartInput) -> Started:
    """Start a virtual device, and wait until it has booted. It keeps running when agentweb stops."""
    options = booting.Options(**args.model_dump(include=set(booting.Options.__dataclass_fields__)))
    with work.tracked(call.job, args.avd_name, call.deadline) as running:
        deadline = call.deadline.sooner(args.patience_s())
        emulator = booting.boot(args.avd_name, deadline, options, wait=args.wait_boot, report=running.report)
    reply = Started(
        serial=emulator.serial,
        avd_name=args.avd_name,
        pid=emulator.pid,
        wait_boot=args.wait_boot,
        elapsed_ms=call.elapsed_ms(),
    )
    reply.output = reply.lines()[0].removeprefix("✓ ")
    with emulator.log.open("rb") as log:
        reply.log_file = files.put(log.read(_LARGEST_LOG), "log")
    device = Device.objects.filter(worker__name=call.job.route.worker, serial=emulator.serial).first()
    name = f"{dated_name(f'boot-{args.avd_name}')}.log"
    Artifact.objects.create(file=reply.log_file, kind=call.job.command.name, name=name, device=device)
    return reply


class Stopped(OnDevice):
    output: str

    def lines(self) -> list[str]:
        return [f"✓ Stopped {self.serial}"]


@command("emulator stop", "/emulator/stop", where=Where.WORKER, changes_device=True)
def stop(call: DeviceCall, args: EmulatorInput) -> Stopped:
    """Stop an emulator, and wait until it is gone."""
    with Console(call.phone.serial, call.deadline) as console:
        call.inputs_sent += 1
        try:
            said = console.ask("kill", call.deadline)
        except RefusedError as refusal:
            raise _not_stopped(call.phone.serial, f"its console said {str(refusal)!r}") from None
        except CommandError as fault:
            # It may end before it has answered.
            if fault.code is not EmulatorCode.CONSOLE_CONNECT:
                raise
            said = ""
    port = console_port(call.phone.serial)
    if not any(
        call.phone.link.state != Device.READY and booting.has_ended(port) for _ in call.polls(_STOPS_S)
    ):
        raise _not_stopped(call.phone.serial, f"it is still there after {_STOPS_S:.0f} s")
    return Stopped(serial=call.phone.serial, output=said)


def _not_stopped(serial: str, why: str) -> CommandError:
    remedy = "It may be saving its state. Look again with `agentweb device list`, or close its window."
    return CommandError(EmulatorCode.EMULATOR_COMMAND, f"{serial} has not stopped: {why}.", remedy)


class SnapshotInput(EmulatorInput):
    name: Annotated[str, Positional()]
    """Up to 128 letters, digits, dots, dashes and underscores."""

    def patience_s(self) -> float:
        return _SNAPSHOT_S


class SnapshotSaved(OnDevice):
    snapshot: str

    def lines(self) -> list[str]:
        return [f"✓ Saved {self.snapshot}"]


def _ask(console: Console, line: str, deadline: Deadline, failure: str) -> str:
    try:
        return console.ask(line, deadline)
    except RefusedError as refusal:
        raise CommandError(
            EmulatorCode.SNAPSHOT_FAILED,
            f"{failure}: the emulator said {str(refusal)!r}.",
            "A snapshot needs free disk space and an AVD that is not --read-only, and fits only the "
            "emulator and the options that it was saved with.",
        ) from None


def _snapshots(console: Console, deadline: Deadline) -> list[str]:
    table = _ask(console, "avd snapshot list", deadline, "The snapshots cannot be listed")
    return re.findall(r"^(?:--|\d+) +(\S+)", table, re.MULTILINE)


@command("emulator snapshot save", "/emulator/snapshot_save", where=Where.WORKER, changes_device=True)
def save_snapshot(call: DeviceCall, args: SnapshotInput) -> SnapshotSaved:
    """Save an emulator's whole state, in place of any snapshot of that name."""
    booting.check_snapshot_name(args.name)
    with Console(call.phone.serial, call.deadline) as console:
        _ask(console, f"avd snapshot save {args.name}", call.deadline, f"{args.name} was not saved")
        if args.name not in _snapshots(console, call.deadline):
            message = f"The emulator reported success, but does not list {args.name}."
            raise CommandError(EmulatorCode.SNAPSHOT_FAILED, message, "Check the disk's free space.")
    return SnapshotSaved(serial=call.phone.serial, snapshot=args.name)


class RestoreInput(SnapshotInput, WorkInput):
    restart: bool = True
    """Pause the emulator while it loads, then wait until Android is ready."""
    boot_timeout_ms: BootTimeout = 180_000
    """How long to wait for that."""

    def patience_s(self) -> float:
        return _SNAPSHOT_S + self.boot_timeout_ms / 1000


class SnapshotRestored(SnapshotSaved):
    restart: bool

    def lines(self) -> list[str]:
        return [f"✓ Restored {self.snapshot}"]


@command("emulator snapshot restore", "/emulator/snapshot_restore", where=Where.WORKER, changes_device=True)
def restore_snapshot(call: DeviceCall, args: RestoreInput) -> SnapshotRestored:
    """Put an emulator back as it was at a snapshot."""
    booting.check_snapshot_name(args.name)
    with work.tracked(call.job, call.phone.serial, call.deadline, call.phone) as running:
        with Console(call.phone.serial, call.deadline) as console:
            if args.name not in (saved := _snapshots(console, call.deadline)):
                remedy = f"Use one of {', '.join(saved)}." if saved else "Save one first."
                message = f"{call.phone.serial} has no snapshot {args.name}."
                raise CommandError(EmulatorCode.SNAPSHOT_FAILED, message, remedy, available=saved)
            running.report("loading")
            _load(call, console, args)
        if args.restart:
            _await_android(call, args, running)
    call.phone.expect_motion()
    return SnapshotRestored(serial=call.phone.serial, snapshot=args.name, restart=args.restart)


def _load(call: DeviceCall, console: Console, args: RestoreInput) -> None:
    call.inputs_sent += 1
    try:
        if args.restart:
            # It refuses if it is paused already.
            with suppress(RefusedError):
                console.ask("avd stop", call.deadline)
        _ask(console, f"avd snapshot load {args.name}", call.deadline, f"{args.name} was not loaded")
    finally:
        if args.restart:
            # Whatever happened, it must not stay paused. The first connection may still owe an answer.
            resuming = Deadline.after(_RESUMES_S)
            with suppress(RefusedError), Console(call.phone.serial, resuming) as again:
                again.ask("avd start", resuming)


def _await_android(call: DeviceCall, args: RestoreInput, running: work.Running) -> None:
    try:
        booting.wait_until_ready(
            call.phone.serial, call.deadline.sooner(args.boot_timeout_ms / 1000), running.report
        )
    except CommandError as fault:
        if fault.code is not Code.DEADLINE:
            raise
        raise CommandError(
            Code.DEVICE_OFFLINE,
            f"{args.name} was loaded, but {call.phone.serial} was still {running.row.stage} at the deadline.",
            "Run `adb reconnect offline`, or start it anew with `agentweb emulator start --snapshot`.",
        ) from None
