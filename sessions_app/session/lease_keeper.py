"""A session's lease, as its worker sees it: renewed by use, and given up when the database says so."""

import threading
import time

from agentweb.core.broker import app
from agentweb.core.calls import Listener
from agentweb.core.dispatch import publish
from agentweb.core.periodic import Periodic
from agentweb.core.schema import Output
from agentweb.core.table import Where
from devices.fleet import leases
from devices.fleet.calls import DeviceCall
from devices.models import Device
from sessions_app.models import Run, Session
from sessions_app.session import lifecycle
from sessions_app.session.live import LiveSession
from traces.history import tracing
from traces.recording import recorder

_LAST_COMMANDS_S = 3.0

_held: dict[str, "HeldLease"] = {}
_changing = threading.Lock()


class HeldLease(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, owner_id: int) -> None:
        self._session = session
        self._owner_id = owner_id
        self.running: set[DeviceCall] = set()

    def admit(self, call: DeviceCall) -> None:
        self.running.add(call)
        self.renew()

    def conclude(self, call: DeviceCall, output: Output) -> None:
        self.running.discard(call)

    def close(self) -> None:
        _held.pop(self._session.id, None)

    def renew(self) -> None:
        leases.renew(self._session.phone.device.pk, self._owner_id)

    def stop_work(self) -> None:
        """A command in the lane finds out at its next turn. The others are cancelled."""
        self._session.is_open = False
        for call in list(self.running):
            if call.job.command.where is not Where.LANE:
                call.deadline.cancel()

    def give_up(self) -> None:
        """Ends the session as `session stop` does: the debugger detaches, and a trace is archived."""
        session = self._session
        self.stop_work()
        give_up_at = time.monotonic() + _LAST_COMMANDS_S
        while self.running and time.monotonic() < give_up_at:
            time.sleep(0.02)
        try:
            # A flow stops its own trace, and gives it its verdict.
            if (trace := session.recorder.started) and not Run.objects.filter(trace=trace).exists():
                tracing.stop(session.recorder)
        finally:
            session.close()
            recorder.forget(session.trace_id)
            session.phone.rest_if_unused()


def begin(session: LiveSession) -> None:
    if "lease" in session.listeners:
        return
    with _changing:
        if session.is_open and "lease" not in session.listeners:
            owner_id = lifecycle.find_open(session.id).owner_id
            session.listeners["lease"] = _held[session.id] = HeldLease(session, owner_id)
    _keeper.start()


def give_up_lost() -> None:
    """Ends the sessions that another process has closed in the database."""
    closed = Session.objects.filter(pk__in=list(_held)).exclude(closed_at=None)
    for session_id in closed.values_list("pk", flat=True):
        if lease := _held.pop(session_id, None):
            lease.give_up()


@app.task(name="agentweb.released")
def released(session_ids: list[str]) -> None:
    """Stops the work of released sessions at once. If this task is lost, `keep_leases` finds them later."""
    for lease in filter(None, map(_held.get, session_ids)):
        lease.stop_work()
    _keeper.wake()


async def tell_worker(device: Device, closed: list[str]) -> str | None:
    """Tells a device's worker of the sessions that were closed without it. Returns a warning, if any."""
    if closed and device.worker.is_alive:
        try:
            await publish(device.worker.name, released, closed)
        except Exception:
            return "Its worker could not be told. It finds out by itself within a few seconds."
    return None


def keep_leases() -> None:
    for lease in list(_held.values()):
        if lease.running:
            lease.renew()
    give_up_lost()


_keeper = Periodic(keep_leases, leases.renewal_interval_s())
