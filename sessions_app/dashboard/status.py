"""The state of a device, its session and its control, as the head of a page shows it."""

from typing import Any

from django.db.models import Max, Q

from agentweb.core.permissions import Caller, Role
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
    sessions = Session.objects.described().filter(device_id=device_id).order_by("-created_at")
    if pinned:
        return sessions.get(pk=pinned)
    seen_open = Q(trace_id__gt=after_history) | Q(pk=current.pk if current else "")
    return sessions.filter(closed_at=None).first() or sessions.filter(seen_open).first()


def status_json(device_id: int, session: Session | None, caller: Caller, page: str) -> dict[str, Any]:
    device = Device.objects.get(pk=device_id)
    controller = leases.controller_of(device_id)
    hold = leases.holds_on([device_id]).get(device_id)
    return {
        "device": {"serial": device.address, "state": device.state, "remedy": device.remedy},
        "session": session
        and {
            "id": session.id,
            "open": not session.closed_at,
            "owner": session.owner.username,
            "lapsed": session.has_lapsed,
        },
        # To the minute, so that few renewals are news.
        "hold": hold
        and {"holder": hold.name, "until": hold.lapses_at.replace(second=0, microsecond=0).isoformat()},
        "may": allowed(caller, session if session and not session.closed_at else None, hold, controller),
        "control": controller
        and {
            "holder": controller.name,
            "mine": controller.user_id == caller.user_id,
            "here": controller.page == page,
        },
    }


def allowed(
    caller: Caller, session: Session | None, hold: leases.Hold | None, controller: leases.Controller | None
) -> dict[str, bool]:
    """What the server would not refuse, so that the page offers nothing else. `session` is an open one."""
    is_admin = caller.role >= Role.ADMIN
    has_control = controller is not None and controller.user_id == caller.user_id
    is_unheld = hold is None or hold.user_id == caller.user_id
    is_free = is_unheld and (has_control or controller is None)
    is_own = session is not None and session.owner_id == caller.user_id
    may = {
        "touch": has_control or is_free,
        "use_session": session is not None and (is_own or has_control),
        "start": is_free and (session is None or (session.has_lapsed and not is_own)),
        "stop": session is not None and (is_own or has_control or is_admin),
        "take_over": has_control or (controller is None and (is_unheld or is_admin)),
    }
    return {name: caller.can_operate and is_allowed for name, is_allowed in may.items()}
