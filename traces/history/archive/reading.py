"""From an archive to a story, and from that to rows."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from agentweb.core.permissions import Caller
from agentweb.core.redaction import MASK, mask_everything_known, redact_json
from traces.failures.bundles import announce
from traces.history import archive
from traces.history.archive.foreign import ForeignSteps
from traces.history.archive.members import MAX_EVENTS_BYTES, Members, invalid, members_of, too_large
from traces.history.archive.records import BundleRecord, Event, Manifest
from traces.history.tracing import verdict_of
from traces.models import Bundle, Step, Trace
from traces.recording.recorder import LARGEST_REPLY_IN_A_ROW
from traces.recording.story import Story
from traces.store import files
from traces.store.uploads import open_upload

MAX_STEPS = 100_000
_MANIFEST, _EVENT, _BUNDLES = TypeAdapter(Manifest), TypeAdapter(Event), TypeAdapter(list[BundleRecord])

Parsed = TypeVar("Parsed")


@contextmanager
def opened_story(caller: Caller, given: str) -> Iterator[Story]:
    """Its files can be read until this is left."""
    with open_upload(caller, given, folders=True) as uploaded, members_of(uploaded) as members:
        yield _read(members)


def _json(text: str, place: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as fault:
        cause = "it has typographic quotes" if "“" in text[:40] else str(fault)
        raise invalid(f"{place} is not JSON ({cause})") from None


def _validated(adapter: TypeAdapter[Parsed], value: Any, place: str) -> Parsed:
    try:
        return adapter.validate_python(value)
    except ValidationError as wrong:
        fault = wrong.errors(include_input=False, include_url=False)[0]
        field = ".".join(map(str, fault["loc"]))[:100] or "its content"
        raise invalid(f"in {place}, {field} does not fit ({fault['msg'][:200]})") from None


def _read_manifest(members: Members) -> Manifest:
    stated = _json(members.text(archive.MANIFEST), archive.MANIFEST)
    # Before anything else is checked, since a newer release may have changed any of it.
    additions = stated.get("agentweb") if isinstance(stated, dict) else None
    for part, field, known in (
        (stated, "schema_version", archive.SCHEMA_VERSION),
        (additions, "version", archive.AGENTWEB_VERSION),
    ):
        version = part.get(field) if isinstance(part, dict) else None
        if isinstance(version, int) and version > known:
            raise invalid(
                f"a newer release wrote it, in format {version}, and this one reads up to {known}",
                "Upgrade agentweb.",
            )
    return _validated(_MANIFEST, stated, archive.MANIFEST)


def _read(members: Members) -> Story:
    manifest = _read_manifest(members)
    trace = Trace(
        key=manifest.trace_id,
        kind=Trace.Kind.IMPORTED,
        label=mask_everything_known(manifest.label or "")[:200],
        session_key=manifest.session_id or "",
        device_facts=manifest.agentweb.device.model_dump() if manifest.agentweb else {},
        started_at=manifest.started_at,
        stopped_at=manifest.stopped_at,
    )
    lines = re.findall(r"\S[^\r\n]*", members.text(archive.EVENTS, MAX_EVENTS_BYTES))
    if len(lines) > MAX_STEPS:
        raise too_large(f"over {MAX_STEPS:,} events")
    if manifest.stopped_at and len(lines) < (manifest.event_count or 0):
        raise invalid(f"it has {len(lines)} of its {manifest.event_count} events", "Copy the file again.")
    foreign = ForeignSteps()
    steps: list[Step] = []
    for sequence, line in enumerate(lines, start=1):
        place = f"event {sequence} of {archive.EVENTS}"
        event = _validated(_EVENT, _json(line, place), place)
        if event.agentweb or event.kind == "daemon_exchange":
            steps.append(_step(event, len(steps) + 1, foreign))

    def read(name: str) -> bytes:
        return foreign.made.get(name) or members.stored_file(name)

    return Story(trace, steps, read, _bundles(members, steps))


def _masked(part: object) -> dict[str, Any]:
    return dict(redact_json(part, mask_everything_known)) if isinstance(part, dict) else {}


def _step(event: Event, number: int, foreign: ForeignSteps) -> Step:
    request, reply = _masked(event.request), _masked(event.response)
    request.pop("session_id", None)
    if event.path == "/actions/set_text" and "text" in request:
        request["text"] = MASK
    if isinstance(event.error, dict):
        reply["error"] = redact_json(event.error, mask_everything_known)
    error = reply.get("error")
    step = Step(
        number=number,
        diagnostic_id=event.diagnostic_id or "",
        method=event.method,
        route=event.path,
        request=request,
        reply=reply,
        error_code=str(error.get("code", "ERR_UNKNOWN"))[:64] if isinstance(error, dict) else "",
        http_status=event.status_code,
        elapsed_ms=event.elapsed_ms,
        finished_at=event.timestamp,
        **(event.agentweb.model_dump(mode="json") if event.agentweb else {}),
    )
    if event.agentweb is None:
        foreign.complete(step, reply)
    elif step.after_dump_file:
        reply.pop("elements", None)
    return step


def _bundles(members: Members, steps: list[Step]) -> list[Bundle]:
    if archive.BUNDLES not in members:
        return []
    bundles = []
    for record in _validated(
        _BUNDLES, _json(members.text(archive.BUNDLES), archive.BUNDLES), archive.BUNDLES
    ):
        if record.place > len(steps):
            raise invalid(f"a bundle is of step {record.place}, and it has {len(steps)} steps")
        columns = record.model_dump(exclude={"place"}, exclude_none=True)
        bundles.append(Bundle(step=steps[record.place - 1], is_complete=True, **columns))
    return bundles


def save(story: Story) -> Trace:
    """All of it or nothing. It gets an id of its own, since the one that it had may be in use here."""
    rows: list[Step | Bundle] = [*story.steps, *story.bundles]
    names = {name for row in rows for name in row.file_names()}
    for name in sorted(names):
        files.put(story.read(name), name.partition(".")[2])
    for step in story.steps:
        if len(reply := json.dumps(step.reply)) > LARGEST_REPLY_IN_A_ROW:
            step.reply, step.reply_file = None, files.put(reply.encode(), "txt")
    trace = story.trace
    trace.key, trace.kept_since = Trace().key, timezone.now()
    trace.stopped_at = trace.stopped_at or (story.steps[-1].finished_at if story.steps else trace.started_at)
    with transaction.atomic():
        trace.save()
        for row in rows:
            row.trace = trace
        Step.objects.bulk_create(story.steps, batch_size=500)
        Bundle.objects.bulk_create(story.bundles, batch_size=500)
        trace.verdict = verdict_of(trace)
        trace.save(update_fields=["verdict"])
    announce()
    return trace
