"""The list of measurements, and the chart of one beside another."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from traces.history import markdown
from traces.models import Measurement
from traces.spans import chart
from traces.spans.commands import COLUMNS, MeasurementEntry
from traces.spans.comparison import Comparison, build_name, newest_first, usual_baseline
from traces.spans.statistics import ms_text, summarise

_PER_PAGE = 50
_MOST_CHOICES = 100
_TONES = {"faster": "good", "slower": "bad", "noise": "", "too-few": "warn"}


@require_safe
@never_cache
def measurement_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(Measurement.objects.order_by("-pk"), _PER_PAGE).get_page(request.GET.get("page"))
    rows = []
    for row in page:
        summary = summarise(row.samples)
        figures = {"median": ms_text(summary.median_ms), "p95": ms_text(summary.p95_ms)}
        rows.append({"row": row, "name": build_name(row), **figures})
    return render(request, "review/spans.html", {"page": page, "rows": rows})


@require_safe
@never_cache
def measurement_page(request: HttpRequest, key: str) -> HttpResponse:
    candidate = get_object_or_404(Measurement, key=key)
    others = newest_first(candidate.span).exclude(pk=candidate.pk)
    wanted = request.GET.get("baseline", "").replace("\0", "")
    baseline = get_object_or_404(others, key=wanted) if wanted else usual_baseline(candidate)
    found = Comparison.of(baseline, candidate) if baseline else None
    shown = {"Baseline": baseline, "Candidate": candidate} if baseline else {"This build": candidate}
    axis = chart.Axis.over([ms for row in shown.values() for ms in row.samples])
    choices = dict.fromkeys([*others[:_MOST_CHOICES], *filter(None, [baseline])])
    context = {
        "candidate": candidate,
        "baseline": baseline,
        "choices": [{"row": row, "name": build_name(row)} for row in choices],
        "found": found,
        "tone": _TONES[found.finding] if found else "",
        "interval": chart.interval_row(found.shift) if found else None,
        "ticks": axis.ticks(),
        "sides": [
            {
                "role": role,
                "tone": "accent" if row == candidate else "",
                "row": row,
                "name": build_name(row),
                "device": markdown.device_line(row.device_facts),
                "figures": list(zip(COLUMNS, MeasurementEntry.of(row).cells(), strict=True)),
                "samples": ", ".join(map(ms_text, row.samples)),
                **chart.sample_row(row.samples, axis),
            }
            for role, row in shown.items()
        ],
    }
    return render(request, "review/span.html", context)
