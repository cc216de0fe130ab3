"""`trace status`, `list`, `show` and `compare`."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Input, Model, quoted, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import one_line
from traces.failures import inbox
from traces.history import comparison
from traces.history.markdown import step_line
from traces.history.verdicts import refusals_of, with_refusals
from traces.models import Step, Trace
from traces.recording import lookup
from traces.recording.lookup import Id, Offset, Place
from traces.recording.story import last_screen_of, log_of, reply_of, screen_lines, step_outcome
from traces.store import files

_LOG_LINES = 40


class TraceEntry(Model):
    trace_id: str
    session_id: str
    label: str | None
    kind: Literal["session", "started", "imported"]
    trace_status: Literal["active", "stopped"]
    started_at: datetime
    stopped_at: datetime | None
    outcome: str | None
    """Once it is stopped: passed, failed or undetermined."""
    refusals: list[int] | None = when_present(
        "For one trace: the steps that were refused, with no input sent."
    )
    pinned: bool
    directory: None = None
    url: str | None = None

    def verdict_line(self) -> str:
        return with_refusals(self.outcome or "", len(self.refusals or ()))

    def line(self) -> str:
        label = quoted(self.label) if self.label else self.kind
        state = self.verdict_line() or self.trace_status
        when = f"{self.started_at:%Y-%m-%d %H:%M}"
        return f"{self.trace_id}  {label} {state} {when} {one_line(self.session_id)} {self.url}"


def entry_of(trace: Trace) -> dict[str, Any]:
    return {
        "trace_id": trace.key,
        "session_id": trace.session_key,
        "label": trace.label or None,
        "kind": trace.kind,
        "trace_status": "stopped" if trace.stopped_at else "active",
        "started_at": trace.started_at,
        "stopped_at": trace.stopped_at,
        "outcome": trace.verdict or None,
        "pinned": trace.pinned,
        "url": trace.url,
    }


class Traces(Done):
    traces: list[TraceEntry]

    def lines(self) -> list[str]:
        return [trace.line() for trace in self.traces] or ["No trace."]


class StatusInput(Input):
    session_id: Annotated[str | None, Field(max_length=40), Flags("--session", "-s")] = None
    """Only this session's."""


def _of_session(session_id: str | None) -> dict[str, str]:
    return {} if session_id is None else {"session_key": session_id}


@command("trace status", "/trace/status", method="GET", where=Where.WEB, role=Role.VIEWER)
def status(call: Call, args: StatusInput) -> Traces:
    """List the traces that are being recorded."""
    active = Trace.objects.filter(kind=Trace.Kind.STARTED, stopped_at=None, **_of_session(args.session_id))
    return Traces(traces=[TraceEntry(**entry_of(trace)) for trace in active.order_by("pk")])


class ListInput(StatusInput):
    label: Annotated[str | None, Field(max_length=200), Flags("--label", "-l")] = None
    """Only those with this label."""
    all: bool = False
    """Also each session's whole history."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 20
    """How many."""


@command("trace list", "/trace/list", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_traces(call: Call, args: ListInput) -> Traces:
    """List traces, the newest first."""
    traces = Trace.objects.filter(**_of_session(args.session_id)).order_by("-pk")
    traces = traces.exclude(kind=Trace.Kind.SESSION, **({"session_key": ""} if args.all else {}))
    traces = traces if args.label is None else traces.filter(label=args.label)
    return Traces(traces=[TraceEntry(**entry_of(trace)) for trace in traces[: args.limit]])


class ShowInput(Input):
    id: Id
    """A trace, session, bundle or failure: its id, or a link to it or to one of its steps."""
    step: Place | None = None
    """Show this step in full."""
    offset: Offset = 0
    """How many steps to pass over."""
    limit: Annotated[int, Field(ge=1, le=5000)] = 200
    """How many steps to list."""


class Shown(TraceEntry, Done):
    step_count: int
    steps: list[dict[str, Any]]
    """Each has step, command, request, outcome, headline, error_code, actor, in_browser and elapsed_ms."""
    detail: dict[str, Any] | None = when_present("For one step: its reply, screen, log and files.")
    comments: list[dict[str, Any]]

    _lines: list[str] = PrivateAttr(default_factory=list)

    def lines(self) -> list[str]:
        remarks = [f"step {c['step']}, {one_line(c['author'])}: {quoted(c['text'])}" for c in self.comments]
        return [self.line(), *self._lines, *(["Comments:", *remarks] if remarks else [])]


def step_entry(trace: Trace, step: Step) -> dict[str, Any]:
    return {
        "step": trace.place_of(step.number),
        "command": step.command,
        "request": step.request,
        "outcome": step_outcome(step),
        "headline": step.headline,
        "error_code": step.error_code or None,
        "actor": step.actor_name,
        "in_browser": step.in_browser,
        "elapsed_ms": step.elapsed_ms,
    }


@command("trace show", "/trace/show", method="GET", where=Where.WEB, role=Role.VIEWER)
def show(call: Call, args: ShowInput) -> Shown:
    """List a trace's steps and comments, or show one step with its screen and log."""
    named = lookup.find(args.id)
    trace = named.trace
    chosen = named.step(args.step) if args.step or named.place else None
    steps = [chosen] if chosen else list(trace.all_steps()[args.offset : args.offset + args.limit])
    comments = [c for c in inbox.comments_on(trace) if chosen is None or c.step_id == chosen.pk]
    reply = Shown(
        **entry_of(trace),
        refusals=refusals_of(trace),
        step_count=trace.all_steps().count(),
        steps=[step_entry(trace, step) for step in steps],
        comments=[inbox.comment_json(trace, comment) for comment in comments],
    )
    reply._lines = [step_line(trace, step) for step in steps]
    if chosen:
        reply.detail = detail = _detail_of(chosen)
        reply._lines += [f"Request: {json.dumps(chosen.request)}", f"Reply: {json.dumps(detail['reply'])}"]
        reply._lines += ["Screen:", *detail["screen"]] if detail["screen"] else []
        reply._lines += ["Log:", *map(one_line, detail["log"])] if detail["log"] else []
    elif (further := reply.step_count - args.offset - len(steps)) > 0:
        reply._lines.append(f"… and {further} more. Pass --offset {args.offset + len(steps)}.")
    return reply


def _detail_of(step: Step) -> dict[str, Any]:
    stored = ("before_dump_file", "after_dump_file", "before_frame_file", "after_frame_file", "log_file")
    return {
        "reply": reply_of(step),
        "screen": screen_lines(last_screen_of(step)),
        "log": log_of(step.log_file).split("\n")[-_LOG_LINES - 1 : -1],
        "touches": step.touches,
        **{name: getattr(step, name) or None for name in stored},
    }


class CompareInput(Input):
    id: Id
    """The trace that failed, or its bundle or failure."""
    against: Annotated[str | None, Field(max_length=500)] = None
    """Another trace. Without it, the last one with the same label that passed."""


class Compared(Done):
    trace_id: str
    baseline_id: str
    differs: bool
    why: str | None = None
    step: dict[str, Any] | None = None
    baseline_step: dict[str, Any] | None = None
    tree_diff: list[str] = []
    """Lines of the screen: `-` only in the baseline, `+` only in this trace."""
    file: str | None = when_present("This step's picture, with what differs marked on it.")
    path: str | None = when_present("Where that is on the server's disk. Only the local owner is told.")

    _steps: list[str] = PrivateAttr(default_factory=list)

    def lines(self) -> list[str]:
        if not self.differs:
            return [f"No step of {self.trace_id} differs from {self.baseline_id}."]
        picture = [f"Picture: {self.path or self.file}"] if self.file else []
        return [f"First difference: {self.why}", *self._steps, *self.tree_diff, *picture, f"See {self.url}"]


@command("trace compare", "/trace/compare", method="GET", where=Where.WEB, role=Role.VIEWER)
def compare(call: Call, args: CompareInput) -> Compared:
    """Find the first step at which a trace differs from the last passing one with its label."""
    trace = lookup.find(args.id).trace
    baseline = lookup.find(args.against).trace if args.against else comparison.require_baseline(trace)
    found = comparison.first_difference(trace, baseline)
    reply = Compared(
        trace_id=trace.key,
        baseline_id=baseline.key,
        differs=bool(found),
        url=f"{trace.url}compare/{baseline.key}/",
    )
    if found:
        reply.why, reply.tree_diff, reply.file = found.why, found.tree_diff(), found.picture_file()
        reply.path = reply.file and files.path_for(call.caller, reply.file)
        reply.step = step_entry(trace, found.step) if found.step else None
        reply.baseline_step = step_entry(baseline, found.baseline_step) if found.baseline_step else None
        pairs = ((trace, found.step), (baseline, found.baseline_step))
        reply._steps = [f"{each.key}: {step_line(each, step)}" for each, step in pairs if step]
    return reply
