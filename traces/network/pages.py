"""Requests on a page."""

from collections.abc import Iterable
from typing import Any

from django.template.loader import render_to_string

from traces.models import Exchange, Step, Trace
from traces.network import stored

_MOST_OF_A_STEP, _MOST_LIVE = 100, 50


def _listed(rows: Iterable[Exchange]) -> list[dict[str, Any]]:
    listed = []
    for row in rows:
        host, slash, path = row.url.partition("://")[2].partition("/")
        listed.append({"row": row, "host": host, "path": slash + path, "messages": stored.preview_of(row)})
    return listed


def about_step(trace: Trace, step: Step) -> dict[str, Any]:
    """A step that caused none, such as a check, shows those of the last step that did."""
    causes = Exchange.objects.filter(trace_id=trace.root_id).values("cause")
    if not causes.exists():
        return {}
    steps = trace.all_steps().filter(number__lte=step.number).exclude(diagnostic_id="")
    if not (cause := steps.filter(diagnostic_id__in=causes).last()):
        return {"was_captured": True}
    rows = stored.of_step(cause)
    return {
        "requests": _listed(stored.failures_and_first(rows, _MOST_OF_A_STEP)),
        "total": rows.count(),
        "earlier_place": trace.place_of(cause.number) if cause != step else None,
    }


def latest_as_html(trace_id: int | None) -> str:
    rows = Exchange.objects.filter(trace_id=trace_id or 0).order_by("-number")
    network = {"requests": _listed(rows[:_MOST_LIVE]), "total": rows.count()}
    return render_to_string("dashboard/parts/network.html", {"network": network})
