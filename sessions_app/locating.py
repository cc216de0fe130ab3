"""Finds the session or the device that a caller means, on the web side."""

import asyncio
import time
from typing import NamedTuple

from agentweb.core.calls import Job, Route
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from devices import choosing, leases
from devices.lookup import choose_device, route_to
from devices.models import Device
from devices.phone import announce_change
from sessions_app import lifecycle
from sessions_app.models import Session

_MAX_KNOWN = 10_000
_LOOK_EVERY_S = 0.25


class _Known(NamedTuple):
    route: Route
    owner_id: int
    owner_name: str


# A session never changes its device or its owner, so each is looked up once.
_known: dict[str, _Known] = {}


async def session_route(job: Job, session_id: str | None) -> Route:
    caller = job.caller
    if session_id is None:
        known = _remember(await in_thread(lifecycle.only_session_of, caller))
    else:
        known = _known.get(session_id) or _remember(await in_thread(lifecycle.find_open, session_id))
    if known.owner_id == caller.user_id or (job.command.name == "session stop" and caller.role >= Role.ADMIN):
        return known.route
    if await in_thread(may_use, caller, known.owner_id, known.route.device_id):
        return known.route
    raise not_yours(known.route.session_id, known.owner_name)


def may_use(caller: Caller, owner_id: int, device_id: int) -> bool:
    """A session is for its owner, and for a person who has taken its device over."""
    return owner_id == caller.user_id or leases.has_taken_over(device_id, caller)


def not_yours(session_id: str, owner_name: str) -> CommandError:
    return CommandError(
        Code.FORBIDDEN,
        f"Session {session_id} belongs to {owner_name}.",
        "Open your own with `agentweb session start --free`. `agentweb trace show` reads any session.",
        holder=owner_name,
    )


def _remember(session: Session) -> _Known:
    if len(_known) >= _MAX_KNOWN:
        _known.clear()
    known = _Known(route_to(session.device, session.id), session.owner_id, session.owner.get_username())
    return _known.setdefault(session.id, known)


async def session_or_device_route(job: Job, session_id: str | None, serial: str | None) -> Route:
    """With neither, the caller's only session, or else the only device."""
    if serial and session_id:
        raise CommandError(Code.TARGET_REQUIRED, "Both a session and a device are named.", "Name only one.")
    if session_id:
        return await session_route(job, session_id)
    if not serial and await in_thread(Session.objects.open().filter(owner_id=job.caller.user_id).exists):
        return await session_route(job, None)
    return route_to(await in_thread(choose_device, serial))


async def free_device_route(job: Job, wanted: choosing.Wanted, wait_s: float) -> Route:
    """Sets a device aside for this job, so that callers who ask at once get different ones."""
    give_up_at = time.monotonic() + min(wait_s, job.deadline.remaining_s() - _LOOK_EVERY_S)
    if not (devices := await in_thread(choosing.matching, wanted)):
        raise await in_thread(choosing.none_matches)
    # The virtual phone does not stand in for a real one that goes away meanwhile.
    takes_virtual = devices[0].is_virtual
    while not (device := await in_thread(_set_aside, job, devices)):
        if time.monotonic() >= give_up_at:
            if not devices:
                raise await in_thread(choosing.none_matches)
            next_step = "Wait longer, with --timeout-ms." if wait_s else "Add --wait to wait for one."
            raise await in_thread(choosing.none_is_free, devices, next_step)
        await asyncio.sleep(_LOOK_EVERY_S)
        found = await in_thread(choosing.matching, wanted)
        devices = [each for each in found if takes_virtual or not each.is_virtual]
    return route_to(device)


def _set_aside(job: Job, devices: list[Device]) -> Device | None:
    for device in choosing.free_among(devices):
        try:
            lifecycle.acquire(device, job.caller, unshared=True, claim=job.diagnostic_id)
        except CommandError:
            continue  # Somebody else was quicker.
        announce_change()
        return device
    return None
