"""Requests as short lines, for a reply, and as a table, for a report."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from django.db.models import Q

from agentweb.core.schema import Model, when_present
from agentweb.core.wording import counted, one_line
from sessions_app.network.traffic import Traffic
from sessions_app.ui.actions import Acted
from traces.history.attachments import attaches
from traces.models import Exchange
from traces.network import stored
from traces.recording.story import Story
from traces.report.model import Row, Table

_MOST_IN_A_REPLY, _MOST_IN_A_STEP = 8, 50
_URL_CHARS = 160


class Entry(Model):
    id: str
    method: str
    url: str
    outcome: Literal["ok", "failed", "pending"]
    """It has failed with a status of 400 or more, or without an answer."""
    http_status: int | None = when_present("The response's status.")
    error: str | None = when_present("Why it got no answer, or not all of it.")
    elapsed_ms: float | None = when_present("Until the response had ended.")
    stubbed: bool | None = when_present("Whether a stub answered or delayed it.")
    step: int | None = when_present("The session's step whose input came last before it.")

    @classmethod
    def of(cls, row: Exchange, step: int | None = None) -> "Entry":
        return cls(
            id=row.key,
            method=row.method,
            url=row.url,
            outcome=row.outcome,
            http_status=row.status,
            error=row.error or None,
            elapsed_ms=row.elapsed_ms,
            stubbed=row.stubbed or None,
            step=step,
        )

    def line(self, url_chars: int = _URL_CHARS) -> str:
        result = ": ".join(map(str, filter(None, [self.http_status, self.error]))) or "pending"
        took = "" if self.elapsed_ms is None else f"{self.elapsed_ms:.0f} ms"
        notes = ", ".join(
            filter(None, [took, "stub" * bool(self.stubbed), f"step {self.step}" * bool(self.step)])
        )
        words = f"{self.id} {self.method} {one_line(self.url, url_chars)} -> {one_line(result, 200)}"
        return f"{'! ' * (self.outcome == 'failed')}{words}{f' ({notes})' * bool(notes)}"


def name_requests(reply: Acted, trace_id: int, cause: str, traffic: Traffic) -> None:
    """Its own, and the failures that no reply has named, as after an action that did not settle."""
    untold = [traffic.untold_failures.popleft() for _ in range(len(traffic.untold_failures))]
    if not untold and not any(seen.cause == cause for seen in traffic.recent()[-1:]):
        return
    rows = Exchange.objects.filter(trace_id=trace_id).defer("preview").order_by("number")
    rows = rows.filter(Q(cause=cause) | Q(number__in=untold))
    shown = stored.failures_and_first(rows, _MOST_IN_A_REPLY)
    lines = [Entry.of(row).line() + " from an earlier step" * (row.cause != cause) for row in shown]
    if len(shown) == _MOST_IN_A_REPLY and (others := rows.count() - len(shown)):
        lines.append(f"… and {counted(others, 'more request')}: `network list`")
    entries = [
        Entry.of(row).model_dump() | ({"earlier": True} if row.cause != cause else {}) for row in shown
    ]
    reply.add_requests(entries, lines)


@attaches
def _tables(story: Story) -> Iterator[tuple[int, Table]]:
    by_cause: dict[str, list[Row]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    for row in stored.of_story(story):
        counts[row.cause] += 1
        is_bad = row.outcome == "failed"
        if len(by_cause[row.cause]) < _MOST_IN_A_STEP * (1 + is_bad):
            took = "" if row.elapsed_ms is None else f"{row.elapsed_ms:.0f} ms"
            cells = [row.method, one_line(row.url), row.result + " (stub)" * row.stubbed, took]
            detail = "\n".join(stored.preview_of(row).lines())
            by_cause[row.cause].append(Row(cells=cells, is_bad=is_bad, detail=detail))
    for step in story.steps:
        if rows := by_cause.get(step.diagnostic_id or "none"):
            total = counts[step.diagnostic_id]
            title = "Network" if total == len(rows) else f"Network: {len(rows)} of {total:,} requests"
            yield step.number, Table(title=title, columns=["Method", "URL", "Status", "Time"], rows=rows)
