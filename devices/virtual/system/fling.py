"""How a list goes on after the finger has lifted, by the physics of Android's `OverScroller`."""

import math
from collections.abc import Sequence

from ..ui import theme
from ..ui.views import Scroller
from .timeline import Span, Timeline

# In pixels a second.
_SLOWEST, _FASTEST = (dp * theme.DENSITY / 160 for dp in (50, 8000))
# Only the last part of a stroke counts towards its speed.
_HORIZON_MS = 100
_INFLEXION = 0.35
_DECELERATION_RATE = math.log(0.78) / math.log(0.9)
# Scroll friction, gravity in inches, the display's density and a factor for the feel.
_FRICTION = 0.015 * 9.80665 * 39.37 * theme.DENSITY * 0.84


def speed_at_lift(track: Sequence[tuple[float, int]], lifted_ms: float) -> float:
    """In pixels a second, from when the finger was where."""
    recent = [(ms, y) for ms, y in track if ms >= lifted_ms - _HORIZON_MS]
    if len(recent) < 2 or recent[0][0] == recent[-1][0]:
        return 0
    return (recent[-1][1] - recent[0][1]) * 1000 / (recent[-1][0] - recent[0][0])


def fling(timeline: Timeline, scroller: Scroller, speed: float) -> Span | None:
    if not timeline.is_timed or abs(speed) < _SLOWEST:
        return None
    seconds = (_INFLEXION * min(abs(speed), _FASTEST) / _FRICTION) ** (1 / (_DECELERATION_RATE - 1))
    start, distance = scroller.offset, math.copysign(_FRICTION * seconds**_DECELERATION_RATE, speed)
    room = scroller.limit - start if speed > 0 else start
    # It ends early at the end of the list.
    time_share = _along_spline(min(1.0, room / abs(distance)), _DISTANCE, _TIME)
    if not room:
        return None

    def move(progress: float) -> None:
        scroller.scroll_to(start + round(distance * _along_spline(progress * time_share, _TIME, _DISTANCE)))

    return timeline.animate((seconds * time_share * 1000,) * 2, on_frame=move)


# The inner control points of a Bézier curve from 0 to 1.
_TIME, _DISTANCE = (_INFLEXION / 2, _INFLEXION), (0.5, 1.0)


def _along_spline(value: float, given: tuple[float, float], wanted: tuple[float, float]) -> float:
    def at(u: float, controls: tuple[float, float]) -> float:
        return 3 * u * (1 - u) * ((1 - u) * controls[0] + u * controls[1]) + u**3

    low, high = 0.0, 1.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if at(middle, given) < value else (low, middle)
    return at(high, wanted)
