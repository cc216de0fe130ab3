"""A bundle's zip: plain files for people and for android-emu-agent, and an archive of its last steps."""

import copy
import json
from collections.abc import Iterable
from typing import Any

from devices.screen import Listing
from traces.failures.inbox import place_in
from traces.history import archive, markdown
from traces.history.archive import writing
from traces.history.archive.records import CommentRecord, FailureRecord, Review
from traces.models import Bundle, Comment, Step, Trace
from traces.recording.story import Story, reply_of, screen_of

STEPS_IN_A_BUNDLE = 20


def bundle_name(bundle: Bundle) -> str:
    return f"{_stem(bundle)}_debug.zip"


def _stem(bundle: Bundle) -> str:
    session = "".join(each for each in bundle.trace.session_key if each.isalnum() or each == "-")
    return f"{session}_{bundle.created_at:%Y%m%d_%H%M%S}_{bundle.key}"


def last_steps_of(bundle: Bundle) -> Trace:
    """Its trace, narrowed in memory only. What the session did later is not part of the bundle."""
    trace = copy.copy(bundle.trace)
    trace.last_number = bundle.step.number
    trace.first_number = max(trace.first_number, trace.last_number - STEPS_IN_A_BUNDLE + 1)
    return trace


def bundle_json(bundle: Bundle) -> dict[str, Any]:
    return {
        "bundle_id": bundle.key,
        "failure_id": bundle.failure and bundle.failure.key,
        "trace_id": bundle.trace.key,
        "session_id": bundle.trace.session_key,
        "step": bundle.trace.place_of(bundle.step.number),
        "kind": bundle.kind,
        "title": bundle.title,
        "created_at": bundle.created_at.isoformat(),
        "device": bundle.trace.device_facts,
        "app": {"package": bundle.app or None, **bundle.app_facts},
        "crashes": bundle.crashes,
        "screenshot_file": bundle.picture_file or None,
        "tree_file": bundle.dump_file or None,
        "log_file": bundle.log_file or None,
        "mismatch": bundle.mismatch,
        "missing": bundle.missing,
        "complete": bundle.is_complete,
        "url": bundle.url,
    }


def store_bundle(bundle: Bundle, comments: Iterable[Comment] = ()) -> writing.Written:
    trace, comments = bundle.trace, list(comments)
    story = Story.of(last_steps_of(bundle))
    story.bundles = [bundle]
    described = bundle_json(bundle) | _review(bundle, story.trace, comments).model_dump(mode="json")
    steps = [_step_json(story, trace.place_of(step.number), step) for step in story.steps]
    contents = {
        archive.SUMMARY: markdown.summary(bundle, comments),
        archive.BUNDLE: json.dumps({"version": archive.BUNDLE_VERSION, **described}, indent=2),
        "metadata.txt": f"session_id: {trace.session_key}\ntimestamp: {bundle.created_at:%Y%m%d_%H%M%S}\n",
        archive.STEPS: json.dumps(steps, indent=2),
    }
    if screen := screen_of(bundle.tree_files()):
        snapshot = {"schema_version": 2, "session_id": trace.session_key, "generation": 0}
        snapshot |= {"context": screen.context_json(), "elements": Listing(screen, 0).elements_json()}
        contents["snapshot.json"] = json.dumps(snapshot, indent=2)
    own_members = {
        bundle.picture_file: _stem(bundle) + archive.PICTURE_END,
        bundle.log_file: _stem(bundle) + archive.LOG_END,
        bundle.dump_file: archive.TREE,
    }
    return writing.store(story, contents, own_members)


def _review(bundle: Bundle, last_steps: Trace, comments: list[Comment]) -> Review:
    failure = bundle.failure
    return Review(
        failure=FailureRecord.model_validate(failure) if failure else None,
        comments=[
            CommentRecord(
                author=each.writer,
                text=each.text,
                created_at=each.created_at,
                place=place_in(last_steps, each),
                on_failure=each.failure_id == bundle.failure_id,
            )
            for each in comments
        ],
    )


def _step_json(story: Story, place: int, step: Step) -> dict[str, Any]:
    return {
        "step": place,
        "command": step.command,
        "request": step.request,
        "reply": reply_of(step, story.read),
    }
