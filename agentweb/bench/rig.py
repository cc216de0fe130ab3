"""Starts the phones and servers that a part needs, and stops them when the part ends."""

from contextlib import ExitStack
from functools import cached_property
from itertools import count
from typing import TypeVar

from agentweb.bench import admission, daemons, phones
from agentweb.bench.daemons import OURS, PEER, Daemon
from agentweb.bench.folder import Folder
from agentweb.bench.phones import INSTANT, Device, Latency, VirtualDevice
from agentweb.bench.plan import Plan
from agentweb.bench.results import Cell, Client, Result, State
from agentweb.bench.screens import Screen
from agentweb.bench.waiting import comes_true
from agentweb.bench.wire import Address

COLD_SAMPLES = 10
WARM_SAMPLES = 20

AnyDevice = TypeVar("AnyDevice", bound=Device)


class Rig:
    def __init__(self, plan: Plan, folder: Folder, result: Result, cleanup: ExitStack) -> None:
        self.plan = plan
        self.folder = folder
        self.result = result
        self.cleanup = cleanup
        self._homes = count(1)

    def amount(self, asked: int | None, stated: int, short: int | None = None) -> int:
        """Returns the amount to use, and marks the result as short if it is below the documented one."""
        asked = asked or (short if self.plan.short else None)
        self.result.is_short |= (asked or stated) < stated
        return asked or stated

    def samples(self, stated: int, short: int | None = None) -> int:
        return self.amount(self.plan.samples, stated, short or -(-stated // 4))

    def cell(
        self,
        measure: str,
        screen: Screen,
        planned: int,
        client: Client,
        state: State = "warm",
        tool: str = OURS,
    ) -> Cell:
        cell = Cell(
            measure=measure, tool=tool, client=client, state=state, screen=screen.name, planned=planned
        )
        self.result.cells.append(cell)
        return cell

    def failures(self, screen: Screen) -> Cell:
        """A cell for commands that are not timed. It keeps only the samples that fail."""
        return self.cell("Failed commands", screen, 0, "kept client")

    def device(self) -> Device:
        if self.plan.serial is None:
            return self.virtual_phones(1)[0]
        return self._admitted(
            self.cleanup.enter_context(phones.AttachedDevice(phones.users_adb(), self.plan.serial))
        )

    def virtual_phones(self, number: int, latency: Latency = INSTANT) -> list[VirtualDevice]:
        starting = [self.cleanup.enter_context(VirtualDevice(self._adb, latency)) for _ in range(number)]
        for phone in starting:
            phone.switch_on()
        return [self._admitted(phone) for phone in starting]

    def ours(self, device: Device) -> Daemon:
        """Returns an agentweb server with an empty home, which is not yet started."""
        home = self.folder.state / f"home-{next(self._homes)}"
        return self.cleanup.enter_context(daemons.ours(home, device.environment))

    def peer(self, device: Device) -> Daemon | None:
        if self.plan.peer is None:
            self.result.notes.append(f"{PEER} did not run. Name its program with --peer.")
            return None
        return self.cleanup.enter_context(
            daemons.peer(self.plan.peer, self.folder.state / "peer", device.environment)
        )

    def start(self, daemon: Daemon, device: Device) -> Daemon:
        """Starts the server and opens a session, without timing either."""
        admission.server_is_stopped(daemon)
        admission.setup_succeeded(daemon.start())
        # android-emu-agent waits only 5 s for its server, and its next command would start a second one.
        comes_true(daemon.health, daemon.timeout_s)
        admission.setup_succeeded(daemon.open_session(device.serial))
        return daemon

    def start_ours_and_peer(self, device: Device) -> list[Daemon]:
        """agentweb is first. It starts the automation server, and the others share it."""
        started = [self.start(daemon, device) for daemon in (self.ours(device), self.peer(device)) if daemon]
        for peer in started[1:]:
            self.note_version(peer)
        return started

    def note_version(self, daemon: Daemon) -> None:
        self.result.notes.append(f"{daemon.name} is version {(daemon.health() or {}).get('version')}.")

    @cached_property
    def _adb(self) -> Address:
        return self.cleanup.enter_context(phones.private_adb(self.folder.state / "adb"))

    def _admitted(self, device: AnyDevice) -> AnyDevice:
        admission.device_is_on(device)
        admission.device_is_not_automated(device)
        self.result.device = device.facts()
        return device
