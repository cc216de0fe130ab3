"""What takes time on the phone. No thread drives it: each reader of the screen brings it up to date."""

import math
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ..faults import Delay
from ..records import KEPT
from ..ui.views import Action

FRAME_S = 1 / 60
# The shortest and the longest that something takes, in milliseconds.
Range = tuple[float, float]
# How long a call takes to get to reading the screen, and then to answer.
_READS: dict[str, tuple[Range, Range]] = {
    "dumpWindowHierarchy": ((20, 60), (5, 60)),
    "dumpsys window": ((10, 30), (1, 10)),
}


@dataclass(eq=False)
class Span:
    begins: float = 0.0
    ends: float = 0.0
    progress: float = 1.0  # from 0 to 1, as of the latest frame
    on_frame: Callable[[float], object] | None = None
    then: Action | None = None
    moves: bool = False  # the screen differs from frame to frame
    is_work: bool = True  # as opposed to a message that only waits to be taken away
    cause: "Span | None" = None  # the first of the spans from which this one followed

    @property
    def is_over(self) -> bool:
        return self.progress >= 1

    def left_of(self, distance: int) -> int:
        """How much of a slide is still to go. It slows down towards its end."""
        return math.ceil(distance * (1 - self.progress) ** 2)


class Timeline:
    """Without a seed, everything is over as soon as it begins."""

    def __init__(self, seed: int | None = None, start_ms: float | None = None) -> None:
        self.is_timed = seed is not None
        self.start_ms = start_ms  # for every activity's start, in place of a draw
        self._work: deque[Span] = deque(maxlen=KEPT)
        # Apart, so that how often the phone is read does not change how long its apps take.
        self._durations, self._reads = random.Random(seed), random.Random(f"reads {seed}")
        self._spans: list[Span] = []
        self._frame_number = 0
        self._ending: Span | None = None

    def draw(self, lasts: Range) -> float:
        """Milliseconds, of which the short ones are the likelier."""
        return _draw(self._durations, lasts)

    def wait(self, lasts: Range, then: Action | None = None, *, is_work: bool = True) -> Span:
        return self._begin(lasts, Span(then=then, is_work=is_work))

    def animate(
        self, lasts: Range, then: Action | None = None, on_frame: Callable[[float], object] | None = None
    ) -> Span:
        return self._begin(lasts, Span(then=then, on_frame=on_frame, moves=True))

    def cancel(self, span: Span | None) -> None:
        if span in self._spans:
            self._spans.remove(span)

    @property
    def is_busy(self) -> bool:
        return any(span.is_work for span in self._spans)

    def busy_periods(self) -> list[tuple[float, float]]:
        """When each piece of work began, and when the last thing that followed from it ends."""
        ends: dict[Span, float] = {}
        for span in self._work:
            first = span.cause or span
            ends[first] = max(ends.get(first, 0.0), span.ends)
        return [(first.begins, end) for first, end in ends.items()]

    def delay_for(self, call: str) -> Delay:
        for name, halves in _READS.items():
            if self.is_timed and call.startswith(name):
                return Delay(*(_draw(self._reads, half) / 1000 for half in halves))
        return Delay()

    def advance(self, now: float | None = None) -> bool:
        """Lets happen what is due. Returns whether the screen may have changed."""
        if self._ending or not self._spans:
            return False
        now, changed = now or time.monotonic(), False
        while (first := min(self._spans, key=lambda span: span.ends, default=None)) and first.ends <= now:
            self._spans.remove(first)
            self._ending, changed = first, True
            try:
                _set_progress(first, 1.0)
                if first.then:
                    first.then()
            finally:
                self._ending = None
        if self._spans and (number := int(now / FRAME_S)) != self._frame_number:
            self._frame_number = number
            for span in [span for span in self._spans if span.moves]:
                _set_progress(span, max(0.0, (number * FRAME_S - span.begins) / (span.ends - span.begins)))
                changed = True
        return changed

    def seconds_to_next_change(self) -> float | None:
        now = time.monotonic()
        return min(
            (FRAME_S if span.moves else max(0.0, span.ends - now) for span in self._spans), default=None
        )

    def _begin(self, lasts: Range, span: Span) -> Span:
        if self.is_timed:
            # What follows from another span begins when that ended, however late that is noticed.
            span.begins = self._ending.ends if self._ending else time.monotonic()
            span.ends, span.progress = span.begins + self.draw(lasts) / 1000, 0.0
            span.cause = self._ending and (self._ending.cause or self._ending)
            self._spans.append(span)
            self._work.extend([span] * span.is_work)
        elif span.then:
            span.then()
        return span


def _draw(source: random.Random, lasts: Range) -> float:
    return math.exp(source.uniform(*map(math.log, lasts)))


def _set_progress(span: Span, progress: float) -> None:
    span.progress = progress
    if span.on_frame:
        span.on_frame(progress)
