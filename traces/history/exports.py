"""A trace as one HTML file that needs no server."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from devices.screen import Screen
from traces.failures.inbox import place_in
from traces.history import markdown
from traces.history.comparison import changed_lines
from traces.models import Bundle, Comment, Step
from traces.recording.story import (
    Story,
    error_of,
    has_failed,
    if_stored,
    log_of,
    outcome_of,
    reply_of,
    screen_lines,
    screen_of,
    target_of,
)

# A browser still opens a file of this size at once. The steps nearest the failure get theirs first.
_DETAIL_BYTES = 30 << 20
_LOG_LINES = 300


class _Page:
    """Gathers what the HTML shows, until its budget is spent."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.pictures: dict[str, str] = {}
        self.spent = 0

    def picture(self, name: str, screen: Screen | None, touches: list[Any]) -> dict[str, Any] | None:
        if name not in self.pictures:
            if (content := if_stored(name, self.story.read)) is None:
                return None
            kind = "png" if name.endswith(".png") else "jpeg"
            self.pictures[name] = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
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
            "log": _last_lines(log_of(step.log_file, read)),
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
            "log": _last_lines(log_of(bundle.log_file, self.story.read)),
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
