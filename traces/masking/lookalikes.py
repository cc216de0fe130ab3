"""Finds what merely looks like a secret, so that the result says nothing about a guess. It is pure."""

import re
from collections.abc import Iterable

from traces.masking.finder import Span

_WORD_START = re.compile(r"(?<![^\W_])\S")
# Letters with a digit among them, or a number of three digits or more.
_NO_PLAIN_WORD = re.compile(r"(?<!\S)(?=\S*\d)(?=\S*[^\W\d_]|\d{3})\S+")


def lookalikes(text: str, secrets: Iterable[str]) -> list[Span]:
    """The runs of whole words that have a secret's length and its kinds of characters."""
    shapes = {(len(secret), _kinds(secret)) for secret in map(str.strip, secrets)}
    lengths = sorted({length for length, _ in shapes})
    return [
        (start, start + length)
        for start in (found.start() for found in _WORD_START.finditer(text))
        for length in lengths
        if start + length <= len(text)
        and not text[start + length : start + length + 1].isalnum()
        and (length, _kinds(text[start : start + length])) in shapes
    ]


def possible_secrets(text: str) -> list[Span]:
    """For when the secrets cannot be asked for."""
    return [found.span() for found in _NO_PLAIN_WORD.finditer(text)]


def _kinds(text: str) -> tuple[object, ...]:
    has_symbols = any(not each.isalnum() and each != " " for each in text)
    has = (any(map(str.isalpha, text)), any(map(str.isdigit, text)), has_symbols)
    return *has, text.count(" "), text[:1].isalnum(), text[-1:].isalnum()
