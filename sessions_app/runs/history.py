"""Reads runs back, for the commands and the pages alike."""

from typing import Any

from django.db.models import QuerySet

from agentweb.core.errors import CommandError
from sessions_app.flows.errors import FlowCode
from sessions_app.models import Run


def newest_first() -> QuerySet[Run]:
    return Run.objects.select_related("trace", "actor").defer("request").order_by("-pk")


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
    """What has ended, in that order, and the rest of its plan as running, waiting or not run."""
    rows = list(run.steps.order_by("pk"))
    # Plans from before there were blocks lack these.
    plan = [{"depth": 0, "section": "step", "kind": ""} | entry for entry in run.plan]
    reached, lines, last = {row.position for row in rows}, [], -1
    for row in rows:
        lines += [
            plan[at] | {"state": "not run"} for at in range(last + 1, row.position) if at not in reached
        ]
        ending = {
            "state": row.verdict,
            "elapsed_ms": row.elapsed_ms,
            "detail": row.detail,
            "place": row.place,
        }
        lines.append(plan[row.position] | ending)
        last = max(last, row.position)
    for at in range(last + 1, len(plan)):
        is_next = at == last + 1 and (not rows or rows[-1].position == last)
        lines.append(plan[at] | {"state": "not run" if run.verdict else "running" if is_next else "waiting"})
    return lines
