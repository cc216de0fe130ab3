"""An archive's network requests: a line each, the latest first."""

import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Annotated

from pydantic import Field, TypeAdapter

from traces.history import archive
from traces.history.archive import members as limits
from traces.history.archive.members import Members, parsed_json, too_large, validated
from traces.history.archive.records import Line, Moment, Name, Paragraphs, Record
from traces.masking import Masker
from traces.masking.everywhere import EveryWorker
from traces.models import Exchange, Trace
from traces.network import stored
from traces.network.masking import mask_messages, mask_text
from traces.network.messages import Messages
from traces.recording.story import Story
from traces.store.batches import in_turns


class RequestRecord(Record):
    """Named as the columns of an exchange are."""

    number: Annotated[int, Field(ge=1, lt=2**31)]
    cause: Annotated[str, Field(max_length=12, pattern=r"^[^\x00]*$")]
    started_at: Moment
    elapsed_ms: float | None = None
    method: Name
    url: Paragraphs
    status: Annotated[int, Field(ge=0, le=999)] | None = None
    error: Line = ""
    stubbed: bool = False
    messages: Messages = Messages()


_REQUEST = TypeAdapter(RequestRecord)


def write(members: zipfile.ZipFile, member: zipfile.ZipInfo, story: Story) -> tuple[int, int]:
    """Returns how many were written, and how many did not fit."""
    rows = stored.of_story(story, latest_first=True)
    if not (first := next(rows, None)):
        return 0, 0
    room = limits.MAX_EVENTS_BYTES
    with members.open(member, "w", force_zip64=True) as lines:
        for count, row in enumerate(chain([first], rows), start=1):
            record = RequestRecord.model_validate(row)
            record.messages = stored.messages_of(row, story.read)
            line = record.model_dump_json(exclude_defaults=True).encode() + b"\n"
            room -= len(line)
            if room < 0 or count > limits.MAX_EVENTS:
                return count - 1, 1 + sum(1 for _ in rows)
            lines.write(line)
    return count, 0


def read(members: Members) -> list[Exchange]:
    """Until they are imported, each has its whole messages as its preview."""
    by_number = {row.number: row for row in _rows(members)} if archive.REQUESTS in members else {}
    return [by_number[number] for number in sorted(by_number)]


def _rows(members: Members) -> Iterator[Exchange]:
    room = limits.MAX_EVENTS_BYTES
    for count, line in enumerate(filter(str.strip, members.lines(archive.REQUESTS)), start=1):
        room -= len(line)
        if room < 0 or count > limits.MAX_EVENTS:
            raise too_large(
                f"over {limits.MAX_EVENTS:,} requests, or {limits.MAX_EVENTS_BYTES >> 20} MiB of them"
            )
        place = f"request {count} of {archive.REQUESTS}"
        record = validated(_REQUEST, parsed_json(line, place), place)
        yield Exchange(
            **record.model_dump(exclude={"messages"}), preview=record.messages.model_dump(mode="json")
        )


def save(rows: list[Exchange], trace: Trace) -> None:
    """They may come from where this server's secrets were not known."""
    workers = EveryWorker()
    for batch in in_turns(rows):
        for row, (url, error, messages) in zip(
            batch, workers.mask(partial(_masked, list(batch))), strict=True
        ):
            row.trace, row.url, row.error = trace, url, error
            stored.put_messages(row, messages)
        Exchange.objects.bulk_create(batch)


def _masked(rows: list[Exchange], masker: Masker) -> list[tuple[str, str, Messages]]:
    return [
        (
            mask_text(row.url, masker),
            mask_text(row.error, masker),
            mask_messages(stored.messages_of(row), masker),
        )
        for row in rows
    ]
