"""Writes each command to its trace, and tells whoever is watching."""

from typing import Any

from agentweb.core import events
from agentweb.core.calls import Call
from agentweb.core.request_log import masked_fields
from agentweb.core.schema import Output
from traces.models import Step


def group_of(trace_id: int) -> str:
    return f"trace.{trace_id}"


def record(trace_id: int, call: Call, output: Output) -> None:
    """Runs before the reply is sent, so a step that was answered survives a crash."""
    step = Step.objects.create(
        trace_id=trace_id,
        diagnostic_id=call.job.diagnostic_id,
        actor_id=call.caller.user_id,
        in_browser=call.caller.in_browser,
        command=call.job.command.name,
        request=masked_fields(call.job),
        headline=output.headline()[:500],
        error_code=output.error.code if output.error else "",
        exit_code=output.exit_code(),
        touches=output.touches(),
        elapsed_ms=call.elapsed_ms(),
    )
    events.broadcast(group_of(trace_id), {"type": "step.recorded", "step": step_json(step, call.caller.name)})


def step_json(step: Step, actor_name: str) -> dict[str, Any]:
    return {
        "id": step.pk,
        "diagnostic_id": step.diagnostic_id,
        "actor": actor_name,
        "in_browser": step.in_browser,
        "command": step.command,
        "request": step.request,
        "headline": step.headline,
        "error_code": step.error_code,
        "exit_code": int(step.exit_code),
        "touches": [list(touch) for touch in step.touches],
        "elapsed_ms": step.elapsed_ms,
        "finished_at": step.finished_at.isoformat(),
    }
