"""From YAML to values that know their place. Every scalar stays text: `No` and `012` are what they say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from sessions_app.flows.errors import MistakeError
from sessions_app.flows.headers import LINE_END
from sessions_app.flows.model import Place

_MAX_DEPTH = 60
# With every alias written out, since a few lines of them can stand for millions of values.
_MAX_VALUES = 100_000
# A long text counts as several.
CHARACTERS_PER_VALUE = 32
_NULLS = ("", "~", "null", "Null", "NULL")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_QUOTE_IT = (
    "Check the indentation. Put quotes around a text that has `: ` or begins with a sign such as * or [."
)


class MisreadError(Exception):
    def __init__(self, place: Place, mistake: MistakeError) -> None:
        super().__init__(mistake.reason)
        self.place, self.mistake = place, mistake


def misread(place: Place, reason: str, suggestion: str) -> MisreadError:
    return MisreadError(place, MistakeError(reason, suggestion))


@dataclass
class Node:
    place: Place
    value: "str | list[Node] | dict[str, Node] | None"
    # Whether it is a scalar without quotes.
    is_plain: bool = False
    # Where each key of a mapping stands.
    keys: dict[str, Place] = field(default_factory=dict)
    size: int = 1


def read_documents(file: str, text: str, notes: list[str]) -> list[Node]:
    """Those that are not empty."""
    if found := _UNPRINTABLE.search(text):
        lines = LINE_END.split(text[: found.start()])
        place = Place(file, len(lines), len(lines[-1]) + 1)
        raise misread(place, f"YAML does not allow the character {found[0]!a}.", "Remove it.")
    # Events, because libyaml's own composer overflows the stack on deep nesting.
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    composer = _Composer(file, events, notes)
    try:
        nodes = [composer.node(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as fault:
        raise _explained(file, text, fault) from None
    return [node for node in nodes if node.value is not None]


def _place(file: str, mark: Any) -> Place:
    return Place(file, mark.line + 1, mark.column + 1)


def _explained(file: str, text: str, fault: yaml.MarkedYAMLError) -> MisreadError:
    problem, context = fault.problem or "", fault.context or ""
    # An open quote is noticed only at the end of the file, and a missing colon on the next line.
    began_earlier = "simple key" in context or ("quoted" in context and "escape" not in problem)
    place = _place(file, fault.context_mark if began_earlier else fault.problem_mark)
    line = "".join(LINE_END.split(text)[place.line - 1 : place.line])
    if "\t" in line[: place.column]:
        suggestion = "Indent with spaces, not with tabs."
    elif "\xa0" in text:
        suggestion = "Replace the file's no-break spaces with plain ones, and check the indentation."
    elif line.startswith("```"):
        suggestion = "Remove the Markdown fence."
    elif "escape" in problem:
        suggestion = "Use single quotes, in which a backslash is plain, or double the backslash."
    else:
        suggestion = "Close the quote." if began_earlier and "quoted" in context else _QUOTE_IT
    return misread(place, f"This is not YAML: {' '.join(filter(None, [problem, context]))}.", suggestion)


class _Composer:
    def __init__(self, file: str, events: Iterator[yaml.Event], notes: list[str]) -> None:
        self._file, self._events, self._notes = file, events, notes
        self._anchors: dict[str | None, tuple[Node, int]] = {}
        self._values = self._deepest = 0

    def node(self, event: yaml.NodeEvent, depth: int) -> Node:
        place, before = _place(self._file, event.start_mark), self._values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise misread(place, "This alias has no anchor before it.", _QUOTE_IT)
            node, height = self._anchors[event.anchor]
            self._count(place, node.size, depth + height)
            return node
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise misread(place, "YAML takes a word that begins with ! for a tag.", "Put the text in quotes.")
        outer_deepest, self._deepest = self._deepest, depth
        self._count(place, 1 + len(getattr(event, "value", "")) // CHARACTERS_PER_VALUE, depth)
        if isinstance(event, yaml.ScalarEvent):
            is_plain = not event.style and not event.tag
            node = Node(place, None if is_plain and event.value in _NULLS else event.value, is_plain)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(place, self._children(depth))
        else:
            node = self._mapping(place, self._children(depth))
        node.size = self._values - before
        self._anchors[event.anchor] = node, self._deepest - depth
        self._deepest = max(outer_deepest, self._deepest)
        return node

    def _count(self, place: Place, values: int, depth: int) -> None:
        self._values, self._deepest = self._values + values, max(self._deepest, depth)
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            reason = f"The file has over {_MAX_VALUES:,} values, or nests over {_MAX_DEPTH} deep."
            raise misread(place, reason, "Split it into subflows.")

    def _children(self, depth: int) -> list[Node]:
        children = []
        while isinstance(event := next(self._events), yaml.NodeEvent):
            children.append(self.node(event, depth + 1))
        return children

    def _mapping(self, place: Place, children: list[Node]) -> Node:
        entries: dict[str, Node] = {}
        keys: dict[str, Place] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise misread(key.place, "A key must be a word.", _QUOTE_IT)
            if key.value in entries:
                self._notes.append(f"{key.place}: {key.value[:60]} is given twice. The last one counts.")
            entries[key.value], keys[key.value] = value, key.place
        return Node(place, entries, keys=keys)
