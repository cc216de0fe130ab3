"""The project's goals, judged from the results on the benchmark's own virtual phone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentweb.bench.daemons import OURS, PEER
from agentweb.bench.journeys import FLOOR
from agentweb.bench.parts import (
    cold_start,
    deep_button,
    disk,
    footprint,
    huge_screen,
    peers,
    realistic,
    tokens,
)
from agentweb.bench.results import Cell, Result, Series
from agentweb.bench.tools import STOCK
from agentweb.core.wording import counted

MOST_MEMORY_MB = 150
MOST_BUSY_MEMORY_MB = 160
# Half of what `disk` measured when each small file had a block and each frame was 1,280 px high.
_MOST_KB = {disk.STEP: 3.3, disk.TRACED_STEP: 22.1}
# How much more a node may cost in a tree that is eight times as large.
_MOST_CURVE = 1.5
# What a measure may lie above a straight line, and above that by its unit, before it counts as growth.
_SLACK = 1.25
_NOISE = {"MB": 3.0, "ms": 1.0, "": 4.0}


class Goal(NamedTuple):
    name: str
    target: str
    measured: str
    # None when it could not be judged.
    is_met: bool | None


def goals_of(result: Result) -> list[Goal]:
    """Judges a part's goals. A part that stopped, or has a failed sample, meets none."""
    if result.part not in _JUDGES or (result.device and result.device.latency is None):
        return []
    if result.stopped:
        return [Goal(f"Those of `{result.part}`", "", f"stopped by {result.stopped.code}", None)]
    goals = list(_JUDGES[result.part](result))
    # These two count failures goal by goal.
    if (failed := result.failed_samples()) and result.part not in ("deep-button", "realistic"):
        return [
            goal._replace(measured=f"{goal.measured}; {failed} samples failed", is_met=False)
            for goal in goals
        ]
    return goals


def _medians(result: Result, measure: str, other: str) -> tuple[float, float] | None:
    ours, theirs = (cell and cell.median() for cell in (result.cell(measure, tool) for tool in (OURS, other)))
    return (ours, theirs) if ours and theirs else None


def _faster(result: Result, measure: str, times: int) -> Goal:
    target = f"{times}x faster than {PEER}" if times > 1 else f"no slower than {PEER}"
    if not (medians := _medians(result, measure, PEER)):
        return Goal(measure, target, "not compared", None)
    ratio = medians[1] / medians[0]
    return Goal(measure, target, f"{ratio:.2f}x its speed", ratio >= times)


def _peers(result: Result) -> Iterator[Goal]:
    for measure, times in ((peers.SNAPSHOT, 8), (peers.TAP, 12), (peers.FRESH_CLI, 8)):
        yield _faster(result, measure, times)


def _cold_start(result: Result) -> Iterator[Goal]:
    yield _faster(result, cold_start.COLD_START, 1)


def _realistic(result: Result) -> Iterator[Goal]:
    for dump_ms in realistic.dumps_in(result):
        tap, flow, recorded = (realistic.named(measure, dump_ms) for measure in realistic.JOURNEYS)
        yield _near_floor(result, tap, 1.2)
        yield _near_floor(result, flow, 1.15)
        yield _beats_peers(result, flow)
        more = _ratio(result.cell(recorded, OURS), result.cell(flow, OURS))
        measured = f"{more - 1:+.0%}" if more else "it failed"
        yield Goal(recorded, "at most 10% more than without", measured, bool(more and more <= 1.1))
    values = result.figure_values()
    if realistic.TRACED_LOOKS in values:
        looks, pictures = values[realistic.TRACED_LOOKS], values[realistic.TRACED_PICTURES]
        yield Goal(
            "What the caller of a traced tap waits for",
            "1 look and no picture",
            f"{counted(int(looks), 'look')} and {counted(int(pictures), 'picture')}",
            looks <= 1 and not pictures and not _failures(result, realistic.TRACED_TAP),
        )


def _failures(result: Result, measure: str, tool: str = OURS) -> int:
    cell = result.cell(measure, tool)
    return len(cell.failed()) if cell else 0


def _ratio(one: Cell | None, other: Cell | None) -> float | None:
    """Compares totals, since each round has durations of its own. With a failed sample there is no ratio."""
    if one and other and one.values() and other.values() and not (one.failed() or other.failed()):
        return sum(one.values()) / sum(other.values())
    return None


def _near_floor(result: Result, measure: str, most: float) -> Goal:
    ours = result.cell(measure, OURS)
    assert ours
    ratio, right = _ratio(ours, result.cell(measure, FLOOR)), len(ours.samples) - len(ours.failed())
    measured = f"right in {right} of {len(ours.samples)}" + (f", {ratio:.2f}x" if ratio else "")
    return Goal(
        measure, f"always right, within {most}x of the floor", measured, bool(ratio and ratio <= most)
    )


def _beats_peers(result: Result, measure: str) -> Goal:
    shares, verdicts = [], []
    for peer in (PEER, STOCK):
        if share := _ratio(result.cell(measure, OURS), result.cell(measure, peer)):
            shares.append(f"{share:.2f}x {peer}'s time")
        else:
            shares.append(f"{peer} {'failed' if _failures(result, measure, peer) else 'not compared'}")
        verdicts.append(share < 1 if share else None)
    is_met = False if False in verdicts or _failures(result, measure) else all(verdicts) or None
    return Goal(measure, "faster than both peers", "; ".join(shares), is_met)


def _remote(result: Result) -> Iterator[Goal]:
    samples = [sample for cell in result.cells if cell.client == "kept client" for sample in cell.samples]
    most = max((sample.traffic.round_trips for sample in samples if sample.traffic), default=0)
    measured = f"at most {most}, in each of {len(samples)} commands"
    yield Goal("Remote command", "one network round trip for a kept client", measured, most == 1)


def _idle(result: Result) -> Iterator[Goal]:
    values = result.figure_values()
    cpu, memory = values[footprint.IDLE_CPU], values[footprint.IDLE_MEMORY]
    target = f"under 1% CPU and {MOST_MEMORY_MB} MB"
    yield Goal("Idle server", target, f"{cpu:.2f}% and {memory:.0f} MB", cpu < 1 and memory < MOST_MEMORY_MB)


def _soak(result: Result) -> Iterator[Goal]:
    memory = result.series[0]
    rising = [series.name.lower() for series in result.series if not is_flat(series)]
    added = memory.values[-1] - memory.values[1]
    measured = f"{added:+.1f} MB from {memory.sizes[1]:,} to {memory.sizes[-1]:,} {memory.counting}"
    measured += f", at most {max(memory.values):.0f} MB"
    measured += f"; rising: {', '.join(rising)}" if rising else ""
    is_met = not rising and max(memory.values) < MOST_BUSY_MEMORY_MB
    target = f"flat over 20,000 distinct screens, and under {MOST_BUSY_MEMORY_MB} MB"
    yield Goal("A long run", target, measured, is_met)


def _huge_screen(result: Result) -> Iterator[Goal]:
    for each in result.figures:
        if each.name != huge_screen.HELD:
            target = f"under {MOST_BUSY_MEMORY_MB} MB after 49,000 nodes"
            yield Goal(each.name, target, f"{each.value:.0f} MB", each.value < MOST_BUSY_MEMORY_MB)


def _shapes(result: Result) -> Iterator[Goal]:
    curves = {s.name.lower(): s.values[1] * s.sizes[0] / (s.values[0] * s.sizes[1]) for s in result.series}
    steepest, slowest = max(curves, key=curves.__getitem__), max(result.series, key=lambda s: s.values[1])
    measured = f"at most {curves[steepest]:.2f}x ({steepest}); the slowest, {slowest.name.lower()}, takes "
    measured += (
        f"{slowest.values[1] / result.series[0].values[1]:.1f}x the time of {result.series[0].name.lower()}"
    )
    target = f"linear: a node costs at most {_MOST_CURVE}x in a tree 8 times as large"
    yield Goal("CPU time in every shape", target, measured, curves[steepest] <= _MOST_CURVE)


def _disk(result: Result) -> Iterator[Goal]:
    for each in result.figures:
        if most := _MOST_KB.get(each.name):
            yield Goal(
                f"{each.name} on disk", f"at most {most} KB", f"{each.value:.1f} KB", each.value <= most
            )


def is_flat(series: Series) -> bool:
    """Compares the last fifth of a run with its second and third tenths. The first is warm-up."""
    early, late = (sum(pair) / 2 for pair in (series.values[1:3], series.values[-2:]))
    return late <= (early * _SLACK if series.unit == "ms" else early + _NOISE[series.unit])


def _growth(result: Result) -> Iterator[Goal]:
    for subject in ("Tree", "Trace", "Devices"):
        own = [series for series in result.series if series.name.startswith(subject)]
        steeper = [series.name.partition(": ")[2] for series in own if not is_linear(series)]
        measured = f"steeper: {', '.join(steeper)}" if steeper else "linear"
        yield Goal(f"{subject} at 10x", "linear time and memory", measured, not steeper)


def extrapolated(series: Series) -> float:
    """Extrapolates the largest size from the other two. A plain ratio would hide a curve."""
    (small, middle, large), (low, high, _) = series.sizes, series.values
    return max(low, high) + max(0, high - low) / (middle - small) * (large - middle)


def is_linear(series: Series) -> bool:
    return series.values[-1] <= extrapolated(series) * _SLACK + _NOISE[series.unit]


def _tokens(result: Result) -> Iterator[Goal]:
    values = result.figure_values()
    targets = dict.fromkeys(tokens.SNAPSHOTS.values(), ("at most 85% of 0.1.0's bytes, losing nothing", 85.0))
    targets[tokens.JOURNEY] = (f"at most a third of the bytes of {PEER}'s leanest use", 100 / 3)
    for name, (target, most) in targets.items():
        if (share := values.get(name)) is None:
            yield Goal(name, target, "not measured", None)
        else:
            lost = name != tokens.JOURNEY and values[tokens.LOST]
            measured = f"{share:.1f}%" + (f"; {lost:.0f} lost" if lost else "")
            yield Goal(name, target, measured, share <= most and not lost)


def _deep_button(result: Result) -> Iterator[Goal]:
    if shallow := result.cell(deep_button.SHALLOW, STOCK):
        is_caught = all(sample.failure == "partial_tree" for sample in shallow.samples)
        measured = "it omits the leaf" if is_caught else "not caught"
        yield Goal("Deep button, shallow look", "is caught", measured, is_caught)
    if full := result.cell(deep_button.FULL, OURS):
        is_seen = not full.failed()
        yield Goal("Deep button, agentweb", "sees the leaf change", "seen" if is_seen else "missed", is_seen)


_JUDGES: dict[str, Callable[[Result], Iterator[Goal]]] = {
    "peers": _peers,
    "realistic": _realistic,
    "cold-start": _cold_start,
    "remote": _remote,
    "idle": _idle,
    "soak": _soak,
    "huge-screen": _huge_screen,
    "shapes": _shapes,
    "disk": _disk,
    "growth": _growth,
    "deep-button": _deep_button,
    "tokens": _tokens,
}
