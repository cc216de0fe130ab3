"""Changes a device's settings, and remembers what they were so that they can be put back."""

from django.db.models import QuerySet

from agentweb.core.errors import CommandError
from devices.adb.codes import DeviceCode
from devices.control.switches import SWITCHES, Raw
from devices.fleet.calls import DeviceCall
from sessions_app.models import SettingChange


def changes_of(call: DeviceCall, session_id: str | None = None) -> QuerySet[SettingChange]:
    """Oldest first. With a session, only its own."""
    changes = SettingChange.objects.filter(device=call.phone.device, name__in=SWITCHES).order_by("pk")
    return changes.filter(session_id=session_id) if session_id else changes


def originals(changes: QuerySet[SettingChange]) -> dict[str, Raw]:
    return {change.name: change.before for change in reversed(changes)}


def remember(call: DeviceCall, name: str, before: Raw) -> SettingChange | None:
    """None if this session has changed the setting before."""
    key = {"device": call.phone.device, "session_id": call.job.route.session_id or None, "name": name}
    if SettingChange.objects.filter(**key).exists():
        return None
    return SettingChange.objects.create(**key, before=before)


def change(call: DeviceCall, name: str, value: Raw, before: Raw | None = None) -> Raw:
    """Returns what the setting was."""
    switch = SWITCHES[name]
    before = before or switch.read(call)
    if before == value:
        return before
    # Written first, since the change may be made even if its answer is lost.
    row = remember(call, name, before)
    try:
        switch.write(call, value)
    except CommandError as fault:
        if row and fault.code is DeviceCode.SYSTEM_COMMAND_FAILED and switch.read(call) == before:
            row.delete()
        raise
    if originals(changes_of(call)).get(name) == value:
        changes_of(call).filter(name=name).delete()
    return before
