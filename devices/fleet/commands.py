"""Commands about devices themselves."""

from datetime import datetime

from django.conf import settings

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Model, Output, quoted, when_present
from agentweb.core.site import site
from agentweb.core.table import Where, command
from devices.fleet import leases
from devices.fleet.lookup import NO_DEVICE_HINT, adb_fault, attached_devices
from devices.models import Device


class Holder(Model):
    name: str
    since: datetime
    lapses_at: datetime
    """When the device is free for others, unless it is used before."""


class DeviceEntry(Model):
    """`sdk_version`, `is_rooted` and `is_emulator` are strings, as android-emu-agent's are."""

    serial: str
    address: str
    """What `--device` takes: the serial, with @WORKER where two workers have that serial."""
    worker: str
    model: str
    sdk_version: str
    is_rooted: str
    is_emulator: str
    state: str
    """adb's word for it. Only `device` is usable."""
    virtual: bool
    """It is agentweb's virtual phone, not Android."""
    free: bool
    """It is ready, and nobody holds it or has taken it over."""
    holder: Holder | None = when_present("Whose sessions hold it.")
    taken_over_by: str | None = when_present("Who controls it in the dashboard.")
    remedy: str | None = when_present("What to do about a device that is not usable.")

    @classmethod
    def of(
        cls, device: Device, hold: leases.Hold | None, controller: leases.Controller | None
    ) -> "DeviceEntry":
        return cls(
            serial=device.serial,
            address=device.address,
            worker=device.worker.name,
            model=device.model or "unknown",
            sdk_version=str(device.sdk or "unknown"),
            is_rooted=str(device.is_rooted),
            is_emulator=str(device.is_emulator),
            state=device.state,
            virtual=device.is_virtual,
            free=device.state == Device.READY and not (hold or controller),
            holder=Holder(name=hold.name, since=hold.since, lapses_at=hold.lapses_at) if hold else None,
            taken_over_by=controller.name if controller else None,
            remedy=device.remedy,
        )

    def line(self) -> str:
        where = f" worker={self.worker}" if settings.TEAM else ""
        held = (
            f"  held by {self.holder.name} until {leases.moment_text(self.holder.lapses_at)}"
            if self.holder
            else ""
        )
        held += f"  taken over by {self.taken_over_by}" if self.taken_over_by else ""
        if self.remedy:
            return f"{self.address} {where} {self.state}: {self.remedy}{held}"
        facts = f"model={quoted(self.model)[1:-1]} sdk={self.sdk_version} root={self.is_rooted}"
        return (
            f"{self.address}  {facts} emulator={self.is_emulator}{where}{' (virtual)' * self.virtual}{held}"
        )


class DeviceList(Output):
    devices: list[DeviceEntry]

    def lines(self) -> list[str]:
        return [device.line() for device in self.devices] or [f"No device is attached. {NO_DEVICE_HINT}"]


@command("device list", "/devices", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_devices(call: Call, args: Input) -> DeviceList:
    """List the attached devices, with who holds each, and the remedy for any that is not ready."""
    return describe_devices()


def describe_devices() -> DeviceList:
    devices = attached_devices()
    ids = [device.pk for device in devices]
    holds, controllers = leases.holds_on(ids), leases.controllers_of(ids)
    entries = [DeviceEntry.of(device, holds.get(device.pk), controllers.get(device.pk)) for device in devices]
    return DeviceList(devices=entries, warning=adb_fault(), url=f"{site.url}/")
