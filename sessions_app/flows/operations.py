"""The operations that .aea scripts and JSON tasks share, and the command that each one is."""

from typing import NamedTuple

from sessions_app.flows import values
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.model import Fields, Request, Step
from sessions_app.flows.values import Check

Checks = dict[str, Check]

SELECTOR_FIELDS = ("ref", "container", "start", "end")


class Operation(NamedTuple):
    command: str
    # In the order in which a script gives them.
    arguments: Checks
    options: Checks


_ACTING: Checks = {"settle": values.flag}
_AIMED: Checks = {"timeout_ms": values.milliseconds, "force": values.flag, **_ACTING}
_WAITING: Checks = {"timeout_ms": values.milliseconds}
_STARTING: Checks = {"wait_debugger": values.flag, **_ACTING}
_TARGET: Checks = {"ref": values.target}
_ELEMENT: Checks = {"ref": values.element}
_PACKAGE: Checks = {"package": values.package}
_LASTING: Checks = {"duration_ms": values.duration}
_SECRET: Checks = {"secret": values.flag}
_STROKE: Checks = {"container": values.element, "distance": values.number(0.001, 1), **_LASTING, **_AIMED}
_ENDS: Checks = {"start": values.target, "end": values.target}

OPERATIONS: dict[str, dict[str, Operation]] = {
    "action": {
        "tap": Operation("action tap", _TARGET, _AIMED),
        "long_tap": Operation("action long-tap", _TARGET, _LASTING | _AIMED),
        "double_tap": Operation("action double-tap", _TARGET, _AIMED),
        "clear": Operation("action clear", _TARGET, _AIMED),
        "set_text": Operation("action set-text", _TARGET | {"text": values.words}, _SECRET | _AIMED),
        "type": Operation("action type", {"text": values.words}, _TARGET | _SECRET | _AIMED),
        "key": Operation("action key", {"key": values.key}, _ACTING),
        "back": Operation("action back", {}, _ACTING),
        "home": Operation("action home", {}, _ACTING),
        "recents": Operation("action recents", {}, _ACTING),
        "hide_keyboard": Operation("action keyboard dismiss", {}, _ACTING),
        "swipe": Operation("action swipe", {"direction": values.direction}, _STROKE),
        "swipe_between": Operation("action swipe", _ENDS, _LASTING | _AIMED),
        "drag": Operation("action drag", _ENDS, _LASTING | _AIMED),
        "scroll_to": Operation(
            "action scroll-to",
            _ELEMENT,
            {"container": values.element, "towards": values.direction, **_WAITING, **_ACTING},
        ),
    },
    "app": {
        "launch": Operation("app launch", _PACKAGE, {"activity": values.activity_class, **_STARTING}),
        "force_stop": Operation("app force-stop", _PACKAGE, _ACTING),
        "reset": Operation("app reset", _PACKAGE, _ACTING),
        "deeplink": Operation("app deeplink", {"uri": values.link}, _PACKAGE | _STARTING),
    },
    "ui": {
        "snapshot": Operation(
            "ui snapshot",
            {},
            {"mode": values.one_of("a mode", "compact", "full", "raw"), "full": values.flag},
        ),
    },
    "wait": {
        "idle": Operation("wait idle", {}, _WAITING),
        "activity": Operation("wait activity", {"activity": values.words}, _WAITING),
        "text": Operation("wait text", {"text": values.words}, _WAITING),
        "toast": Operation("wait toast", {"text": values.words}, _WAITING),
        "exists": Operation("wait exists", _ELEMENT, _WAITING),
        "gone": Operation("wait gone", _ELEMENT, _WAITING),
    },
}

_FILTER_BY_INLINE_KEY = {
    alias: aliases[0]
    for aliases in (
        ("text",),
        ("textContains", "text_contains"),
        ("resourceId", "id", "resource_id"),
        ("resourceIdMatches", "id_matches"),
        ("description", "desc"),
        ("descriptionContains", "desc_contains"),
        ("className", "class", "class_name"),
    )
    for alias in aliases
}


def build(kind: str, name: str, given: Fields, *, is_check: bool = False) -> Step:
    """A mistake in a field has that field's name as its `at`."""
    operation, given = OPERATIONS[kind][name], dict(given)
    own_name = str(_checked(values.words, "name", given.pop("name"))) if "name" in given else ""
    arguments = operation.arguments
    fields: Fields = {}
    if kind == "wait" and "ref" in arguments and (filters := _take_filters(given)):
        fields["selector"], arguments = filters, {}
    checks = arguments | operation.options
    for key, value in given.items():
        field = "duration_ms" if key == "duration" else key
        if field not in checks:
            raise unknown(f"an option of {name}", key, [*checks, "name"], key)
        if field in fields:
            raise MistakeError(f"{field} is given twice.", "Remove one.", key)
        fields[field] = _checked(checks[field], key, value)
    if missing := [argument for argument in arguments if argument not in fields]:
        wanted = "a selector (ref)" if missing[0] == "ref" else f"its {missing[0]}"
        raise MistakeError(f"{name} lacks {wanted}.", f"It takes {' and '.join(arguments)}.")
    default_name = f"{'verify' if is_check else kind}:{name}"
    return Step(kind, name, [Request(operation.command, fields)], own_name or default_name)


def _checked(check: Check, key: str, value: object) -> object:
    try:
        return check(value)
    except MistakeError as mistake:
        mistake.at = key
        raise


def _take_filters(given: Fields) -> object:
    """The element is a ref, a map or inline keys. Using only one of two that are given would check less."""
    inline = [key for key in given if key in _FILTER_BY_INLINE_KEY]
    ways = [key for key in ("ref", "selector") if key in given] + inline[:1]
    if len(ways) > 1:
        reason = f"The element is named by {ways[0]} and again by {ways[1]}."
        raise MistakeError(reason, "Keep one, or put all the terms in ref.", ways[1])
    if not inline:
        return "selector" in given and _checked(values.filters, "selector", given.pop("selector"))
    named = {_FILTER_BY_INLINE_KEY[key]: given.pop(key) for key in inline}
    if len(named) < len(inline):
        raise MistakeError("Two of its keys mean the same.", "Remove one.", inline[-1])
    return _checked(values.filters, inline[0], named)
