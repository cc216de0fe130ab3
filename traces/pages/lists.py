"""The failures inbox, and the list of traces."""

from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from traces.failures import inbox
from traces.models import Bundle, Failure, Step, Trace

_PER_PAGE = 50
_MOST_APPS = 200


@require_safe
@never_cache
def failure_list(request: HttpRequest) -> HttpResponse:
    asked = {
        name: request.GET.get(name, "").replace("\0", "")[:255] for name in inbox.Filters.__annotations__
    }
    names = {"open": "Open", **dict(Failure.Status.choices), "all": "All"}
    filters = inbox.Filters(**asked | {"status": asked["status"] if asked["status"] in names else "open"})
    counts = filters.counts()
    page = Paginator(range(counts[filters.status]), _PER_PAGE).get_page(request.GET.get("page"))
    apps = Failure.objects.exclude(app="").order_by("app").values_list("app", flat=True).distinct()
    context = {
        "filters": filters,
        "statuses": [{"value": value, "name": name, "count": counts[value]} for value, name in names.items()],
        "kinds": [choice for choice in Bundle.Kind.choices if choice[0] != Bundle.Kind.REQUESTED],
        "apps": apps[:_MOST_APPS],
        "people": inbox.people(),
        "page": page,
        "failures": filters.page((page.number - 1) * _PER_PAGE, _PER_PAGE),
        "is_empty": not Failure.objects.exists(),
    }
    return render(request, "review/inbox.html", context)


@require_safe
@never_cache
def trace_list(request: HttpRequest) -> HttpResponse:
    traces = Trace.objects.exclude(kind=Trace.Kind.SESSION).order_by("-pk")
    page = Paginator(traces, _PER_PAGE).get_page(request.GET.get("page"))
    steps = Step.objects.filter(trace__in=[trace.root_id for trace in page if trace.last_number is None])
    latest = dict(steps.values_list("trace").annotate(Max("number")))
    failures = dict(Bundle.objects.filter(trace__in=list(page)).values_list("trace").annotate(Count("pk")))
    rows = [
        {
            "trace": trace,
            "step_count": trace.place_of(
                latest.get(trace.root_id, 0) if trace.last_number is None else trace.last_number
            ),
            "bundle_count": failures.get(trace.pk, 0),
        }
        for trace in page
    ]
    return render(request, "review/traces.html", {"page": page, "rows": rows})
