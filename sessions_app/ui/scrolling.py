"""Where a stroke goes, and searching a list by scrolling it."""

import time
from contextlib import suppress
from dataclasses import dataclass

from agentweb.core.errors import Code, CommandError
from devices.control import gestures
from devices.control.gestures import Position
from devices.fleet.phone import Observation
from devices.screen import Node, Point, Rect, Screen, Target, aim, free_area, parse_target, relocate
from devices.screen.motion import LOADING_S
from sessions_app.session.calls import SessionCall
from sessions_app.ui.absence import cannot_tell
from sessions_app.ui.pictures import pictured
from sessions_app.ui.settling import wait_until_still
from sessions_app.ui.targeting import may_pass, nudge_into_view, resolve_on, retrying

_VECTORS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}
# By the way that the finger moves.
SHOWN_BY = {"up": "below", "down": "above", "left": "to the right", "right": "to the left"}
# The share of a list that one swipe covers. Looks then overlap, so each row is seen whole at least once.
SEARCH_SHARE = 0.6
_STILL_S = 1.0
_MAX_NUDGES = 3


def parse_direction(text: str) -> str:
    if text.lower() not in _VECTORS:
        raise CommandError(
            Code.INVALID_DIRECTION, f"{text[:40]!r} is not a direction.", "Use up, down, left or right."
        )
    return text.lower()


def stroke_across(area: Rect, direction: str, share: float) -> tuple[Position, Position]:
    (x, y), (dx, dy) = area.center, _VECTORS[direction]
    # One pixel less, so that a whole stroke still begins inside the area.
    reach_x = dx * max(1, round((area.width / 2 - 1) * share))
    reach_y = dy * max(1, round((area.height / 2 - 1) * share))
    return (x - reach_x, y - reach_y), (x + reach_x, y + reach_y)


@dataclass(frozen=True)
class Surface:
    seen: Observation
    node: Node | None
    area: Rect
    warning: str | None

    @property
    def place(self) -> str:
        return f" in {self.node.describe()}" if self.node else ""


def reach_surface(call: SessionCall, container: str | None, timeout_ms: int, *, force: bool) -> Surface:
    """The uncovered part of a container, or of the display."""
    target = None if container is None else parse_target(container)
    if target and any(isinstance(alternative, Point) for alternative in target.alternatives):
        raise CommandError(
            Code.INVALID_CONTAINER,
            "A point is not a container.",
            "Name an element, or swipe between points with --from and --to.",
        )

    def attempt(seen: Observation) -> Surface:
        resolved = resolve_on(call, seen.screen, target, "scroll") if target else None
        node = resolved.node if resolved else None
        try:
            area = free_area(pictured(call, seen.screen), node)
        except CommandError:
            if not force:
                raise
            area = node.bounds if node else Rect(0, 0, seen.screen.width, seen.screen.height)
        return Surface(seen, node, area, resolved.warning if resolved else None)

    return retrying(call, timeout_ms, attempt, force=force)


Scroller = tuple[Screen, Node]


def find_scroller(call: SessionCall, seen: Observation, container: str | None) -> Scroller | None:
    """The container or, without one, the largest list that is not covered."""
    if container is not None:
        surface = reach_surface(call, container, 0, force=False)
        assert surface.node is not None
        return surface.seen.screen, surface.node
    sizes: dict[Node, int] = {}
    for node in seen.screen.nodes:
        if node.scrollable:
            with suppress(CommandError):
                sizes[node] = free_area(seen.screen, node).area
    if seen.screen.doubt and (seen.screen.unreliable or not sizes):
        raise cannot_tell(seen.screen, seen.screen.doubt)
    # Of two that are equally large, the inner one holds the rows.
    return (seen.screen, max(reversed(sizes), key=sizes.__getitem__)) if sizes else None


def find_again(call: SessionCall, was: Scroller, seen: Observation, container: str | None) -> Scroller | None:
    again = relocate(*was, seen.screen)
    return (seen.screen, again) if again else find_scroller(call, seen, container)


def swipe_towards(call: SessionCall, scroller: Scroller, towards: str, share: float) -> Observation:
    points = stroke_across(free_area(*scroller), _OPPOSITE[towards], share)
    call.phone.note_swipe()
    gestures.scroll(call, *points)
    seen, _ = wait_until_still(call, _STILL_S)
    # A list that is fetching its next rows has not ended.
    return wait_until_still(call, LOADING_S)[0] if seen.unrest else seen


def _ways_of(scroller: Node) -> list[str]:
    rows = scroller.children
    side_by_side = len(rows) > 1 and len({row.bounds.top for row in rows}) == 1
    return ["right", "left"] if side_by_side or "Horizontal" in scroller.class_name else ["down", "up"]


def where_more_lies(screen: Screen, start: Position, finger: str) -> str:
    """After a swipe that moved nothing. Android calls a list scrollable only if it can move some way."""
    ways = set()
    for node in screen.nodes:
        if node.scrollable:
            with suppress(CommandError):
                if free_area(screen, node).holds(*start):
                    ways.update(_ways_of(node))
    if finger in ways:
        return f"the list ends here, and has more {SHOWN_BY[_OPPOSITE[finger]]}"
    if ways:
        return f"the list scrolls {'up and down' if 'up' in ways else 'left and right'}"
    return "no list was under the finger"


@dataclass
class Search:
    call: SessionCall
    target: Target
    container: str | None
    towards: str | None
    max_swipes: int
    until: float
    share: float = SEARCH_SHARE
    swipes: int = 0
    _nudges: int = 0
    _miss: CommandError | None = None

    def run(self, seen: Observation) -> tuple[Observation, Node]:
        seen, found = self._look(seen)
        if found:
            return seen, found
        scroller = self._scroller(seen)
        for towards in [self.towards] if self.towards else _ways_of(scroller[1]):
            while True:
                if self.swipes >= self.max_swipes or time.monotonic() > self.until:
                    raise self._not_found("before --max-swipes or --timeout-ms ran out")
                rows = rows_of(scroller[1])
                seen = swipe_towards(self.call, scroller, towards, self.share)
                self.swipes += 1
                seen, found = self._look(seen)
                if found:
                    return seen, found
                scroller = find_again(self.call, scroller, seen, self.container) or self._scroller(seen)
                if rows_of(scroller[1]) == rows:
                    break
        raise self._not_found(
            "up to the end of the list" if self.towards else "from one end of the list to the other"
        )

    def _look(self, seen: Observation) -> tuple[Observation, Node | None]:
        while True:
            screen = pictured(self.call, seen.screen)
            try:
                node = resolve_on(self.call, screen, self.target, "read").node
                if node is None:
                    raise CommandError(
                        Code.INVALID_SELECTOR, "A point cannot be scrolled to.", "Name an element."
                    )
                cut_by = aim(screen, node).clipped_by
            except CommandError as miss:
                if miss.context.get("reason") == "disabled":
                    return seen, node
                if not may_pass(miss):
                    raise
                self._miss = miss
                return seen, None
            if cut_by is None or self._nudges >= _MAX_NUDGES:
                return seen, node
            self._nudges += 1
            self.swipes += 1
            nudge_into_view(self.call, seen.screen, node, cut_by)
            seen = wait_until_still(self.call, _STILL_S)[0]

    def _scroller(self, seen: Observation) -> Scroller:
        if found := find_scroller(self.call, seen, self.container):
            return found
        raise self._not_found("on a screen where nothing can be scrolled")

    def _not_found(self, how_far: str) -> CommandError:
        miss = self._miss
        assert miss is not None
        message = f"Searched with {self.swipes} swipes, {how_far}. {miss.message}"
        remediation = miss.remediation
        if miss.code is Code.NOT_FOUND and "obstacle" not in miss.context:
            remediation = "Check the selector, or name another list with --in."
        return CommandError(miss.code, message, remediation, **miss.context, swipes=self.swipes)


def rows_of(scroller: Node) -> list[tuple[str, str, Rect]]:
    """What tells whether a list moved, whatever ticks elsewhere on the screen."""
    return [(node.text, node.desc, node.bounds) for node in scroller.subtree()]
