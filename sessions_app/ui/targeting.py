"""Waits until a target can really be touched, or says what is in the way."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from agentweb.core.errors import Code, CommandError
from devices.control import gestures
from devices.control.gestures import Position
from devices.fleet.phone import Observation
from devices.screen import Node, Purpose, Resolved, Screen, Target, aim, free_area, require_reliable, resolve
from devices.screen.motion import Unrest
from devices.screen.obstacles import require_clear
from sessions_app.session.calls import SessionCall
from sessions_app.ui.absence import cannot_tell
from sessions_app.ui.pictures import pictured
from sessions_app.ui.settling import pause_between_looks, steady_look, wait_until_still

Result = TypeVar("Result")

_MISSES = (Code.NOT_FOUND, Code.STALE_REF)
_NUDGE_SETTLES_S = 1.0


@dataclass(frozen=True)
class Reached:
    seen: Observation
    resolved: Resolved
    point: Position

    @property
    def node(self) -> Node | None:
        return self.resolved.node

    def describe(self) -> str:
        return self.node.describe() if self.node else f"{self.point[0]},{self.point[1]}"


def may_pass(refusal: CommandError) -> bool:
    """Whether waiting could help. It cannot with ambiguity, or a ref that was never given out."""
    hopeless = refusal.context.get("unknown_ref") or refusal.context.get("reason") == "not_editable"
    return refusal.code in (*_MISSES, Code.BLOCKED_INPUT, Code.SCREEN_UNREADABLE) and not hopeless


def resolve_on(call: SessionCall, screen: Screen, target: Target, purpose: Purpose) -> Resolved:
    try:
        return resolve(screen, target, call.generations, purpose=purpose)
    except CommandError as miss:
        if miss.code in _MISSES and may_pass(miss) and screen.doubt:
            raise cannot_tell(screen, screen.doubt) from None
        raise


def retrying(
    call: SessionCall, timeout_ms: int, attempt: Callable[[Observation], Result], *, force: bool
) -> Result:
    """Returns with the lane still held, so nothing comes between the look and the touch."""
    give_up_at = time.monotonic() + timeout_ms / 1000
    for _ in call.polls(timeout_ms / 1000):
        try:
            left_s = give_up_at - time.monotonic()
            seen = steady_look(call, left_s, may_move=force) if timeout_ms else call.observe()
            if not force:
                require_reliable(seen.screen)
                if timeout_ms and seen.unrest is Unrest.MOVING:
                    raise _moving("The screen")
            return attempt(seen)
        except CommandError as error:
            if not may_pass(error):
                raise
            refusal = error
    refusal.context["waited_ms"] = timeout_ms
    raise refusal


def reach(call: SessionCall, target: Target, timeout_ms: int, purpose: Purpose, *, force: bool) -> Reached:
    may_nudge = True

    def attempt(seen: Observation) -> Reached:
        nonlocal may_nudge
        reached, cut_by = _try_reaching(call, seen, target, purpose, force=force)
        if reached.node is None or force or not timeout_ms:
            return reached
        if cut_by and may_nudge:
            may_nudge = False
            nudge_into_view(call, seen.screen, reached.node, cut_by)
            return attempt(wait_until_still(call, _NUDGE_SETTLES_S)[0])
        if not call.phone.motion.may_be_moving(reached.node):
            return reached
        pause_between_looks(call)
        again, _ = _try_reaching(call, call.observe(), target, purpose, force=force)
        if again.node and again.node.bounds != reached.node.bounds:
            raise _moving(again.node.describe())
        return again

    return retrying(call, timeout_ms, attempt, force=force)


def _try_reaching(
    call: SessionCall, seen: Observation, target: Target, purpose: Purpose, *, force: bool
) -> tuple[Reached, Node | None]:
    screen = pictured(call, seen.screen)
    resolved = resolve_on(call, screen, target, purpose)
    if resolved.node is None:
        assert resolved.point is not None
        if not force:
            require_clear(seen.screen, *resolved.point)
        return Reached(seen, resolved, resolved.point), None
    try:
        aimed = aim(screen, resolved.node)
    except CommandError:
        if not force:
            raise
        return Reached(seen, resolved, on_display(seen.screen, resolved.node.bounds.center)), None
    return Reached(seen, resolved, (aimed.x, aimed.y)), aimed.clipped_by


def on_display(screen: Screen, point: Position) -> Position:
    x, y = point
    if min(x, y) < 0 or (screen.width and (x >= screen.width or y >= screen.height)):
        raise CommandError(
            Code.BLOCKED_INPUT,
            f"{x},{y} is outside the {screen.width}x{screen.height} display.",
            "Use pixels of the display as it is turned now, as `ui snapshot --bounds` gives them.",
            reason="off_screen",
        )
    return x, y


def nudge_into_view(call: SessionCall, screen: Screen, node: Node, container: Node) -> None:
    """Scrolls a row that its list cuts to a sliver a quarter of the way further in."""
    area = free_area(screen, container)
    (x, y), (row_x, row_y) = area.center, node.bounds.center
    if abs(row_y - y) / area.height >= abs(row_x - x) / area.width:
        end = (x, y + (area.height if row_y < y else -area.height) // 4)
    else:
        end = (x + (area.width if row_x < x else -area.width) // 4, y)
    call.phone.note_swipe()
    gestures.scroll(call, (x, y), end)


def _moving(what: str) -> CommandError:
    return CommandError(
        Code.BLOCKED_INPUT,
        f"{what} did not hold still, so a touch could miss it.",
        "Wait with `agentweb wait idle` or a longer --timeout-ms, or pass --force.",
        reason="moving",
    )
