"""Puts repaired selectors into a flow's text, and writes the change as a patch."""

import difflib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations_with_replacement, islice
from typing import Any

from agentweb.core.errors import CommandError
from devices.screen import maestro_selectors
from sessions_app.flows.headers import LINE_END
from sessions_app.flows.model import Flow, Place
from sessions_app.flows.writing import meaning_of

Texts = dict[str, str]

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_WORD = re.compile(rf"""(?:[^\s"'\\]|\\.|{_STRING.pattern}|'(?:[^'\\]|\\.)*+')++""")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MOST_WORDS = 20


def with_repair(texts: Texts, repair: dict[str, Any], compiled: Callable[[Texts], Flow]) -> Texts | None:
    """Each place in the statement is tried, until the flow compiles to the same but for that selector."""
    place = Place(repair["source"], repair["line"], repair["column"])
    text, flow = texts.get(place.file, ""), compiled(texts)
    for start, end in _spans(flow, text, place, repair["was"]):
        edited = texts | {place.file: text[:start] + repair["selector"] + text[end:]}
        with suppress(CommandError):
            # A variable may stand for other words in another run.
            if "${" not in text[start:end] and _is_repaired(flow, compiled(edited), place, repair):
                return edited
    return None


def _spans(flow: Flow, text: str, place: Place, was: str) -> Iterator[tuple[int, int]]:
    starts = [0, *(match.end() for match in LINE_END.finditer(text)), *[len(text)] * 2]
    line = min(place.line, len(starts) - 1)
    start = starts[line - 1] + place.column - 1
    if flow.dialect == "json":
        yield from (match.span() for match in islice(_STRING.finditer(text, start), _MOST_WORDS))
    elif was.startswith(maestro_selectors.PREFIX):
        later = [
            s.place.line for s in flow.every_step() if s.place.file == place.file and s.place.line > line
        ]
        [(key, value)] = maestro_selectors.read(was).items()
        keys = "id" if key == "id" else "text|tapOn|doubleTapOn|longPressOn"
        entry = re.compile(
            rf"""\b(?:{keys}):\s+((["']?){re.escape(value)}\2)(?=\s*(?:[,}}#]|$))""", re.MULTILINE
        )
        yield from (match.span(1) for match in entry.finditer(text, start, starts[min(later, default=0) - 1]))
    else:
        words = list(islice(_WORD.finditer(text, start, starts[line]), 1, _MOST_WORDS))
        yield from ((first.start(), last.end()) for first, last in combinations_with_replacement(words, 2))


def _is_repaired(old: Flow, new: Flow, place: Place, repair: dict[str, Any]) -> bool:
    # A Maestro step's commands are computed during the run, so there are none to compare.
    if repair["was"].startswith(maestro_selectors.PREFIX):
        return True
    before, wanted, found = _requests(old), _requests(old, place, repair["ref"]), _requests(new)
    return found == wanted != before


def _requests(flow: Flow, place: Place | None = None, ref: str = "") -> list[object]:
    return [
        (step.name, command, fields | {"ref": meaning_of(ref if step.place == place else fields["ref"])})
        if fields.get("ref")
        else (step.name, command, fields)
        for step in flow.every_step()
        for command, fields in step.requests
    ]


def patch_of(name: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), f"a/{name}", f"b/{name}")
    return "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)
