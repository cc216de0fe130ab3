"""Whether the server and its devices are well."""

import os
from datetime import datetime
from typing import Literal

from agentweb import __version__
from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Model, Output
from agentweb.core.table import Where, command
from devices.fleet.lookup import adb_fault, attached_devices
from devices.models import Device, Worker
from sessions_app.models import Session
from traces.recording import room


class DeviceHealth(Model):
    worker: str
    adb_ok: bool
    u2_ok: bool
    """Whether its automation server runs and answered the last call. None runs on an idle device."""
    last_check: datetime
    error: str | None


class Health(Output):
    status: Literal["ok", "degraded"]
    """Degraded when a worker is lost, cannot record or cannot reach adb, or a device in use is in trouble."""
    version: str = __version__
    pid: int
    running: bool = True
    active_sessions: int
    devices: dict[str, DeviceHealth]
    """By serial, with @WORKER where two workers have that serial."""

    def lines(self) -> list[str]:
        return [
            f"{self.status}: version {self.version}, pid {self.pid}, {self.active_sessions} open sessions"
        ]


@command("health", "/health", method="GET", where=Where.WEB, role=Role.VIEWER)
def health(call: Call, args: Input) -> Health:
    """Show whether the server and its devices are well."""
    in_use = [session.device for session in Session.objects.open().described()]
    attached = attached_devices(described=False)
    devices = {device.address: _health_of(device) for device in [*in_use, *attached]}
    lost = sorted({device.worker.name for device in attached if device.state == Device.WORKER_LOST})
    fault = f"No heartbeat comes from the worker {', '.join(lost)}." if lost else adb_fault()
    workers = list(Worker.objects.filter(is_alive=True).values_list("name", flat=True))
    fault = " ".join(filter(None, [fault, *room.faults_of(workers)])) or None
    return Health(
        status="degraded" if fault or any(_health_of(device).error for device in in_use) else "ok",
        pid=os.getpid(),
        active_sessions=len(in_use),
        devices=devices,
        warning=fault,
    )


def _health_of(device: Device) -> DeviceHealth:
    ready = device.state == Device.READY
    return DeviceHealth(
        worker=device.worker.name,
        adb_ok=ready,
        u2_ok=ready and device.automation_answers,
        last_check=device.changed_at,
        error=(device.automation_fault or None) if ready else f"{device.state}: {device.remedy}",
    )
