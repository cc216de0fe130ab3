"""`task list`, `task status` and `task cancel`."""

import asyncio
import time
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from agentweb.core import tasks
from agentweb.core.calls import Call
from agentweb.core.database import in_thread
from agentweb.core.dispatch import publish
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional, RestOnly, quoted, when_present
from agentweb.core.table import Where, command
from devices.models import Device
from sessions_app.flows import reports
from sessions_app.models import Run
from sessions_app.runs import exports, history

_STOP_S = 30.0


class RunEntry(Model):
    run_id: str
    label: str
    outcome: str
    """running, passed, flaky, failed, timed out, cancelled or undetermined."""
    attempt: int
    serial: str
    trace_id: str
    started_at: datetime
    elapsed_ms: float
    url: str | None = None

    def line(self) -> str:
        return f"{self.run_id} {quoted(self.label)} {self.outcome} on {self.serial}: {self.url}"


def _entry(run: Run) -> dict[str, Any]:
    own = ("label", "outcome", "attempt", "started_at", "elapsed_ms", "url")
    named = {"run_id": run.key, "serial": run.trace.device_facts["serial"], "trace_id": run.trace.key}
    return named | {name: getattr(run, name) for name in own}


class ListInput(Input):
    label: Annotated[str | None, Field(max_length=200, pattern=r"^[^\x00]*$")] = None
    """Only the runs of the flow with this name."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 20
    """How many."""


class Runs(Done):
    runs: list[RunEntry]

    def lines(self) -> list[str]:
        return [run.line() for run in self.runs] or ["No flow has been run."]


@command("task list", "/tasks/runs", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_runs(call: Call, args: ListInput) -> Runs:
    """List the runs of flows, newest first."""
    runs = history.newest_first().filter(**({"label": args.label} if args.label else {})).defer("plan")
    return Runs(runs=[RunEntry(**_entry(run)) for run in runs[: args.limit]])


class RunIdInput(Input):
    run_id: Annotated[str, Field(max_length=500), Positional()]
    """A run's id, or its link."""


class StatusInput(RunIdInput):
    report: Annotated[bool, RestOnly()] = False
    """Also give its part of a report."""


class RunStatus(RunEntry, Done):
    steps: list[dict[str, Any]]
    """Each step and check: part, statement, source, line, and state. One that has ended has elapsed_ms."""
    message: str | None = when_present("Why it did not pass.")
    retried_as: str | None = when_present("The id of the next attempt.")
    report: dict[str, Any] | None = when_present("Its steps and failures, with their pictures and logs.")

    def lines(self) -> list[str]:
        told = [reports.printable(self.message)] if self.message else []
        return [self.line(), *map(reports.progress_line, self.steps), *told]


@command("task status", "/tasks/status", method="GET", where=Where.WEB, role=Role.VIEWER)
def status(call: Call, args: StatusInput) -> RunStatus:
    """Show how far a run has come, step by step."""
    run = history.find_run(args.run_id)
    retry = history.retry_of(run)
    return RunStatus(
        **_entry(run),
        steps=history.progress_of(run),
        message=run.message or None,
        retried_as=retry.key if retry else None,
        report=exports.journey_of(run).model_dump(mode="json") if args.report else None,
    )


class Cancelled(RunEntry, Done):
    def lines(self) -> list[str]:
        return [self.line()]


@command("task cancel", "/tasks/cancel", where=Where.WEB)
async def cancel(call: Call, args: RunIdInput) -> Cancelled:
    """Stop a run and its retries, and wait until it has stopped. One that has ended stays as it is."""
    run = await in_thread(history.find_run, args.run_id)
    if run.actor_id != call.caller.user_id:
        call.caller.require(Role.ADMIN, to="task cancel on another user's run")
    workers = Device.objects.filter(pk=run.trace.device_id or 0).values_list("worker__name", flat=True)
    await publish(await in_thread(workers.get), tasks.cancel, run.diagnostic_id)
    attempts = history.newest_first().filter(diagnostic_id=run.diagnostic_id)
    give_up_at = time.monotonic() + _STOP_S
    while (latest := await in_thread(attempts.first)) and not latest.verdict:
        if time.monotonic() > give_up_at:
            message = f"{latest.key} was told to stop, and has not yet done so."
            raise CommandError(Code.DEADLINE, message, "Look again with `agentweb task status`.")
        await asyncio.sleep(0.05)
    return Cancelled(**_entry(latest or run))
