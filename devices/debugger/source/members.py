"""One class's part of an R8 or ProGuard mapping."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_METHOD = re.compile(r"(?:(\d+):(\d+):)?\S+ +([^\s(]+)\(([^)]*)\)(?::(\d+)(?::(\d+))?)? +-> +(\S+)")
_FIELD = re.compile(r"\S+ +(\S+) +-> +(\S+)")
# R8's own documents write this JSON with either kind of quote, or none.
_NOTE = re.compile(r"com\.android\.tools\.r8\.(\w+)")
_POSITIONS = re.compile(r"(\d+)['\"]?\s*:\s*(\d+)")
_THROWS = re.compile(r"throws\(L([^;]+);\)")
_REMOVES = re.compile(r"removeInnerFrames\((\d+)\)")


class Original(NamedTuple):
    class_name: str
    method: str
    line: int | None


class _Source(NamedTuple):
    class_name: str
    method: str
    parameters: tuple[str, ...]
    lines: tuple[int, int] | None


@dataclass
class Span:
    """Some lines of a compiled method, and where they came from: the innermost inlined method first."""

    lines: tuple[int, int] | None
    sources: list[_Source]
    is_synthesized: bool = False
    is_outline: bool = False
    # For a call to an outline: which line of this method each of the outline's lines stands for.
    outline_lines: dict[int, int] = field(default_factory=dict)
    # By the exception thrown here: how many inner frames were never really entered.
    unentered: dict[str, int] = field(default_factory=dict)

    def originals(self, line: int | None) -> list[Original]:
        if line is None:
            return [Original(self.sources[-1].class_name, self.sources[-1].method, None)]
        return [Original(each.class_name, each.method, self._line_of(each, line)) for each in self.sources]

    def _line_of(self, source: _Source, line: int) -> int | None:
        if source.lines is None:
            return line
        first, last = source.lines
        in_step = self.lines is not None and last - first == self.lines[1] - self.lines[0]
        return (first + line - self.lines[0] if self.lines and in_step else first) or None

    def may_hold(self, source: _Source, line: int) -> bool:
        first, last = source.lines or self.lines or (line, line)
        return first <= line <= last


class Members:
    def __init__(self, class_name: str, text: str) -> None:
        self.fields: dict[str, str] = {}
        self.spans: dict[str, list[Span]] = defaultdict(list)
        self._class_name = class_name
        self._open: tuple[str, Span] | None = None
        for line in map(str.strip, text.splitlines()):
            if line.startswith("#"):
                self._note(line)
            elif match := _METHOD.fullmatch(line):
                self._add_method(match)
            elif match := _FIELD.fullmatch(line):
                self.fields[match[2]] = match[1].rpartition(".")[2]
                self._open = None

    def _add_method(self, match: re.Match[str]) -> None:
        lines = (int(match[1]), int(match[2])) if match[1] else None
        owner, _, method = match[3].rpartition(".")
        original = (int(match[5]), int(match[6] or match[5])) if match[5] else None
        source = _Source(
            owner or self._class_name, method, tuple(filter(None, match[4].split(","))), original
        )
        name = match[7]
        # Lines that repeat a range are the callers of an inlined method.
        if lines and original and self._open and (self._open[0], self._open[1].lines) == (name, lines):
            self._open[1].sources.append(source)
        else:
            self._open = name, Span(lines, [source])
            self.spans[name].append(self._open[1])

    def _note(self, comment: str) -> None:
        kind = _NOTE.search(comment)
        if not (kind and self._open):
            return
        span = self._open[1]
        span.is_synthesized |= kind[1] == "synthesized"
        span.is_outline |= kind[1] == "outline"
        if kind[1] == "outlineCallsite":
            span.outline_lines = {int(key): int(line) for key, line in _POSITIONS.findall(comment)}
        elif (thrown := _THROWS.search(comment)) and (removed := _REMOVES.search(comment)):
            span.unentered[thrown[1].replace("/", ".")] = int(removed[1])

    def spans_at(self, method: str, line: int | None, parameters: Sequence[str] | None = None) -> list[Span]:
        """More than one if nothing tells the methods of that name apart."""
        named = self.spans.get(method, [])
        fitting = [s for s in named if s.lines and line is not None and s.lines[0] <= line <= s.lines[1]]
        fitting = fitting or [span for span in named if not span.lines or line is None]
        if parameters is None:
            return fitting
        same = [span for span in fitting if span.sources[-1].parameters == tuple(parameters)]
        # R8 may change a parameter's type, or drop it.
        return (
            same
            or [span for span in fitting if len(span.sources[-1].parameters) == len(parameters)]
            or fitting
        )
