"""The way from one activity to the next.

Until the new one has drawn, the old one stays on the screen, deaf, and no window has the focus
(`DisplayContent`). Then the new one slides in, and accessibility hears of its window only once that has
come to rest or some time has passed (`AccessibilityWindowsPopulator`).
"""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from .timeline import FRAME_S, Span

if TYPE_CHECKING:
    from .activities import Activity
    from .android import Android

START_MS = (200, 1000)
COLD_START_MS = (600, 2000)
SLIDE_MS = (150, 450)
TREE_LAG_MS = (10, 450)


class Transitions:
    def __init__(self, android: Android) -> None:
        self._android = android
        self._front: list[Activity] = []
        self.leaving: list[Activity] = []  # what was showing before, back to front
        self.start = self.slide = self.tree_lag = Span()

    def follow(self) -> None:
        """Begins a transition if another activity has come to the front."""
        android, front = self._android, self._android.activities.showing
        was, self._front = self._front, front
        if not was or was[-1] is front[-1]:
            return
        leaving = was if self.start.is_over else self.leaving
        self.leaving = [each for each in leaving if android.processes.get(each.pid)]
        for span in (self.start, self.slide, self.tree_lag):
            android.timeline.cancel(span)
        self.slide = self.tree_lag = Span()
        is_cold = front[-1].is_cold and not front[-1].has_drawn
        fixed, usual = android.timeline.start_ms, COLD_START_MS if is_cold else START_MS
        self.start = android.timeline.wait((fixed, fixed) if fixed else usual, self._draw)

    def await_focus(self) -> None:
        """A key for an app is held back until a window has the focus. Call it without the lock."""
        while not self.start.is_over and self._android.frame().starting:
            time.sleep(FRAME_S)

    def _draw(self) -> None:
        timeline = self._android.timeline
        self.slide, self.tree_lag = timeline.animate(SLIDE_MS), timeline.wait(TREE_LAG_MS)
        self._android.activities.note_drawn(round((self.start.ends - self.start.begins) * 1000))
