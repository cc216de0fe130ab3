"""agent-device's selectors: `label="Pay" hittable || id=pay`. A value matches whole, ignoring case."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from .node import Node
from .wording import as_dumped, fold, quote

# What a target begins with when the rest of it is in this grammar.
PREFIX = "ad:"
TEXT_KEYS = ("id", "label", "value", "text", "role", "appname", "windowtitle")

_FLAGS: dict[str, Callable[[Node], bool | None]] = {
    "visible": lambda node: node.visible,
    "hidden": lambda node: not node.visible,
    "editable": lambda node: node.editable and node.enabled,
    "selected": lambda node: node.selected,
    "checked": lambda node: node.checked if node.checkable else None,
    "focused": lambda node: node.focused,
    "enabled": lambda node: node.enabled,
    "hittable": lambda node: node.clickable or node.focusable or node.focused,
}
FLAG_KEYS = tuple(_FLAGS)

_KINDS = {
    "button": ("button", "imagebutton"),
    "text": ("textview", "checkedtextview"),
    "text-field": ("edittext",),
    "image": ("imageview",),
    "list": ("listview", "recyclerview"),
    "scroll-area": ("scrollview", "nestedscrollview"),
    "group": ("view", "viewgroup", "framelayout", "linearlayout", "relativelayout", "constraintlayout"),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}


def _roles(node: Node) -> tuple[str, ...]:
    simple = node.class_name.rpartition(".")[2].lower()
    return simple, _KIND_OF.get(simple, "")


_FIELDS: dict[str, Callable[[Node], tuple[str, ...]]] = {
    "id": lambda node: (node.resource_id,),
    "label": lambda node: (node.text or node.desc,),
    "value": lambda node: (node.text,),
    "text": lambda node: (node.text or node.desc or node.resource_id,),
    "role": _roles,
    "appname": lambda node: (node.package,),
    "windowtitle": lambda node: (node.layer.title or "",),
    "any": lambda node: (node.text or node.desc, node.resource_id),
}
# A term's key keeps its sign, which tells it from agentweb's key of the same name.
WORDING_KEYS = tuple(key + sign for key in ("label", "value", "text", "any") for sign in ("=", "*="))

_TERM = re.compile(
    r"""([A-Za-z]+)(?:(\*?=)(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|((?!["'])(?:(?!\|\|)\S)*)))?"""
    r"(?=\s|\|\||$)\s*",
    re.S,
)
_ESCAPE = re.compile(r"""\\(["'\\])""")
_EXAMPLE = 'Write terms such as label="Sign in" or id=login, and || between alternatives.'


class UnreadableError(ValueError):
    def __init__(self, why: str, remediation: str = _EXAMPLE) -> None:
        super().__init__(why)
        self.remediation = remediation


Alternative = tuple[list[tuple[str, str]], str]


def parse(text: str, *, extended: bool) -> list[Alternative]:
    """Each alternative's terms and its source. `extended` adds what `find` needs: `*=`, `any` and `nth`."""
    alternatives, at, text = [], 0, text.strip()
    while True:
        start, terms = at, []
        while at < len(text) and not text.startswith("||", at):
            match = _TERM.match(text, at)
            if match is None:
                raise UnreadableError(f"{quote(text[at:], 40)} is not a key=value term, or a quote is open")
            terms.append(_term(match, extended))
            at = match.end()
        if not terms:
            raise UnreadableError("a part of it is empty" if text else "it is empty")
        alternatives.append((terms, text[start:at].strip()))
        if at == len(text):
            return alternatives
        at = len(text) - len(text[at + 2 :].lstrip())


def _term(match: re.Match[str], extended: bool) -> tuple[str, str]:
    key, sign = match[1].lower(), match[2]
    value = match[5] if match[5] is not None else _ESCAPE.sub(r"\1", match[3] or match[4] or "")
    if match[5] and match[5][0] in "“”„‘’":
        raise UnreadableError("it has curly quotes", "Use straight quotes.")
    if extended and (key, sign) == ("nth", "=") and value in ("1", "-1"):
        return key, value
    if key in _FLAGS:
        if sign and (sign != "=" or value.lower() not in ("true", "false")):
            raise UnreadableError(f"{key} cannot be {quote(value, 40)}", f"Write {key}=true or {key}=false.")
        return f"{key}=", value.lower() or "true"
    if key not in (_FIELDS if extended else TEXT_KEYS):
        known = (*TEXT_KEYS, *FLAG_KEYS)
        close = get_close_matches(key, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
        raise UnreadableError(f"{match[1][:40]} is not a key", hint if sign else _EXAMPLE)
    if not value.strip():
        raise UnreadableError(f"{key} has no value")
    if sign != "=" and not extended:
        raise UnreadableError(f"{sign} is not an operator", "To match a part of a text, use `find`.")
    return key + sign, value


def write(key: str, value: str, sign: str = "=") -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{key}{sign}"{escaped}"'


def test(key: str, value: str) -> Callable[[Node], bool]:
    name = key.rstrip("*=")
    if name in _FLAGS:
        return lambda node: _FLAGS[name](node) == (value == "true")
    forms = {fold(value).casefold(), fold(as_dumped(value)).casefold()}
    fields = _FIELDS[name]
    if key.endswith("*="):
        return lambda node: any(form in fold(own).casefold() for own in fields(node) if own for form in forms)
    return lambda node: any(fold(own).casefold() in forms for own in fields(node) if own)
