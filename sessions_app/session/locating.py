"""Finds the session or the device that a caller means, on the web side."""

from typing import NamedTuple

from agentweb.core.calls import Job, Route
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from agentweb.core.session_ids import FOUND_SESSION
from devices.fleet import leases
from devices.fleet.lookup import choose_device, route_to
from sessions_app.models import Session
from sessions_app.session import lifecycle

_MAX_KNOWN = 10_000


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
        session_id = session_id.removeprefix(FOUND_SESSION)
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
    """If neither is named, it takes the caller's only session, or else the only device."""
    if serial and session_id:
        raise CommandError(Code.TARGET_REQUIRED, "Both a session and a device are named.", "Name only one.")
    if session_id:
        return await session_route(job, session_id)
    if not serial and await in_thread(Session.objects.open().filter(owner_id=job.caller.user_id).exists):
        return await session_route(job, None)
    return route_to(await in_thread(choose_device, serial))


def through_only_session(route: Route, caller: Caller) -> Route:
    """Adds the device's session, if it has exactly one and the caller may use it."""
    sessions = Session.objects.open().filter(device_id=route.device_id).select_related("device__worker")[:2]
    if len(sessions) == 1 and may_use(caller, sessions[0].owner_id, route.device_id):
        return route_to(sessions[0].device, sessions[0].id)
    return route
