"""A mouse wheel. The browser sends it as the way that a finger would go to scroll as far."""

import math
import time
from collections.abc import Iterator

from agentweb.core.errors import Code, CommandError
from devices.mirror.calls import PersonCall
from devices.mirror.display import Geometry, Position, require_geometry
from devices.mirror.hands import Hand, Motion, ScrcpyHand
from devices.screen.geometry import Rect

# Well past Android's touch slop, so that a list takes the touch from its rows.
_SHORTEST_DRAG = 64
# A finger that has rested this long flings nothing when it lifts.
_REST_S = 0.06


def scroll(call: PersonCall, hand: Hand, at: Position, first: Position, seen: Geometry) -> None:
    require_geometry(call.feed.display.read(), seen)
    call.phone.note_swipe()
    if isinstance(hand, ScrcpyHand):
        for step in _steps(call, first):
            hand.scroll(at, step, seen)
        return
    drag = _Drag(call, hand, at, seen)
    try:
        for step in _steps(call, first):
            drag.extend(step)
        drag.finish()
    except Exception:
        drag.break_off()
        raise
    if not call.inputs_sent:
        raise CommandError(
            Code.BLOCKED_INPUT,
            "Nothing was scrolled: so short a drag would have been a tap.",
            "Scroll further, and away from the edge of the screen.",
        )


def _steps(call: PersonCall, first: Position) -> Iterator[Position]:
    yield first
    x, y = first
    for piece in call.pieces():
        if piece.x is not None and piece.y is not None and (piece.x, piece.y) != (x, y):
            if call.has_backlog and not piece.is_last:
                continue
            yield piece.x - x, piece.y - y
            x, y = piece.x, piece.y


class _Drag:
    """The automation server has no wheel, so a finger drags, and takes a new grip at the screen's edge."""

    def __init__(self, call: PersonCall, hand: Hand, start: Position, geometry: Geometry) -> None:
        self._call = call
        self._hand = hand
        self._start = self._at = start
        self._geometry = geometry
        self._is_down = False
        self._pressed: Rect | None = None

    def extend(self, by: Position) -> None:
        wanted = self._at[0] + by[0], self._at[1] + by[1]
        self._at = self._geometry.clamp(*wanted)
        if not self._is_down:
            if math.dist(self._start, self._at) < _SHORTEST_DRAG:
                return
            self._pressed = min(self._buttons_at_start(), key=lambda bounds: bounds.area, default=None)
            self._is_down = True
            self._hand.touch(Motion.DOWN, self._start, self._geometry)
        self._hand.touch(Motion.MOVE, self._at, self._geometry)
        if self._at != wanted:
            self.finish()

    def finish(self) -> None:
        if not self._is_down:
            return
        # Where nothing scrolled, a finger that lifts on the button that it landed on clicks it.
        if self._pressed and self._pressed in self._buttons_at_start():
            self._hand.touch(Motion.MOVE, self._beyond(self._pressed), self._geometry)
        time.sleep(_REST_S)
        self._hand.touch(Motion.UP, self._at, self._geometry)
        self._is_down, self._at = False, self._start

    def break_off(self) -> None:
        if self._is_down and self._call.inputs_sent:
            self._hand.let_go(self._at)

    def _buttons_at_start(self) -> list[Rect]:
        nodes = self._call.observe().screen.nodes
        return [node.bounds for node in nodes if node.clickable and node.bounds.holds(*self._start)]

    def _beyond(self, button: Rect) -> Position:
        """Onwards in the drag's direction, off the screen if need be."""
        x, y = self._at
        across, down = x - self._start[0], y - self._start[1]
        if abs(across) > abs(down):
            x = max(x, button.right + _SHORTEST_DRAG) if across > 0 else min(x, button.left - _SHORTEST_DRAG)
        else:
            y = max(y, button.bottom + _SHORTEST_DRAG) if down > 0 else min(y, button.top - _SHORTEST_DRAG)
        self._at = x, y
        return self._at
