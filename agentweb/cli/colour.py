"""Colour for a terminal. It goes by how a line begins, so text quoted from a screen is never painted."""

import re
from functools import partial

_BOLD, _RED, _GREEN, _YELLOW, _CYAN = 1, 31, 32, 33, 36

# The group of each is what gets the colour.
_RULES = [
    (re.compile(pattern, re.MULTILINE), colour)
    for pattern, colour in [
        (r"^[-+~ ]*(\^g\d+a\d+)", _CYAN),
        (r"^ *(✓|\+(?= ))", _GREEN),
        (r"^ *(✗|ERR_[A-Z_]+(?=:))", _RED),
        (r"^(Hint:|Warning:|!(?= ))", _YELLOW),
        (r"^(Usage:|[A-Z][a-z ]+:$)", _BOLD),
    ]
]


def painted(text: str) -> str:
    for pattern, colour in _RULES:
        text = pattern.sub(partial(_paint, colour), text)
    return text


def _paint(colour: int, found: re.Match[str]) -> str:
    return f"{found[0].removesuffix(found[1])}\x1b[{colour}m{found[1]}\x1b[0m"
