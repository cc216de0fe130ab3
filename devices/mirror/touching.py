"""A person's finger, from down to up."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from devices.mirror.calls import PersonCall
from devices.mirror.display import Display, Geometry, Position, require_geometry
from devices.mirror.hands import Hand, Motion, ScrcpyHand

# About Android's own, below which a finger has not moved.
_SLOP = 24
# A touch that began late keeps its pace for this long, or a long press would shrink to a tap.
_KEEP_PACE_S = 0.7
_SKIP_MOVES_BEHIND_S = 0.05
# The longest that a tap waits for the display's rotation. Much longer, and it would be a long press.
_CONFIRM_S = 0.15

_readers = ThreadPoolExecutor(max_workers=32, thread_name_prefix="display")


@dataclass(frozen=True)
class Stroke:
    start: Position
    end: Position
    held_ms: int
    moved: bool
    # It may have been a key of a password.
    is_secret: bool


def touch(call: PersonCall, hand: Hand, start: Position, seen: Geometry) -> Stroke:
    display = _readers.submit(call.feed.display.read)
    # scrcpy can cancel a touch, so there the finger lands while the display is being asked.
    if not isinstance(hand, ScrcpyHand):
        require_geometry(display.result(), seen)
    at, moved = start, False
    try:
        hand.touch(Motion.DOWN, at, seen)
        landed = time.monotonic()
        for piece in call.pieces():
            time.sleep(max(0.0, landed + min(piece.after_ms / 1000, _KEEP_PACE_S) - time.monotonic()))
            to = at if piece.x is None or piece.y is None else seen.clamp(piece.x, piece.y)
            is_behind = time.monotonic() - landed - piece.after_ms / 1000 > _SKIP_MOVES_BEHIND_S
            if to != at and not (moved and is_behind and call.has_backlog and not piece.is_last):
                require_geometry(call.feed.display.latest, seen)
                hand.touch(Motion.MOVE, to, seen)
                at, moved = to, moved or math.dist(start, to) > _SLOP
                if moved:
                    call.phone.note_swipe()
        wait([display], max(0.0, landed + _CONFIRM_S - time.monotonic()))
        require_geometry(call.feed.display.latest, seen)
        hand.touch(Motion.UP, at, seen)
    except Exception:
        # If the finger has lifted after all, Android ignores this.
        if call.inputs_sent:
            hand.let_go(at)
        raise
    held_ms = round((time.monotonic() - landed) * 1000)
    if moved:
        call.phone.expect_motion(fling=True)
    return Stroke(start, at, held_ms, moved, _may_be_secret(display, start))


def _may_be_secret(display: Future[Display], at: Position) -> bool:
    return display.exception() is not None or display.result().takes_secrets_at(*at)
