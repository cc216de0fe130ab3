"""Learns a password that is typed key by key, or pasted, so that its echoes can be masked."""

import string
from contextlib import suppress

from agentweb.core.errors import CommandError
from devices.adb.keycodes import KEY_CODES, META_STATES
from devices.control import clipboard
from devices.fleet.calls import DeviceCall
from devices.screen import Node
from traces.masking import secrets_of

_BACKSPACE = 67
_PASTES = [(KEY_CODES["paste"], 0), (KEY_CODES["v"], META_STATES["ctrl"])]
# As on the US layout, which Android gives to injected keys.
_KEYS = [*(KEY_CODES[each] for each in string.ascii_lowercase + string.digits), 55, 56, 62, *range(68, 77)]
_CHARACTERS = {
    **{
        (code, 0): each
        for code, each in zip(_KEYS, f"{string.ascii_lowercase}0123456789,. `-=[]\\;'/", strict=True)
    },
    **{
        (code, META_STATES["shift"]): each
        for code, each in zip(_KEYS, f'{string.ascii_uppercase})!@#$%^&*(<> ~_+{{}}|:"?', strict=True)
    },
    **{(code, 0): each for code, each in {17: "*", 18: "#", 77: "@", 81: "+"}.items()},
}

# By device: what the password field that has the focus holds, as far as it was typed here.
_so_far: dict[int, str] = {}


class Typing:
    """One burst of typing. It costs a dump, so it looks only while something may be recorded or shown."""

    def __init__(self, call: DeviceCall) -> None:
        self._device_id = call.phone.device.pk
        field = _focused_field(call)
        self.is_password = bool(field and field.password)
        if not (field and field.password and field.value):
            _so_far.pop(self._device_id, None)
        # Otherwise this may be another field, and what was typed before is a password of its own.
        self._goes_on = bool(field and len(field.value) == len(_so_far.get(self._device_id, "")))

    def will_send(self, text: str) -> None:
        if self.is_password:
            earlier = _so_far.get(self._device_id, "")
            typed = _so_far[self._device_id] = earlier + text
            secrets_of(self._device_id).add(typed, replacing=earlier if self._goes_on else "")
            self._goes_on = True


def before_key(call: DeviceCall, key_code: int, meta_state: int) -> bool:
    """Whether the key adds to a password. Only a character or a paste costs a look."""
    key, device_id = (key_code, meta_state), call.phone.device.pk
    if key_code == _BACKSPACE and (typed := _so_far.get(device_id)):
        _so_far[device_id] = typed[:-1]
    if key not in _CHARACTERS and key not in _PASTES:
        return False
    typing = Typing(call)
    if typing.is_password and key in _PASTES:
        with suppress(CommandError):
            secrets_of(device_id).add(clipboard.read(call) or "")
    elif typing.is_password:
        typing.will_send(_CHARACTERS[key])
    return typing.is_password


def _focused_field(call: DeviceCall) -> Node | None:
    if call.phone.automation.status.ours or call.phone.device.leases.exists():
        with suppress(CommandError):
            return call.observe().screen.focused_field
    return None
