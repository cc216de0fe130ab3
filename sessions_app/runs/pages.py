"""The dashboard's flows: all of them, one flow's history, and one run as it goes."""

import statistics
from collections import Counter
from typing import Any, cast

from django.core.paginator import Paginator
from django.db.models import Max, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.core.paced_socket import PacedConsumer
from sessions_app.models import Run
from sessions_app.runs import history
from sessions_app.runs.journal import RUNS_GROUP

_PER_PAGE = 30
# A flow's figures are of this many of its runs, the latest.
_RECENT = 20


def _runs() -> QuerySet[Run]:
    return history.newest_first().defer("plan", "findings")


def _summary(label: str) -> dict[str, Any]:
    runs = list(_runs().filter(label=label)[:_RECENT])
    if not runs:
        raise Http404
    outcomes = Counter(run.outcome for run in runs)
    times = [run.elapsed_ms for run in runs if run.verdict == "passed"]
    return {
        "label": label,
        "latest": runs[0],
        "recent": runs[::-1],
        "ended": len(runs) - outcomes["running"],
        "passed": outcomes["passed"],
        "flaky": outcomes["flaky"],
        "median_ms": statistics.median(times) if times else None,
    }


@require_safe
@never_cache
def flow_list(request: HttpRequest) -> HttpResponse:
    labels = Run.objects.values_list("label").annotate(last=Max("pk")).order_by("-last")
    page = Paginator(labels, _PER_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "flows": [_summary(label) for label, _ in page], "runs": _runs()[:10]}
    return render(request, "flows/flows.html", context)


@require_safe
@never_cache
def flow_history(request: HttpRequest) -> HttpResponse:
    label = request.GET.get("name", "")
    page = Paginator(_runs().filter(label=label), _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "flows/history.html", {"flow": _summary(label), "page": page, "runs": page})


@require_safe
@never_cache
def run_page(request: HttpRequest, key: str) -> HttpResponse:
    run = get_object_or_404(history.newest_first(), key=key)
    steps = history.progress_of(run)
    framed = run.trace.all_steps().exclude(after_frame_file="", before_frame_file="").last()
    bundle = run.trace.bundles.filter(key=run.findings.get("bundle")).first()
    context = {
        "run": run,
        "steps": steps,
        "ended": sum("elapsed_ms" in step for step in steps),
        "cause": run.message.partition("\n")[2],
        "bundle": bundle,
        "picture": (bundle and bundle.picture_file)
        or (framed and (framed.after_frame_file or framed.before_frame_file)),
        "attempts": _runs().filter(diagnostic_id=run.diagnostic_id).order_by("attempt"),
    }
    return render(request, "flows/run.html", context)


class RunsConsumer(PacedConsumer):
    """Tells a page when to draw itself again."""

    async def connect(self) -> None:
        await self.belong_to(RUNS_GROUP)
        await super().connect()
        self.mark("changed")

    async def runs_changed(self, event: dict[str, Any]) -> None:
        self.mark("changed")

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        return {"changed": True}


urlpatterns = [
    path("flows/", flow_list, name="flows"),
    path("flows/history/", flow_history, name="flow"),
    path("runs/<slug:key>/", run_page, name="run"),
]
websocket_urlpatterns = [path("ws/runs/", cast(Any, RunsConsumer.as_asgi()))]
