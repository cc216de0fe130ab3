"""From a trace's archive, or a bundle's zip, to a story."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from agentweb.core.permissions import Caller
from agentweb.core.redaction import mask_everything_known, redact_json
from agentweb.core.wording import MASK
from traces.history import archive
from traces.history.archive import exchanges, plain_bundle
from traces.history.archive import members as limits
from traces.history.archive.foreign import ForeignSteps
from traces.history.archive.members import Members, invalid, members_of, parsed_json, too_large, validated
from traces.history.archive.records import (
    BundleFile,
    BundleRecord,
    Event,
    Manifest,
    PlainStep,
    Review,
    is_whole_snapshot,
)
from traces.models import Bundle, Step, Trace
from traces.recording.story import Story
from traces.store.uploads import open_upload

_MANIFEST, _EVENT, _BUNDLES = TypeAdapter(Manifest), TypeAdapter(Event), TypeAdapter(list[BundleRecord])
_LONGEST_SUMMARY = 8 << 20


@dataclass
class Archive(Story):
    steps_left_out: int = 0
    requests_left_out: int = 0
    # Only a bundle's zip has one. It is of the only bundle, which is at the last step.
    review: Review | None = None

    @property
    def rows(self) -> list[Step | Bundle]:
        return [*self.steps, *self.bundles]


@contextmanager
def opened_story(caller: Caller, given: str) -> Iterator[Archive]:
    """Its files can be read until this is left."""
    with open_upload(caller, given, folders=True) as uploaded, members_of(uploaded) as members:
        yield _read_bundle(members) if archive.BUNDLE in members else _read_trace(members)


def _require_known(part: object, field: str, known: int) -> None:
    """Before anything else is checked, since a newer release may have changed any of it."""
    version = part.get(field) if isinstance(part, dict) else None
    if isinstance(version, int) and version > known:
        raise invalid(
            f"a newer release wrote it, in format {version}, and this one reads up to {known}",
            "Upgrade agentweb.",
        )


def _read_trace(members: Members) -> Archive:
    manifest = members.parsed(archive.MANIFEST)
    additions = manifest.get("agentweb") if isinstance(manifest, dict) else None
    _require_known(manifest, "schema_version", archive.SCHEMA_VERSION)
    _require_known(additions, "version", archive.AGENTWEB_VERSION)
    bundles = members.parsed(archive.BUNDLES) if archive.BUNDLES in members else []
    return _story(members, validated(_MANIFEST, manifest, archive.MANIFEST), _events(members), bundles)


def _read_bundle(members: Members) -> Archive:
    stated = members.parsed(archive.BUNDLE)
    _require_known(stated, "version", archive.BUNDLE_VERSION)
    described = validated(TypeAdapter(BundleFile), stated, archive.BUNDLE)
    members.find_stored_file(described.screenshot_file or "", archive.PICTURE_END)
    members.find_stored_file(described.log_file or "", archive.LOG_END)
    members.find_stored_file(described.tree_file or "", archive.TREE)
    if "comments" in stated:
        story = _read_trace(members)
        story.review = described
    else:
        story = _read_plain_bundle(members, described)
    if [bundle.step.number for bundle in story.bundles] != [len(story.steps)]:
        raise invalid("it does not have one bundle, at its last step")
    story.bundles[0].key = described.bundle_id
    return story


def _read_plain_bundle(members: Members, described: BundleFile) -> Archive:
    steps = validated(TypeAdapter(list[PlainStep]), members.parsed(archive.STEPS), archive.STEPS)
    summary = members.text(archive.SUMMARY)[:_LONGEST_SUMMARY]
    story = _story(
        members,
        validated(_MANIFEST, plain_bundle.manifest(described), archive.BUNDLE),
        [validated(_EVENT, each, archive.STEPS) for each in plain_bundle.events(described, steps, summary)],
        [plain_bundle.bundle_record(described, len(steps))],
    )
    story.review = validated(
        TypeAdapter(Review), plain_bundle.review(described, steps, summary), archive.SUMMARY
    )
    return story


def _events(members: Members) -> Iterator[Event]:
    """One at a time, since the elements of many large snapshots would not fit in memory together."""
    room = limits.MAX_EVENTS_BYTES
    for sequence, line in enumerate(filter(str.strip, members.lines(archive.EVENTS)), start=1):
        place = f"event {sequence} of {archive.EVENTS}"
        stated = parsed_json(line, place)
        event = validated(_EVENT, stated, place)
        own, request, reply = event.agentweb, event.request, event.response
        has_tree = own and own.after_dump_file and isinstance(request, dict) and isinstance(reply, dict)
        if own and has_tree and is_whole_snapshot(own.command, request, reply):
            reply.pop("elements", None)
        room -= len(json.dumps(stated))
        if sequence > limits.MAX_EVENTS or room < 0:
            raise too_large(
                f"over {limits.MAX_EVENTS:,} events, or {limits.MAX_EVENTS_BYTES >> 20} MiB of them"
            )
        yield event


def _story(members: Members, manifest: Manifest, events: Iterable[Event], bundles: object) -> Archive:
    trace = Trace(
        key=manifest.trace_id,
        kind=Trace.Kind.IMPORTED,
        label=mask_everything_known(manifest.label or "")[:200],
        session_key=manifest.session_id or "",
        started_at=manifest.started_at,
        stopped_at=manifest.stopped_at,
    )
    foreign, count = ForeignSteps(), 0
    steps: list[Step] = []
    for event in events:
        count += 1
        if event.agentweb or event.kind == "daemon_exchange":
            steps.append(_step(event, len(steps) + 1, foreign))
    if manifest.stopped_at and count < (manifest.event_count or 0):
        raise invalid(f"it has {count} of its {manifest.event_count} events", "Copy the file again.")

    def read(name: str) -> bytes:
        return foreign.made.get(name) or members.stored_file(name)

    requests = exchanges.read(members)
    story = Archive(trace, steps, read, _bundles(bundles, steps), exchanges=requests)
    if own := manifest.agentweb:
        if len(requests) < own.request_count:
            raise invalid(
                f"it has {len(requests)} of its {own.request_count} requests", "Copy the file again."
            )
        story.requests_left_out = own.requests_left_out
        trace.device_facts, trace.verdict = own.device.model_dump(), own.verdict
        story.missing, story.steps_left_out = set(own.missing_files), own.steps_left_out
    return story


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
    return step


def _bundles(stated: object, steps: list[Step]) -> list[Bundle]:
    bundles = []
    for record in validated(_BUNDLES, stated, archive.BUNDLES):
        if record.place > len(steps):
            raise invalid(f"a bundle is of step {record.place}, and it has {len(steps)} steps")
        columns = record.model_dump(exclude={"place"})
        columns["app_facts"] = record.app_facts.model_dump(exclude_defaults=True)
        bundles.append(Bundle(step=steps[record.place - 1], is_complete=True, **columns))
    return bundles
