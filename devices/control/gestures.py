"""Touches and keys, as calls to the automation server."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from agentweb.core.errors import Code, CommandError
from devices.adb.internals import wire_selector

# `doctor` reads the length of a step without Django.
if TYPE_CHECKING:
    from devices.fleet.calls import DeviceCall

Position = tuple[int, int]

# The server moves a finger once per step. It sleeps for 5 ms, but first waits for the app's next frame.
STEP_MS = 16
# Android takes a finger's speed from its last 100 ms, and a step is only half as long at 120 Hz.
_SCROLL_LEG_MS = 210
_DOUBLE_TAP_HOLD_MS = 40
# Android takes two taps for a double tap when 40 to 300 ms pass between them.
_DOUBLE_TAP_GAP_S = 0.05
_DOUBLE_TAP_LIMIT_S = 0.3


def tap(call: DeviceCall, at: Position) -> None:
    """With the server's own hold of 100 ms. Some views ignore a touch that is much shorter."""
    _inject(call, "tap", "click", *at)


def hold(call: DeviceCall, at: Position, duration_ms: int) -> None:
    _inject(call, "touch", "click", *at, duration_ms)


def double_tap(call: DeviceCall, at: Position) -> None:
    hold(call, at, _DOUBLE_TAP_HOLD_MS)
    lifted = time.monotonic()
    call.deadline.sleep(_DOUBLE_TAP_GAP_S)
    hold(call, at, _DOUBLE_TAP_HOLD_MS)
    gap_s = time.monotonic() - lifted - _DOUBLE_TAP_HOLD_MS / 1000
    if gap_s > _DOUBLE_TAP_LIMIT_S:
        raise CommandError(
            Code.ACTION_FAILED,
            f"Both taps arrived, but about {gap_s * 1000:.0f} ms apart: too slow to count as a double tap.",
            "Take a snapshot to see what two single taps did. Try again when the device is less busy.",
        )


def swipe(call: DeviceCall, start: Position, end: Position, duration_ms: int) -> None:
    _inject(call, "swipe", "swipe", *start, *end, _steps(duration_ms))
    call.phone.expect_motion(fling=True)


def scroll(call: DeviceCall, start: Position, end: Position) -> None:
    """A swipe that rests before it lifts, so that no fling carries rows past unseen."""
    middle = (start[0] + end[0]) // 2, (start[1] + end[1]) // 2
    _inject(call, "swipe", "swipePoints", [*start, *middle, *end, *end], _steps(_SCROLL_LEG_MS))
    # A pager still glides to its page.
    call.phone.expect_motion(fling=True)


def drag(call: DeviceCall, start: Position, end: Position, duration_ms: int) -> None:
    """Holds until the element is picked up, moves, and rests before letting go."""
    _inject(call, "drag", "drag", *start, *end, _steps(duration_ms))
    call.phone.expect_motion(fling=True)


def two_fingers(call: DeviceCall, starts: list[Position], ends: list[Position], duration_ms: int) -> None:
    points = [{"x": x, "y": y} for x, y in (*starts, *ends)]
    # The call wants an element, and does nothing with it but check that it exists.
    _inject(call, "pinch", "gesture", wire_selector(instance=0), *points, _steps(duration_ms))


def press(call: DeviceCall, key_code: int, meta_state: int = 0) -> None:
    """By code. By name, the server waits up to a second for the screen to change."""
    _inject(call, "key", "pressKeyCode", key_code, meta_state)


def _steps(duration_ms: int) -> int:
    return max(2, round(duration_ms / STEP_MS))


def _inject(call: DeviceCall, what: str, method: str, *params: object) -> None:
    if not call.send(method, *params):
        raise CommandError(
            Code.ACTION_FAILED,
            f"Android refused the {what}, or part of it.",
            'Unlock the device. On Xiaomi, turn on "USB debugging (Security settings)". Then look again.',
        )
