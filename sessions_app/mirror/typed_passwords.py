"""Learns a password as a person types it in the mirror, so that its echoes can be masked."""

from contextlib import suppress

from agentweb.core.errors import CommandError
from devices.fleet.calls import DeviceCall
from traces.masking import secrets_of

# The first few keys would mask every word that is spelled like them.
_SHORTEST_KEPT = 4

# By device: what the password field that has the focus holds, as far as it was typed here.
_so_far: dict[int, str] = {}


class Typing:
    """One burst of typing. It costs a dump, so it looks only while something may be recorded or shown."""

    def __init__(self, call: DeviceCall) -> None:
        self._device_id = call.phone.device.pk
        field = None
        if call.phone.automation.status.ours or call.phone.device.leases.exists():
            with suppress(CommandError):
                field = call.observe().screen.focused_field
        self.is_password = bool(field and field.password)
        if not (field and field.password and field.value):
            _so_far.pop(self._device_id, None)

    def will_send(self, text: str) -> None:
        if self.is_password:
            _learn(self._device_id, _so_far.get(self._device_id, "") + text)


def note_backspace(device_id: int) -> None:
    if typed := _so_far.get(device_id):
        _so_far[device_id] = typed[:-1]


def _learn(device_id: int, typed: str) -> None:
    earlier, _so_far[device_id] = _so_far.get(device_id, ""), typed
    if len(typed) >= _SHORTEST_KEPT:
        secrets_of(device_id).add(typed, replacing=earlier)
