"""The page of a device's apps, files and settings. Its script does everything through the commands."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.core.permissions import Role, page_for
from devices.models import Device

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


@page_for(Role.OPERATOR)
@require_safe
@never_cache
def manage(request: HttpRequest, device_id: int) -> HttpResponse:
    context = {"device": get_object_or_404(Device, pk=device_id), "switches": _SWITCHES}
    return render(request, "dashboard/device.html", context)
