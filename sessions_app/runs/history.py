"""Reads runs back, for the commands and the pages alike."""

from typing import Any

from django.db.models import QuerySet

from agentweb.core.errors import CommandError
from sessions_app.flows.errors import FlowCode
from sessions_app.models import Run


def newest_first() -> QuerySet[Run]:
    return Run.objects.select_related("trace", "actor").order_by("-pk")


def find_run(given: str) -> Run:
    """By its id, or by a link to it."""
    key = given.strip().lower().rstrip("/").rpartition("/")[2]
    if run := newest_first().filter(key=key).first():
        return run
    raise CommandError(
        FlowCode.RUN_NOT_FOUND, f"There is no run {given[:60]!r}.", "See `agentweb task list`."
    )


def retry_of(run: Run) -> Run | None:
    return Run.objects.filter(diagnostic_id=run.diagnostic_id, attempt=run.attempt + 1).first()


def progress_of(run: Run) -> list[dict[str, Any]]:
    """Each entry of its plan, with a verdict as its `state`, or else running, waiting or not run."""
    rows = {step.position: step for step in run.steps.all()}
    last = max(rows, default=-1)
    entries = []
    for position, entry in enumerate(run.plan):
        if row := rows.get(position):
            entry = entry | {
                "state": row.verdict,
                "elapsed_ms": row.elapsed_ms,
                "detail": row.detail,
                "place": row.place,
            }
        elif run.verdict or position < last:
            entry = entry | {"state": "not run"}
        else:
            entry = entry | {"state": "running" if position == last + 1 else "waiting"}
        entries.append(entry)
    return entries
