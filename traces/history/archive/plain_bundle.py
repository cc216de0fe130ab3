"""A bundle's zip as release 0.1.0 wrote it. It has no archive, and only its summary has the team's review."""

import re
from typing import Any

from agentweb.core.errors import Code, code_named
from agentweb.core.table import COMMANDS
from agentweb.core.verdicts import ExitCode
from traces.failures import signatures
from traces.history.archive.records import BundleFile, PlainStep

_STATUS = re.compile(
    r"^- Failure \S+: (?P<status>[a-z-]+)(?:, reopened)?(?:, assigned to `(?P<assignee>.+)`)?; "
    r"seen (?P<count>\d+)x since (?P<first_seen>.{16}) UTC$",
    re.MULTILINE,
)
# A fence is longer than any run of backticks inside it.
_BLOCK = re.compile(r"^(?P<heading>.+)\n\n(?P<fence>`{3,})\n(?P<text>(?:.*\n)*?)(?P=fence)$", re.MULTILINE)
_COMMENT = re.compile(
    r"`(?P<author>.+)` on (?:step (?P<step>\d{1,9})|an earlier occurrence), (?P<at>.{16}) UTC:"
)
_STEP = re.compile(r"^(\d{1,9})\. .*? -> \w+: (.*)$", re.MULTILINE)


def review(bundle: BundleFile, steps: list[PlainStep], summary: str) -> dict[str, Any]:
    """In the form of a `Review`."""
    places = {str(step.step): place for place, step in enumerate(steps, start=1)}
    comments = [
        {
            "author": comment["author"],
            "text": block["text"].removesuffix("\n"),
            "created_at": comment["at"],
            "place": places.get(comment["step"]),
            "on_failure": comment["step"] in (None, str(bundle.step)),
        }
        for block in _BLOCK.finditer(summary)
        if (comment := _COMMENT.fullmatch(block["heading"]))
    ]
    status = _STATUS.search(summary)
    named = {"signature": _signature(bundle), "title": bundle.title}
    return {"failure": status.groupdict() | named if status else None, "comments": comments}


def _signature(bundle: BundleFile) -> str:
    if bundle.kind != "check" and bundle.crashes:
        return signatures.by_top_frames(bundle.crashes[0].model_dump())
    if bundle.title.startswith("expect "):
        return signatures.of_check(bundle.app.package or "", bundle.title, Code.EXPECTATION_FAILED.wire_name)
    flow, _, statement = bundle.title.partition(": ")
    return signatures.of_flow_step(flow, statement, 0)


def manifest(bundle: BundleFile) -> dict[str, Any]:
    return {
        "schema_version": 1,
        "trace_id": bundle.trace_id,
        "session_id": bundle.session_id,
        "started_at": bundle.created_at,
        "agentweb": {"version": 1, "device": bundle.device},
    }


def bundle_record(bundle: BundleFile, place: int) -> dict[str, Any]:
    return {
        **bundle.model_dump(include={"kind", "title", "crashes", "mismatch", "missing", "created_at"}),
        "place": place,
        "app": bundle.app.package or "",
        "app_facts": bundle.app,
        "picture_file": bundle.screenshot_file or "",
        "dump_file": bundle.tree_file or "",
        "log_file": bundle.log_file or "",
    }


def events(bundle: BundleFile, steps: list[PlainStep], summary: str) -> list[dict[str, Any]]:
    """Such a zip has no step's time, so each gets the bundle's."""
    listed = (block["text"] for block in _BLOCK.finditer(summary) if block["heading"] == "## Last steps")
    headlines = dict(_STEP.findall(next(listed, "")))
    return [_event(bundle, step, headlines.get(str(step.step))) for step in steps]


def _event(bundle: BundleFile, step: PlainStep, headline: str | None) -> dict[str, Any]:
    command, error = COMMANDS.get(step.command), step.reply.get("error")
    error = error if isinstance(error, dict) else {}
    code = code_named(str(error.get("code"))) if error else None
    is_own_step = step.step == bundle.step
    return {
        "kind": "daemon_exchange" if command else "agentweb_event",
        "timestamp": bundle.created_at,
        "method": command.method if command else "",
        "path": command.route if command else "",
        "status_code": code.http_status if code else 200,
        "elapsed_ms": step.reply.get("elapsed_ms", 0),
        "request": step.request,
        "response": step.reply,
        "agentweb": {
            "command": step.command,
            "headline": headline or str(error.get("message") or step.reply.get("did") or "done"),
            "exit_code": int(code.exit_code if code else ExitCode.DONE),
            "crashed": bool(step.reply.get("crashes")) or (is_own_step and bundle.kind in ("crash", "anr")),
        },
    }
