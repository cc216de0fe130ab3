"""Whether a screen shows a route. A capture and a later check of its copy both ask here."""

import re
from dataclasses import dataclass

from agentweb.core.errors import Code, CommandError
from devices.screen import Node, Screen, Selector, Target, free_area, parse_target, presence

_OWNER = re.compile(r" mSession=Session\{\w+ (\d{1,9}):")
_NEXT_WINDOW = re.compile(r"\n {0,2}[^ \n]")


@dataclass(frozen=True)
class RouteMatch:
    """`shown` is None when the tree cannot tell."""

    shown: bool | None
    detail: str
    node: Node | None = None


def parse_route(text: str) -> Target:
    route = parse_target(text)
    if not all(isinstance(alternative, Selector) for alternative in route.alternatives):
        raise CommandError(
            Code.INVALID_SELECTOR,
            "A route cannot be a ref or a point, which mean nothing after a new launch.",
            "Give a selector that only that screen matches, such as id:checkout_form.",
        )
    return route


def match_route(screen: Screen, route: Target, package: str) -> RouteMatch:
    """An element counts only if it is the app's own, and would be in a picture of this screen."""
    if screen.package != package:
        known = screen.package is not None and not screen.doubt
        return RouteMatch(False if known else None, screen.doubt or f"{screen.package} is in front")
    # An activity's tree is complete while its splash screen still lies over it.
    if screen.windows and any(w.visible and w.type == "APPLICATION_STARTING" for w in screen.windows.windows):
        return RouteMatch(False, "the splash screen is still in front")
    misses = []
    for alternative in route.alternatives:
        seen = presence(screen, Target.of(alternative), {})
        if not seen.found:
            nearest = f". Nearest: {'; '.join(seen.nearest)}" if seen.nearest else ""
            misses.append(RouteMatch(seen.found, seen.reason or f"nothing matches{nearest}"))
        for node in seen.nodes if seen.found else ():
            if not (why := _why_it_does_not_count(screen, node, package)):
                return RouteMatch(True, node.describe(), node)
            misses.append(RouteMatch(False, why))
    return next((miss for miss in misses if miss.shown is None), misses[0])


def _why_it_does_not_count(screen: Screen, node: Node, package: str) -> str | None:
    if node.layer.package != package:
        return f"{node.describe()} matches, but belongs to {node.layer.package or 'another app'}"
    try:
        free_area(screen, node)
    except CommandError as hidden:
        # A window that takes no touches is still drawn.
        if hidden.context.get("reason") != "untouchable":
            cover = hidden.context.get("covered_by")
            return f"{node.describe()} matches, but {f'{cover} hides it' if cover else 'is off screen'}"
    return None


def drawn_by(node: Node, window_text: str) -> int | None:
    """The process that owns the element's window, if the window manager says."""
    if node.layer.window is None:
        return None
    header = re.search(rf"Window #\d+ Window\{{{re.escape(node.layer.window.token)} .*", window_text)
    owner = header and _OWNER.search(_NEXT_WINDOW.split(window_text[header.end() :], maxsplit=1)[0])
    return int(owner[1]) if owner else None
