"""The short names that .aea scripts and JSON tasks have for some commands of the table."""

import re
from typing import NamedTuple

from agentweb.client.table import Option
from sessions_app.flows import table, values
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.model import Fields, Request, Step
from sessions_app.flows.values import Check

Checks = dict[str, Check]

# The table tells only a field's type. These are checked without a server, where the mistake is written.
_CHECK_OF_FIELD: Checks = {
    **dict.fromkeys(("ref", "start", "end"), values.target),
    **dict.fromkeys(("direction", "towards"), values.direction),
    "container": values.element,
    "text": values.words,
    "key": values.key,
    "package": values.package,
    "activity": values.activity_class,
    "uri": values.link,
    "mode": values.one_of("a mode", "compact", "full", "raw"),
    "timeout_ms": values.milliseconds,
    "duration_ms": values.duration,
    "distance": values.number(0.001, 1),
}
_CHECK_OF_KIND: Checks = {
    "set": values.flag,
    "int": values.number(-(2**31), 2**31, whole=True),
    "float": values.number(-(2**31), 2**31),
    "str": values.words,
    "list": lambda value: [*map(values.words, value if isinstance(value, list) else [value])],
}
# A key such as enter. One that is a character may be a part of a password.
_NAMED_KEY = re.compile(r"""[a-z]{2}["']?$""", re.IGNORECASE)


class Operation(NamedTuple):
    command: str
    # In the order in which a script gives them.
    arguments: Checks
    # Those of its flags that a request has and the command line has not.
    more_flags: tuple[str, ...] = ()

    @property
    def options(self) -> Checks:
        """Those of its command, each by its field's name."""
        taken = (*self.arguments, *table.AIMING_FIELDS)
        given = (each for each in table.statements()[self.command]["options"] if each["kind"] != "key")
        checks = {each["field"]: _check_of(each) for each in given if each["field"] not in taken}
        return checks | dict.fromkeys(self.more_flags, values.flag)

    def is_typed(self, field: str, written: str) -> bool:
        """Whether this value must be left out wherever the statement is stored."""
        is_named_key = field == "key" and _NAMED_KEY.search(written)
        return field in table.typed_fields(self.command) and not is_named_key


def _check_of(option: Option) -> Check:
    return _CHECK_OF_FIELD.get(option["field"]) or _CHECK_OF_KIND[option["kind"]]


def _short(command: str, *arguments: str, **own_checks: Check) -> Operation:
    return Operation(command, {name: _CHECK_OF_FIELD[name] for name in arguments} | own_checks)


OPERATIONS: dict[str, dict[str, Operation]] = {
    "action": {
        "tap": _short("action tap", "ref"),
        "long_tap": _short("action long-tap", "ref"),
        "double_tap": _short("action double-tap", "ref"),
        "clear": _short("action clear", "ref"),
        "set_text": _short("action set-text", "ref", "text"),
        "type": _short("action type", "text"),
        "key": _short("action key", "key"),
        "back": _short("action back"),
        "home": _short("action home"),
        "recents": _short("action recents"),
        "hide_keyboard": _short("action keyboard dismiss"),
        "swipe": _short("action swipe", "direction"),
        "swipe_between": _short("action swipe", "start", "end"),
        "drag": _short("action drag", "start", "end"),
        "scroll_to": _short("action scroll-to", ref=values.element),
    },
    "app": {
        "launch": _short("app launch", "package"),
        "force_stop": _short("app force-stop", "package"),
        "reset": _short("app reset", "package"),
        "deeplink": _short("app deeplink", "uri"),
    },
    "ui": {"snapshot": Operation("ui snapshot", {}, ("full",))},
    "wait": {
        "idle": _short("wait idle"),
        "activity": _short("wait activity", activity=values.words),
        "text": _short("wait text", "text"),
        "toast": _short("wait toast", "text"),
        "exists": _short("wait exists", ref=values.element),
        "gone": _short("wait gone", ref=values.element),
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
    own_name = str(values.checked(values.words, given.pop("name"), "name")) if "name" in given else ""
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
        fields[field] = values.checked(checks[field], value, key)
    if missing := [argument for argument in arguments if argument not in fields]:
        wanted = "a selector (ref)" if missing[0] == "ref" else f"its {missing[0]}"
        raise MistakeError(f"{name} lacks {wanted}.", f"It takes {' and '.join(arguments)}.")
    default_name = f"{'verify' if is_check else kind}:{name}"
    return Step(kind, name, [Request(operation.command, fields)], own_name or default_name)


def _take_filters(given: Fields) -> object:
    """The element is a ref, a map or inline keys. Using only one of two that are given would check less."""
    inline = [key for key in given if key in _FILTER_BY_INLINE_KEY]
    ways = [key for key in ("ref", "selector") if key in given] + inline[:1]
    if len(ways) > 1:
        reason = f"The element is named by {ways[0]} and again by {ways[1]}."
        raise MistakeError(reason, "Keep one, or put all the terms in ref.", ways[1])
    if not inline:
        return "selector" in given and values.checked(values.filters, given.pop("selector"), "selector")
    named = {_FILTER_BY_INLINE_KEY[key]: given.pop(key) for key in inline}
    if len(named) < len(inline):
        raise MistakeError("Two of its keys mean the same.", "Remove one.", inline[-1])
    return values.checked(values.filters, named, inline[0])
