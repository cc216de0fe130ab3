"""The device's settings, and its place on Earth."""

import math
import time
from functools import partial
from itertools import pairwise

from agentweb.core.errors import Code, CommandError
from sessions_app.flows import values
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.catalogue import Site, declare
from sessions_app.flows.maestro.context import Context
from sessions_app.flows.maestro.document import Node, misread
from sessions_app.flows.maestro.shapes import number, scalar
from sessions_app.flows.model import Fields, Step, UnmetError

Position = tuple[float, float]

_STATE = scalar(shapes.choice("a state", {"enabled": "on", "disabled": "off"}))
_ORIENTATIONS = {
    "PORTRAIT": "portrait",
    "LANDSCAPE_LEFT": "landscape",
    "UPSIDE_DOWN": "reverse-portrait",
    "LANDSCAPE_RIGHT": "reverse-landscape",
}
_EARTH_RADIUS_M = 6_371_000
_MOST_FIXES_PER_LEG = 50


def _is_on(context: Context, name: str) -> bool:
    value = next(
        each["value"] for each in context.run.ask("device settings")["settings"] if each["name"] == name
    )
    if value not in ("on", "off"):
        message = f"The device does not say whether {name} is on just now: it is {value or 'unavailable'}."
        raise CommandError(Code.SCREEN_UNREADABLE, message, "Set it earlier in the flow.")
    return bool(value == "on")


def _set(name: str, context: Context, given: Fields) -> None:
    context.run.ask(f"device set {name}", state=given["value"])


def _toggle(name: str, context: Context, given: Fields) -> None:
    _set(name, context, {"value": "off" if _is_on(context, name) else "on"})


def _assert_theme(is_dark: bool, context: Context, given: Fields) -> str:
    if _is_on(context, "dark_mode") != is_dark:
        raise UnmetError(f"The dark theme is {'off' if is_dark else 'on'}.")
    return f"the dark theme is {'on' if is_dark else 'off'}"


for _name, _setting in (("AirplaneMode", "airplane_mode"), ("DarkMode", "dark_mode")):
    declare(f"set{_name}", {"value": _STATE}, bare="value", needs=["value"])(partial(_set, _setting))
    declare(f"toggle{_name}")(partial(_toggle, _setting))
declare("assertDarkMode", kind="check")(partial(_assert_theme, True))
declare("assertLightMode", kind="check")(partial(_assert_theme, False))


@declare(
    "setOrientation",
    {"orientation": scalar(shapes.choice("an orientation", _ORIENTATIONS))},
    bare="orientation",
    needs=["orientation"],
)
def set_orientation(context: Context, given: Fields) -> None:
    context.run.ask("device set rotation", orientation=given["orientation"])


def _go_to(context: Context, latitude: float, longitude: float) -> None:
    context.run.ask("device set position", position=f"{latitude:.6f},{longitude:.6f}")


@declare(
    "setLocation",
    {"latitude": number(-90, 90, whole=False), "longitude": number(-180, 180, whole=False)},
    needs=["latitude", "longitude"],
)
def set_location(context: Context, given: Fields) -> None:
    _go_to(context, given["latitude"], given["longitude"])


def _position(text: str) -> Position:
    latitude, _, longitude = (part.strip() for part in text.partition(","))
    return values.number(-90, 90)(latitude), values.number(-180, 180)(longitude)


def _check_route(site: Site, node: Node, given: Fields, step: Step) -> None:
    if not given["points"]:
        raise misread(node.place, "The journey has no points.", "List each as LATITUDE,LONGITUDE.")


@declare(
    "travel",
    {"points": shapes.listing(scalar(_position)), "speed": number(0.001, 1e9, whole=False)},
    needs=["points"],
    prepare=_check_route,
)
def travel(context: Context, given: Fields) -> None:
    """With a fix about each second, as from a receiver."""
    _go_to(context, *given["points"][0])
    for start, end in pairwise(given["points"]):
        began, seconds = time.monotonic(), _metres_between(start, end) / given.get("speed", 4)
        fixes = min(math.ceil(seconds), _MOST_FIXES_PER_LEG)
        for share in (fix / fixes for fix in range(1, fixes + 1)):
            if (early_s := began + share * seconds - time.monotonic()) > 0:
                context.run.ask("wait time", duration_ms=round(early_s * 1000))
            _go_to(context, *(a + (b - a) * share for a, b in zip(start, end, strict=True)))


def _metres_between(start: Position, end: Position) -> float:
    (from_lat, from_lon), (to_lat, to_lon) = (map(math.radians, each) for each in (start, end))
    north, east = math.sin((to_lat - from_lat) / 2) ** 2, math.sin((to_lon - from_lon) / 2) ** 2
    haversine = north + math.cos(from_lat) * math.cos(to_lat) * east
    return 2 * _EARTH_RADIUS_M * math.asin(math.sqrt(min(haversine, 1)))
