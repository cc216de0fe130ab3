"""From a trace to its archive."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from agentweb.core.errors import CommandError
from devices.fleet.phone import Observation
from devices.screen import Listing, Screen
from traces.history import archive
from traces.history.archive.records import BundleRecord, StepAdditions
from traces.models import Bundle, Step, Trace
from traces.recording.story import Story, reply_of, text_of
from traces.store import files


def store_archive(trace: Trace) -> str:
    """Returns the stored file's name. The same steps always give the same file."""
    story = Story.of(trace)
    with files.scratch() as packed:
        with zipfile.ZipFile(packed, "w") as members:
            count = 0
            with members.open(member(archive.EVENTS), "w", force_zip64=True) as lines:
                for count, event in enumerate(_events(story), start=1):
                    event |= _identity(trace) | {"sequence": count}
                    lines.write(f"{json.dumps(event, sort_keys=True)}\n".encode())
            members.writestr(member(archive.MANIFEST), json.dumps(_manifest(trace, count), indent=2))
            members.writestr(member(archive.BUNDLES), json.dumps([_bundle(story, b) for b in story.bundles]))
            names = {name for step in story.steps for name in step.file_names() - {step.reply_file}}
            for name in sorted(names.union(*(bundle.file_names() for bundle in story.bundles))):
                with files.opened(name) as content, members.open(member(archive.FILES + name), "w") as copy:
                    shutil.copyfileobj(content, copy)
        return files.put_stream(packed, "zip")


def member(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)
    info.compress_type = zipfile.ZIP_STORED if name.endswith((".jpg", ".png")) else zipfile.ZIP_DEFLATED
    info.external_attr = 0o600 << 16
    return info


def _identity(trace: Trace) -> dict[str, Any]:
    return {"schema_version": archive.SCHEMA_VERSION, "trace_id": trace.key, "session_id": trace.session_key}


def _manifest(trace: Trace, event_count: int) -> dict[str, Any]:
    return {
        **_identity(trace),
        "label": trace.label or None,
        "status": "stopped" if trace.stopped_at else "active",
        "started_at": trace.started_at.isoformat(),
        "stopped_at": trace.stopped_at and trace.stopped_at.isoformat(),
        "event_count": event_count,
        "agentweb": {"version": archive.AGENTWEB_VERSION, "device": trace.device_facts},
    }


def _event(kind: str, moment: datetime, **fields: Any) -> dict[str, Any]:
    return {"kind": kind, "timestamp": moment.isoformat(), **fields}


def _events(story: Story) -> Iterator[dict[str, Any]]:
    trace = story.trace
    yield _event("trace_started", trace.started_at, label=trace.label or None)
    screens = _Screens()
    for step in story.steps:
        additions = StepAdditions.model_validate(step).model_dump(mode="json", exclude_defaults=True)
        response = _response(step, screens)
        if not step.route:
            yield _event("agentweb_event", step.finished_at, response=response, agentweb=additions)
            continue
        yield _event(
            "daemon_exchange",
            step.finished_at,
            diagnostic_id=step.diagnostic_id,
            method=step.method,
            path=step.route,
            status_code=step.http_status,
            elapsed_ms=step.elapsed_ms,
            request={"session_id": trace.session_key, **step.request},
            response=response | {"diagnostic_id": step.diagnostic_id},
            error=response.get("error"),
            agentweb=additions,
        )
    if trace.stopped_at:
        yield _event("trace_stopped", trace.stopped_at)


class _Screens:
    """Keeps only the last one. In the pages' cache each would grow old, and cost twice as much to free."""

    def __init__(self) -> None:
        self._last: Observation | None = None

    def after(self, step: Step) -> Screen | None:
        if not (names := step.tree_files("after")):
            return None
        try:
            self._last = Observation.of(text_of(names[0]), text_of(names[1]), self._last)
        except CommandError:
            return None
        return self._last.screen


def _response(step: Step, screens: _Screens) -> dict[str, Any]:
    """With a whole snapshot's elements, which android-emu-agent's readers expect."""
    reply = reply_of(step)
    mode = "full" if step.request.get("full") else step.request.get("mode", "compact")
    is_whole = mode != "raw" and not (reply.get("diff") or step.request.get("scope") or "elements" in reply)
    is_snapshot = step.command == "ui snapshot" and is_whole and isinstance(reply.get("generation"), int)
    if is_snapshot and (screen := screens.after(step)):
        listing = Listing(screen, reply["generation"], "full" if mode == "full" else "compact")
        return reply | {"elements": listing.elements_json()}
    return reply


def _bundle(story: Story, bundle: Bundle) -> dict[str, Any]:
    columns = {name: getattr(bundle, name) for name in BundleRecord.model_fields if name != "place"}
    if not bundle.is_complete:
        columns["missing"] = bundle.missing | {"log and app": "They were still being read."}
    return BundleRecord(place=story.place_of(bundle.step), **columns).model_dump(mode="json")
