"""The dashboard's flows: all of them, one flow's history, the suites, and one run as it goes."""

from itertools import starmap

from django.core.handlers.asgi import ASGIRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.core.permissions import caller_of
from sessions_app.models import Case, Run, Suite
from sessions_app.runs import history, repeating, standings, starting

_PER_PAGE = 30


def _runs() -> QuerySet[Run]:
    return history.newest_first().defer("plan", "findings")


def _suites() -> QuerySet[Suite]:
    return Suite.objects.select_related("actor").order_by("-pk")


@require_safe
@never_cache
def flow_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(standings.known_flows(), _PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "flows": list(filter(None, starmap(standings.standing_of, page))),
        "suites": standings.with_counts(_suites()[:5]),
        "runs": _runs()[:10],
    }
    return render(request, "flows/flows.html", context)


@require_safe
@never_cache
def flow_history(request: HttpRequest) -> HttpResponse:
    label, source = (request.GET.get(name, "").replace("\0", "") for name in ("name", "file"))
    runs = _runs().filter(label=label)
    source = source or runs.values_list("source_name", flat=True).first() or ""
    if not (flow := standings.standing_of(source, label)):
        raise Http404
    page = Paginator(runs.filter(source_name=source), _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "flows/history.html", {"flow": flow, "page": page, "runs": page})


@require_safe
@never_cache
def suite_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(_suites(), _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "flows/suites.html", {"page": page, "suites": standings.with_counts(page)})


@require_safe
@never_cache
def suite_page(request: HttpRequest, key: str) -> HttpResponse:
    [(suite, counts)] = standings.with_counts([get_object_or_404(_suites(), key=key)])
    cases = sorted(suite.cases.order_by("pk"), key=lambda case: standings.WORST_FIRST.index(case.outcome))
    page = Paginator(cases, _PER_PAGE).get_page(request.GET.get("page"))
    runs = _runs().in_bulk([case.run_key for case in page], field_name="key")
    rows = [
        (case, run, run and standings.standing_of(run.source_name, run.label))
        for case, run in ((case, runs.get(case.run_key)) for case in page)
    ]
    return render(request, "flows/suite.html", {"suite": suite, "counts": counts, "page": page, "rows": rows})


@require_safe
@never_cache
def run_page(request: ASGIRequest, key: str) -> HttpResponse:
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
        "may_repeat": repeating.may_repeat(caller_of(request.scope), run) and bool(run.request),
        "case": Case.objects.filter(run_key=key).select_related("suite").first(),
    }
    return render(request, "flows/run.html", context)


urlpatterns = [
    path("flows/", flow_list, name="flows"),
    path("flows/history/", flow_history, name="flow"),
    path("flows/run/", starting.form, name="new-run"),
    path("flows/start", starting.start, name="start-run"),
    path("suites/", suite_list, name="suites"),
    path("suites/<slug:key>/", suite_page, name="suite"),
    path("runs/<slug:key>/", run_page, name="run"),
]
