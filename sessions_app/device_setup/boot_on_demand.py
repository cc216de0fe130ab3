"""`--boot`: a command that finds no device goes to a worker, which starts an emulator for it."""

import re
from collections.abc import Awaitable, Callable

from agentweb.core.calls import Job, Route
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from devices.emulators import booting, sdk
from devices.fleet.inventory import fleet
from devices.fleet.lookup import choose_worker, route_to

BOOT_TIMEOUT_MS = 300_000
_EMULATOR = re.compile(r"emulator-(\d{4})")


async def device_or_worker(locating: Awaitable[Route], serial: str | None, *, may_boot: bool) -> Route:
    """A route without a `device_id` asks for a boot. No emulator stands in for a phone that was named."""
    bare_serial, _, worker_name = (serial or "").partition("@")
    try:
        return await locating
    except CommandError as fault:
        if (
            not may_boot
            or fault.code is not Code.DEVICE_OFFLINE
            or (serial and not _EMULATOR.fullmatch(bare_serial))
        ):
            raise
    try:
        worker = await in_thread(choose_worker, worker_name or None)
    except CommandError as refusal:
        if refusal.code is Code.TARGET_REQUIRED:
            # The commands that boot on demand have no --worker.
            refusal.remediation = "Say where to boot, as with --device emulator-5554@WORKER."
        raise
    return Route(worker.name, serial=bare_serial)


def boot_for(
    job: Job, avd: str | None, timeout_s: float, report: Callable[[str], None] = lambda _: None
) -> None:
    """Points the job at the new emulator. If that fails there is still no device, so it is undetermined."""
    named = _EMULATOR.fullmatch(job.route.serial)
    options = booting.Options(no_window=True, port=int(named[1]) if named else None)
    try:
        emulator = booting.boot(avd or _only_avd(), job.deadline.sooner(timeout_s), options, report=report)
    except CommandError as fault:
        message = f"No device is ready, and no emulator could be started: {fault.message}"
        raise CommandError(
            Code.DEVICE_OFFLINE, message, fault.remediation, cause=fault.code.wire_name
        ) from None
    job.route = route_to(fleet.phone(emulator.serial).device)


def _only_avd() -> str:
    if len(names := sdk.list_avds()) == 1:
        return names[0]
    remediation = f"Choose one with --avd: {', '.join(names)}." if names else "Make one with `avdmanager`."
    raise CommandError(Code.TARGET_REQUIRED, f"There are {len(names)} AVDs.", remediation)
