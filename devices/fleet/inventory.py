"""A worker's devices, kept in step with adb's list."""

import logging
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from adbutils import AdbError
from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models.functions import Now

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.core.periodic import Periodic
from devices.adb.link import hang_up
from devices.adb.privileges import offered_root
from devices.adb.server import AdbServer
from devices.fleet import work
from devices.fleet.phone import Phone, announce_change
from devices.fleet.signals import connected
from devices.models import Device, Worker
from devices.parsers.device_list import Listed, parse_device_list
from devices.parsers.properties import parse_properties
from devices.states import offline

logger = logging.getLogger(__name__)

# After `adb kill-server`, its user gets this long to start their own before we start one.
_RESTART_AFTER_S = 2.0
_RECHECK_EVERY_S = 0.5
_SWEEP_EVERY_S = 30.0
_ASK_AGAIN_AFTER_S = 5.0
_KNOWN_HERE = [
    *("state", "probed", "model", "sdk", "is_rooted", "is_emulator", "is_virtual"),
    *("runs_our_automation", "automation_answers", "automation_fault"),
]


class Fleet:
    def __init__(self) -> None:
        self.adb = AdbServer()
        self._phones: dict[str, Phone] = {}
        self._tracking: socket.socket | None = None
        self._stopping = threading.Event()
        self._listed_once = threading.Event()
        self._tracker: threading.Thread | None = None
        self._sweeper: Periodic | None = None

    def start(self, worker_name: str) -> None:
        """Returns once the database shows what is attached, or why that cannot be known."""
        self._worker, _ = Worker.objects.get_or_create(name=worker_name)
        if not settings.TEAM:
            # A team's backup brings rows of workers that this server will never hear from.
            others = Worker.objects.exclude(pk=self._worker.pk)
            others.update(is_alive=False)
            Device.objects.filter(worker__in=others).update(state=Device.ABSENT)
            Worker.objects.filter(pk=self._worker.pk).update(is_alive=True)
        self._worker.devices.update(state=Device.ABSENT, automation_answers=False, automation_fault="")
        self._phones = {device.serial: Phone(device) for device in self._worker.devices.all()}
        self._tracker = _spawn("adb-tracker", self._track)
        self._sweeper = Periodic(self._sweep, min(_SWEEP_EVERY_S, settings.AUTOMATION_IDLE_S / 2)).start()
        self._listed_once.wait()

    def stop(self) -> None:
        self._stopping.set()
        if self._sweeper:
            self._sweeper.stop()
        if self._tracking:
            hang_up(self._tracking)
        for closing in [_spawn("shut-down", phone.shut_down) for phone in self.phones()]:
            closing.join(timeout=5)
        if self._tracker:
            self._tracker.join(timeout=5)

    def phones(self) -> list[Phone]:
        return list(self._phones.values())

    def phone(self, serial: str) -> Phone:
        if serial not in self._phones:
            raise offline(serial, Device.ABSENT)
        return self._phones[serial]

    def reconcile(self) -> None:
        """Rewrites the rows that missed a change, as when the database was away or took us for lost."""
        for stored in self._worker.devices.values("serial", *_KNOWN_HERE):
            if not self._stopping.is_set() and (phone := self._phones.get(stored["serial"])):
                known = {name: getattr(phone.device, name) for name in _KNOWN_HERE}
                if differing := {name: value for name, value in known.items() if stored[name] != value}:
                    Device.objects.filter(pk=phone.device.pk).update(changed_at=Now(), **differing)
                    announce_change()

    def _track(self) -> None:
        while not self._stopping.is_set():
            try:
                self.adb.ensure_running()
                self._follow_list()
            except CommandError as fault:
                with suppress(DatabaseError):
                    self._set_fault(f"{fault.message} {fault.remediation}")
            except (AdbError, OSError, ValueError):
                pass  # The adb server has gone, or we hung up on it.
            except Exception:
                logger.exception("Following adb's device list failed")
            if self._stopping.is_set():
                return
            with suppress(Exception):
                self._apply([])
            self._listed_once.set()
            for _ in range(10):
                if self._stopping.wait(_RESTART_AFTER_S / 10) or self.adb.answers():
                    break

    def _follow_list(self) -> None:
        with self.adb.client.make_connection() as tracking:
            self._tracking = tracking.conn
            tracking.send_command("host:track-devices-l")
            tracking.check_okay()
            self._set_fault("")
            news = select.poll()
            news.register(tracking.conn, select.POLLIN)
            while not self._stopping.is_set():
                # Older adb servers do not announce that an offline device has become unauthorised.
                unready = any(
                    phone.link.state not in (Device.READY, Device.ABSENT) for phone in self.phones()
                )
                if news.poll(_RECHECK_EVERY_S * 1000 if unready else None):
                    self._apply(parse_device_list(tracking.read_string_block()))
                else:
                    self._apply(self._list_now())
                self._listed_once.set()

    def _list_now(self) -> list[Listed]:
        with self.adb.client.make_connection() as asking:
            asking.send_command("host:devices-l")
            asking.check_okay()
            return parse_device_list(asking.read_string_block())

    def _set_fault(self, fault: str) -> None:
        if Worker.objects.filter(pk=self._worker.pk).exclude(adb_fault=fault).update(adb_fault=fault):
            announce_change()

    def _apply(self, listed: list[Listed]) -> None:
        # While a device reconnects, adb may list it twice. The ready entry is the one to use.
        entries = {entry.serial: entry for entry in sorted(listed, key=lambda e: e.state == Device.READY)}
        for serial in entries.keys() - self._phones.keys():
            self._phones[serial] = Phone(self._worker.devices.get_or_create(serial=serial)[0])
        for phone in self.phones():
            entry = entries.get(phone.serial, Listed(phone.serial, Device.ABSENT, 0))
            if (entry.state, entry.transport_id) == (phone.link.state, phone.link.transport_id):
                continue
            phone.connections += entry.state == Device.READY
            phone.link.transport_id, phone.link.state = entry.transport_id, entry.state
            phone.update(state=entry.state, probed=False)
            if entry.state == Device.READY:
                # On its own thread, so that a device that hangs hides no other.
                _spawn("probe", _probe, phone)

    def _sweep(self) -> None:
        with suppress(DatabaseError):
            self.reconcile()
        for phone in self.phones():
            if phone.link.state == Device.READY and phone.automation.status.ours:
                _spawn("rest", phone.rest_if_unused)


def _probe(phone: Phone) -> None:
    """Reads a new device's properties. One that does not answer is usable meanwhile, and is asked again."""
    transport_id, facts = phone.link.transport_id, _facts_of(phone)
    phone.update(probed=True, **facts)
    phone.rest_if_unused()
    work.clean_up_after_interrupted(phone)
    connected.send_robust(Phone, phone=phone)
    while not facts:
        time.sleep(_ASK_AGAIN_AFTER_S)
        if (phone.link.state, phone.link.transport_id) != (Device.READY, transport_id):
            return
        if facts := _facts_of(phone):
            phone.update(**facts)


def _facts_of(phone: Phone) -> dict[str, object]:
    facts: dict[str, object] = {}
    with suppress(CommandError):
        properties = parse_properties(phone.link.shell("getprop", Deadline.after(10)).output)
        sdk = properties.get("ro.build.version.sdk", "")
        facts = {
            "model": properties.get("ro.product.model", "")[:255],
            "sdk": int(sdk) if sdk.isdecimal() else None,
            "is_emulator": "1" in (properties.get("ro.kernel.qemu"), properties.get("ro.boot.qemu")),
            "is_virtual": properties.get("ro.agentweb.virtual") == "1",
        }
        facts["is_rooted"] = offered_root(phone.link, Deadline.after(5)) is not None
    return facts


def _spawn(name: str, task: Callable[..., None], *args: object) -> threading.Thread:
    def run() -> None:
        try:
            task(*args)
        finally:
            connection.close()

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread


fleet = Fleet()
