"""`session …`, and the server's health."""

import os
from datetime import datetime
from typing import Annotated, Literal

from agentweb import __version__
from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Input, Model, Output
from agentweb.core.table import Where, command
from devices.lookup import adb_fault, attached_devices
from devices.models import Device
from sessions_app import lifecycle
from sessions_app.calls import NewSessionCall, SessionCall, SessionInput
from sessions_app.commands.tracing import ArchivedTrace, stop_and_archive
from sessions_app.models import Session, page_of


class StartInput(Input):
    device_serial: Annotated[str | None, Flags("--device", "-d")] = None
    """The device. It may be left out when exactly one is attached."""


class Started(Done):
    session_id: str
    device_serial: str
    generation: int = 0

    def lines(self) -> list[str]:
        return [self.session_id]

    def headline(self) -> str:
        return f"started on {self.device_serial}"


@command("session start", "/sessions/start", where=Where.LANE)
def start(call: NewSessionCall, args: StartInput) -> Started:
    """Open a session on a device, and print its id."""
    # Started first, so that a device that cannot be automated leaves no session behind.
    with call.phone.held():
        call.phone.automation.ensure_started(call.deadline)
        call.deadline.check()
        session = lifecycle.open_session(call.phone.device, call.caller)
    call.enter(session.id)
    return Started(session_id=session.id, device_serial=call.phone.serial, url=page_of(session.id))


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
    debugging = "debugger" in call.session.companions
    call.record_crashes_so_far()
    trace = stop_and_archive(call) if call.session.recorder.started else None
    call.close()
    return Stopped(
        session_id=call.session.id, debugger_cleaned=debugging, trace=trace, url=page_of(call.session.id)
    )


class SessionEntry(Model):
    session_id: str
    device_serial: str
    generation: int
    created_at: datetime
    url: str | None = None

    def line(self) -> str:
        return f"{self.session_id}  device={self.device_serial} generation={self.generation} {self.url}"


class SessionInfo(SessionEntry, Output):
    def lines(self) -> list[str]:
        return [self.line()]


class SessionList(Output):
    sessions: list[SessionEntry]

    def lines(self) -> list[str]:
        return [session.line() for session in self.sessions] or ["No session is open."]


def _entry(session: Session) -> SessionEntry:
    return SessionEntry(
        session_id=session.id,
        device_serial=session.device.serial,
        generation=session.generation,
        created_at=session.created_at,
        url=page_of(session.id),
    )


@command("session list", "/sessions", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_sessions(call: Call, args: Input) -> SessionList:
    """List the open sessions."""
    sessions = Session.objects.open().select_related("device").order_by("created_at")
    return SessionList(sessions=[_entry(session) for session in sessions])


@command("session info", "/sessions/{session_id}", method="GET", where=Where.WEB, role=Role.VIEWER)
def info(call: Call, args: SessionInput) -> SessionInfo:
    """Show an open session. In the route, `-` stands for the only one."""
    found = lifecycle.find_open(None if args.session_id == "-" else args.session_id)
    return SessionInfo(**vars(_entry(found)))


class DeviceHealth(Model):
    adb_ok: bool
    u2_ok: bool
    """Whether its automation server runs and answered the last call. None runs on an idle device."""
    last_check: datetime
    error: str | None


class Health(Output):
    status: Literal["ok", "degraded"]
    """Degraded when adb cannot be reached, or a device with an open session is in trouble."""
    version: str = __version__
    pid: int
    running: bool = True
    active_sessions: int
    devices: dict[str, DeviceHealth]

    def lines(self) -> list[str]:
        return [
            f"{self.status}: version {self.version}, pid {self.pid}, {self.active_sessions} open sessions"
        ]


@command("health", "/health", method="GET", where=Where.WEB, role=Role.VIEWER)
def health(call: Call, args: Input) -> Health:
    """Show whether the server and its devices are well."""
    in_use = [session.device for session in Session.objects.open().select_related("device")]
    devices = {device.serial: _health_of(device) for device in [*in_use, *attached_devices(described=False)]}
    fault = adb_fault()
    return Health(
        status="degraded" if fault or any(devices[device.serial].error for device in in_use) else "ok",
        pid=os.getpid(),
        active_sessions=len(in_use),
        devices=devices,
        warning=fault,
    )


def _health_of(device: Device) -> DeviceHealth:
    ready = device.state == Device.READY
    return DeviceHealth(
        adb_ok=ready,
        u2_ok=ready and device.automation_answers,
        last_check=device.changed_at,
        error=(device.automation_fault or None) if ready else f"{device.state}: {device.remedy}",
    )
