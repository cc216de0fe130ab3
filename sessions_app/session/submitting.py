"""Lets a command in a worker run another one, as a caller would."""

import json
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any

from agentweb.core import replies, signals
from agentweb.core.calls import Call, Deadline, Job
from agentweb.core.dispatch import WORK_BUDGET_S, new_diagnostic_id
from agentweb.core.errors import CommandError
from agentweb.core.schema import Input, Output
from agentweb.core.signals import Finished
from agentweb.core.table import Command


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    reply: dict[str, Any]
    # Both are None if the command was refused before it began.
    call: Call | None = None
    output: Output | None = None

    @classmethod
    def refused(cls, refusal: CommandError) -> "Outcome":
        return cls(refusal.code.exit_code, refusal.as_reply())

    @property
    def error(self) -> dict[str, Any] | None:
        return self.reply.get("error")

    @property
    def error_code(self) -> str:
        return str(self.reply.get("error", {}).get("code", ""))


def call_within(job: Job, command: Command, args: Input, deadline: Deadline) -> Call:
    """Prepares a step of `job`. It joins the lane at once, so it must then be passed to `perform`."""
    job.caller.require(command.role, to=command.name)
    own_deadline = deadline.sooner(WORK_BUDGET_S + args.patience_s())
    call: Call = command.call_type(
        replace(
            job,
            command=command,
            args=args,
            diagnostic_id=new_diagnostic_id(),
            deadline=own_deadline,
            as_text=False,
            is_step=True,
            parent_id=job.parent_id or job.diagnostic_id,
        )
    )
    return call


def perform(call: Call) -> Outcome:
    job = call.job
    # In a context of its own, or the outer command would go on under this one's diagnostic id.
    output, reply = copy_context().run(replies.run, call)
    signals.finish(job.command.name, Finished(job.command, job.caller, job, reply, call.elapsed_ms() / 1000))
    replies.answered(call, reply)
    if reply.media_type == "application/xml":
        fields = {"status": "done", "mode": "raw", "xml": reply.body.decode()}
    else:
        fields = json.loads(reply.body)
    return Outcome(reply.exit_code, fields, call, output)
