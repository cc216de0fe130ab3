"""Taps of each kind."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags
from devices.control import gestures
from devices.control.gestures import Position
from devices.screen import Selector, aim, node_at, parse_target, point_within, receiver
from devices.screen.links import require_whole_text
from sessions_app.session.calls import SessionCall
from sessions_app.ui.actions import Acted, TargetedInput, action, finish, name_target, reach_target
from sessions_app.ui.pictures import pictured
from sessions_app.ui.secret_keys import KEYS, KeyTapped, hiding_key, is_secret_key
from sessions_app.ui.targeting import Reached, on_display

_PERCENT = r"(100|\d{1,2}(\.\d{1,3})?)%?"


class TapInput(TargetedInput):
    at: Annotated[str, Field(pattern=rf"^{_PERCENT}, ?{_PERCENT}$")] | None = None
    """A point within the element, as X,Y in percent of its width and height: 90,50 is near its right end."""
    count: Annotated[int, Field(ge=1, le=200)] = 1
    """How many times. The target is found once, so the later touches go to whatever is then at its place."""
    interval_ms: Annotated[int, Field(ge=0, le=10_000)] = 0
    """The pause between two of them."""
    jitter_px: Annotated[int, Field(ge=0, le=100)] = 0
    """Move each of the later ones by up to this much, within the target."""

    def patience_s(self) -> float:
        each_ms = self.interval_ms + getattr(self, "duration_ms", 500)
        return super().patience_s() + (self.count - 1) * each_ms / 1000


def _near(reached: Reached, jitter_px: int) -> Position:
    x, y = (value + random.randint(-jitter_px, jitter_px) for value in reached.point)
    takers = [node_at(reached.seen.screen, *point) for point in ((x, y), reached.point)]
    here, aimed = (node and (receiver(node) or node) for node in takers)
    return (x, y) if here and here is aimed else reached.point


def _reach(call: SessionCall, args: TapInput) -> Reached:
    reached = reach_target(call, args, args.ref)
    screen, node = reached.seen.screen, reached.node
    if args.at is None:
        matched = parse_target(reached.resolved.matched).alternatives[0]
        if node and isinstance(matched, Selector) and not args.force:
            require_whole_text(screen, matched, node)
        return reached
    if node is None:
        raise CommandError(
            Code.INVALID_REQUEST,
            "--at needs an element, and coords: is a point.",
            "Leave out one of the two.",
        )
    x, y = (float(percent.strip(" %")) / 100 for percent in args.at.split(","))
    if args.force:
        return replace(reached, point=on_display(screen, point_within(node, (x, y))))
    return replace(reached, point=aim(pictured(call, screen), node, (x, y))[:2])


def _touch(call: SessionCall, args: TapInput, verb: str, gesture: Callable[[Position], None]) -> Acted:
    with hiding_key(call, args.ref):
        reached = _reach(call, args)
    with hiding_key(call, args.ref, reached):
        gesture(reached.point)
        for _ in range(args.count - 1):
            call.deadline.sleep(args.interval_ms / 1000)
            call.admit()
            gesture(_near(reached, args.jitter_px))
    if is_secret_key(reached):
        call.note_secret()
        return finish(call, args, KeyTapped(did=f"{verb} {KEYS}"), reached.seen)
    times = f" {args.count} times" if args.count > 1 else ""
    reply = Acted(did=f"{verb} {reached.describe()}{times}", points=[reached.point])
    name_target(reply, args.ref, reached)
    return finish(call, args, reply, reached.seen)


@action("action tap", "/actions/tap")
def tap(call: SessionCall, args: TapInput) -> Acted:
    """Tap an element."""
    return _touch(call, args, "tapped", lambda at: gestures.tap(call, at))


class LongTapInput(TapInput):
    duration_ms: Annotated[int, Field(ge=1, le=30_000), Flags("--duration")] = 800
    """How long to hold, in milliseconds."""


@action("action long-tap", "/actions/long_tap")
def long_tap(call: SessionCall, args: LongTapInput) -> Acted:
    """Touch an element and hold."""
    return _touch(call, args, "held", lambda at: gestures.hold(call, at, args.duration_ms))


@action("action double-tap", "/actions/double_tap")
def double_tap(call: SessionCall, args: TapInput) -> Acted:
    """Tap an element twice in quick succession."""
    return _touch(call, args, "double-tapped", lambda at: gestures.double_tap(call, at))
