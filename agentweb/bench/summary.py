"""Results as Markdown."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from agentweb.bench.goals import extrapolated, goals_of
from agentweb.bench.journeys import FLOOR, FLOOR_PARTS
from agentweb.bench.parts import PARTS
from agentweb.bench.results import Cell, Result, Series

SHORT = "short run"
_VIRTUAL = "The phone is virtual ({}), so no figure is the speed of a real device."
_VERDICTS = {True: "met", False: "**missed**", None: "not judged"}
# With fewer samples, p95 would only be the slowest.
_ENOUGH_FOR_P95 = 10


def summary(results: list[Result]) -> str:
    return "\n\n".join(filter(None, [goals(results), *map(section, results), _conditions(results)])) + "\n"


def goals(results: list[Result]) -> str:
    judged = [goal for result in results for goal in goals_of(result)]
    if not judged:
        return ""
    rows = [[_VERDICTS[goal.is_met], goal.name, goal.measured, goal.target] for goal in judged]
    counts = Counter(goal.is_met for goal in judged)
    lines = [
        ", ".join(f"{counts[key]} {word.strip('*')}" for key, word in _VERDICTS.items() if counts[key]) + "."
    ]
    if short := [f"`{result.part}`" for result in results if result.is_short and goals_of(result)]:
        lines.append(f"A {SHORT} gives only a first impression, as here of {', '.join(short)}.")
    return f"## Goals\n\n{_table(['Verdict', 'Measure', 'Measured', 'Goal'], rows)}\n\n{' '.join(lines)}"


def section(result: Result) -> str:
    lines = [f"`{result.command}`, in {result.seconds:.0f} s.", _device_line(result), *result.notes]
    blocks = [
        f"## {PARTS[result.part].title if result.part in PARTS else result.part}",
        "\n".join(filter(None, lines)),
    ]
    if result.is_short:
        blocks.append(f"**A {SHORT}:** it took fewer samples, seconds or commands than the method states.")
    if result.stopped:
        blocks.append(f"**Stopped by {result.stopped.code}:** {_plain(result.stopped.message)}")
    # The series sum up the cells of their part.
    if not result.series and (cells := [cell for cell in result.cells if cell.planned]):
        blocks.append(_cells(cells))
    if floors := [cell for cell in result.cells if cell.tool == FLOOR and _is_made_of_parts(cell)]:
        blocks.append(_floors(floors))
    if result.figures:
        rows = ([each.name, f"{_number(each.value)} {each.unit}".strip()] for each in result.figures)
        blocks.append(_table(["Measure", "Value"], rows))
    for _, group in groupby(result.series, lambda series: series.counting):
        blocks.append(_series(list(group), with_line=result.part == "growth" and not result.stopped))
    if failures := [line for cell in result.cells for line in _failures(cell)]:
        blocks.append("\n".join(["Failed samples, which no time above includes:", "", *failures]))
    return "\n\n".join(blocks)


def _device_line(result: Result) -> str:
    if not (device := result.device):
        return ""
    if device.virtual:
        return _VIRTUAL.format(device.latency or "named with --device")
    return _plain(f"The device is {device.model} ({device.serial}), at API {device.sdk}.")


def _cells(cells: list[Cell]) -> str:
    labels: dict[str, list[str]] = {
        "State": [cell.state for cell in cells],
        "Screen": [cell.screen for cell in cells],
        "Round trip, ms": [str(cell.rtt_ms) for cell in cells],
        "Measure": [cell.measure for cell in cells],
        "Tool": [cell.tool for cell in cells],
    }
    if cells[0].rtt_ms is not None:
        labels["Client"] = [cell.client for cell in cells]
    columns = {name: column for name, column in labels.items() if len(set(column)) > 1}
    columns = columns or {"Measure": labels["Measure"]}
    columns["Wall, ms"] = [_wall(cell) for cell in cells]
    for name, field in (("Server, ms", "server_ms"), ("Device calls", "device_round_trips")):
        columns[name] = [_number(cell.median(field)) for cell in cells]
    columns["Reply, bytes"] = [_number(cell.median("response_bytes")) for cell in cells]
    if any(cell.values("boot_ms") for cell in cells):
        columns["Boot, ms"] = [_number(cell.median("boot_ms")) for cell in cells]
    if cells[0].rtt_ms is not None:
        for name, field in (
            ("Trips", "round_trips"),
            ("Sent", "request_bytes"),
            ("Received", "response_bytes"),
        ):
            columns[name] = [_number(_median_traffic(cell, field)) for cell in cells]
        columns["Segments lost"] = [str(sum(_traffic(cell, "lost_segments"))) for cell in cells]
    columns["Samples"] = [
        f"{len(c.samples)}" + (f", {len(c.failed())} failed" if c.failed() else "") for c in cells
    ]
    screens = sorted(set(labels["Screen"]))
    where = f", on the screen `{screens[0]}`" if len(screens) == 1 else ""
    where = ", with p95 in brackets" * any("(" in wall for wall in columns["Wall, ms"]) + where
    return f"Medians{where}.\n\n{_table(columns, zip(*columns.values(), strict=True))}"


def _is_made_of_parts(floor: Cell) -> bool:
    """The floor in a result of version 0.1.0 was timed, not worked out."""
    return bool(floor.samples) and all(
        sample.steps_ms.keys() == FLOOR_PARTS.keys() for sample in floor.samples
    )


def _floors(cells: list[Cell]) -> str:
    rows = (
        [cell.measure]
        + [_number(statistics.mean(sample.steps_ms[part] for sample in cell.samples)) for part in FLOOR_PARTS]
        for cell in cells
    )
    return f"What the floor is made of, as means in ms.\n\n{_table(['Measure', *FLOOR_PARTS.values()], rows)}"


def _wall(cell: Cell) -> str:
    if not (times := cell.values()):
        return "–" if cell.admitted else "not admitted"
    if len(times) < _ENOUGH_FOR_P95:
        return _number(cell.median())
    return f"{_number(cell.median())} ({_number(times[math.ceil(0.95 * len(times)) - 1])})"


def _traffic(cell: Cell, field: str) -> list[int]:
    return [getattr(sample.traffic, field) for sample in cell.samples if sample.traffic]


def _median_traffic(cell: Cell, field: str) -> float | None:
    return statistics.median(values) if (values := _traffic(cell, field)) else None


def _series(group: list[Series], *, with_line: bool) -> str:
    sizes = group[0].sizes
    heads = [group[0].counting.capitalize(), *(f"{size:,}" for size in sizes), *["If linear"] * with_line]
    rows = (
        [", ".join(filter(None, [series.name, series.unit]))]
        + [_number(value) for value in series.values + ([extrapolated(series)] if with_line else [])]
        for series in group
        if series.sizes == sizes
    )
    return _table(heads, rows)


def _failures(cell: Cell) -> list[str]:
    where = f"{cell.measure}, {cell.tool}, {cell.state}, {cell.screen}"
    where += "" if cell.rtt_ms is None else f", {cell.client} at {cell.rtt_ms} ms"
    details = {sample.failure: sample.detail for sample in reversed(cell.failed())}
    return [
        f"- {where}: {count} `{failure}`. {_plain(details[failure])}"
        for failure, count in Counter(sample.failure for sample in cell.failed()).items()
    ]


def _conditions(results: list[Result]) -> str:
    loads: dict[str, list[float]] = {}
    for result in results:
        host, revision = result.host, result.revision
        commit = (
            f" at {revision.commit[:7]}{', modified' * bool(revision.modified)}" if revision.commit else ""
        )
        machine = (
            f"{host.cores} cores of {host.cpu}, {host.memory_gb:.0f} GB, {host.system}, Python {host.python}"
        )
        loads.setdefault(f"agentweb {revision.version}{commit}, on {machine}", []).append(host.load)
    lines = [
        f"{name}. The load average before a part was at most {max(seen):.1f}." for name, seen in loads.items()
    ]
    return "\n\n".join(["## The machine", *lines])


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2f}"


def _plain(text: str) -> str:
    """Escapes text from a device or a tool for one line of Markdown."""
    return "".join(
        f"\\{char}" if char in "\\`*[]<>|" else char for char in " ".join(text.split()) if char.isprintable()
    )


def _table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Its columns are padded, so that it reads in a terminal too."""
    lines = [list(heads), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
