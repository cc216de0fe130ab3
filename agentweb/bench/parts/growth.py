"""Time and memory at one, four and ten times the usual tree, trace and number of devices."""

from dataclasses import replace
from functools import partial

from agentweb.bench import admission
from agentweb.bench.daemons import Daemon
from agentweb.bench.parts.footprint import loop, memory_mb, second_session
from agentweb.bench.phones import Device
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell
from agentweb.bench.rig import WARM_SAMPLES, Rig
from agentweb.bench.screens import FIXTURES
from agentweb.bench.tools import ServerTool

SCALES = (1, 4, 10)
# About 100 nodes with the system bars, as a real screen has.
_USUAL_CELLS = 30
_USUAL_DEVICES = 2
_ROUNDS_ON_EACH_DEVICE = 5
# A trace has one archive, and one sample cannot tell a curve from noise.
_TRACES_OF_EACH_SIZE = 5


def run(rig: Rig) -> None:
    """Each measure gets a new server, so that memory freed after one cannot hide the next one's growth."""
    samples = rig.samples(WARM_SAMPLES)
    device = rig.device()
    for grow in (tree, trace, devices):
        daemon = rig.start(rig.ours(device), device)
        referee = Referee(device, FIXTURES["list"], daemon)
        referee.open()
        failures = rig.failures(referee.screen)
        loop(referee, failures, min(samples, 5))
        grow(rig, referee, failures, samples)
        failures.admitted = True
        daemon.stop()


def tree(rig: Rig, warm: Referee, failures: Cell, samples: int) -> None:
    daemon = warm.daemons[0]
    tool, at_first = ServerTool(daemon), memory_mb(daemon)
    times = [rig.result.add_series(f"Tree: time of a {name}", "ms", "nodes") for name in ("snapshot", "tap")]
    memory = rig.result.add_series("Tree: memory added", "MB", "nodes")
    for scale in SCALES:
        screen = replace(
            FIXTURES["stress"], name=f"stress x{scale}", link=f"bench://cells/{_USUAL_CELLS * scale}"
        )
        referee = Referee(warm.device, screen, daemon)
        referee.open()
        snapshots, taps = (rig.cell(name, screen, samples, "kept client") for name in ("Snapshot", "Tap"))
        for _ in range(samples):
            referee.tap_on(taps, referee.snapshot(snapshots, tool.snapshot), tool.tap)
        referee.admit(snapshots, taps)
        nodes = len(referee.truth.elements)
        for series, cell in zip(times, (snapshots, taps), strict=True):
            series.add(nodes, cell.median() or 0)
        memory.add(nodes, memory_mb(daemon) - at_first)


def trace(rig: Rig, referee: Referee, failures: Cell, usual_steps: int) -> None:
    """Uses `trace start`, so that each tap records its two pictures."""
    daemon = referee.daemons[0]
    # The first trace loads the code for pictures and archives.
    admission.setup_succeeded(daemon.post("/trace/start"))
    loop(referee, failures, 2)
    admission.setup_succeeded(daemon.post("/trace/stop"))
    tool, at_first, traces = ServerTool(daemon), memory_mb(daemon), min(usual_steps, _TRACES_OF_EACH_SIZE)
    recording = rig.result.add_series("Trace: time of all its steps", "ms", "steps")
    archiving = rig.result.add_series("Trace: time of its archive", "ms", "steps")
    memory = rig.result.add_series("Trace: memory added", "MB", "steps")
    for scale in SCALES:
        rounds = -(-usual_steps // 2) * scale
        steps = rig.cell(f"Traced step x{scale}", referee.screen, 2 * rounds * traces, "kept client")
        archive = rig.cell(f"Archive x{scale}", referee.screen, traces, "kept client")
        for _ in range(traces):
            admission.setup_succeeded(daemon.post("/trace/start"))
            for _ in range(rounds):
                referee.tap_on(steps, referee.snapshot(steps, tool.snapshot), tool.tap)
            referee.take(archive, partial(daemon.post, "/trace/stop"))
        referee.admit(steps, archive)
        recording.add(2 * rounds, sum(steps.values()) / traces)
        archiving.add(2 * rounds, archive.median() or 0)
        memory.add(2 * rounds, memory_mb(daemon) - at_first)


def devices(rig: Rig, first: Referee, failures: Cell, samples: int) -> None:
    daemon = first.daemons[0]
    referees, at_first, rounds = [first], memory_mb(daemon), min(samples, _ROUNDS_ON_EACH_DEVICE)
    time = rig.result.add_series("Devices: time of a snapshot and a tap on each", "ms", "devices")
    memory = rig.result.add_series("Devices: memory added", "MB", "devices")
    for scale in SCALES:
        number = _USUAL_DEVICES * scale
        referees += [_join(daemon, device, failures) for device in rig.virtual_phones(number - len(referees))]
        snapshots, taps = (
            rig.cell(f"{name} with {number} devices", first.screen, rounds * number, "kept client")
            for name in ("Snapshot", "Tap")
        )
        for referee in referees * rounds:
            tool = ServerTool(referee.daemons[0])
            referee.daemons[0].reconnect()
            referee.tap_on(taps, referee.snapshot(snapshots, tool.snapshot), tool.tap)
        for referee in referees:
            referee.admit()
        snapshots.admitted = taps.admitted = True
        time.add(number, number * sum(cell.median() or 0 for cell in (snapshots, taps)))
        memory.add(number, memory_mb(daemon) - at_first)


def _join(daemon: Daemon, device: Device, failures: Cell) -> Referee:
    referee = Referee(device, FIXTURES["list"], second_session(daemon, device))
    referee.open()
    loop(referee, failures, 1)
    return referee
