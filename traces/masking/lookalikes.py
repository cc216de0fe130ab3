"""Finds what merely looks like a secret, so that the result says nothing about a guess. It is pure."""

import re
import unicodedata
from collections.abc import Iterable

from traces.masking.finder import Span

# Letters with a digit among them, or a number of three digits or more.
_NO_PLAIN_WORD = re.compile(r"(?<!\S)(?=\S*\d)(?=\S*[^\W\d_]|\d{3})\S+")


def lookalikes(text: str, secrets: Iterable[str]) -> list[Span]:
    """The runs of whole words that have a secret's length and its kinds of characters."""
    shapes = {(len(secret), _kinds(secret)) for secret in map(str.strip, secrets)}
    lengths = sorted({length for length, _ in shapes})
    return [
        (start, start + length)
        for start, first in enumerate(text)
        if not first.isspace() and _ends_word(text[start - 1 : start], first)
        for length in lengths
        if start + length <= len(text)
        and _ends_word(text[start + length : start + length + 1], text[start + length - 1])
        and (length, _kinds(text[start : start + length])) in shapes
    ]


def possible_secrets(text: str) -> list[Span]:
    """For when the secrets cannot be asked for."""
    return [found.span() for found in _NO_PLAIN_WORD.finditer(text)]


def _ends_word(neighbour: str, edge: str) -> bool:
    """Scripts without letter case, such as Chinese and Thai, put no space around a word of another."""
    return not neighbour.isalnum() or _is_caseless(neighbour) != _is_caseless(edge)


def _is_caseless(character: str) -> bool:
    return unicodedata.category(character) in ("Lo", "Lm")


def _kinds(text: str) -> tuple[object, ...]:
    has_symbols = any(not each.isalnum() and each != " " for each in text)
    has = (any(map(str.isalpha, text)), any(map(str.isdigit, text)), has_symbols)
    return *has, text.count(" "), text[:1].isalnum(), text[-1:].isalnum()
