"""The server's methods that touch the screen."""

from typing import Any

from ..system.android import Android
from ..ui.geometry import Point
from . import selectors
from .registry import NOT_FOUND, JavaError, method, require
from .selectors import Selector

CLICK_HOLD_MS = 100
# The server sleeps for only 5 ms, but it also waits until the app has taken each move, at its next frame.
STEP_MS = 16
DRAG_HOLD_MS = 600


@method("click", is_input=True)
def click(android: Android, x: float, y: float, hold_ms: float = CLICK_HOLD_MS) -> bool:
    if int(x) < 0 or int(y) < 0:
        return False
    android.touchscreen.tap(int(x), int(y), int(hold_ms))
    return True


@method("click", is_input=True)
def click_object(android: Android, selector: Selector) -> bool:
    return click(android, *require(android, selector).view.bounds.center)


@method("swipe", is_input=True)
def swipe(android: Android, x: float, y: float, end_x: float, end_y: float, steps: float) -> bool:
    return swipe_points(android, [x, y, end_x, end_y], steps)


@method("swipePoints", is_input=True)
def swipe_points(android: Android, coordinates: list[float], steps: float) -> bool:
    points = [(int(x), int(y)) for x, y in zip(coordinates[::2], coordinates[1::2], strict=False)]
    if points:
        android.touchscreen.stroke(points, max(1, int(steps)) * STEP_MS * (len(points) - 1))
    return bool(points)


@method("drag", is_input=True)
def drag(android: Android, x: float, y: float, end_x: float, end_y: float, steps: float) -> bool:
    points = [(int(x), int(y)), (int(end_x), int(end_y))]
    android.touchscreen.stroke(points, max(1, int(steps)) * STEP_MS, DRAG_HOLD_MS)
    return True


@method("injectInputEvent", is_input=True)
def inject_input_event(android: Android, action: float, x: float, y: float, _meta: float) -> bool:
    touchscreen = android.touchscreen
    if action == 0:
        touchscreen.down(int(x), int(y))
        return True
    if action == 1:
        return touchscreen.up(int(x), int(y))
    return action == 2 and touchscreen.move(int(x), int(y))


@method("gesture", is_input=True)
def gesture(
    android: Android,
    selector: Selector,
    start1: dict[str, Any],
    start2: dict[str, Any],
    end1: dict[str, Any],
    end2: dict[str, Any],
    steps: float,
) -> bool:
    """The selector is never looked up: the points alone say where the fingers go."""

    def point(value: dict[str, Any]) -> Point:
        return int(value.get("x", 0)), int(value.get("y", 0))

    android.touchscreen.pinch(
        (point(start1), point(end1)), (point(start2), point(end2)), int(steps) * STEP_MS
    )
    return True


@method("pinchIn", is_input=True)
def pinch_in(android: Android, selector: Selector, percent: float, steps: float) -> bool:
    return _pinch(android, selector, percent, steps, inwards=True)


@method("pinchOut", is_input=True)
def pinch_out(android: Android, selector: Selector, percent: float, steps: float) -> bool:
    return _pinch(android, selector, percent, steps, inwards=False)


def _pinch(android: Android, selector: Selector, percent: float, steps: float, inwards: bool) -> bool:
    finger_half_width = 20
    if not 0 <= percent <= 100:
        raise JavaError("java.lang.IllegalArgumentException", "Percent must be between 0 and 100")
    with android.lock:
        matches = selectors.find_in_active_window(android.frame(), selector)
    if not matches:
        raise JavaError(NOT_FOUND, "UiSelector[]")
    bounds = matches[0].view.bounds
    if bounds.width <= 2 * finger_half_width:
        raise JavaError("java.lang.IllegalStateException", "Object width is too small for operation")
    (x, y), far = bounds.center, int(bounds.width / 2 * percent / 100)
    start, end = (far, finger_half_width) if inwards else (finger_half_width, far)
    android.touchscreen.pinch(
        ((x - start, y), (x - end, y)), ((x + start, y), (x + end, y)), int(steps) * STEP_MS
    )
    return True
