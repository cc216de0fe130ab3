"""The dashboard's pages."""

from django.core.handlers.asgi import ASGIRequest
from django.core.paginator import Paginator
from django.db.models import Count, F, Max, Prefetch, Q, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.core.permissions import Role, caller_of, page_for
from agentweb.core.site import site
from agentweb.core.verdicts import ExitCode
from devices.fleet import leases
from devices.fleet.lookup import adb_fault, attached_devices
from devices.models import Device
from sessions_app.dashboard.status import allowed
from sessions_app.models import Session

_SESSIONS_PER_PAGE = 50
_SWITCHES = {
    "wifi": "Wi-Fi",
    "mobile": "Mobile data",
    "airplane_mode": "Airplane mode",
    "location": "Location",
    "dark_mode": "Dark theme",
    "animations": "Animations",
    "stay_awake": "Stay awake",
    "doze": "Force Doze",
}


@require_safe
@never_cache
def wall(request: ASGIRequest) -> HttpResponse:
    devices = attached_devices(described=False, or_held=True)
    newest_first = Session.objects.open().described().order_by("-created_at")
    prefetch_related_objects(devices, Prefetch("sessions", newest_first, to_attr="open_sessions"))
    context: dict[str, object] = {
        "cards": [{"device": device, "controller": leases.controller_of(device.pk)} for device in devices],
        "is_solo": len(devices) == 1 and devices[0].state == Device.READY,
        "server_url": site.url,
        "adb_fault": adb_fault(),
    }
    if context["is_solo"]:
        pk = devices[0].pk
        session, hold = newest_first.filter(device_id=pk).first(), leases.holds_on([pk]).get(pk)
        may = allowed(caller_of(request.scope), session, hold, leases.controller_of(pk))
        context |= {"is_taken": not may["touch"], "own_session": may["use_session"] and session}
    return render(request, "dashboard/wall.html", context)


@require_safe
@never_cache
def session_list(request: HttpRequest) -> HttpResponse:
    open_first = Session.objects.order_by(F("closed_at").desc(nulls_first=True), "-created_at")
    page = Paginator(open_first.values_list("pk", flat=True), _SESSIONS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    # As in the timeline, a step that crashed the app counts as that alone.
    no_crash = Q(trace__steps__crashed=False)
    failed = no_crash & Q(trace__steps__exit_code__in=[ExitCode.FAILED, ExitCode.USAGE])
    undetermined = no_crash & Q(trace__steps__exit_code=ExitCode.UNDETERMINED)
    # Steps are counted only for the page's sessions.
    sessions = (
        open_first.filter(pk__in=list(page))
        .described()
        .annotate(
            step_count=Count("trace__steps"),
            failed=Count("trace__steps", filter=failed),
            undetermined=Count("trace__steps", filter=undetermined),
            crashed=Count("trace__steps", filter=Q(trace__steps__crashed=True)),
            last_step_at=Max("trace__steps__finished_at"),
        )
    )
    return render(request, "dashboard/sessions.html", {"page": page, "sessions": sessions})


@require_safe
@never_cache
def device_page(request: HttpRequest, device_id: int) -> HttpResponse:
    context = {"device": get_object_or_404(Device, pk=device_id), "is_live": True}
    return render(request, "dashboard/workbench.html", context)


@page_for(Role.OPERATOR)
@require_safe
@never_cache
def manage_page(request: HttpRequest, device_id: int) -> HttpResponse:
    """A device's apps, files and settings. Its script does everything through the commands."""
    context = {"device": get_object_or_404(Device, pk=device_id), "switches": _SWITCHES}
    return render(request, "dashboard/device.html", context)


@require_safe
@never_cache
def session_page(request: HttpRequest, session_id: str) -> HttpResponse:
    session = get_object_or_404(Session, pk=session_id)
    context = {"device": session.device, "session": session, "is_live": not session.closed_at}
    return render(request, "dashboard/workbench.html", context)


@require_safe
@never_cache
def dump_page(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/dump.html")
