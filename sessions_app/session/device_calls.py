"""For commands that work on a device with or without a session."""

from typing import Annotated

from agentweb.core.calls import Job, Route
from agentweb.core.database import in_thread
from agentweb.core.permissions import Caller
from agentweb.core.schema import Done, Flags
from devices.fleet.lookup import route_to
from sessions_app.models import Session
from sessions_app.session.calls import SessionCall, SessionOrDeviceCall, SessionOrDeviceInput
from sessions_app.session.locating import may_use

# Time for a file of the largest size to cross a slow cable.
TRANSFER_S = 1800.0


class TargetInput(SessionOrDeviceInput):
    session_id: Annotated[str | None, Flags("--session", "-s")] = None
    """The session. With neither this nor a device, your only open session, or else the only device."""


class OnDevice(Done):
    serial: str


class ChangingCall(SessionCall):
    """A change to a device with exactly one open session is a step of that session, however it was aimed."""

    @classmethod
    async def locate(cls, job: Job) -> Route:
        route = await SessionOrDeviceCall.locate(job)
        return route if route.session_id else await in_thread(_through_only_session, route, job.caller)

    @property
    def has_session(self) -> bool:
        return bool(self.job.route.session_id)


def _through_only_session(route: Route, caller: Caller) -> Route:
    sessions = Session.objects.open().filter(device_id=route.device_id).select_related("device__worker")[:2]
    if len(sessions) == 1 and may_use(caller, sessions[0].owner_id, route.device_id):
        return route_to(sessions[0].device, sessions[0].id)
    return route
