"""Gives a logged stack trace its original names and lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from agentweb.core.schema import CrashReport
from devices.debugger.source.mapping import Mapping
from devices.debugger.source.members import Original, Span

_FRAME = re.compile(r"(?P<lead>.*?\bat |\s*)(?P<class>[\w$.-]+)\.(?P<method>[^\s.(]+)\((?P<place>[^)]*)\)\s*")
_THROWN = re.compile(
    r"(?P<lead>(?:.*?(?:Caused by|Suppressed): |\s*))(?P<class>[\w$.]+)(?P<rest>:.*|\s*)", re.S
)


def retrace(mapping: Mapping, lines: Iterable[str]) -> list[str]:
    """A line may become several, for inlined methods, or none, for a method that R8 made up."""
    restored = []
    thrown: str | None = None
    line_in_outline: int | None = None
    for text in lines:
        frame = _FRAME.fullmatch(text)
        if frame is None:
            head = _THROWN.fullmatch(text)
            thrown = head["class"] if head else None
            restored.append(head["lead"] + mapping.original(head["class"]) + head["rest"] if head else text)
            continue
        number = frame["place"].rpartition(":")[2]
        line = int(number) if number.isdecimal() and len(number) < 10 else None
        members = mapping.members(frame["class"])
        spans = members.spans_at(frame["method"], line)
        if spans and line_in_outline in spans[0].outline_lines:
            line = spans[0].outline_lines[line_in_outline or 0]
            spans = members.spans_at(frame["method"], line)
        line_in_outline = line if spans and spans[0].is_outline else None
        if not spans:
            restored.append(_renamed(mapping, frame, line))
        elif not spans[0].is_outline:
            restored += [frame["lead"] + _written(mapping, each) for each in _originals(spans, line, thrown)]
        thrown = None
    return restored


def _originals(spans: list[Span], line: int | None, thrown: str | None) -> list[Original]:
    span = spans[0]
    originals = span.originals(line)
    names = dict.fromkeys(each.sources[-1].method for each in spans)
    if len(names) > 1:
        return [originals[-1]._replace(method="|".join(names))]
    originals = originals[span.unentered.get(thrown or "", 0) :]
    return originals[:-1] if span.is_synthesized else originals


def _renamed(mapping: Mapping, frame: re.Match[str], line: int | None) -> str:
    name = mapping.original(frame["class"])
    if name == frame["class"]:
        return frame[0]
    return frame["lead"] + _written(mapping, Original(name, frame["method"], line))


def _written(mapping: Mapping, original: Original) -> str:
    outermost = original.class_name.rpartition(".")[2].partition("$")[0]
    guessed = f"{outermost[:-2]}.kt" if outermost.endswith("Kt") else f"{outermost}.java"
    place = mapping.source_file(original.class_name) or guessed
    return f"{original.class_name}.{original.method}({place}{f':{original.line}' if original.line else ''})"


@dataclass(frozen=True)
class LoadedMapping:
    name: str
    mapping: Mapping

    def retrace(self, report: CrashReport) -> CrashReport:
        if report.kind != "java":
            return report
        summary, *stack = retrace(self.mapping, [report.summary, *report.stack])
        return report.model_copy(update={"summary": summary, "stack": stack})
