"""Where the marks of a chart go. Places are percentages of its width, so the page can have any."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from traces.spans.statistics import Shift, ms_text, summarise

_ABOUT_TICKS = 6
# Dots closer than this, in percent, are stacked.
_DOT_WIDTH = 1.2
_DOT_STEP_PX, _ROW_PX = 9, 72


@dataclass(frozen=True)
class Axis:
    low: float
    step: float
    steps: int

    @classmethod
    def over(cls, values: Sequence[float]) -> "Axis":
        """From one round number to another, with a little room at each end."""
        least, most = min(values), max(values)
        room = (most - least) * 0.04 or max(abs(most) * 0.1, 1)
        least, most = max(least - room, 0) if least > 0 else least - room, most + room
        rough = (most - least) / _ABOUT_TICKS
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        low = math.floor(least / step) * step
        return cls(low, step, math.ceil((most - low) / step))

    def percent(self, value: float) -> float:
        return 100 * (value - self.low) / (self.step * self.steps)

    def place(self, value: float) -> str:
        return f"{self.percent(value):.2f}%"

    def ticks(self, sign: str = "") -> list[dict[str, str]]:
        values = (round(self.low + number * self.step, 6) for number in range(self.steps + 1))
        return [{"x": self.place(value), "text": f"{value:{sign}.12g}" if value else "0"} for value in values]


def sample_row(samples: Sequence[float], axis: Axis) -> dict[str, Any]:
    stacks: list[list[tuple[float, int]]] = []
    for ms, run in sorted((ms, run) for run, ms in enumerate(samples, start=1)):
        if not stacks or axis.percent(ms) - axis.percent(stacks[-1][0][0]) > _DOT_WIDTH:
            stacks.append([])
        stacks[-1].append((ms, run))
    step = min(_DOT_STEP_PX, (_ROW_PX - 20) / max(map(len, stacks)))
    dots = [
        {
            "x": axis.place(ms),
            "y": f"{_ROW_PX / 2 + (level - (len(stack) - 1) / 2) * step:.1f}",
            "title": f"Run {run}: {ms_text(ms)}",
        }
        for stack in stacks
        for level, (ms, run) in enumerate(stack)
    ]
    return {"dots": dots, "median": axis.place(summarise(samples).median_ms)}


def interval_row(shift: Shift) -> dict[str, Any] | None:
    """Zero is in the middle, so that the side on which the bar lies is the answer."""
    if shift.interval_ms is None:
        return None
    reach = max(map(abs, shift.interval_ms))
    axis = Axis.over([-reach, reach])
    low, high = map(axis.place, shift.interval_ms)
    return {
        "ticks": axis.ticks("+"),
        "zero": axis.place(0),
        "low": low,
        "high": high,
        "at": axis.place(shift.ms),
    }
