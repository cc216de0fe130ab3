"""Swipes, drags, pinches and scrolling to an element."""

import time
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Positional, when_present
from devices.control import gestures
from devices.control.gestures import Position
from devices.mirror.hands import Motion
from devices.screen import parse_target
from sessions_app.session.calls import SessionCall
from sessions_app.ui import scrolling
from sessions_app.ui.actions import Acted, ActionInput, AimedInput, Milliseconds, action, finish, reach_target
from sessions_app.ui.settling import steady_look
from sessions_app.ui.targeting import on_display, resolve_on

_MAX_DURATION_MS = 30_000
_PICK_UP_MS = 800
_FRAME_S = 0.016

Container = Annotated[str | None, Flags("--in")]
Distance = Annotated[float, Flags("--distance", "-d")]
Duration = Annotated[int, Flags("--duration")]


def _check_duration(duration_ms: int) -> None:
    if not 0 < duration_ms <= _MAX_DURATION_MS:
        raise CommandError(
            Code.INVALID_DURATION,
            f"A duration of {duration_ms} ms is out of range.",
            f"Use 1 to {_MAX_DURATION_MS} milliseconds.",
        )


class ScrollInput(AimedInput):
    direction: Annotated[str, Positional()]
    """up, down, left or right: the way the finger moves, so up shows what lies below."""
    container: Container = None
    """The element to swipe across. Without it, the display."""
    distance: Distance = 0.8
    """The share of that to cover: above 0 and at most 1."""


class SwipeInput(AimedInput):
    direction: Annotated[str | None, Positional()] = None
    """up, down, left or right: the way the finger moves."""
    container: Container = None
    """The element to swipe across. Without it, the display."""
    distance: Distance = 0.8
    """The share of that to cover: above 0 and at most 1."""
    start: Annotated[str | None, Flags("--from")] = None
    """In place of a direction: where to begin, as coords:X,Y, a ref or a selector."""
    end: Annotated[str | None, Flags("--to")] = None
    """Where to end."""
    duration_ms: Duration = 300
    """How long the stroke takes, in milliseconds."""


class Swiped(Acted):
    direction: str | None = when_present("As given.")
    container: str | None = when_present("As given.")
    bounds: list[int] | None = when_present("The uncovered area that the stroke was centred on.")


@action("action swipe", "/actions/swipe")
def swipe(call: SessionCall, args: SwipeInput) -> Swiped:
    """Swipe in a direction, or from one point to another."""
    return _swipe(call, args, to_scroll=False)


def _swipe(call: SessionCall, args: SwipeInput, *, to_scroll: bool) -> Swiped:
    _check_duration(args.duration_ms)
    if args.start and args.end and not (args.direction or args.container):
        return _between(call, args, args.start, args.end, args.duration_ms)
    if args.direction is None or args.start or args.end:
        raise CommandError(
            Code.INVALID_REQUEST, "A swipe has a direction, or a start and an end.", "Give one or the other."
        )
    direction = scrolling.parse_direction(args.direction)
    if not 0 < args.distance <= 1:
        raise CommandError(
            Code.INVALID_DISTANCE,
            f"A distance of {args.distance} is out of range.",
            "Use a share above 0 and at most 1, such as 0.5.",
        )
    surface = scrolling.reach_surface(call, args.container, args.timeout_ms, force=args.force)
    points = scrolling.stroke_across(surface.area, direction, args.distance)
    call.phone.note_swipe()
    gestures.swipe(call, *points, args.duration_ms)
    reply = Swiped(
        did=f"swiped {direction}{surface.place}",
        direction=direction,
        container=args.container,
        bounds=list(surface.area),
        points=list(points),
        warning=surface.warning,
    )
    if to_scroll:
        reply.did += f" to show what lies {scrolling.SHOWN_BY[direction]}"
        reply._likely_cause = scrolling.where_more_lies(surface.seen.screen, points[0], direction)
    return finish(call, args, reply, surface.seen)


@action("action scroll", "/actions/scroll")
def scroll(call: SessionCall, args: ScrollInput) -> Swiped:
    """Scroll by one swipe. The direction is the finger's."""
    return _swipe(call, SwipeInput(**vars(args)), to_scroll=True)


def _between(call: SessionCall, args: AimedInput, start: str, end: str, duration_ms: int) -> Swiped:
    dragging = isinstance(args, DragInput)
    destination = parse_target(end)
    source = reach_target(call, args, start)
    # From the same read as the start, so both ends belong to one screen.
    resolved = resolve_on(call, source.seen.screen, destination, "read")
    point = resolved.node.bounds.center if resolved.node else resolved.point
    assert point
    lift: Position = on_display(source.seen.screen, point)
    call.phone.note_swipe()
    if isinstance(args, DragInput) and (args.hold_ms, args.rest_ms) != (None, None):
        _drag_in_phases(call, args, source.point, lift)
    else:
        (gestures.drag if dragging else gestures.swipe)(call, source.point, lift, duration_ms)
    onto = resolved.node.describe() if resolved.node else f"{lift[0]},{lift[1]}"
    did = f"{'dragged' if dragging else 'swiped from'} {source.describe()} to {onto}"
    reply = Swiped(did=did, points=[source.point, lift], warning=source.resolved.warning)
    reply.warn(resolved.warning)
    return finish(call, args, reply, source.seen)


class DragInput(AimedInput):
    start: Annotated[str, Positional()]
    """What to pick up: a ref, a selector or coords:X,Y."""
    end: Annotated[str, Positional()]
    """Where to drop it."""
    duration_ms: Duration = 500
    """How long the move takes, in milliseconds."""
    hold_ms: Annotated[int | None, Field(ge=0, le=_MAX_DURATION_MS)] = None
    """How long to hold before it. Without it, as long as a long press."""
    rest_ms: Annotated[int | None, Field(ge=0, le=_MAX_DURATION_MS)] = None
    """How long to rest before letting go."""

    def patience_s(self) -> float:
        return super().patience_s() + ((self.hold_ms or 0) + (self.rest_ms or 0)) / 1000


def _drag_in_phases(call: SessionCall, args: DragInput, start: Position, end: Position) -> None:
    """The automation server's own drag has fixed pauses, so this one is sent an event at a time."""

    def send(motion: Motion, at: Position) -> None:
        if not call.send("injectInputEvent", motion, *at, 0):
            raise CommandError(Code.ACTION_FAILED, "Android refused a part of the drag.", "Take a snapshot.")

    at, share = start, 0.0
    try:
        send(Motion.DOWN, at)
        call.deadline.sleep((_PICK_UP_MS if args.hold_ms is None else args.hold_ms) / 1000)
        began = time.monotonic()
        while share < 1:
            call.deadline.sleep(_FRAME_S)
            share = min(1.0, (time.monotonic() - began) * 1000 / args.duration_ms)
            at = round(start[0] + (end[0] - start[0]) * share), round(start[1] + (end[1] - start[1]) * share)
            send(Motion.MOVE, at)
        call.deadline.sleep((args.rest_ms or 0) / 1000)
        send(Motion.UP, at)
    except CommandError:
        # However late it is, the finger must not stay down.
        if call.inputs_sent:
            with suppress(CommandError):
                lift = [Motion.UP, *at, 0]
                call.phone.automation.send(
                    "injectInputEvent", lift, Deadline.after(2), call.phone.stirred.set
                )
        raise


@action("action drag", "/actions/drag")
def drag(call: SessionCall, args: DragInput) -> Swiped:
    """Hold an element, move it, and let go."""
    _check_duration(args.duration_ms)
    return _between(call, args, args.start, args.end, args.duration_ms)


class PinchInput(AimedInput):
    direction: Annotated[str, Positional()]
    """in brings the fingers together, which zooms out. out spreads them."""
    container: Container = None
    """The element to pinch. Without it, the display."""
    scale: Annotated[float, Field(gt=1, le=10)] = 2.0
    """How many times wider apart the fingers are at one end of the gesture than at the other."""
    duration_ms: Duration = 400
    """How long the gesture takes, in milliseconds."""


@action("action pinch", "/actions/pinch")
def pinch(call: SessionCall, args: PinchInput) -> Swiped:
    """Pinch with two fingers."""
    _check_duration(args.duration_ms)
    direction = args.direction.lower()
    if direction not in ("in", "out"):
        raise CommandError(Code.INVALID_DIRECTION, f"A pinch cannot go {direction[:40]!r}.", "Use in or out.")
    surface = scrolling.reach_surface(call, args.container, args.timeout_ms, force=args.force)
    axis = "down" if surface.area.height > surface.area.width else "right"
    wide, narrow = (list(scrolling.stroke_across(surface.area, axis, s)) for s in (0.7, 0.7 / args.scale))
    starts, ends = (wide, narrow) if direction == "in" else (narrow, wide)
    gestures.two_fingers(call, starts, ends, args.duration_ms)
    reply = Swiped(
        did=f"pinched {direction}{surface.place}",
        direction=direction,
        container=args.container,
        bounds=list(surface.area),
        points=[starts[0], ends[0]],
        warning=surface.warning,
    )
    return finish(call, args, reply, surface.seen)


class ScrollToInput(ActionInput):
    ref: Annotated[str, Positional()]
    """A selector such as text:Pay, or a ref."""
    container: Container = None
    """The list to scroll. Without it, the largest one that is not covered."""
    towards: str | None = None
    """Where to look: down, up, right or left. Without it, to the list's end and then back to its start."""
    distance: Annotated[float, Field(gt=0, le=1), Flags("--distance", "-d")] = scrolling.SEARCH_SHARE
    """The share of the list that each swipe covers."""
    max_swipes: Annotated[int, Field(ge=0, le=1000)] = 100
    """Give up after this many."""
    timeout_ms: Milliseconds = 120_000
    """Give up after this long."""

    def patience_s(self) -> float:
        return super().patience_s() + self.timeout_ms / 1000


class ScrolledTo(Acted):
    ref: str | None
    """A fresh ref for the element."""
    swipes: int


@action("action scroll-to", "/actions/scroll_to")
def scroll_to(call: SessionCall, args: ScrollToInput) -> ScrolledTo:
    """Scroll until an element is in view and can be touched."""
    target = parse_target(args.ref)
    search = scrolling.Search(
        call,
        target,
        container=args.container,
        towards=scrolling.parse_direction(args.towards) if args.towards else None,
        max_swipes=args.max_swipes,
        share=args.distance,
        until=time.monotonic() + args.timeout_ms / 1000,
    )
    before = steady_look(call)
    seen, node = search.run(before)
    listing = call.generations.refs_for(seen)
    ref = listing.ref_of(node)
    did = f"{' '.join(filter(None, [ref, node.describe()]))} is in view after {search.swipes} swipes"
    reply = ScrolledTo(did=did, ref=ref, swipes=search.swipes, generation=listing.generation)
    return finish(call, args, reply, before)
