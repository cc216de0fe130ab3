"""Which log lines end a span, and which of them is a replay's own."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.parsers.logcat import LogLine
from devices.screen.patterns import compile_pattern
from traces.spans.codes import SpanCode

if TYPE_CHECKING:
    import regex

DEFAULT_PATTERN = r"\[Sentry\]\[{name}\] Ending span \((\d+(?:\.\d+)?)ms\)"
_LONGEST_MS = 24 * 3600 * 1000
# The time that a pattern may take: this much to begin with, and a little more for each line.
_FIRST_BUDGET_S, _BUDGET_PER_LINE_S = 2.0, 0.001
# The log's clock and the app's durations are both rounded.
_ROUNDING_S = 0.005


@dataclass(frozen=True)
class SpanLine:
    ms: float
    pid: int
    # By the device's clock.
    logged_at: float

    def began_before(self, moment: float) -> bool:
        return self.logged_at - self.ms / 1000 < moment - _ROUNDING_S


def moment_of(line: LogLine) -> float:
    """Logcat prints no year. This one has a 29 February."""
    day, clock = line.time.split()
    return (datetime.fromisoformat(f"2000-{day[-5:]} {clock}") - datetime(2000, 1, 1)).total_seconds()


class SpanPattern:
    def __init__(self, pattern: str, span: str) -> None:
        try:
            self._compiled = compile_pattern(pattern.replace("{name}", re.escape(span)))
        except ValueError as fault:
            raise _invalid(f"The pattern is not a regular expression: {fault}.") from None
        names = self._compiled.groupindex
        if "ms" not in names and self._compiled.groups != 1:
            raise _invalid(f"The pattern has {self._compiled.groups} groups, and none is named ms.")
        self._budget_s = _FIRST_BUDGET_S

    def read(self, line: LogLine) -> SpanLine | None:
        began = time.thread_time()
        self._budget_s = min(self._budget_s + _BUDGET_PER_LINE_S, _FIRST_BUDGET_S)
        try:
            if self._budget_s <= 0:
                raise TimeoutError
            match = self._compiled.search(
                f"{line.tag}: {line.message}", timeout=_FIRST_BUDGET_S, concurrent=True
            )
        except (TimeoutError, MemoryError):
            hint = "Avoid a repeat inside a repeat, and begin with words that only the span's line has."
            raise _invalid("The pattern takes too long on the device's log.", hint) from None
        self._budget_s -= time.thread_time() - began
        return SpanLine(_duration(match), line.pid, moment_of(line)) if match else None


def _duration(match: "regex.Match[str]") -> float:
    groups = match.groupdict()
    seconds, text = (groups.get("s"), groups["ms"]) if "ms" in groups else (None, match[1])
    try:
        ms = float(text or ("0" if seconds else "")) + 1000 * float(seconds or 0)
    except ValueError:
        ms = math.nan
    if not 0 <= ms <= _LONGEST_MS:
        raise _invalid(f"The pattern captured {quoted((text or '')[:40])}, which is not a duration in ms.")
    return ms


def own_line(lines: Sequence[SpanLine], began_at: float, last_sample_at: float) -> SpanLine | None:
    """The first whose span began in this replay or, failing that, at least after the last sample."""
    fresh = [line for line in lines if not line.began_before(last_sample_at)]
    return next((line for line in fresh if not line.began_before(began_at)), fresh[0] if fresh else None)


def _invalid(message: str, remediation: str = "") -> CommandError:
    usual = f"Capture the milliseconds in one group, as the default does: {DEFAULT_PATTERN}"
    return CommandError(SpanCode.INVALID_SPAN_PATTERN, message, remediation or usual)
