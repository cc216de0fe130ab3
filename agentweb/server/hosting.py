"""The half that owns devices: all of `agentweb worker`, and part of `serve` when working alone."""

import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from agentweb.core import reserve
from agentweb.core.errors import Code, CommandError
from agentweb.server import startup
from agentweb.server.demo import DemoPhone

Demo = Literal["never", "always", "without-device"]

TIDY_EVERY_S = 3.0
# A new adb server lists USB devices a moment after it answers.
_USB_SCAN_S = 1.0
_ROOM_TO_START = 1 << 20
_DEMO_ATTACH_S = 15.0


class Host:
    """Starts and stops the devices. It is made before Django is set up, to start a virtual phone early."""

    def __init__(self, home: Path, demo: Demo, cleanup: ExitStack) -> None:
        self._home, self._demo, self._cleanup = home, demo, cleanup
        # Starting takes some room, so a disk that has filled meanwhile gets the reserve first.
        if reserve.shortage(home, reserve.RESERVE_BYTES) and shutil.disk_usage(home).free < _ROOM_TO_START:
            raise CommandError(Code.CANNOT_START, f"The disk of {home} is full.", "Free a few MiB of it.")
        self._phone = DemoPhone(home) if demo == "always" else None
        cleanup.callback(self._stop_phone)

    def start(self, name: str) -> str | None:
        """Returns the virtual phone's serial, if there is one."""
        from agentweb.server.celery_thread import start_worker
        from devices.fleet.inventory import fleet
        from traces.failures import bundles
        from traces.history import tracing
        from traces.recording import backlog, room, write_ahead

        # Undone in reverse: the automation servers, then the virtual phone, then adb.
        self._cleanup.callback(fleet.adb.stop_if_ours)
        self._cleanup.callback(self._stop_phone)
        self._cleanup.callback(fleet.stop)
        self._cleanup.callback(tracing.stop_all)
        self._cleanup.callback(backlog.flush)
        room.watch(name)
        startup.repeat(lambda: room.watch(name), room.LOOK_EVERY_S, self._cleanup)
        # Before the interrupted runs are closed, since these steps belong to them.
        write_ahead.recover_all()
        # First, since the fleet clears up after failed work on each device that it finds.
        close_abandoned_work(name)
        fleet.start(name)
        bundles.finish_interrupted(name)
        start_worker(name)
        if self._demo == "without-device" and not _comes(None, _USB_SCAN_S if fleet.adb.is_ours else 0):
            self._phone = DemoPhone(self._home)
        return _attach(self._phone) if self._phone else None

    def _stop_phone(self) -> None:
        if self._phone:
            self._phone.stop()


def close_abandoned_work(worker_name: str) -> None:
    from devices.fleet import work
    from sessions_app.runs import journal

    work.close_interrupted(worker_name)
    journal.finish_interrupted(worker_name)


def device_lines() -> list[str]:
    from devices.fleet.commands import describe_devices

    return describe_devices().text().splitlines()


def _attach(phone: DemoPhone) -> str:
    from adbutils import AdbError

    from devices.fleet.inventory import fleet

    serial = phone.serial()
    # It attaches itself too, but only a second after it has found no adb server.
    with suppress(AdbError, OSError):
        fleet.adb.client.connect(serial)
    _comes(serial, _DEMO_ATTACH_S)
    return serial


def _comes(serial: str | None, seconds: float) -> bool:
    from devices.fleet.inventory import fleet
    from devices.models import Device

    def is_there(device: Device) -> bool:
        return device.state != Device.ABSENT and (
            serial is None or (device.serial == serial and device.probed)
        )

    give_up_at = time.monotonic() + seconds
    while not any(is_there(phone.device) for phone in fleet.phones()):
        if time.monotonic() >= give_up_at or not fleet.adb.answers():
            return False
        time.sleep(0.02)
    return True
