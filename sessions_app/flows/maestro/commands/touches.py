"""Taps, swipes and scrolling."""

import time
from functools import partial

from sessions_app.flows.maestro import elements, shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import STEADY_MS, Context
from sessions_app.flows.maestro.document import Node, misread
from sessions_app.flows.maestro.elements import element, names_element, target_of
from sessions_app.flows.maestro.shapes import FLAG, MILLISECONDS, POINT, number
from sessions_app.flows.model import Fields, Step, UnmetError

_LONG_PRESS_MS = 3000
_DIRECTION = shapes.scalar(
    shapes.choice("a direction", {name: name for name in ("UP", "DOWN", "LEFT", "RIGHT")})
)
_OPPOSITE = {"UP": "DOWN", "DOWN": "UP", "LEFT": "RIGHT", "RIGHT": "LEFT"}
# Where a swipe across the display begins, and where any swipe in that direction ends.
_STARTS = {"UP": "50%,50%", "DOWN": "50%,20%", "LEFT": "90%,50%", "RIGHT": "10%,50%"}
_ENDS = {"UP": "{x},10%", "DOWN": "{x},90%", "LEFT": "10%,{y}", "RIGHT": "90%,{y}"}
# The end of a list never comes to the middle.
_MOST_CENTRING_SWIPES = 5


def _coords(point: tuple[int, int, str]) -> str:
    return "coords:{0}{2},{1}{2}".format(*point)


def _check_tap(site: Site, node: Node, given: Fields, step: Step) -> None:
    if "point" not in given or names_element(given):
        elements.check_terms(node, given)


def _tap(command: str, context: Context, given: Fields) -> None:
    fields: Fields = {"count": given.get("repeat"), "interval_ms": given.get("delay", 100)}
    if command == "action long-tap":
        fields["duration_ms"] = _LONG_PRESS_MS
    elif command == "action double-tap" and "delay" in given:
        command, fields["count"] = "action tap", 2
    fields["ref"] = target_of(given) if names_element(given) else _coords(given["point"])
    if "point" in given and names_element(given):
        fields["at"] = _percents_within(context, given)
    reply = context.act(command, given, timeout_ms=context.lookup_ms(given), **fields)
    if given.get("retryTapIfNoChange") and reply.get("changed") is False:
        context.act(command, given, **fields)


def _percents_within(context: Context, given: Fields) -> str:
    x, y, unit = given["point"]
    if unit:
        return f"{x},{y}"
    left, top, right, bottom = context.attributes_of(given, given)["bounds"]
    if x >= right - left or y >= bottom - top:
        raise UnmetError(f"{x},{y} is outside the element, which is {right - left}x{bottom - top} pixels.")
    return f"{100 * x / max(right - left - 1, 1):.3f},{100 * y / max(bottom - top - 1, 1):.3f}".replace(
        "100.000", "100"
    )


for _name, _command in (("tapOn", "tap"), ("doubleTapOn", "double-tap"), ("longPressOn", "long-tap")):
    declare(_name, elements.FIELDS, bare="text", prepare=_check_tap)(partial(_tap, f"action {_command}"))


def _stroke(context: Context, given: Fields, start: str, direction: str, duration_ms: int) -> None:
    x, y = start.split(",")
    ends = {"start": f"coords:{start}", "end": f"coords:{_ENDS[direction].format(x=x, y=y)}"}
    context.act("action swipe", given, duration_ms=duration_ms, **ends)


def _check_swipe(site: Site, node: Node, given: Fields, step: Step) -> None:
    ways = ({"direction"}, {"direction", "from"}, {"start", "end"})
    if given.keys() & {"direction", "from", "start", "end"} not in ways:
        suggestion = "Give `direction`, or `from` and `direction`, or `start` and `end`."
        raise misread(node.place, "The swipe's path is not clear.", suggestion)


@declare(
    "swipe",
    {
        "direction": _DIRECTION,
        "from": element,
        "start": POINT,
        "end": POINT,
        "duration": number(0, 30_000),
        "waitToSettleTimeoutMs": MILLISECONDS,
    },
    prepare=_check_swipe,
)
def swipe(context: Context, given: Fields) -> None:
    duration_ms = given.get("duration", 400) or 1
    if "start" in given:
        ends = {end: _coords(given[end]) for end in ("start", "end")}
        context.act("action swipe", given, duration_ms=duration_ms, **ends)
        return
    start = _STARTS[given["direction"]]
    if "from" in given:
        left, top, right, bottom = context.attributes_of(given["from"], given)["bounds"]
        x, y, unit = given["from"].get("point", (50, 50, "%"))
        if unit:
            x, y = (right - left) * x // 100, (bottom - top) * y // 100
        start = f"{left + x},{top + y}"
    _stroke(context, given, start, given["direction"], duration_ms)


@declare("scroll")
def scroll(context: Context, given: Fields) -> None:
    swipe(context, {"direction": "UP"})


@declare(
    "scrollUntilVisible",
    {
        "element": element,
        "direction": _DIRECTION,
        "timeout": MILLISECONDS,
        "speed": number(0, 100),
        # Android reports only the part of an element that is in view, so this is always met.
        "visibilityPercentage": number(0, 100),
        "centerElement": FLAG,
        "waitToSettleTimeoutMs": MILLISECONDS,
    },
    needs=["element"],
)
def scroll_until_visible(context: Context, given: Fields) -> str:
    target, towards = target_of(given["element"]), given.get("direction", "DOWN")
    give_up_at = time.monotonic() + given.get("timeout", 20_000) / 1000
    centring = _MOST_CENTRING_SWIPES if given.get("centerElement") else 0
    swipes = 0
    while True:
        found = context.run.glance("ui get", ref=target).get("attributes", {})
        if found.get("visibility") == "visible":
            if not centring or _has_reached_the_middle(context, found["bounds"], towards):
                break
            centring -= 1
        if swipes and time.monotonic() >= give_up_at:
            # A check tells a miss from a screen that cannot be read.
            context.run.ask("wait exists", ref=target, timeout_ms=STEADY_MS)
            break
        _stroke(context, given, "50%,50%", _OPPOSITE[towards], 10 * (100 - given.get("speed", 40)) + 1)
        swipes += 1
    return f"it is in view after {swipes} swipes"


def _has_reached_the_middle(context: Context, bounds: list[int], towards: str) -> bool:
    """Within a fifth of the display, or beyond."""
    display = context.run.ask("ui snapshot")["context"]
    left, top, right, bottom = bounds
    is_vertical = towards in ("UP", "DOWN")
    share = (top + bottom) / 2 / display["height"] if is_vertical else (left + right) / 2 / display["width"]
    return bool(share < 0.7 if towards in ("DOWN", "RIGHT") else share > 0.3)
