"""Commands about devices themselves."""

from django.conf import settings

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Model, Output, quoted, when_present
from agentweb.core.table import Where, command
from devices.lookup import NO_DEVICE_HINT, adb_fault, attached_devices
from devices.models import Device


class DeviceEntry(Model):
    """`sdk_version`, `is_rooted` and `is_emulator` are strings, as android-emu-agent's are."""

    serial: str
    model: str
    sdk_version: str
    is_rooted: str
    is_emulator: str
    state: str
    """adb's word for it. Only `device` is usable."""
    virtual: bool
    """It is agentweb's virtual phone, not Android."""
    remedy: str | None = when_present("What to do about a device that is not usable.")

    @classmethod
    def of(cls, device: Device) -> "DeviceEntry":
        return cls(
            serial=device.serial,
            model=device.model or "unknown",
            sdk_version=str(device.sdk or "unknown"),
            is_rooted=str(device.is_rooted),
            is_emulator=str(device.is_emulator),
            state=device.state,
            virtual=device.is_virtual,
            remedy=device.remedy,
        )

    def line(self) -> str:
        if self.remedy:
            return f"{self.serial}  {self.state}: {self.remedy}"
        facts = f"model={quoted(self.model)[1:-1]} sdk={self.sdk_version} root={self.is_rooted}"
        return f"{self.serial}  {facts} emulator={self.is_emulator}{' (virtual)' if self.virtual else ''}"


class DeviceList(Output):
    devices: list[DeviceEntry]

    def lines(self) -> list[str]:
        return [device.line() for device in self.devices] or [f"No device is attached. {NO_DEVICE_HINT}"]


@command("device list", "/devices", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_devices(call: Call, args: Input) -> DeviceList:
    """List the attached devices, with the remedy for any that is not ready."""
    return describe_devices()


def describe_devices() -> DeviceList:
    entries = [DeviceEntry.of(device) for device in attached_devices()]
    return DeviceList(devices=entries, warning=adb_fault(), url=f"{settings.SITE_URL}/")
