"""A report's summary, for a pull request. What came from a device or a person is always inside code."""

import re
from collections.abc import Callable, Iterable

from agentweb.core.wording import counted, one_line
from traces.report.model import Journey, Report
from traces.report.wording import duration

# GitHub refuses a comment of over 65,536 characters.
_FAILURES_CHARS, _TABLE_CHARS = 44_000, 16_000
_MOST_LINES = 25
_MARKS = {"passed": "✅", "flaky": "⚠️", "failed": "❌", "invalid": "❌", "undetermined": "❓"}

# Gives a stored picture's address, or nothing if the report lacks it.
Address = Callable[[str], str | None]


def fence_for(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: object) -> str:
    line = one_line(text) or " "
    fence, space = fence_for(line, 1), " " * ("`" in line)
    return f"{fence}{space}{line}{space}{fence}"


def block(lines: Iterable[str]) -> list[str]:
    text = "\n".join(one_line(line.expandtabs(2), 2000) for line in lines)
    return [fence := fence_for(text, 3), text, fence, ""]


def summary(report: Report, address: Address, page: str) -> str:
    lines = [f"## {_MARKS.get(report.outcome, '➖')} {code(report.title)}: {report.tally}", ""]
    lines += [f"- Build: {code(build)}" for build in report.builds]
    lines += [f"- Device: {code(device)}" for device in report.devices]
    took = f" took {duration(report.elapsed_ms)}" if report.elapsed_ms else ""
    lines += [f"- The run of {report.started_at:%Y-%m-%d %H:%M} UTC{took}: [every step]({page})", ""]
    journeys = report.worst_first()
    sections = ["\n".join(_section(each, address)) for each in journeys if each.first_failures]
    lines += _as_many_as_fit(sections, _FAILURES_CHARS, "failure")
    if rows := _as_many_as_fit([_row(each) for each in journeys], _TABLE_CHARS, "flow"):
        lines += ["| Verdict | Flow | Time |", "|---|---|--:|", *rows]
    return "\n".join(lines).rstrip("\n") + "\n"


def _as_many_as_fit(parts: list[str], room: int, noun: str) -> list[str]:
    for count, part in enumerate(parts):
        room -= len(part)
        if room < 0:
            return [*parts[:count], f"\nThe full report has {counted(len(parts) - count, f'more {noun}')}.\n"]
    return parts


def _row(journey: Journey) -> str:
    refused = f", after {counted(len(journey.refusals), 'refusal')}" if journey.refusals else ""
    name = " ".join(map(code, dict.fromkeys(filter(None, [journey.title, journey.source]))))
    name = name.replace("|", "\\|")
    verdict = f"{_MARKS.get(journey.outcome, '➖')} {journey.outcome}{refused}"
    return f"| {verdict} | {name} | {duration(journey.elapsed_ms)} |"


def _section(journey: Journey, address: Address) -> list[str]:
    lines = [f"### {_MARKS.get(journey.outcome, '➖')} {code(journey.title)} {journey.verb}", ""]
    for attempt, failure in journey.first_failures:
        lines += block(line[:300] for line in failure.text.split("\n")[:_MOST_LINES])
        if shown := [
            f'<img src="{src}" alt="{frame.caption}" title="{frame.caption}" height="420">'
            for frame in attempt.pictures_of(failure)
            if (src := address(frame.file))
        ]:
            lines += [" ".join(shown), ""]
        if failure.screen:
            screen = block(line[:200] for line in failure.screen.split("\n")[:_MOST_LINES])
            lines += ["<details><summary>The screen as text</summary>", "", *screen, "</details>", ""]
    return lines
