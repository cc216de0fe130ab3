"""Finds the device that a caller means, from the database."""

import time
from collections import Counter

from django.conf import settings
from django.db.models import Q

from agentweb.core.calls import Route
from agentweb.core.errors import Code, CommandError
from devices.models import Device, Lease, Worker
from devices.states import offline

NO_DEVICE_HINT = "Plug in a phone with USB debugging on, start an emulator, or run `agentweb virtual run`."
_PROBE_WAIT_S = 2.0


def attached_devices(
    *, described: bool = True, only: str | None = None, or_held: bool = False
) -> list[Device]:
    """Lists devices, ready ones first. It waits briefly for new ones, or `only` one, to be probed.

    With `or_held`, an unplugged device counts while a session is open on it.
    """
    listed = ~Q(state=Device.ABSENT)
    if or_held:
        listed |= Q(pk__in=Lease.objects.filter(claim="").values("device"))
    give_up_at = time.monotonic() + (_PROBE_WAIT_S if described else 0)
    while True:
        devices = list(Device.objects.filter(listed).select_related("worker"))
        awaited = (d for d in devices if d.state == Device.READY and (only is None or d.is_named(only)))
        if time.monotonic() >= give_up_at or all(device.probed for device in awaited):
            break
        time.sleep(0.02)
    alike = Counter(device.serial for device in devices)
    for device in devices:
        device.address = device.serial if alike[device.serial] == 1 else device.full_address
    return sorted(devices, key=lambda device: (device.state != Device.READY, device.address))


def adb_fault() -> str | None:
    worker = Worker.objects.filter(is_alive=True).exclude(adb_fault="").first()
    if worker is None:
        return None
    return f"On {worker.name}: {worker.adb_fault}" if settings.TEAM else worker.adb_fault


def choose_worker(name: str | None) -> Worker:
    """The worker with this name or, without one, the only worker that runs."""
    running = list(Worker.objects.filter(is_alive=True).order_by("name"))
    names = ", ".join(worker.name for worker in running)
    candidates = [worker for worker in running if name in (None, worker.name)]
    if not candidates:
        raise CommandError(
            Code.WORKER_LOST,
            f"No worker named {name[:100]!r} is running." if name else "No worker is running.",
            f"Use one that is: {names}." if running else "Start `agentweb worker` on a host with devices.",
        )
    if len(candidates) > 1:
        raise CommandError(
            Code.TARGET_REQUIRED, f"Several workers are running: {names}.", "Choose one with --worker NAME."
        )
    return candidates[0]


def route_to(device: Device, session_id: str = "") -> Route:
    return Route(device.worker.name, device.pk, device.serial, session_id)


def choose_device(serial: str | None, *, in_any_state: bool = False, or_held: bool = False) -> Device:
    """The device with this SERIAL or SERIAL@WORKER or, without one, the only device that is ready."""
    devices = attached_devices(described=not in_any_state, only=serial or None, or_held=or_held)
    ready = [device for device in devices if device.state == Device.READY]
    named = [device for device in devices if device.is_named(serial)]
    candidates = named if serial else ready or devices
    serials = [device.address for device in ready]
    if len(named) > 1:
        addresses = [device.address for device in named]
        raise CommandError(
            Code.TARGET_REQUIRED,
            f"{len(named)} workers have a {serial}: {', '.join(addresses)}.",
            "Choose one with --device SERIAL@WORKER.",
            serials=addresses,
        )
    if not candidates:
        # In a team, the fault may be on a host that has nothing to do with this device.
        if not devices and (fault := adb_fault()):
            raise CommandError(Code.ADB_NOT_FOUND, "adb cannot be reached.", fault)
        raise CommandError(
            Code.DEVICE_OFFLINE,
            f"{serial[:100]!r} is not attached." if serial else "No device is attached.",
            f"Use one that is: {', '.join(serials)}." if serials else NO_DEVICE_HINT,
            serial=serial,
        )
    if candidates[0].state != Device.READY and not in_any_state:
        raise offline(candidates[0].address, candidates[0].state)
    if len(candidates) > 1:
        addresses = [device.address for device in candidates]
        raise CommandError(
            Code.TARGET_REQUIRED,
            f"{len(candidates)} devices are attached: {', '.join(addresses)}.",
            "Choose one with --device SERIAL or ANDROID_SERIAL.",
            serials=addresses,
        )
    return candidates[0]
