"""Changes a device's settings, and remembers what they were so that they can be put back."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Max, QuerySet
from django.dispatch import Signal

from agentweb.core.errors import CommandError
from devices.adb.codes import DeviceCode
from devices.control.switches import Raw, Shell, in_order, switch_named
from devices.fleet.calls import DeviceCall
from sessions_app.models import SettingChange

# Sent with `phone`, before a session's change is stored.
will_change = Signal()
# Sent with `phone` and `name`, once a setting has its earlier value again.
was_put_back = Signal()

# For each session in which a flow is running, the last change from before that flow.
_flow_began_after: dict[str, int] = {}


@dataclass
class PutBack:
    # The value that each setting has again.
    restored: dict[str, str] = field(default_factory=dict)
    failures: list[CommandError] = field(default_factory=list)

    @property
    def complaint(self) -> str:
        return " ".join(["Not all settings were put back.", *(fault.message for fault in self.failures)])


def changes_of(call: Shell, session_id: str | None = None) -> QuerySet[SettingChange]:
    """Oldest first. With a session, only its own."""
    changes = SettingChange.objects.filter(device=call.phone.device).order_by("pk")
    return changes.filter(session_id=session_id) if session_id else changes


def originals(changes: QuerySet[SettingChange]) -> dict[str, Raw]:
    return {change.name: change.before for change in reversed(changes)}


def begin_flow(session_id: str) -> None:
    _flow_began_after[session_id] = SettingChange.objects.aggregate(last=Max("pk"))["last"] or 0


def end_flow(session_id: str) -> QuerySet[SettingChange]:
    """Returns the changes that the flow made."""
    return SettingChange.objects.filter(session_id=session_id, pk__gt=_flow_began_after.pop(session_id))


def remember(call: DeviceCall, name: str, before: Raw) -> SettingChange | None:
    """Stores the value from before a change. None if the latest change was this caller's too."""
    session_id = call.job.route.session_id
    latest = changes_of(call).filter(name=name).last()
    is_own = latest and not latest.is_due and (latest.session_id or "") == session_id
    if latest and is_own and latest.pk > _flow_began_after.get(session_id, 0):
        return None
    if session_id:
        will_change.send(SettingChange, phone=call.phone)
    device = call.phone.device
    return SettingChange.objects.create(
        device=device, session_id=session_id or None, name=name, before=before
    )


def change(call: DeviceCall, name: str, value: Raw, before: Raw | None = None) -> Raw:
    """Returns what the setting was."""
    switch = switch_named(name)
    before = before or switch.read(call)
    # Stored first, since the change may be made even if its answer is lost.
    row = remember(call, name, before)
    try:
        if before != value:
            switch.write(call, value)
    except CommandError as fault:
        if row and fault.code is DeviceCode.SYSTEM_COMMAND_FAILED and switch.read(call) == before:
            row.delete()
        raise
    # After another's change, even the same value counts: it then stays when they put theirs back.
    rows = list(changes_of(call).filter(name=name))
    if len(rows) == 1 and rows[0].before == value:
        rows[0].delete()
    return before


def put_back(call: Shell, changes: QuerySet[SettingChange]) -> PutBack:
    """A setting that the device refuses is kept for the next try, and the others are still put back."""
    chosen, outcome = set(changes.values_list("pk", flat=True)), PutBack()
    history: dict[str, list[SettingChange]] = defaultdict(list)
    for row in changes_of(call) if chosen else ():
        history[row.name].append(row)
    for name in in_order(history):
        switch, earlier = switch_named(name), _value_to_restore(history[name], chosen)
        try:
            if earlier is not None and switch.read(call) != earlier:
                switch.write(call, earlier)
                outcome.restored[name] = switch.word(earlier)
        except CommandError as fault:
            if fault.code is not DeviceCode.SYSTEM_COMMAND_FAILED:
                raise
            outcome.failures.append(fault)
            continue
        SettingChange.objects.filter(pk__in=chosen, name=name).delete()
        if earlier is not None:
            was_put_back.send(SettingChange, phone=call.phone, name=name)
    return outcome


def _value_to_restore(rows: list[SettingChange], chosen: set[int]) -> Raw | None:
    """Returns the value to write, if any. A later change that stays inherits the value instead."""
    earlier: Raw | None = None
    for row in rows:
        if row.pk in chosen:
            earlier = row.before if earlier is None else earlier
        elif earlier is not None:
            SettingChange.objects.filter(pk=row.pk).update(before=earlier)
            earlier = None
    return earlier
