"""agentweb, android-emu-agent, stock uiautomator2 and the floor, in turns on one phone."""

from functools import partial

from agentweb.bench.daemons import Daemon
from agentweb.bench.phones import INSTANT, REALISTIC, Latency
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell
from agentweb.bench.rig import WARM_SAMPLES, Rig
from agentweb.bench.tools import Floor, Served, Stock, Tool
from agentweb.bench.wire import Wire

SNAPSHOT = "Warm snapshot"
TAP = "Warm tap by ref"
FRESH_CLI = "Snapshot from a fresh CLI"
SETTLE = "Tap, settle and observe"


def run(rig: Rig) -> None:
    """An instant phone has nothing to settle: that measure would time only the quiet period."""
    _compare(rig, INSTANT, [SNAPSHOT, TAP, FRESH_CLI] + [SETTLE] * (rig.plan.serial is not None))


def run_realistic(rig: Rig) -> None:
    _compare(rig, REALISTIC, [SNAPSHOT, SETTLE])


def _compare(rig: Rig, latency: Latency, measures: list[str]) -> None:
    device, screen, rounds = rig.device(latency), rig.plan.usual_screen, rig.samples(WARM_SAMPLES)
    if not screen.target:
        measures = [measure for measure in measures if measure not in (TAP, SETTLE)]
        rig.result.notes.append("Without --tap the screen never changes, so a cache may answer a snapshot.")
    # agentweb starts the automation server, and the others share it.
    daemons = [rig.start(daemon, device) for daemon in (rig.ours(device), rig.peer(device)) if daemon]
    for peer in daemons[1:]:
        rig.note_version(peer)
    referee = Referee(device, screen, *daemons)
    referee.open()
    wire = Wire(device.adb, device.serial)
    tools: list[tuple[Tool, Daemon | None]] = [(Served(daemon), daemon) for daemon in daemons]
    tools += [(Stock(wire), None), (Floor(wire), None)]
    cells: dict[str, dict[str, Cell]] = {tool.name: {} for tool, _ in tools}
    for measure in measures:
        for tool, daemon in tools:
            if daemon or measure != FRESH_CLI:
                client = "fresh CLI" if measure == FRESH_CLI else tool.client
                cells[tool.name][measure] = rig.cell(measure, screen, rounds, client, tool=tool.name)
    for tool, daemon in tools:
        _take_turn(referee, tool, daemon, cells[tool.name])
    for cell in rig.result.cells:
        # That round only warmed the tools up, unless it failed.
        cell.samples = cell.failed()
    for number in range(rounds):
        first = (number + 1) % len(tools)
        for tool, daemon in tools[first:] + tools[:first]:
            _take_turn(referee, tool, daemon, cells[tool.name])
    referee.admit(*rig.result.cells)


def _take_turn(referee: Referee, tool: Tool, daemon: Daemon | None, cells: dict[str, Cell]) -> None:
    """Another tool's tap, or its own, comes before each timed snapshot: the screen is always new to it."""
    if daemon:
        daemon.reconnect()
    seen = referee.snapshot(cells[SNAPSHOT], tool.snapshot)
    if TAP in cells:
        referee.tap_on(cells[TAP], seen, tool.tap)
    if daemon and FRESH_CLI in cells:
        seen = referee.snapshot(cells[FRESH_CLI], partial(daemon.cli, "ui", "snapshot", daemon.session))
        daemon.reconnect()
    if SETTLE in cells:
        referee.tap_on(cells[SETTLE], seen, tool.tap_and_observe, observes=True)
