"""The project's goals, judged from the results on the benchmark's own virtual phone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentweb.bench.daemons import OURS, PEER
from agentweb.bench.parts import cold_start, deep_button, footprint, peers
from agentweb.bench.results import Result, Series
from agentweb.bench.tools import FLOOR, STOCK

MOST_MEMORY_MB = 150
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
    if (failed := result.failed_samples()) and result.part != "deep-button":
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
    medians = _medians(result, peers.SETTLE, FLOOR)
    ratio = medians and medians[0] / medians[1]
    measured = f"{ratio:.3f}x" if ratio else "not compared"
    yield Goal(
        f"{peers.SETTLE}, with 100 ms dumps",
        "within 1.15x of the floor",
        measured,
        ratio <= 1.15 if ratio else None,
    )


def _remote(result: Result) -> Iterator[Goal]:
    samples = [sample for cell in result.cells if cell.client == "kept client" for sample in cell.samples]
    most = max((sample.traffic.round_trips for sample in samples if sample.traffic), default=0)
    measured = f"at most {most}, in each of {len(samples)} commands"
    yield Goal("Remote command", "one network round trip for a kept client", measured, most == 1)


def _idle(result: Result) -> Iterator[Goal]:
    values = {figure.name: figure.value for figure in result.figures}
    cpu, memory = values[footprint.IDLE_CPU], values[footprint.IDLE_MEMORY]
    target = f"under 1% CPU and {MOST_MEMORY_MB} MB"
    yield Goal("Idle server", target, f"{cpu:.2f}% and {memory:.0f} MB", cpu < 1 and memory < MOST_MEMORY_MB)


def _soak(result: Result) -> Iterator[Goal]:
    memory = result.series[0]
    rising = [series.name.lower() for series in result.series if not is_flat(series)]
    added = memory.values[-1] - memory.values[1]
    measured = f"{added:+.1f} MB from {memory.sizes[1]:,} to {memory.sizes[-1]:,} commands"
    measured += f"; rising: {', '.join(rising)}" if rising else ""
    is_met = not rising and memory.values[-1] < MOST_MEMORY_MB
    yield Goal("A long run", f"flat over 20,000 commands, and under {MOST_MEMORY_MB} MB", measured, is_met)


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


def _deep_button(result: Result) -> Iterator[Goal]:
    if shallow := result.cell(deep_button.SHALLOW, STOCK):
        is_caught = all(sample.failure == "partial_tree" for sample in shallow.samples)
        yield Goal(
            "Deep button, shallow look",
            "is caught",
            "it omits the leaf" if is_caught else "not caught",
            is_caught,
        )
    if full := result.cell(deep_button.FULL, OURS):
        yield Goal(
            "Deep button, agentweb",
            "sees the leaf change",
            "missed" if full.failed() else "seen",
            not full.failed(),
        )


_JUDGES: dict[str, Callable[[Result], Iterator[Goal]]] = {
    "peers": _peers,
    "realistic": _realistic,
    "cold-start": _cold_start,
    "remote": _remote,
    "idle": _idle,
    "soak": _soak,
    "growth": _growth,
    "deep-button": _deep_button,
}
