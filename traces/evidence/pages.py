"""The list of captures, and the chain of one."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from traces.evidence.chain import Chain, seal_of
from traces.evidence.commands import store_export
from traces.history import markdown
from traces.models import EvidenceCapture
from traces.recording.story import screen_lines, screen_of
from traces.store import files

_PER_PAGE = 50
_TITLES = (
    "Install the build",
    "Stop the old process",
    "Compare the installed APK with the built one",
    "Launch a new process, and capture",
    "Find the route in that screen's tree",
)
_ICONS = {"passed": "done", "failed": "close", "undetermined": "undetermined"}


@require_safe
@never_cache
def capture_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(EvidenceCapture.objects.order_by("-pk"), _PER_PAGE).get_page(request.GET.get("page"))
    rows = [{"capture": row, "chain": Chain.model_validate(row.chain)} for row in page]
    return render(request, "review/captures.html", {"page": page, "rows": rows})


@require_safe
@never_cache
def capture_page(request: HttpRequest, key: str) -> HttpResponse:
    row = get_object_or_404(EvidenceCapture, key=key)
    chain = Chain.model_validate(row.chain)
    left, top, right, bottom = chain.route_bounds or (0, 0, 0, 0)
    screen = screen_of((row.dump_file, row.windows_file)) if row.dump_file else None
    seal = seal_of(row.chain)
    context = {
        "capture": row,
        "chain": chain,
        "device": markdown.device_line(row.chain["device"]),
        "steps": [
            {**step.model_dump(), "title": title, "icon": _ICONS.get(step.outcome)}
            for step, title in zip(chain.steps, _TITLES, strict=True)
        ],
        "mark": {"x": left, "y": top, "width": right - left, "height": bottom - top},
        "tree": "\n".join(screen_lines(screen)) if screen else "",
        "seal": seal,
        "verify": f"agentweb evidence verify {row.export_name} --seal {seal}",
    }
    return render(request, "review/capture.html", context)


@require_safe
@never_cache
def export(request: HttpRequest, key: str) -> HttpResponse:
    row = get_object_or_404(EvidenceCapture, key=key)
    if not row.is_evidence:
        raise Http404
    saved_as = {"Content-Disposition": f'attachment; filename="{row.export_name}"'}
    return HttpResponse(files.get(store_export(row)), content_type="application/zip", headers=saved_as)
