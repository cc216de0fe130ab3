"""agentweb, android-emu-agent and stock uiautomator2, in turns on one phone."""

from dataclasses import dataclass, field
from functools import partial

from agentweb.bench.daemons import Daemon
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell
from agentweb.bench.rig import WARM_SAMPLES, Rig
from agentweb.bench.tools import ServerTool, Tool, Uiautomator2
from agentweb.bench.trees import Element
from agentweb.bench.wire import Wire

SNAPSHOT = "Warm snapshot"
TAP = "Warm tap by ref"
FRESH_CLI = "Snapshot from a fresh CLI"
SETTLE = "Tap, settle and observe"


@dataclass
class Contender:
    tool: Tool
    daemon: Daemon | None = None
    cells: dict[str, Cell] = field(default_factory=dict)
    left_behind: Element | None = None

    def take_turn(self, referee: Referee) -> None:
        tool, daemon, cells = self.tool, self.daemon, self.cells
        # The others' taps may have put a switch back, and a cache would then answer the snapshot.
        if referee.target == self.left_behind:
            referee.change_screen()
        if daemon:
            daemon.reconnect()
        seen = referee.snapshot(cells[SNAPSHOT], tool.snapshot)
        if TAP in cells:
            referee.tap_on(cells[TAP], seen, tool.tap)
        if daemon and FRESH_CLI in cells:
            seen = referee.snapshot(cells[FRESH_CLI], partial(daemon.cli, "ui", "snapshot", daemon.session))
            daemon.reconnect()
        elif TAP in cells:
            seen = referee.target
        if SETTLE in cells:
            referee.tap_on(cells[SETTLE], seen, tool.tap_and_observe, observes=True)
        self.left_behind = referee.target


def run(rig: Rig) -> None:
    """Settling is left out on an instant phone, where it would time only the fixed quiet period."""
    measures = [SNAPSHOT, TAP, FRESH_CLI] + [SETTLE] * (rig.plan.serial is not None)
    device, screen, rounds = rig.device(), rig.plan.usual_screen, rig.samples(WARM_SAMPLES, short=10)
    if not screen.target:
        measures = [measure for measure in measures if measure not in (TAP, SETTLE)]
        rig.result.notes.append("Without --tap the screen never changes, so a cache may answer a snapshot.")
    daemons = rig.start_ours_and_peer(device)
    referee, wire = Referee(device, screen, *daemons), Wire(device.adb, device.serial)
    referee.open()
    contenders = [Contender(ServerTool(daemon), daemon) for daemon in daemons]
    contenders += [Contender(Uiautomator2(wire))]
    for measure in measures:
        for each in contenders:
            if each.daemon or measure != FRESH_CLI:
                client = "fresh CLI" if measure == FRESH_CLI else each.tool.client
                each.cells[measure] = rig.cell(measure, screen, rounds, client, tool=each.tool.name)
    for each in contenders:
        each.take_turn(referee)
    for cell in rig.result.cells:
        # That round only warmed the tools up, unless it failed.
        cell.samples = cell.failed()
    for _ in range(rounds):
        contenders.append(contenders.pop(0))
        for each in contenders:
            each.take_turn(referee)
    referee.admit(*rig.result.cells)
