"""Maestro's selectors, written as JSON: `maestro:{"text": "Pay.*", "below": {"id": "total"}}`."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from .ad_selectors import UnreadableError
from .node import Node
from .patterns import PatternTooLargeError, compile_pattern, pattern_test
from .wording import as_dumped

# What a target begins with when the rest of it is in this grammar.
PREFIX = "maestro:"
# A term's key ends in this, which tells it from agentweb's key of the same name.
SIGN = "~"
WORDING_KEYS = ("text~",)

STATES = ("enabled", "checked", "focused", "selected")
SIZES = ("width", "height", "tolerance")
RELATIONS = ("below", "above", "leftOf", "rightOf", "containsChild", "childOf")
TRAITS: dict[str, Callable[[Node], bool]] = {
    "text": lambda node: bool(node.text),
    "square": lambda node: abs(node.bounds.width - node.bounds.height) < 0.03 * node.bounds.height,
    "long-text": lambda node: len(node.text) > 200,
}
MAX_NESTING = 8

_TYPES: dict[str, type] = {
    **dict.fromkeys(("text", "id"), str),
    **dict.fromkeys(STATES, bool),
    **dict.fromkeys((*SIZES, "index"), int),
    **dict.fromkeys(RELATIONS, dict),
    **dict.fromkeys(("traits", "containsDescendants"), list),
}
_EXAMPLE = f'Write it like {PREFIX}{{"text": "Pay", "index": 0}}. The keys are {", ".join(_TYPES)}.'


def write(fields: dict[str, Any]) -> str:
    return PREFIX + json.dumps(fields, ensure_ascii=False)


def read(text: str) -> Any:
    try:
        return json.loads(text.removeprefix(PREFIX))
    except (ValueError, RecursionError):
        raise UnreadableError("it is not JSON", _EXAMPLE) from None


def terms_of(fields: Any, nesting: int) -> Iterator[tuple[str, Any]]:
    """Each key with its value: a string, or the fields of another selector. A list gives several terms."""
    if nesting > MAX_NESTING:
        raise UnreadableError(f"it nests more than {MAX_NESTING} selectors", "Name the element more simply.")
    if not isinstance(fields, dict) or all(
        value == [] for key, value in fields.items() if key != "tolerance"
    ):
        raise UnreadableError("it names no element", _EXAMPLE)
    for key, value in fields.items():
        if type(value) is not _TYPES.get(key):
            raise UnreadableError(f"{key[:40]!r} is not a key, or has the wrong kind of value", _EXAMPLE)
        for each in value if isinstance(value, list) else [value]:
            if key in (*RELATIONS, "containsDescendants"):
                yield key + SIGN, each if isinstance(each, dict) else {}
                continue
            if key == "traits" and str(each) not in TRAITS:
                raise UnreadableError("it has an unknown trait", f"The traits are {', '.join(TRAITS)}.")
            word = each if isinstance(each, str) else json.dumps(each)
            if key in ("text", "id"):
                word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                _as_pattern(word)
            yield key + SIGN, word


def _as_pattern(value: str) -> tuple[str, int]:
    """What is not a regular expression is taken literally, as Maestro takes it."""
    import regex

    flags = regex.IGNORECASE | regex.DOTALL | regex.MULTILINE
    # Only version 1 has Java's intersection of classes, [a-z&&[^e]].
    flags |= regex.V1 if "&&" in value else 0
    try:
        compile_pattern(value, flags)
    except PatternTooLargeError as fault:
        raise UnreadableError(f"the pattern cannot be used ({fault})", "Use .* for any text.") from None
    except ValueError:
        return "".join(each if each.isalnum() or each > "~" else f"\\{each}" for each in value), flags
    return value, flags


def term_test(key: str, value: str, tolerance: int = 0) -> Callable[[Node], bool]:
    """For a term that is about the node alone."""
    name = key.removesuffix(SIGN)
    if name in STATES:
        return lambda node: getattr(node, name) == (value == "true")
    if name in SIZES:
        return lambda node: abs(getattr(node.bounds, name) - int(value)) <= tolerance
    if name == "traits":
        return TRAITS[value]
    fits = pattern_test(*_as_pattern(value))
    if name == "id":
        return lambda node: any(own and fits(own) for own in {node.resource_id, _last_part(node)})
    literal = (value, as_dumped(value))
    return lambda node: any(own in literal or fits(own) for own in _wordings(node))


def _last_part(node: Node) -> str:
    return node.resource_id.rpartition("/")[2]


def _wordings(node: Node) -> set[str]:
    """Maestro's tree has an empty text on every node, so `.*` matches one without words too."""
    own = {node.text, node.hint, node.desc}
    return own | {words.replace("\n", " ") for words in own}
