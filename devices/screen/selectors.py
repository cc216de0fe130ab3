"""The grammar of targets: refs, coordinates and selectors, joined by `||`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from agentweb.core.errors import Code, CommandError

from . import ad_selectors, maestro_selectors
from .patterns import compile_pattern
from .views import ROLES
from .wording import name, quote

WORDING_KEYS = ("text", "text-contains", "text-matches", "desc", "desc-contains", "desc-matches", "label")
FLAG_KEYS = (
    *("enabled", "clickable", "selected", "checked", "focused", "scrollable"),
    *("editable", "hittable", "ocr"),
)
RELATION_KEYS = ("within", "below", "above", "left-of", "right-of")
KEYS = (*WORDING_KEYS, "id", "id-matches", "class", "role", "window", "nth", *FLAG_KEYS, *RELATION_KEYS)
WINDOWS = ("app", "keyboard", "system", "any")
FILTER_KEYS = {
    "text": "text",
    "textContains": "text-contains",
    "textMatches": "text-matches",
    "resourceId": "id",
    "resourceIdMatches": "id-matches",
    "description": "desc",
    "descriptionContains": "desc-contains",
    "descriptionMatches": "desc-matches",
    "className": "class",
} | {flag: flag for flag in FLAG_KEYS if flag != "ocr"}

MAX_TARGET_CHARS = 4096
_ANY_WORDING = frozenset([*WORDING_KEYS, *ad_selectors.WORDING_KEYS, *maestro_selectors.WORDING_KEYS])
_MAX_NESTING = 4
_EXAMPLES = 'Write a ref (^g1a2), coords:x,y or terms such as text:"Sign in", id:login, label:Back.'
_END = r"(?=\s*(?:\|\||$))"
_REF = re.compile(rf"\^?g(\d{{1,9}})a(\d{{1,9}}){_END}")
_COORDS = re.compile(rf"coords:\s*(-?\d{{1,6}})(%?)\s*,\s*(-?\d{{1,6}})(%?){_END}")
_KEY = re.compile(r"([A-Za-z][\w-]*):")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""", re.S)
_BARE = re.compile(r"(?:(?!\|\|)\S)*")
_BARE_IN_BRACKETS = re.compile(r"[^\s)]*")
_SPACED_WORDS = re.compile(rf"(?:\s+(?:(?!\|\|)[^\s:])+)+{_END}")
_SPACE = re.compile(r"\s*")
_ESCAPE = re.compile(r"""\\(["\\ntr]|u[0-9a-fA-F]{4})""")
_PATTERN_ESCAPE = re.compile(r"""\\(["\\])""")


@dataclass(frozen=True, slots=True)
class Ref:
    generation: int
    number: int
    source: str = ""

    def __str__(self) -> str:
        return f"^g{self.generation}a{self.number}"


@dataclass(frozen=True, slots=True)
class Point:
    x: int
    y: int
    source: str = ""
    # For each of the two, whether it is in percent of the display and not in pixels.
    in_percent: tuple[bool, bool] = (False, False)


@dataclass(frozen=True, slots=True)
class Term:
    key: str
    value: str
    anchor: "Selector | None" = None


@dataclass(frozen=True, slots=True)
class Selector:
    terms: tuple[Term, ...]
    source: str = ""

    def get(self, key: str) -> str | None:
        return next((term.value for term in self.terms if term.key == key), None)

    @property
    def wording(self) -> list[Term]:
        """Its terms on text, description and label."""
        return [term for term in self.terms if term.key in _ANY_WORDING]


@dataclass(frozen=True, slots=True)
class Target:
    alternatives: tuple[Ref | Point | Selector, ...]
    source: str = ""

    @classmethod
    def of(cls, target: "Target | Ref | Point | Selector") -> "Target":
        return target if isinstance(target, Target) else cls((target,), target.source)


def parse_target(text: str) -> Target:
    if len(text) > MAX_TARGET_CHARS:
        raise _invalid(text[:60], f"it is longer than {MAX_TARGET_CHARS} characters")
    text = text.strip()
    if text.startswith(ad_selectors.PREFIX):
        return parse_ad_target(text.removeprefix(ad_selectors.PREFIX), extended=True)
    if text.startswith(maestro_selectors.PREFIX):
        try:
            return Target.of(_maestro_selector(maestro_selectors.read(text)))
        except ad_selectors.UnreadableError as fault:
            raise _invalid(text, str(fault), fault.remediation) from None
    return _Parser(text).target()


def _maestro_selector(fields: Any, nesting: int = 0) -> Selector:
    terms = tuple(
        Term(key, value) if isinstance(value, str) else Term(key, "", _maestro_selector(value, nesting + 1))
        for key, value in maestro_selectors.terms_of(fields, nesting)
    )
    return Selector(terms, maestro_selectors.write(fields).encode(errors="replace").decode())


def parse_ad_target(text: str, *, extended: bool = False) -> Target:
    try:
        alternatives = ad_selectors.parse(text, extended=extended)
    except ad_selectors.UnreadableError as fault:
        raise _invalid(text, str(fault), fault.remediation) from None
    selectors = (
        Selector(tuple(Term(*term) for term in terms), ad_selectors.PREFIX + source)
        for terms, source in alternatives
    )
    return Target(tuple(selectors), text)


def selector_from_filters(filters: Mapping[str, object]) -> Selector:
    """The selector for the string map that `wait` and `expect` take."""
    values = {key: str(value).lower() if key in FLAG_KEYS else str(value) for key, value in filters.items()}
    source = " ".join(write_term(FILTER_KEYS.get(key, key), value) for key, value in values.items())
    if not values:
        raise _invalid(source, "it has no filter", f"Give at least one of {', '.join(FILTER_KEYS)}.")
    for key in values:
        if key not in FILTER_KEYS:
            raise _invalid(source, f"{name(key)} is not a filter", f"Use {', '.join(FILTER_KEYS)}.")
    return Selector(tuple(_term(FILTER_KEYS[key], value, source) for key, value in values.items()), source)


def write_term(key: str, value: str) -> str:
    """The term that parses back to this key and value."""
    is_anchor_like = key in RELATION_KEYS and ":" in value
    return f"{key}:{quote(value, None) if is_anchor_like else name(value, None)}"


class _Parser:
    def __init__(self, text: str, nesting: int = 0) -> None:
        self.text = text
        self.at = 0
        self.nesting = nesting
        self.brackets = 0

    def target(self) -> Target:
        alternatives = [self._alternative()]
        while self.text.startswith("||", self.at):
            self.at += 2
            alternatives.append(self._alternative())
        return Target(tuple(alternatives), self.text)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def _alternative(self) -> Ref | Point | Selector:
        self._take(_SPACE)
        alternative: Ref | Point | Selector
        if match := self._take(_REF):
            alternative = Ref(int(match[1]), int(match[2]), match[0])
        elif match := self._take(_COORDS):
            alternative = Point(int(match[1]), int(match[3]), match[0], (bool(match[2]), bool(match[4])))
        else:
            alternative = self._selector()
        self._take(_SPACE)
        return alternative

    def _selector(self) -> Selector:
        start = self.at
        terms: list[Term] = []
        while self.at < len(self.text) and not self.text.startswith(self._closers(), self.at):
            term = self._term(is_first=not terms)
            if any(term.key == earlier.key for earlier in terms):
                raise _invalid(self.text, f"it has {term.key}: twice")
            terms.append(term)
            self._take(_SPACE)
        if not terms:
            raise _invalid(self.text, "it is empty" if not self.text else "a part of it is empty")
        return Selector(tuple(terms), self.text[start : self.at].strip())

    def _closers(self) -> tuple[str, ...]:
        return ("||", ")") if self.brackets else ("||",)

    def _term(self, is_first: bool) -> Term:
        match = self._take(_KEY)
        if match is None:
            rest = self.text[self.at :]
            hint = f"For text, write {write_term('text', rest)}. " if is_first and rest[0] != "^" else ""
            hint = hint or ("" if is_first else "Quote a value that has spaces. ")
            raise _invalid(self.text, f"{quote(rest, 40)} is not a key:value term", hint + _EXAMPLES)
        key = match[1]
        if key == "coords":
            raise _invalid(self.text, "coords: takes two whole numbers and stands alone")
        if key not in KEYS:
            close = [FILTER_KEYS[key]] if key in FILTER_KEYS else get_close_matches(key.lower(), KEYS, 1)
            hint = f"Did you mean {close[0]}:?" if close else f"The keys are {', '.join(KEYS)}."
            raise _invalid(self.text, f"{key}: is not a key", hint)
        if key in RELATION_KEYS:
            anchor = self._anchor()
            return Term(key, anchor.source, anchor)
        return _term(key, self._value(key, may_have_spaces=is_first and key in WORDING_KEYS), self.text)

    def _value(self, key: str, may_have_spaces: bool = False) -> str:
        start = self.at
        if match := self._take(_QUOTED):
            rest = self.text[self.at :]
            if rest and not rest[0].isspace() and not rest.startswith(self._closers()):
                raise _invalid(self.text, "a space must follow a closing quote", 'Write a quote as \\".')
            if match[1] is None:
                return match[2]
            value = (_PATTERN_ESCAPE if key.endswith("-matches") else _ESCAPE).sub(_unescape, match[1])
            # As in JSON, two escapes may be the halves of one character.
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        self._take(_BARE_IN_BRACKETS if self.brackets else _BARE)
        if may_have_spaces and not self.brackets:
            self._take(_SPACED_WORDS)
        value = self.text[start : self.at].strip()
        if value.startswith(("'", '"')) or value.count('"') % 2:
            raise _invalid(self.text, "a quote is not closed")
        return value

    def _anchor(self) -> Selector:
        """`(terms)`, one term, a quoted selector, or plain words that stand for a label."""
        self.nesting += 1
        if self.nesting > _MAX_NESTING:
            raise _invalid(self.text, f"it nests more than {_MAX_NESTING} selectors")
        start = self.at
        if self.text.startswith("(", start):
            self.at += 1
            self.brackets += 1
            self._take(_SPACE)
            anchor = self._selector()
            if not self.text.startswith(")", self.at):
                raise _invalid(self.text, "a bracket is not closed")
            self.at += 1
            self.brackets -= 1
        elif _starts_with_key(self.text[start:]):
            anchor = Selector((self._term(is_first=False),), self.text[start : self.at])
        else:
            anchor = self._anchor_from(self._value("label"))
        self.nesting -= 1
        return anchor

    def _anchor_from(self, value: str) -> Selector:
        if _REF.match(value):
            raise _invalid(self.text, "a ref cannot be an anchor", "Name the anchor by its text or id.")
        if not _starts_with_key(value):
            return Selector((_term("label", value, self.text),), write_term("label", value))
        first, *others = _Parser(value, self.nesting).target().alternatives
        if others or not isinstance(first, Selector):
            raise _invalid(self.text, "an anchor cannot have alternatives")
        return first


def _starts_with_key(text: str) -> bool:
    match = _KEY.match(text)
    return match is not None and match[1] in KEYS


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)


def _term(key: str, value: str, source: str) -> Term:
    # An emoji may have been written as the two escapes of its surrogate pair.
    value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if not value:
        raise _invalid(source, f"{key}: has no value")
    choices = ("true", "false") if key in FLAG_KEYS else {"role": ROLES, "window": WINDOWS}.get(key)
    if choices:
        value = value.lower()
        if value not in choices:
            raise _invalid(
                source, f"{key}: cannot be {quote(value, 40)}", f"Use one of {', '.join(choices)}."
            )
    if key == "nth" and not re.fullmatch(r"-?[1-9][0-9]{0,5}", value):
        raise _invalid(source, "nth: counts from 1", "nth:1 is the first match and nth:-1 the last.")
    if key.endswith("-matches"):
        try:
            compile_pattern(value)
        except ValueError as error:
            hint = "It is a Java regular expression that must match the whole value."
            raise _invalid(source, f"the pattern of {key}: is not valid ({error})", hint) from None
    return Term(key, value)


def _invalid(source: str, why: str, remediation: str = _EXAMPLES) -> CommandError:
    printable = source.encode(errors="replace").decode()
    shown = " ".join(printable.split())[:200]
    message = f"Cannot read the selector `{shown}`: {why}."
    return CommandError(Code.INVALID_SELECTOR, message, remediation, selector=printable)
