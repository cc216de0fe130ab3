"""The shapes of fields. Each turns a node into plain values, among which some are computed later."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from sessions_app.flows import values
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.maestro.document import MisreadError, Node, misread
from sessions_app.flows.model import LONGEST_TIMEOUT_MS, Fields, Place
from sessions_app.flows.values import Check

Shape = Callable[[Node], Any]

# As in Maestro, it runs to the last } before the next $. After a backslash it is text.
EXPRESSION = re.compile(r"(\\?)\$\{([^$]*)\}")
_FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_POINT = re.compile(r"\s*(\d{1,5})\s*(%?)\s*,\s*(\d{1,5})\s*(%?)\s*", re.ASCII)
_ELSEWHERE = {
    "timeout": "To wait longer, use extendedWaitUntil.",
    "when": "Put the command in a runFlow, which takes `when`.",
}


@dataclass(frozen=True)
class Computed:
    """A text with `${…}` in it, which is checked once that has been worked out."""

    template: str
    check: Check
    place: Place
    # Whether `undefined` is a value like any other here.
    may_be_undefined: bool = False


def not_one_of(what: str, given: str, known: Iterable[str]) -> MistakeError:
    names = {name.lower(): name for name in known}
    close = get_close_matches(given[:60].lower(), names, 1, 0.7)
    listed = f"Use one of {', '.join(names.values())}." if len(names) < 30 else "See docs/maestro.md."
    suggestion = f"Did you mean {names[close[0]]}?" if close else _ELSEWHERE.get(given, listed)
    return MistakeError(f"{given[:60]!a} is not {what}.", suggestion)


def literal(check: Check = str) -> Shape:
    def read(node: Node) -> Any:
        if node.value is None:
            raise misread(node.place, "The value is missing.", "Give one. Put quotes around a # or a null.")
        if not isinstance(node.value, str):
            raise misread(node.place, "A single value belongs here.", "Put quotes around a text with : or [.")
        try:
            return check(node.value)
        except MistakeError as mistake:
            raise MisreadError(node.place, mistake) from None

    return read


def scalar(check: Check = str, *, may_be_undefined: bool = False) -> Shape:
    def read(node: Node) -> Any:
        if isinstance(node.value, str) and EXPRESSION.search(node.value):
            return Computed(node.value, check, node.place, may_be_undefined)
        return literal(check)(node)

    return read


def listing(each: Shape) -> Shape:
    def read(node: Node) -> list[Any]:
        if not isinstance(node.value, list | None):
            raise misread(node.place, "A list belongs here.", "Begin each entry's line with `- `.")
        return [each(entry) for entry in node.value or ()]

    return read


def entries_of(node: Node) -> dict[str, Node]:
    if not isinstance(node.value, dict | None):
        raise misread(node.place, "Fields belong here.", "Write each as `name: value` on an indented line.")
    return node.value or {}


def mapping(each: Shape) -> Shape:
    return lambda node: {key: each(value) for key, value in entries_of(node).items()}


def record(what: str, shapes: Mapping[str, Shape], *, bare: str = "", needs: Iterable[str] = ()) -> Shape:
    """`bare` is the field that a value without any key fills."""

    def read(node: Node) -> Fields:
        is_bare = bare and isinstance(node.value, str | list)
        given = {bare: node} if is_bare else entries_of(node)
        for key in given:
            if key not in shapes:
                raise MisreadError(node.keys[key], not_one_of(f"a field of {what}", key, shapes))
        for key in needs:
            if key not in given:
                raise misread(node.place, f"{what} lacks its {key}.", f"Add `{key}:` on an indented line.")
        return {key: shapes[key](value) for key, value in given.items()}

    return read


def open_record(what: str, shapes: Mapping[str, Shape]) -> Shape:
    """Keys of the user's own pass, as in Maestro, unless one is nearly a known key that is not given."""

    def read(node: Node) -> Fields:
        given = entries_of(node)
        absent = [key for key in shapes if key not in given]
        for key in given:
            if key not in shapes and get_close_matches(key[:60].lower(), [*map(str.lower, absent)], 1, 0.85):
                raise MisreadError(node.keys[key], not_one_of(f"a key of {what}", key, absent))
        return {key: shapes[key](value) for key, value in given.items() if key in shapes}

    return read


def flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise MistakeError(f"{text[:60]!a} is neither true nor false.", "Write true or false.")
    return _FLAGS[text.lower()]


def number(low: float, high: float, *, whole: bool = True) -> Shape:
    check = values.number(low, high, whole=whole)
    return scalar(lambda text: check(text.strip().replace("_", "")))


def choice(what: str, meanings: Mapping[str, Any]) -> Check:
    """In any case, and with or without the spaces or underscores between its words."""

    def squeezed(text: str) -> str:
        return re.sub(r"[\s_]", "", text).lower()

    known = {squeezed(name): meaning for name, meaning in meanings.items()}

    def check(text: str) -> Any:
        if squeezed(text) not in known:
            raise not_one_of(what, text, meanings)
        return known[squeezed(text)]

    return check


def point(text: str) -> tuple[int, int, str]:
    """With its unit: % or nothing."""
    found = _POINT.fullmatch(text)
    if not found or ((found[2] or found[4]) and max(int(found[1]), int(found[3])) > 100):
        raise MistakeError(
            f"{text[:60]!a} is not a point.", "Write pixels as 540,1200 or percents as 50%,90%."
        )
    return int(found[1]), int(found[3]), found[2] or found[4]


def is_true(text: str) -> bool:
    is_zero = values.NUMBER.fullmatch(text.strip()) and float(text) == 0
    is_nothing = text in ("undefined", "null", "NaN")
    return bool(text.strip()) and not (text.lower() == "false" or is_nothing or is_zero)


def _truth(text: str) -> bool:
    if text == "[object Promise]":
        raise MistakeError("The condition is a promise, which is always true.", "Compute it without async.")
    return is_true(text)


TEXT = scalar()
FLAG = scalar(flag)
POINT = scalar(point)
MILLISECONDS = number(0, LONGEST_TIMEOUT_MS)
TRUTH = scalar(_truth, may_be_undefined=True)
# What every command takes.
COMMON = {"label": literal(), "optional": literal(flag)}
