"""The state of a device, its session and its control, as the head of a page shows it."""

from typing import Any

from django.db.models import Max, Q

from agentweb.core.permissions import Caller
from devices.fleet import leases
from devices.models import Device
from sessions_app.models import Session


def latest_history(device_id: int) -> int:
    """Each later session's has a higher id. A time would not do, since the worker has its own clock."""
    return Session.objects.filter(device_id=device_id).aggregate(last=Max("trace_id"))["last"] or 0


def followed_session(
    device_id: int, pinned: str | None, after_history: int, current: Session | None
) -> Session | None:
    """A device's page follows its newest open session, and keeps one that closes until another opens."""
    sessions = Session.objects.filter(device_id=device_id).select_related("owner").order_by("-created_at")
    if pinned:
        return sessions.get(pk=pinned)
    seen_open = Q(trace_id__gt=after_history) | Q(pk=current.pk if current else "")
    return sessions.filter(closed_at=None).first() or sessions.filter(seen_open).first()


def status_json(device_id: int, session: Session | None, caller: Caller, page: str) -> dict[str, Any]:
    device = Device.objects.get(pk=device_id)
    controller = leases.controller_of(device_id)
    return {
        "device": {"serial": device.address, "state": device.state, "remedy": device.remedy},
        "session": session
        and {"id": session.id, "open": not session.closed_at, "owner": session.owner.username},
        "control": controller
        and {
            "holder": controller.name,
            "mine": controller.user_id == caller.user_id,
            "here": controller.page == page,
        },
    }
