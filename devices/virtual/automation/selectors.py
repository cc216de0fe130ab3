"""The server's selectors.

It has two engines. A plain selector searches every window. One with an index, an instance or a child
falls back to the older engine, which sees only the active window. Only fields named in `mask` count.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..ui.views import View
from ..ui.windows import Frame, Window

Selector = dict[str, Any]
INDEX, INSTANCE = 0x800000, 0x1000000


def _equal(actual: object, wanted: object) -> bool:
    return actual == wanted


def _flag(actual: bool, wanted: object) -> bool:
    return actual == bool(wanted)


def _matches(actual: str, pattern: str) -> bool:
    return re.fullmatch(pattern, actual, re.S) is not None


# In the order of their bits in the mask.
_CRITERIA: list[tuple[str, str, Callable[[Any, Any], bool]]] = [
    ("text", "text", _equal),
    ("textContains", "text", str.__contains__),
    ("textMatches", "text", _matches),
    ("textStartsWith", "text", str.startswith),
    ("className", "class_name", _equal),
    ("classNameMatches", "class_name", _matches),
    ("description", "description", _equal),
    ("descriptionContains", "description", str.__contains__),
    ("descriptionMatches", "description", _matches),
    ("descriptionStartsWith", "description", str.startswith),
    ("checkable", "checkable", _flag),
    ("checked", "checked", _flag),
    ("clickable", "clickable", _flag),
    ("longClickable", "long_clickable", _flag),
    ("scrollable", "scrollable", _flag),
    ("enabled", "enabled", _flag),
    ("focusable", "focusable", _flag),
    ("focused", "focused", _flag),
    ("selected", "selected", _flag),
    ("packageName", "package", _equal),
    ("packageNameMatches", "package", _matches),
    ("resourceId", "resource_id", _equal),
    ("resourceIdMatches", "resource_id", _matches),
    ("index", "index", lambda actual, wanted: actual == (wanted or 0)),
]


class Match(NamedTuple):
    window: Window
    view: View


def is_plain(selector: Selector) -> bool:
    mask = selector.get("mask", 0)
    return bool(mask) and not mask & (INDEX | INSTANCE) and not selector.get("childOrSibling")


def find(frame: Frame, selector: Selector) -> Match | None:
    if is_plain(selector):
        others = (
            window for window in reversed(frame.windows) if window.accessible and window is not frame.focus
        )
        for window in (*([frame.focus] if frame.focus else []), *others):
            if views := _select(window.root.walk(), selector):
                return Match(window, views[0])
    return next(iter(find_in_active_window(frame, selector)), None)


def find_in_active_window(frame: Frame, selector: Selector) -> list[Match]:
    if not (window := frame.focus):
        return []
    views = _select(window.root.walk(), selector)
    steps = zip(selector.get("childOrSibling", []), selector.get("childOrSiblingSelector", []), strict=False)
    for relation, inner in steps:
        if relation == "sibling":
            views = [
                parent for parent in window.root.walk() if any(view in parent.children for view in views)
            ]
        below = dict.fromkeys(other for view in views for other in view.walk() if other is not view)
        views = _select(below, inner)
    return [Match(window, view) for view in views]


def _select(views: Iterable[View], selector: Selector) -> list[View]:
    mask = selector.get("mask", 0)
    active = [criterion for bit, criterion in enumerate(_CRITERIA) if mask >> bit & 1]
    found = [
        view
        for view in views
        if all(test(getattr(view, attribute), selector.get(key)) for key, attribute, test in active)
    ]
    return found[selector.get("instance", 0) :][:1] if mask & INSTANCE else found


def object_info(view: View) -> dict[str, object]:
    bounds = view.bounds._asdict()
    return {
        "bounds": bounds,
        "visibleBounds": bounds,
        "childCount": len(view.children),
        "className": view.class_name,
        "contentDescription": view.description or None,
        "packageName": view.package,
        "resourceName": view.resource_id or None,
        "text": view.text or None,
        **{key: getattr(view, attribute) for key, attribute, test in _CRITERIA if test is _flag},
    }
