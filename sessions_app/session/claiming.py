"""Sets a free device aside for a session that is about to open, on the web side."""

import asyncio
from contextlib import suppress
from weakref import WeakValueDictionary

from agentweb.core.calls import Call, Job, Listener, Route
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Output
from devices.fleet import free_devices, leases
from devices.fleet.free_devices import Wanted
from devices.fleet.lookup import route_to
from devices.fleet.phone import announce_change
from devices.models import Device
from sessions_app.session import lifecycle

MAX_WAITING = 200
_LOOK_EVERY_S = 0.25

# Those who wait for the same devices stand in line, and only the first of them looks.
_lines: WeakValueDictionary[Wanted, asyncio.Lock] = WeakValueDictionary()
_waiting: set[str] = set()


class FreeOnFailure(Listener[Call]):
    """Frees the device that was set aside, if its session did not open."""

    def conclude(self, call: Call, output: Output) -> None:
        if output.error:
            leases.drop_claim(call.job.diagnostic_id)


async def free_device_route(job: Job, wanted: Wanted, wait_s: float) -> Route:
    """Sets a free device aside, and routes to it. Callers who ask at once get different devices."""
    devices = await in_thread(_matching, wanted)
    has_line = wait_s > 0 and wanted in _lines
    device = None if has_line else await in_thread(_set_aside, job, devices)
    if device is None and wait_s:
        device = await _wait_for_one(job, wanted, wait_s, takes_virtual=devices[0].is_virtual)
    if device is None:
        next_step = "Wait longer, with --timeout-ms." if wait_s else "Add --wait to wait for one."
        raise await in_thread(lambda: free_devices.none_is_free(_matching(wanted), next_step))
    return route_to(device)


def _matching(wanted: Wanted) -> list[Device]:
    if devices := free_devices.matching(wanted):
        return devices
    raise free_devices.none_matches()


async def _wait_for_one(job: Job, wanted: Wanted, wait_s: float, *, takes_virtual: bool) -> Device | None:
    """The virtual phone does not stand in for a real one that goes away meanwhile."""
    if len(_waiting) >= MAX_WAITING:
        message = f"{MAX_WAITING} callers are already waiting for a device."
        raise CommandError(Code.QUEUE_FULL, message, "Try again later, or attach more devices.")

    def look() -> Device | None:
        return _set_aside(
            job, [d for d in free_devices.matching(wanted) if takes_virtual or not d.is_virtual]
        )

    loop, line = asyncio.get_running_loop(), _lines.setdefault(wanted, asyncio.Lock())
    give_up_at = loop.time() + min(wait_s, job.deadline.remaining_s() - _LOOK_EVERY_S)
    _waiting.add(job.diagnostic_id)
    try:
        # A look is never cut short, or the device that it found would stay set aside for nobody.
        async with asyncio.timeout_at(give_up_at):
            await line.acquire()
        try:
            while True:
                if (device := await in_thread(look)) or loop.time() >= give_up_at:
                    return device
                await asyncio.sleep(_LOOK_EVERY_S)
        finally:
            line.release()
    except TimeoutError:
        return None
    finally:
        _waiting.discard(job.diagnostic_id)


def _set_aside(job: Job, devices: list[Device]) -> Device | None:
    for device in free_devices.free_among(devices):
        # If it is refused, somebody else was quicker.
        with suppress(CommandError):
            lifecycle.acquire(device, job.caller, unshared=True, claim=job.diagnostic_id)
            announce_change()
            return device
    return None
