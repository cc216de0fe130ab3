"""Finds the device that a caller means, from the database."""

import time

from agentweb.core.calls import Route
from agentweb.core.errors import Code, CommandError
from devices.models import Device, Worker
from devices.states import offline

NO_DEVICE_HINT = "Plug in a phone with USB debugging on, start an emulator, or run `agentweb virtual run`."
_PROBE_WAIT_S = 2.0


def attached_devices(*, described: bool = True) -> list[Device]:
    """Ready ones first. One that has only just arrived is given a moment to be described."""
    give_up_at = time.monotonic() + (_PROBE_WAIT_S if described else 0)
    while True:
        devices = list(Device.objects.exclude(state=Device.ABSENT).select_related("worker"))
        if time.monotonic() >= give_up_at or all(d.probed for d in devices if d.state == Device.READY):
            return sorted(devices, key=lambda device: (device.state != Device.READY, device.serial))
        time.sleep(0.02)


def adb_fault() -> str | None:
    return Worker.objects.exclude(adb_fault="").values_list("adb_fault", flat=True).first()


def route_to(device: Device, session_id: str = "") -> Route:
    return Route(device.worker.name, device.pk, device.serial, session_id)


def choose_device(serial: str | None) -> Device:
    """The device with this serial or, without one, the only device that is ready."""
    devices = attached_devices()
    ready = [device for device in devices if device.state == Device.READY]
    candidates = [device for device in devices if device.serial == serial] if serial else ready or devices
    serials = [device.serial for device in ready]
    if not candidates:
        if fault := adb_fault():
            raise CommandError(Code.ADB_NOT_FOUND, "adb cannot be reached.", fault)
        raise CommandError(
            Code.DEVICE_OFFLINE,
            f"{serial[:100]!r} is not attached." if serial else "No device is attached.",
            f"Use one that is: {', '.join(serials)}." if serials else NO_DEVICE_HINT,
            serial=serial,
        )
    if candidates[0].state != Device.READY:
        raise offline(candidates[0].serial, candidates[0].state)
    if len(candidates) > 1:
        raise CommandError(
            Code.TARGET_REQUIRED,
            f"{len(candidates)} devices are attached: {', '.join(serials)}.",
            "Choose one with --device SERIAL or ANDROID_SERIAL.",
            serials=serials,
        )
    return candidates[0]
