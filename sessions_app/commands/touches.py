"""Taps of each kind."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from agentweb.core.schema import Flags
from agentweb.core.table import Where, command
from devices import gestures
from devices.gestures import Position
from sessions_app.acting import Acted, TargetedInput, finish, name_target, reach_target
from sessions_app.calls import SessionCall


def _touch(call: SessionCall, args: TargetedInput, verb: str, gesture: Callable[[Position], None]) -> Acted:
    reached = reach_target(call, args, args.ref)
    gesture(reached.point)
    reply = Acted(did=f"{verb} {reached.describe()}", points=[reached.point])
    name_target(reply, args.ref, reached)
    return finish(call, args, reply, reached.seen)


@command("action tap", "/actions/tap", where=Where.LANE, changes_device=True)
def tap(call: SessionCall, args: TargetedInput) -> Acted:
    """Tap an element."""
    return _touch(call, args, "tapped", lambda at: gestures.tap(call, at))


class LongTapInput(TargetedInput):
    duration_ms: Annotated[int, Field(ge=1, le=30_000), Flags("--duration")] = 800
    """How long to hold, in milliseconds."""


@command("action long-tap", "/actions/long_tap", where=Where.LANE, changes_device=True)
def long_tap(call: SessionCall, args: LongTapInput) -> Acted:
    """Touch an element and hold."""
    return _touch(call, args, "held", lambda at: gestures.hold(call, at, args.duration_ms))


@command("action double-tap", "/actions/double_tap", where=Where.LANE, changes_device=True)
def double_tap(call: SessionCall, args: TargetedInput) -> Acted:
    """Tap an element twice in quick succession."""
    return _touch(call, args, "double-tapped", lambda at: gestures.double_tap(call, at))
