"""`session …` and `device release`."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from agentweb.core.calls import Call, Job, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Caller, Role
from agentweb.core.schema import Done, Flags, Input, Model, Output, RestOnly
from agentweb.core.table import Where, command
from devices.control import waking
from devices.fleet import leases
from devices.fleet.free_devices import Kind, Wanted
from devices.fleet.lookup import choose_device, route_to
from sessions_app.models import Session, page_of
from sessions_app.session import claiming, lease_keeper, lifecycle
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.session.commands.tracing import ArchivedTrace, archived
from traces.history import tracing

_USUAL_WAIT_MS = 600_000

Sdk = Annotated[int, Field(ge=1, le=1000)]
Name = Annotated[str, Field(min_length=1, max_length=255)]


class StartInput(RoutedInput):
    device_serial: Annotated[str | None, Flags("--device", "-d")] = None
    """The device. It may be left out when exactly one is attached, or any free one will do."""
    free: bool = False
    """Take any device that nobody holds, you included. Each option below implies it."""
    wait: bool = False
    """If none is free, wait for one."""
    timeout_ms: Annotated[int, Field(ge=0, le=86_400_000)] | None = None
    """Wait this long. With --wait alone, 10 minutes."""
    sdk: Sdk | None = None
    """Only this API level."""
    min_sdk: Sdk | None = None
    """Only this API level or a later one."""
    model: Name | None = None
    """Only a model with this in its name, in any letter case."""
    kind: Kind | None = None
    """Only emulators, only physical devices, or only virtual phones."""
    worker: Name | None = None
    """Only this worker's devices."""
    agent: Annotated[str, Field(pattern=r"^[!-~]{0,64}$"), RestOnly()] = ""
    """A name for the MCP client that it is for. With one, a device that you already hold counts as busy."""

    def wanted(self) -> Wanted | None:
        """None if the caller would share the device with their other sessions."""
        filters = self.sdk, self.min_sdk, self.model, self.kind, self.worker
        is_asked = self.free or self.wait or self.timeout_ms is not None or any(filters)
        return Wanted(self.device_serial or None, *filters) if is_asked else None

    def patience_s(self) -> float:
        return (_USUAL_WAIT_MS * self.wait if self.timeout_ms is None else self.timeout_ms) / 1000

    def wants_news(self) -> bool:
        """Its text is the id alone, so a crash or a toast in its reply would be lost."""
        return False

    async def locate(self, job: Job) -> Route:
        if wanted := self.wanted():
            return await claiming.free_device_route(job, wanted, self.patience_s())
        return route_to(await in_thread(choose_device, self.device_serial))


class Started(Done):
    session_id: str
    device_serial: str
    device_address: str
    """What `--device` takes: the serial, with @WORKER where two workers have that serial."""
    worker: str
    generation: int = 0

    def lines(self) -> list[str]:
        return [self.session_id]

    def text(self) -> str:
        """Scripts take the whole output for the id. A snapshot says again that the device is locked."""
        return super().text() if self.error else f"{self.session_id}\n"

    def headline(self) -> str:
        return f"started on {self.device_serial}"


@command("session start", "/sessions/start", where=Where.LANE, listeners=(claiming.FreeOnFailure(),))
def start(call: SessionCall, args: StartInput) -> Started:
    """Open a session on a device, and print its id."""
    device = call.phone.device
    leases.require_no_other_holder(device.pk, call.caller)
    # Started first, so that a device that cannot be automated leaves no session behind.
    with call.phone.held():
        call.phone.automation.ensure_started(call.deadline)
        call.deadline.check()
        claim = call.job.diagnostic_id if args.wanted() else ""
        session = lifecycle.open_session(device, call.caller, claim=claim, agent=args.agent)
    # The debugger of a session that has made way must let go of its app.
    lease_keeper.give_up_lost()
    call.enter(session.id)
    warning = _wake(call)
    return Started(
        session_id=session.id,
        device_serial=device.serial,
        # Read afresh, since the worker's own row caches its address.
        device_address=lifecycle.find_open(session.id).device.address,
        worker=call.job.route.worker,
        url=page_of(session.id),
        warning=warning,
    )


def _wake(call: SessionCall) -> str | None:
    """The session is open by now, so its id must be given whatever becomes of this."""
    try:
        cause = waking.wake(call)
    except CommandError as fault:
        return f"The device could not be woken: {fault.message}"
    return f"{cause.why.capitalize()}. {cause.remediation}" if cause else None


class Stopped(Done):
    session_id: str
    debugger_cleaned: bool = False
    trace: ArchivedTrace | None = None
    """The trace that was active, as `trace stop` gives it."""

    def lines(self) -> list[str]:
        return ["✓ Done", *([f"Trace {self.trace.line()}"] if self.trace else [])]

    def headline(self) -> str:
        return "stopped"


@command("session stop", "/sessions/stop", where=Where.LANE)
def stop(call: SessionCall, args: SessionInput) -> Stopped:
    """Close a session and free its device. Its history stays."""
    debugging = "debugger" in call.session.listeners
    call.record_crashes_so_far()
    ended = tracing.end(call.session.recorder) if call.session.recorder.started else None
    call.close()
    trace = archived(call, ended) if ended else None
    return Stopped(
        session_id=call.session.id, debugger_cleaned=debugging, trace=trace, url=page_of(call.session.id)
    )


class SessionEntry(Model):
    session_id: str
    device_serial: str
    device_address: str
    """What `--device` takes: the serial, with @WORKER where two workers have that serial."""
    worker: str
    owner: str
    mine: bool
    agent: str
    """The MCP client that it was opened for, if any."""
    lapsed: bool
    """It has been idle so long that whoever asks for its device gets it, which closes the session."""
    generation: int
    created_at: datetime
    url: str | None = None

    def line(self) -> str:
        notes = f" owner={self.owner}" * (not self.mine) + " (lapsed)" * self.lapsed
        notes += " (MCP)" * bool(self.agent)
        return (
            f"{self.session_id}  device={self.device_address} generation={self.generation}{notes} {self.url}"
        )


class SessionInfo(SessionEntry, Output):
    def lines(self) -> list[str]:
        return [self.line()]


class SessionList(Output):
    sessions: list[SessionEntry]

    def lines(self) -> list[str]:
        return [session.line() for session in self.sessions] or ["No session is open."]


def _entry(session: Session, caller: Caller) -> dict[str, Any]:
    return {
        "session_id": session.id,
        "device_serial": session.device.serial,
        "device_address": session.device.address,
        "worker": session.device.worker.name,
        "owner": session.owner.get_username(),
        "mine": session.owner_id == caller.user_id,
        "agent": session.agent,
        "lapsed": session.has_lapsed,
        "generation": session.generation,
        "created_at": session.created_at,
        "url": page_of(session.id),
    }


@command("session list", "/sessions", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_sessions(call: Call, args: Input) -> SessionList:
    """List the open sessions, of every user."""
    sessions = Session.objects.open().described().order_by("created_at")
    return SessionList(sessions=[SessionEntry(**_entry(session, call.caller)) for session in sessions])


@command("session info", "/sessions/{session_id}", method="GET", where=Where.WEB, role=Role.VIEWER)
def info(call: Call, args: SessionInput) -> SessionInfo:
    """Show an open session. In the route, `-` stands for your only one."""
    if args.session_id is None or args.session_id == "-":
        return SessionInfo(**_entry(lifecycle.only_session_of(call.caller), call.caller))
    return SessionInfo(**_entry(lifecycle.find_open(args.session_id), call.caller))


class ReleaseInput(Input):
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """The device. It may be left out when exactly one is attached."""


class Released(Done):
    serial: str
    closed_sessions: list[str]

    def lines(self) -> list[str]:
        closed = f"Closed {', '.join(self.closed_sessions)}" if self.closed_sessions else "It had no session"
        return [f"✓ Released {self.serial}. {closed}."]


@command("device release", "/devices/release", where=Where.WEB)
async def release(call: Call, args: ReleaseInput) -> Released:
    """Close a device's sessions and end its takeover, even if its worker is down. Others' need an admin."""
    device = await in_thread(lambda: choose_device(args.serial, in_any_state=True, or_held=True))
    call.job.route = Route(device.worker.name, device.pk, device.serial)
    closed = await in_thread(lifecycle.release, device, call.caller)
    warning = await lease_keeper.tell_worker(device, closed)
    return Released(serial=device.serial, closed_sessions=closed, warning=warning)
