"""A selector's fields, and the target that they make."""

from typing import Any

from agentweb.core.errors import CommandError
from devices.screen import maestro_selectors, parse_target
from devices.screen.maestro_selectors import RELATIONS, SIZES, STATES, TRAITS
from sessions_app.flows import values
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.document import MisreadError, Node, misread
from sessions_app.flows.maestro.shapes import FLAG, MILLISECONDS, POINT, Computed, Shape, number, scalar
from sessions_app.flows.model import Fields


def _pattern(text: str) -> str:
    values.parsed(parse_target, maestro_selectors.write({"text": text}))
    return text


def _traits(text: str) -> list[str]:
    return [*map(shapes.choice("a trait", {name: name for name in TRAITS}), text.replace("_", "-").split())]


def _css(node: Node) -> None:
    raise misread(node.place, "A css selector is for Maestro's web flows.", "Name the element by text or id.")


def element(node: Node) -> Fields:
    fields: Fields = shapes.record("a selector", FIELDS, bare="text")(node)
    check_terms(node, fields)
    return fields


def check_terms(node: Node, fields: Fields) -> None:
    if not names_element(fields):
        raise misread(node.place, "No element is named.", "Give its `text` or its `id`.")
    try:
        parse_target(target_of(_with_stand_ins(fields)))
    except CommandError as fault:
        raise MisreadError(node.place, MistakeError.of(fault)) from None


def _with_stand_ins(value: Any, key: str = "") -> Any:
    if isinstance(value, Computed):
        return True if key in STATES else ["text"] if key == "traits" else "x" if key in ("text", "id") else 0
    if isinstance(value, list):
        return [_with_stand_ins(each) for each in value]
    return {k: _with_stand_ins(v, k) for k, v in value.items()} if isinstance(value, dict) else value


def names_element(fields: Fields) -> bool:
    return any(key in _TERMS for key in fields)


def target_of(fields: Fields) -> str:
    return maestro_selectors.write(_terms_in(fields))


def _terms_in(fields: Fields) -> Fields:
    terms: Fields = {
        key: _terms_in(own) if key in RELATIONS else own for key, own in fields.items() if key in _TERMS
    }
    if "containsDescendants" in terms:
        terms["containsDescendants"] = [*map(_terms_in, terms["containsDescendants"])]
    return terms


_TERMS: dict[str, Shape] = {
    **dict.fromkeys(("text", "id"), scalar(_pattern)),
    **dict.fromkeys(STATES, FLAG),
    **dict.fromkeys(SIZES, number(0, 100_000)),
    **dict.fromkeys(RELATIONS, element),
    "containsDescendants": shapes.listing(element),
    "index": number(-100_000, 100_000),
    "traits": scalar(_traits),
}
# Maestro takes a tap's options in any selector, where they do nothing.
FIELDS = _TERMS | {
    **shapes.COMMON,
    "css": _css,
    "point": POINT,
    "repeat": number(1, 200),
    "delay": number(0, 10_000),
    "retryTapIfNoChange": FLAG,
    "waitUntilVisible": FLAG,
    "waitToSettleTimeoutMs": MILLISECONDS,
}
