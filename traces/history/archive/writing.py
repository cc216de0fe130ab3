"""From a trace to its archive. What an import would refuse is left out, and the manifest says so."""

import hashlib
import json
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agentweb.core.errors import CommandError
from devices.fleet.phone import Observation
from devices.screen import Listing, Screen
from traces.history import archive
from traces.history.archive import exchanges
from traces.history.archive import members as limits
from traces.history.archive.records import BundleRecord, StepAdditions, is_whole_snapshot
from traces.models import Bundle, Step, Trace
from traces.recording.story import Story, if_stored, reply_of, text_of
from traces.store import files

# With the limit on events, these add up to less than an import is willing to unpack.
_FILES_BYTES = 3 << 30
_ELEMENTS_BYTES = 512 << 20
# Room for the members that are not stored files.
_OTHER_MEMBERS = 20


@dataclass
class Written:
    # The stored file's name.
    file: str = ""
    missing_files: list[str] = field(default_factory=list)
    steps_left_out: int = 0
    requests_left_out: int = 0

    @property
    def warning(self) -> str | None:
        notes = []
        if self.steps_left_out:
            notes.append(f"The first {self.steps_left_out:,} steps did not fit in it.")
        if self.requests_left_out:
            notes.append(f"The first {self.requests_left_out:,} requests did not fit.")
        if count := len(self.missing_files):
            listed = ", ".join(self.missing_files[:3]) + ", …" * (count > 3)
            notes.append(f"It lacks {count:,} stored file{'s' * (count > 1)}, lost or too large: {listed}.")
        return " ".join(notes) or None


def store_archive(trace: Trace) -> Written:
    """The same steps always give the same file."""
    return store(Story.of(trace), {}, {})


def store(story: Story, documents: dict[str, str], own_members: dict[str, str]) -> Written:
    """`documents` come first. `own_members` names the member of each file that is not in the usual folder."""
    with files.scratch() as packed:
        with zipfile.ZipFile(packed, "w") as members:
            for name, text in documents.items():
                members.writestr(member(name), text.encode(errors="replace"))
            written = write(members, story, own_members)
        written.file = files.put_stream(packed, "zip")
    return written


def write(members: zipfile.ZipFile, story: Story, own_members: dict[str, str]) -> Written:
    steps = _latest_that_fit(story)
    places = {step.number: place for place, step in enumerate(steps, start=1)}
    bundles = [bundle for bundle in story.bundles if bundle.step.number in places]
    # If not all files fit, those of the bundles and of the last steps say most.
    wanted = [bundle.file_names() for bundle in bundles]
    wanted += [step.file_names() - {step.reply_file} for step in reversed(steps)]
    names = list(dict.fromkeys(name for group in wanted for name in sorted(group)))
    missing = _write_files(members, story, names, own_members)

    count = 0
    with members.open(member(archive.EVENTS), "w", force_zip64=True) as lines:
        for count, event in enumerate(_events(story, steps, missing), start=1):
            lines.write(_line(story.trace, event, count))
    records = [_bundle(bundle, places[bundle.step.number], missing) for bundle in bundles]
    members.writestr(member(archive.BUNDLES), json.dumps(records))
    request_count, requests_left_out = exchanges.write(members, member(archive.REQUESTS), story)
    written = Written("", sorted(missing | story.missing), len(story.steps) - len(steps), requests_left_out)
    members.writestr(
        member(archive.MANIFEST), json.dumps(_manifest(story, count, request_count, written), indent=2)
    )
    return written


def member(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)
    info.compress_type = zipfile.ZIP_STORED if name.endswith((".jpg", ".png")) else zipfile.ZIP_DEFLATED
    info.external_attr = 0o600 << 16
    return info


def _latest_that_fit(story: Story) -> list[Step]:
    # Two events are no steps: the trace's start and its stop.
    steps, room = story.steps[2 - limits.MAX_EVENTS :], limits.MAX_EVENTS_BYTES * 0.9
    for at in reversed(range(len(steps))):
        room -= len(_line(story.trace, _step_event(story, steps[at], ()), at))
        if room < 0:
            return steps[at + 1 :]
    return steps


def _write_files(
    members: zipfile.ZipFile, story: Story, names: list[str], own_members: dict[str, str]
) -> set[str]:
    """Returns those that are lost, damaged or past a limit."""
    most, room = limits.MAX_MEMBERS - _OTHER_MEMBERS, _FILES_BYTES
    missing = set(names[most:])
    for name in names[:most]:
        content = if_stored(name, story.read)
        fits = content is not None and len(content) <= min(room, limits.MAX_MEMBER_BYTES)
        if content is None or not fits or not name.startswith(hashlib.sha256(content).hexdigest()):
            missing.add(name)
        else:
            room -= len(content)
            members.writestr(member(own_members.get(name, archive.FILES + name)), content)
    return missing


def _identity(trace: Trace) -> dict[str, Any]:
    return {"schema_version": archive.SCHEMA_VERSION, "trace_id": trace.key, "session_id": trace.session_key}


def _manifest(story: Story, event_count: int, request_count: int, written: Written) -> dict[str, Any]:
    trace = story.trace
    return {
        **_identity(trace),
        "label": trace.label or None,
        "status": "stopped" if trace.stopped_at else "active",
        "started_at": trace.started_at.isoformat(),
        "stopped_at": trace.stopped_at and trace.stopped_at.isoformat(),
        "event_count": event_count,
        "agentweb": {
            "version": archive.AGENTWEB_VERSION,
            "device": trace.device_facts,
            "verdict": trace.verdict,
            "missing_files": written.missing_files[: limits.MAX_MEMBERS],
            "steps_left_out": written.steps_left_out,
            "request_count": request_count,
            "requests_left_out": written.requests_left_out,
        },
    }


def _line(trace: Trace, event: dict[str, Any], sequence: int) -> bytes:
    return f"{json.dumps(event | _identity(trace) | {'sequence': sequence}, sort_keys=True)}\n".encode()


def _event(kind: str, moment: datetime, **fields: Any) -> dict[str, Any]:
    return {"kind": kind, "timestamp": moment.isoformat(), **fields}


def _events(story: Story, steps: list[Step], missing: set[str]) -> Iterator[dict[str, Any]]:
    trace = story.trace
    yield _event("trace_started", trace.started_at, label=trace.label or None)
    elements = _Elements()
    for step in steps:
        event = _step_event(story, step, missing)
        if missing.isdisjoint(step.tree_files("after") or ()):
            elements.add_to(event["response"], step)
        yield event
    if trace.stopped_at:
        yield _event("trace_stopped", trace.stopped_at)


def _step_event(story: Story, step: Step, missing: Container[str]) -> dict[str, Any]:
    record = StepAdditions.model_validate(step)
    # Without its window list, a tree would give other refs.
    record.origins = {
        generation: origin
        for generation, origin in record.origins.items()
        if origin[0] not in missing and origin[1] not in missing
    }
    additions = _without(missing, record.model_dump(mode="json", exclude_defaults=True))
    response = dict(reply_of(step, story.read))
    if not step.route:
        return _event("agentweb_event", step.finished_at, response=response, agentweb=additions)
    return _event(
        "daemon_exchange",
        step.finished_at,
        diagnostic_id=step.diagnostic_id,
        method=step.method,
        path=step.route,
        status_code=step.http_status,
        elapsed_ms=step.elapsed_ms,
        request={"session_id": story.trace.session_key, **step.request},
        response=response | {"diagnostic_id": step.diagnostic_id},
        error=response.get("error"),
        agentweb=additions,
    )


def _without(missing: Container[str], columns: dict[str, Any]) -> dict[str, Any]:
    return {
        column: "" if files.is_file_column(column) and value in missing else value
        for column, value in columns.items()
    }


class _Elements:
    """android-emu-agent's readers expect a snapshot's elements. An import has them from the tree."""

    def __init__(self) -> None:
        # Only the last tree is kept. The cache of `screen_of` would hold each for long, which slows the gc.
        self._last: Observation | None = None
        self._room = _ELEMENTS_BYTES

    def add_to(self, reply: dict[str, Any], step: Step) -> None:
        lacks_them = "elements" not in reply and is_whole_snapshot(step.command, step.request, reply)
        if lacks_them and self._room > 0 and (screen := self._after(step)):
            is_full = step.request.get("full") or step.request.get("mode") == "full"
            listing = Listing(screen, reply["generation"], "full" if is_full else "compact")
            reply["elements"] = listing.elements_json()
            self._room -= len(json.dumps(reply["elements"]))

    def _after(self, step: Step) -> Screen | None:
        if not (names := step.tree_files("after")):
            return None
        try:
            self._last = Observation.of(text_of(names[0]), text_of(names[1]), self._last)
        except CommandError:
            return None
        return self._last.screen


def _bundle(bundle: Bundle, place: int, missing: set[str]) -> dict[str, Any]:
    columns = {name: getattr(bundle, name) for name in BundleRecord.model_fields if name != "place"}
    lost = {part: "Its file was lost." for part, name in bundle.parts().items() if name in missing}
    unread = {} if bundle.is_complete else {"log and app": "They were still being read."}
    columns["missing"] = bundle.missing | lost | unread
    return BundleRecord(place=place, **_without(missing, columns)).model_dump(mode="json")
