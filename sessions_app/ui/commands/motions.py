"""Gestures beyond one stroke: two fingers that turn, and scrolling to the end."""

import cmath
import math
import time
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Positional
from devices.control import gestures
from sessions_app.session.calls import SessionCall
from sessions_app.ui import scrolling
from sessions_app.ui.actions import Acted, ActionInput, AimedInput, Milliseconds, action, finish, reach_target
from sessions_app.ui.settling import steady_look
from sessions_app.ui.targeting import on_display

Offset = Annotated[int, Field(ge=-100_000, le=100_000)]
# At their widest, the fingers are this share of the display's shorter side apart.
_SPREAD = 0.5


class TransformInput(AimedInput):
    ref: Annotated[str | None, Positional()] = None
    """What lies between the fingers: a ref, a selector or coords:X,Y. Without it, the display's middle."""
    by_x: Offset = 0
    """How far they move right, in pixels."""
    by_y: Offset = 0
    """How far they move down."""
    scale: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    """How many times wider apart they end than they begin."""
    degrees: Annotated[float, Field(ge=-90, le=90)] = 0.0
    """How far they turn, clockwise. Each finger moves in a straight line."""
    duration_ms: Annotated[int, Field(ge=1, le=30_000), Flags("--duration")] = 400
    """How long the gesture takes, in milliseconds."""


@action("action transform", "/actions/transform")
def transform(call: SessionCall, args: TransformInput) -> Acted:
    """Move, spread and turn two fingers at once."""
    if args.ref:
        reached = reach_target(call, args, args.ref)
        seen, start = reached.seen, reached.point
    else:
        surface = scrolling.reach_surface(call, None, args.timeout_ms, force=args.force)
        seen, start = surface.seen, surface.area.center
    screen = seen.screen
    end = on_display(screen, (start[0] + args.by_x, start[1] + args.by_y))
    room = min(min(x, y, screen.width - 1 - x, screen.height - 1 - y) for x, y in (start, end))
    reach = min(room, min(screen.width, screen.height) * _SPREAD / 2) / max(1.0, args.scale)
    if reach * min(1.0, args.scale) < 2:
        message = "There is no room for two fingers so near the display's edge."
        raise CommandError(Code.BLOCKED_INPUT, message, "Begin further in.", reason="off_screen")
    arms = complex(reach), cmath.rect(reach * args.scale, math.radians(args.degrees))
    starts, ends = (
        [(round(x + side * arm.real), round(y + side * arm.imag)) for side in (-1, 1)]
        for (x, y), arm in zip((start, end), arms, strict=True)
    )
    call.phone.note_swipe()
    gestures.two_fingers(call, starts, ends, args.duration_ms)
    did = (
        f"moved two fingers by {args.by_x},{args.by_y}, at scale {args.scale:g} and {args.degrees:g} degrees"
    )
    return finish(call, args, Acted(did=did, points=[starts[0], ends[0]]), seen)


class ScrollEndInput(ActionInput):
    towards: Annotated[str, Positional()]
    """Which end: down, up, right or left."""
    container: Annotated[str | None, Flags("--in")] = None
    """The list to scroll. Without it, the largest one that is not covered."""
    timeout_ms: Milliseconds = 120_000
    """Give up after this long."""

    def patience_s(self) -> float:
        return super().patience_s() + self.timeout_ms / 1000


class ScrolledToEnd(Acted):
    swipes: int


@action("action scroll-end", "/actions/scroll_end")
def scroll_end(call: SessionCall, args: ScrollEndInput) -> ScrolledToEnd:
    """Scroll until the list moves no further."""
    towards, until = scrolling.parse_direction(args.towards), time.monotonic() + args.timeout_ms / 1000
    before = steady_look(call)
    scroller = scrolling.find_scroller(call, before, args.container)
    did, swipes = "nothing on the screen scrolls, so all of it is in view", 0
    while scroller:
        if swipes and time.monotonic() > until:
            message = f"The list was still moving after {swipes} swipes."
            raise CommandError(Code.ACTION_FAILED, message, "It may be endless. Use `action scroll-to`.")
        rows = scrolling.rows_of(scroller[1])
        seen = scrolling.swipe_towards(call, scroller, towards, scrolling.SEARCH_SHARE)
        swipes += 1
        did = f"scrolled {towards} to the end with {swipes} swipes"
        scroller = scrolling.find_again(call, scroller, seen, args.container)
        if scroller is None:
            message = f"The list left the screen after {swipes} swipes."
            raise CommandError(Code.ACTION_FAILED, message, "Take a snapshot to see what happened.")
        if scrolling.rows_of(scroller[1]) == rows:
            break
    return finish(call, args, ScrolledToEnd(did=did, swipes=swipes), before)
