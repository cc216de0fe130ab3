"""Gathers what a report shows of a trace."""

import json
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from agentweb.core.local_files import pack_folder
from traces.failures.inbox import place_in
from traces.history import markdown
from traces.history.attachments import attachments_of
from traces.history.comparison import changed_lines
from traces.history.verdicts import state_of, verdict_of
from traces.models import Bundle, Comment, Step
from traces.recording.story import (
    Story,
    error_of,
    if_stored,
    last_screen_of,
    log_of,
    reply_of,
    screen_lines,
    screen_of,
    target_of,
    toasts_of,
)
from traces.report import model
from traces.report.folder import Folder, one_file
from traces.report.model import Failure, Frame, Journey, Report, Text
from traces.store import files

# The steps nearest the failure get their screen, request, reply and log first.
_MOST_TEXT_CHARS = 8 << 20
_MOST_FAILURES = 50
_LOG_LINES = 300


class Gatherer:
    def __init__(self, story: Story) -> None:
        self._story, self._read = story, story.read
        self._attachments = attachments_of(story)
        self._room = _MOST_TEXT_CHARS

    def fill(self, shown: model.Step, steps: list[Step], *, in_full: bool) -> model.Step:
        """Adds what was recorded of its commands."""
        shown.attachments = [each for step in steps for each in self._attachments.get(step.number, ())]
        if first := next((step for step in steps if step.before_frame_file), None):
            shown.frames.append(self._frame_before(first))
        if last := next((step for step in steps[::-1] if step.after_frame_file), None):
            shown.frames.append(Frame(caption="After", file=last.after_frame_file))
        if steps and self._room > 0:
            texts = self._exchange(steps[-1], shown) if in_full else {}
            toasts = [toast for step in steps for toast in toasts_of(reply_of(step, self._read))]
            texts |= {"Toasts": "\n".join(toasts), "Log": self._log(*(step.log_file for step in steps))}
            shown.texts = [Text(title=title, text=text) for title, text in texts.items() if text]
            self._room -= sum(map(len, texts.values()))
        return shown

    def _frame_before(self, step: Step) -> Frame:
        frame = Frame(caption="Before", file=step.before_frame_file)
        if step.touches and (screen := screen_of(step.tree_files("before"), self._read)):
            frame.size, frame.touches = (screen.width, screen.height), list(map(tuple, step.touches))
        return frame

    def _exchange(self, step: Step, shown: model.Step) -> dict[str, str]:
        before, after = (screen_lines(screen_of(step.tree_files(s), self._read)) for s in ("before", "after"))
        shown.changes = changed_lines(before, after) if before and after else []
        reply = {name: value for name, value in reply_of(step, self._read).items() if name != "url"}
        return {
            "Screen": "\n".join(after or before),
            "Request": json.dumps(step.request, indent=2, ensure_ascii=False),
            "Reply": json.dumps(reply, indent=2, ensure_ascii=False)[:20_000],
        }

    def _log(self, *names: str) -> str:
        lines = "".join(log_of(name, self._read) for name in names).rstrip("\n").split("\n")
        return "\n".join(lines[-_LOG_LINES:])

    def failure(self, step: Step, bundle: Bundle | None = None) -> Failure:
        error = error_of(step, self._read) or {}
        failure = Failure(title=step.headline, cause=str(error.get("message", "")), code=step.error_code)
        screen = last_screen_of(step, self._read)
        if bundle:
            screen = screen_of(bundle.tree_files(), self._read) or screen
            failure.title, failure.picture_file = bundle.title, bundle.picture_file
            failure.stack = "\n".join(
                line
                for title, crash in bundle.titled_crashes()
                for line in (*filter(None, [title]), crash["summary"], *crash["stack"])
            )
            failure.log = self._log(bundle.log_file)
            failure.notes = [f"No {part}. {why}" for part, why in bundle.missing.items()]
            if bundle.mismatch:
                failure.notes.append("The screen was changing, so its picture and its text may differ.")
        failure.cause = failure.cause.removeprefix(failure.title).lstrip("\n")
        failure.screen = "\n".join(screen_lines(screen))
        return failure


def builds_of(story: Story) -> list[str]:
    """The app as each bundle found it."""
    lines = (
        " ".join([markdown.app_line(b), *(f"sha256:{h}" for h in b.app_facts.get("apk_sha256", {}).values())])
        for b in story.bundles
        if b.app_facts
    )
    return list(dict.fromkeys(lines))


def report_of(story: Story, comments: Iterable[Comment] = (), focus: Bundle | None = None) -> Report:
    trace, gatherer = story.trace, Gatherer(story)
    verdict = trace.verdict or (verdict_of(trace) if trace.pk else "")
    failed = focus.step if focus else None if verdict == "passed" else story.first_failure()
    middle = (failed or story.steps[-1]).number if story.steps else 0
    nearest_first = sorted(story.steps, key=lambda step: abs(step.number - middle))
    shown = {step.number: gatherer.fill(_line(story, step), [step], in_full=True) for step in nearest_first}
    indexes = {step.number: index for index, step in enumerate(story.steps)}
    causes: list[tuple[Step, Bundle | None]] = [(b.step, b) for b in ([focus] if focus else story.bundles)]
    ended_at = story.steps[-1].finished_at if story.steps else trace.started_at
    journey = Journey(
        name=trace.title,
        outcome=model.outcome_of(verdict),
        device=markdown.device_line(trace.device_facts),
        builds=builds_of(story),
        elapsed_ms=max(0, (ended_at - trace.started_at).total_seconds() * 1000),
        steps=[shown[step.number] for step in story.steps],
        failures=[
            gatherer.failure(step, bundle).model_copy(update={"step": indexes.get(step.number)})
            for step, bundle in causes[:_MOST_FAILURES] or ([(failed, None)] if failed else [])
        ],
        comments=[_comment(story, comment) for comment in comments],
    )
    return Report(
        title=trace.title, started_at=trace.started_at, elapsed_ms=journey.elapsed_ms, journeys=[journey]
    )


def _line(story: Story, step: Step) -> model.Step:
    return model.Step(
        number=str(story.place_of(step)),
        title=f"{step.command} {target_of(step.request)}".rstrip(),
        state=state_of(step),
        detail=step.headline + f" (by {step.actor_name})" * step.in_browser,
        elapsed_ms=step.elapsed_ms,
    )


def _comment(story: Story, comment: Comment) -> Text:
    place = place_in(story.trace, comment)
    where = f"step {place}" if place else "another occurrence"
    return Text(
        title=f"{comment.writer} on {where}, {comment.created_at:%Y-%m-%d %H:%M} UTC", text=comment.text
    )


def store_page(story: Story, report: Report) -> str:
    return files.put(one_file(report, partial(if_stored, read=story.read)), "html")


def store_folder(story: Story, report: Report) -> str:
    """As a tar archive."""
    with tempfile.TemporaryDirectory() as path, files.scratch() as packed:
        folder = Folder(Path(path))
        for name in report.files():
            folder.keep(name, partial(if_stored, read=story.read))
        folder.finish(report)
        pack_folder(folder.path, packed)
        return files.put_stream(packed, "report")
