"""Traces and bundles as Markdown. What came from a device or a person is always inside code."""

from collections.abc import Iterable
from typing import Any

from agentweb.core.wording import one_line, printable
from devices.parsers.logcat import parse_line
from devices.parsers.stacks import short_stack
from traces.failures.inbox import place_in
from traces.history.verdicts import is_refusal, state_of, with_refusals
from traces.models import Bundle, Comment, Step, Trace
from traces.network import stored
from traces.recording.story import (
    Read,
    Story,
    error_of,
    if_stored,
    log_of,
    reply_of,
    screen_lines,
    screen_of,
    step_outcome,
    target_of,
    toasts_of,
)
from traces.report.markdown import Address, block, code, fence_for
from traces.store import files

_STEPS_BEFORE = 8
_BRIEF_STEPS = 6
_SCREEN_LINES = 60
_LOG_LINES = 12
_REQUESTS = 8
_MAX_LINE_CHARS = 300


def device_line(facts: dict[str, Any]) -> str:
    notes = [
        facts.get("serial"),
        facts.get("sdk") and f"API {facts['sdk']}",
        facts.get("is_emulator") and "emulator",
    ]
    notes.append(facts.get("is_virtual") and "virtual, not Android")
    return f"{facts.get('model') or 'unknown'} ({', '.join(filter(None, notes))})" if facts else "unknown"


def app_line(bundle: Bundle) -> str:
    name, number = bundle.app_facts.get("version_name"), bundle.app_facts.get("version_code")
    return " ".join(filter(None, [bundle.app or "unknown", name, None if number is None else f"({number})"]))


def step_line(trace: Trace, step: Step) -> str:
    who = f" by {step.actor_name}" if step.in_browser else ""
    asked = " ".join(filter(None, [step.command, one_line(target_of(step.request), 120)]))
    outcome = (step.exit_code and step.error_code) or step_outcome(step)
    return one_line(f"{trace.place_of(step.number)}. {asked}{who} -> {outcome}: {step.headline}")


def _brief_step_line(trace: Trace, step: Step) -> str:
    """An action that went well is told by what it did. Its ref would mean nothing now."""
    if step.exit_code or step.crashed or step.in_browser or not step.is_action:
        return step_line(trace, step)
    return one_line(f"{trace.place_of(step.number)}. {step.headline}")


def error_lines(log: str) -> list[str]:
    entries = filter(None, map(parse_line, log.split("\n")))
    return [f"{e.time} {e.level} {e.tag}: {e.message}" for e in entries if e.level in "EFA"]


def summary(
    bundle: Bundle,
    comments: Iterable[Comment] = (),
    read: Read = files.get,
    address: Address | None = None,
    *,
    is_brief: bool = False,
) -> str:
    """Short enough for an agent to read whole. `is_brief` leaves out what matters only on the record."""
    trace, step, failure = bundle.trace, bundle.step, bundle.failure
    lines = [f"# {bundle.get_kind_display()}: {code(bundle.title)}", "", f"- Link: {bundle.url}"]
    if failure:
        status = f"{failure.status}{', reopened' if failure.reopened_at else ''}"
        who = f", assigned to {code(failure.assignee.username)}" if failure.assignee else ""
        seen = f"seen {failure.count}x since {failure.first_seen:%Y-%m-%d %H:%M} UTC"
        lines.append(f"- Failure {failure.key}: {status}{who}; {seen}")
    place = trace.place_of(step.number)
    lines.append(f"- When: {bundle.created_at:%Y-%m-%d %H:%M:%S} UTC, step {place} of {trace.key}")
    lines += [f"- Device: {code(device_line(trace.device_facts))}", f"- App: {code(app_line(bundle))}"]
    lines += [
        f"- SHA-256 of {code(name)}: {code(digest)}"
        for name, digest in bundle.app_facts.get("apk_sha256", {}).items()
        if not is_brief
    ]
    lost = {
        part: "Its file is lost."
        for part, name in bundle.parts().items()
        if name and if_stored(name, read) is None
    }
    if bundle.picture_file and "screenshot" not in lost:
        lines.append(f"- Screenshot: `agentweb artifact get {bundle.picture_file} > screen.png`")
    if bundle.mismatch:
        lines.append("- The screen was changing, so the screenshot and the tree may differ.")
    lines += [f"- Missing, {code(part)}: {code(why)}" for part, why in (bundle.missing | lost).items()]
    lines += [] if bundle.is_complete else ["- The log and the app's details are still being read."]
    lines.append("")
    lines += _picture(bundle.picture_file, "At the failure", address)
    if error := error_of(step):
        lines += ["## Error", "", *block(f"{error.get('code')}: {error.get('message')}".split("\n"))]
    for title, crash in bundle.titled_crashes():
        is_titled = is_brief and crash["summary"] == bundle.title and crash["stack"]
        stack = short_stack(crash["stack"], crash.get("package"))
        heading = title or ("ANR" if crash["kind"] == "anr" else "Crash")
        lines += [f"## {heading}", "", *block(stack if is_titled else [crash["summary"], *stack])]
    recent = trace.all_steps().filter(number__lte=step.number).reverse()[:_STEPS_BEFORE]
    told = [(_brief_step_line if is_brief else step_line)(trace, each) for each in list(recent)[::-1]]
    lines += ["## Last steps", "", *block(told[-_BRIEF_STEPS:] if is_brief else told)]
    causes = [each.diagnostic_id for each in recent]
    if requests := list(stored.of_trace(trace).filter(cause__in=causes).reverse()[:_REQUESTS]):
        marked = (
            f"{'! ' * (each.outcome == 'failed')}{each}{' (stub)' * each.stubbed}" for each in requests[::-1]
        )
        lines += ["## Last requests", "", *block(marked)]
    tree = bundle.tree_files() or step.tree_files("after")
    shown = screen_of(tree)
    # After a crash the launcher or another app is in front, which says nothing of the cause.
    has_left = is_brief and bundle.kind == "crash" and shown and shown.package != bundle.app
    if screen := [] if has_left else screen_lines(shown):
        more = [f"… and {len(screen) - _SCREEN_LINES} more lines"] if len(screen) > _SCREEN_LINES else []
        lines += ["## Screen", "", *block([*screen[:_SCREEN_LINES], *more])]
    errors = error_lines(log_of(bundle.log_file, read))
    if bundle.crashes:
        # A crash's own lines are above.
        errors = [line for line in errors if " AndroidRuntime: " not in line]
    if last_errors := [line[:_MAX_LINE_CHARS] for line in errors[-_LOG_LINES:]]:
        lines += ["## Last errors in the log", "", *block(last_errors)]
    return "\n".join([*lines, *_comments(trace, comments)]).rstrip("\n") + "\n"


def _comments(trace: Trace, comments: Iterable[Comment]) -> list[str]:
    lines = []
    for comment in comments:
        place = place_in(trace, comment)
        where = f"step {place}" if place else "an earlier occurrence"
        who = code(comment.writer) + ("" if comment.author_id else " (imported)")
        lines += [f"{who} on {where}, {comment.created_at:%Y-%m-%d %H:%M} UTC:", ""]
        text = "\n".join(printable(line, keeping="\t") for line in comment.text.split("\n"))
        lines += [fence := fence_for(text, 3), text, fence, ""]
    return ["## Comments", "", *lines] if lines else []


def _picture(name: str, caption: str, address: Address | None) -> list[str]:
    src = address(name) if address and name else None
    return [f"![{caption}]({src})", ""] if src else []


def report(story: Story, comments: Iterable[Comment] = (), address: Address | None = None) -> str:
    """Every step of a trace, with a picture wherever the screen has changed."""
    trace = story.trace
    facts = {
        "Trace": trace.key,
        "Session": trace.session_key,
        "Label": trace.label,
        "Verdict": with_refusals(trace.verdict, sum(map(is_refusal, story.steps))),
        "Status": "stopped" if trace.stopped_at else "active",
        "Started": trace.started_at.isoformat(),
        "Stopped": trace.stopped_at and trace.stopped_at.isoformat(),
        "Device": trace.device_facts and device_line(trace.device_facts),
    }
    lines = [f"# Trace {code(trace.label or trace.key)}", ""]
    lines += [*(f"- {name}: {code(value)}" for name, value in facts.items() if value), ""]
    lines += ["## Events", ""]
    at_failure = {bundle.step.number: bundle.picture_file for bundle in story.bundles}
    shown = ""
    for step in story.steps:
        asked = code(f"{step.command} {one_line(target_of(step.request), 120)}".rstrip())
        who = f" by {code(step.actor_name)}" if step.in_browser else ""
        lines += [f"### {story.place_of(step)}. {asked}{who}: {state_of(step)}", ""]
        lines += [] if step.error_code else [f"- Result: {code(step.headline)}"]
        if step.route:
            lines.append(f"- Request: {code(f'{step.method} {step.route}')}")
            lines.append(f"- Status code: {step.http_status}, after {step.elapsed_ms:g} ms")
            lines.append(f"- Diagnostic id: {code(step.diagnostic_id)}")
        if error := error_of(step, story.read):
            lines.append(f"- Error: {code(error.get('code'))} {code(error.get('message'))}")
        reply = reply_of(step, story.read)
        lines += [f"- Toast: {code(toast)}" for toast in toasts_of(reply)]
        if artifact := reply.get("path") or reply.get("file"):
            lines.append(f"- Artifact: {code(artifact)}")
        lines.append("")
        picture = at_failure.get(step.number) or step.after_frame_file or step.before_frame_file
        if picture not in ("", shown):
            lines += _picture(shown := picture, f"Step {story.place_of(step)}", address)
        for bundle in (each for each in story.bundles if each.step.number == step.number):
            for title, crash in bundle.titled_crashes():
                lines += block([*filter(None, [title]), crash["summary"], *crash["stack"]])
    return "\n".join([*lines, *_comments(trace, comments)]).rstrip("\n") + "\n"
