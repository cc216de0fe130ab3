"""Requests as rows: writing them, and finding those of a trace or a step."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from agentweb.core import events
from traces.models import Exchange, Step, Trace
from traces.network.messages import PREVIEW_CHARS, Messages
from traces.recording.story import Read, Story, if_stored
from traces.store import files

_READ_AT_ONCE = 500
_OUTCOME = ["elapsed_ms", "status", "error", "preview", "messages_file"]


def group_of(trace_id: int) -> str:
    """The channel group that hears of a session's requests."""
    return f"network.{trace_id}"


def put_messages(row: Exchange, messages: Messages) -> None:
    preview = messages.shortened(PREVIEW_CHARS)
    row.preview = preview.model_dump(mode="json", exclude_defaults=True)
    row.messages_file = "" if preview == messages else files.put(messages.model_dump_json().encode(), "txt")


def preview_of(row: Exchange) -> Messages:
    return Messages.model_validate(row.preview).shortened(PREVIEW_CHARS)


def messages_of(row: Exchange, read: Read = files.get) -> Messages:
    whole = if_stored(row.messages_file, read)
    return Messages.model_validate_json(whole) if whole else Messages.model_validate(row.preview)


def save(rows: list[Exchange]) -> None:
    """A request that was saved while it was pending is completed."""
    Exchange.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["trace", "number"], update_fields=_OUTCOME
    )
    events.hint(group_of(rows[0].trace_id), "requests.recorded")


def of_trace(trace: Trace) -> QuerySet[Exchange]:
    rows = Exchange.objects.filter(trace_id=trace.root_id).order_by("number")
    if trace.first_number == 1 and trace.last_number is None:
        return rows
    return rows.filter(cause__in=trace.all_steps().order_by().values("diagnostic_id"))


def of_step(step: Step) -> QuerySet[Exchange]:
    rows = Exchange.objects.filter(trace_id=step.trace_id, cause=step.diagnostic_id).order_by("number")
    return rows if step.diagnostic_id else rows.none()


def failures_and_first(rows: QuerySet[Exchange], most: int) -> list[Exchange]:
    chosen = list(rows.filter(Exchange.FAILED)[:most])
    chosen += rows.exclude(Exchange.FAILED)[: most - len(chosen)]
    return sorted(chosen, key=lambda row: row.number)


def of_story(story: Story, *, latest_first: bool = False) -> Iterator[Exchange]:
    """In order, and never all in memory."""
    if story.exchanges is not None:
        yield from story.exchanges[:: -1 if latest_first else 1]
        return
    rest = rows = of_trace(story.trace).order_by("-number" if latest_first else "number")
    while batch := list(rest[:_READ_AT_ONCE]):
        yield from batch
        rest = rows.filter(**{"number__lt" if latest_first else "number__gt": batch[-1].number})


def places_of(trace: Trace, rows: Iterable[Exchange]) -> dict[str, int]:
    """The place of each one's step in the trace, by its `cause`."""
    steps = trace.all_steps().filter(diagnostic_id__in={row.cause for row in rows} - {""})
    return {cause: trace.place_of(number) for cause, number in steps.values_list("diagnostic_id", "number")}
