"""A bundle as a zip, and a trace as one HTML file that needs no server."""

import base64
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from devices.screen import Listing, Screen
from traces.failures.inbox import place_in
from traces.history import markdown
from traces.history.archive.writing import member
from traces.history.comparison import changed_lines
from traces.models import Bundle, Comment, Step
from traces.recording.story import (
    Story,
    error_of,
    has_failed,
    outcome_of,
    reply_of,
    screen_lines,
    screen_of,
    target_of,
    text_of,
)
from traces.store import files

# A browser still opens a file of this size at once. The steps nearest the failure get theirs first.
_DETAIL_BYTES = 30 << 20
_LOG_LINES = 300
STEPS_IN_A_BUNDLE = 20


def bundle_name(bundle: Bundle) -> str:
    return f"{_stem(bundle)}_debug.zip"


def _stem(bundle: Bundle) -> str:
    session = "".join(each for each in bundle.trace.session_key if each.isalnum() or each == "-")
    return f"{session}_{bundle.created_at:%Y%m%d_%H%M%S}_{bundle.key}"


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


def store_bundle(bundle: Bundle, comments: Iterable[Comment] = ()) -> str:
    """A flat zip, with the members that android-emu-agent's has."""
    trace = bundle.trace
    steps = list(trace.all_steps().filter(number__lte=bundle.step.number).reverse()[:STEPS_IN_A_BUNDLE])
    contents: dict[str, str | bytes] = {
        "summary.md": markdown.summary(bundle, comments),
        "bundle.json": json.dumps({"version": 1, **bundle_json(bundle)}, indent=2),
        "metadata.txt": f"session_id: {trace.session_key}\ntimestamp: {bundle.created_at:%Y%m%d_%H%M%S}\n",
        "steps.json": json.dumps([_step_json(trace.place_of(s.number), s) for s in steps[::-1]], indent=2),
    }
    stored = {f"{_stem(bundle)}.png": bundle.picture_file, f"{_stem(bundle)}_logcat.txt": bundle.log_file}
    contents |= {
        name: files.get(file) for name, file in (stored | {"tree.xml": bundle.dump_file}).items() if file
    }
    if screen := screen_of(bundle.tree_files()):
        snapshot = {"schema_version": 2, "session_id": trace.session_key, "generation": 0}
        snapshot |= {"context": screen.context_json(), "elements": Listing(screen, 0).elements_json()}
        contents["snapshot.json"] = json.dumps(snapshot, indent=2)
    with files.scratch() as packed:
        with zipfile.ZipFile(packed, "w") as members:
            for name, content in contents.items():
                members.writestr(member(name), content)
        return files.put_stream(packed, "zip")


def _step_json(place: int, step: Step) -> dict[str, Any]:
    return {"step": place, "command": step.command, "request": step.request, "reply": reply_of(step)}


class _Page:
    """Gathers what the HTML shows, until its budget is spent."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.pictures: dict[str, str] = {}
        self.spent = 0

    def picture(self, name: str, screen: Screen | None, touches: list[Any]) -> dict[str, Any] | None:
        if not name:
            return None
        if name not in self.pictures:
            kind = "png" if name.endswith(".png") else "jpeg"
            self.pictures[name] = (
                f"data:image/{kind};base64,{base64.b64encode(self.story.read(name)).decode()}"
            )
            self.spent += len(self.pictures[name])
        width, height = (screen.width, screen.height) if screen and screen.width else (1080, 2400)
        return {
            "name": name,
            "width": width,
            "height": height,
            "touches": touches,
            "finger": min(width, height) // 18,
        }

    def details(self, step: Step) -> dict[str, Any]:
        read = self.story.read
        before, after = (screen_of(step.tree_files(side), read) for side in ("before", "after"))
        details = {
            "before": self.picture(step.before_frame_file, before, step.touches),
            "after": self.picture(step.after_frame_file, after, []),
            "changes": changed_lines(screen_lines(before), screen_lines(after)) if before and after else [],
            "screen": "\n".join(screen_lines(after or before)),
            "request": json.dumps(step.request, indent=2, ensure_ascii=False),
            "reply": json.dumps(reply_of(step, read), indent=2, ensure_ascii=False)[:20_000],
            "log": _last_lines(text_of(step.log_file, read)),
        }
        self.spent += len(str(details))
        return details

    def bundle(self, bundle: Bundle) -> dict[str, Any]:
        screen = screen_of(bundle.tree_files(), self.story.read)
        return {
            "row": bundle,
            "place": self.story.place_of(bundle.step),
            "app": markdown.app_line(bundle),
            "error": error_of(bundle.step, self.story.read),
            "picture": self.picture(bundle.picture_file, screen, []),
            "screen": "\n".join(screen_lines(screen)),
            "log": _last_lines(text_of(bundle.log_file, self.story.read)),
        }


def _last_lines(text: str) -> str:
    return "\n".join(text.split("\n")[-_LOG_LINES:])


def as_html(story: Story, comments: Iterable[Comment] = (), focus: Bundle | None = None) -> bytes:
    page = _Page(story)
    failed = focus.step if focus else story.first_failure()
    bundles = [
        page.bundle(bundle) for bundle in ([focus] if focus else story.bundles) if page.spent < _DETAIL_BYTES
    ]
    middle = failed.number if failed else story.steps[-1].number if story.steps else 0
    details = {}
    for step in sorted(story.steps, key=lambda step: abs(step.number - middle)):
        if page.spent < _DETAIL_BYTES:
            details[step.number] = page.details(step)
    context = {
        "trace": story.trace,
        "device": markdown.device_line(story.trace.device_facts),
        "failed_count": sum(map(has_failed, story.steps)),
        "bundles": bundles,
        "steps": [
            {
                "row": step,
                "place": story.place_of(step),
                "target": target_of(step.request),
                "outcome": outcome_of(step.exit_code, step.crashed),
                "is_open": failed and step.number == failed.number,
                "details": details.get(step.number),
            }
            for step in story.steps
        ],
        "comments": [{"row": comment, "place": place_in(story.trace, comment)} for comment in comments],
        "tokens": Path(str(finders.find("css/tokens.css"))).read_text(),
        "pictures": page.pictures.items(),
    }
    return render_to_string("review/export.html", context).encode(errors="replace")
