"""Puts back a session's settings when it ends or lapses, and when its device or its worker has been away.

A change that is to be put back is first marked as due, so that no failure on the way can lose it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.dispatch import receiver

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.periodic import Periodic
from agentweb.core.schema import Output
from agentweb.core.table import Where
from devices.control.switches import Unattended
from devices.fleet import leases
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Phone
from devices.fleet.signals import connected
from devices.models import Device
from sessions_app.models import Session, SettingChange
from sessions_app.session import setting_changes
from sessions_app.session.codes import SessionCode

_TAKES_S = 20.0
# The fleet waits 5 s for all that a device has to stop.
_AT_SHUT_DOWN_S = 3.0
# A device that is booting refuses for a while. After these, the next session or connection tries again.
_MOST_TRIES = 12
_AWAY = "its device or the server was away"


@dataclass
class _Watch:
    # The connection to the device on which its sessions' changes were made.
    connection: int = -1
    may_have_changes: bool = True
    # Whether the next command must see to them before it acts.
    is_urgent: bool = True
    tries: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_watches: dict[Phone, _Watch] = {}
_adding = threading.Lock()
# What each session has yet to be told. The database has it too, for after a restart.
_notices: dict[str, str] = {}


def _watch_of(phone: Phone) -> _Watch:
    with _adding:
        if phone not in _watches:
            _watches[phone] = _Watch()
            phone.before_shut_down.insert(0, partial(_at_shut_down, phone))
            _sweeper.start()
        return _watches[phone]


def _of_sessions(phone: Phone) -> QuerySet[SettingChange]:
    return SettingChange.objects.filter(device=phone.device).exclude(session=None)


def _take_from_sessions(changes: QuerySet[SettingChange], because: str) -> None:
    """Marks changes as due although their sessions may go on, and leaves word for those."""
    names: dict[str, dict[str, None]] = {}
    for session_id, name in changes.filter(is_due=False).order_by("pk").values_list("session_id", "name"):
        names.setdefault(session_id, {})[name] = None
    for session_id, lost in names.items():
        notice = f"This session's changes to {', '.join(lost)} have ended, because {because}."
        with transaction.atomic():
            changes.filter(session_id=session_id).update(is_due=True)
            if Session.objects.open().filter(pk=session_id).update(notice=notice):
                _notices[session_id] = notice


def _mark_due(phone: Phone) -> bool:
    """Returns whether any change is due."""
    watch, changes, connection = _watch_of(phone), _of_sessions(phone), phone.connections
    with watch.lock:
        if watch.connection < connection:
            untold = Session.objects.open().filter(device=phone.device).exclude(notice="")
            _notices.update(untold.values_list("pk", "notice"))
            _take_from_sessions(changes, _AWAY)
            watch.is_urgent, watch.connection, watch.tries = True, connection, 0
    ended = Q(session__lease=None) | Q(session__lease__expires_at__lte=Now())
    _take_from_sessions(changes.filter(ended), "its lease lapsed")
    return changes.filter(is_due=True).exists()


def _put_back_due(phone: Phone, seconds: float = _TAKES_S) -> str | None:
    """Call it in the device's turn. Returns a warning if any setting is left as it was."""
    watch, device = _watch_of(phone), Unattended(phone, Deadline.after(seconds))
    outcome = setting_changes.PutBack()
    try:
        if _mark_due(phone):
            outcome = setting_changes.put_back(device, _of_sessions(phone).filter(is_due=True))
    except CommandError as fault:
        outcome.failures.append(fault)
    watch.is_urgent, watch.tries = False, watch.tries + 1 if outcome.failures else 0
    watch.may_have_changes = _of_sessions(phone).exists()
    return f"{outcome.complaint} It is tried again, as by `device restore`." if outcome.failures else None


def _in_turn(phone: Phone) -> str | None:
    try:
        turn = phone.lane.join(Deadline.after(_TAKES_S))
        try:
            turn.take()
            return _put_back_due(phone)
        finally:
            turn.leave()
    except CommandError:
        _watch_of(phone).is_urgent = True
        return "The device was busy, so the settings are put back before its next command."


def end_session(phone: Phone, session_id: str) -> str | None:
    """Call it in the device's turn. Returns a warning if any setting is left as it was."""
    is_owed = _of_sessions(phone).filter(session_id=session_id).update(is_due=True)
    return _put_back_due(phone) if is_owed else None


def note_session_closed(phone: Phone, session_id: str) -> None:
    _notices.pop(session_id, None)
    watch = _watch_of(phone)
    if watch.may_have_changes:
        watch.is_urgent, watch.tries = True, 0
        _sweeper.wake()


@contextmanager
def after_flow(phone: Phone, session_id: str, warn: Callable[[str], None]) -> Iterator[None]:
    """Puts back what the session changes meanwhile, to the values that the flow found."""
    setting_changes.begin_flow(session_id)
    try:
        yield
    finally:
        if setting_changes.end_flow(session_id).update(is_due=True) and (warning := _in_turn(phone)):
            warn(warning)


class Restorer(Listener[DeviceCall]):
    """Keeps a command from meeting settings that are due, and tells a session that it has lost its own."""

    def __init__(self) -> None:
        self.warning: str | None = None
        # A warning would let a flow that needs airplane mode pass without it.
        self.is_in_flow = False

    def before_handler(self, call: DeviceCall) -> None:
        phone, command, session_id = call.phone, call.job.command, call.job.route.session_id
        watch = _watch_of(phone)
        if (watch.is_urgent or watch.connection != phone.connections) and phone.link.state == Device.READY:
            if command.where is Where.LANE:
                self.warning = _put_back_due(phone)
            else:
                _mark_due(phone)
        if notice := _notices.pop(session_id, None):
            Session.objects.filter(pk=session_id).update(notice="")
            if command.is_check or self.is_in_flow:
                raise CommandError(SessionCode.SETTINGS_LOST, notice, "Make them again, then repeat this.")
            self.warning = f"{notice} Make them again if you need them."

    def conclude(self, call: DeviceCall, output: Output) -> None:
        if self.warning:
            output.warn(self.warning)


@receiver(setting_changes.will_change)
def _note_change(phone: Phone, **_: Any) -> None:
    _watch_of(phone).may_have_changes = True


@receiver(connected)
def _on_contact(phone: Phone, **_: Any) -> None:
    _in_turn(phone)


def _at_shut_down(phone: Phone) -> None:
    if _watch_of(phone).may_have_changes:
        # What is left is put back at the next start, and the device's other parts must still be stopped.
        with suppress(Exception):
            _take_from_sessions(_of_sessions(phone), _AWAY)
            _put_back_due(phone, _AT_SHUT_DOWN_S)


def restore_settings() -> None:
    for phone, watch in list(_watches.items()):
        is_worth_trying = watch.may_have_changes and phone.link.state == Device.READY
        if is_worth_trying and _mark_due(phone) and watch.tries < _MOST_TRIES:
            _in_turn(phone)


_sweeper = Periodic(restore_settings, leases.renewal_interval_s())
