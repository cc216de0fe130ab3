"""Learns a password that is typed key by key, or pasted, so that its echoes can be masked."""

import string
from contextlib import suppress
from typing import NamedTuple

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


class _Typed(NamedTuple):
    """What a password field holds, as far as it was typed here."""

    text: str = ""
    # The diagnostic id of the command that last changed it.
    sender: str = ""
    by_deleting: bool = False


# By device.
_so_far: dict[int, _Typed] = {}


class Typing:
    """One burst of typing. It costs a dump, so it looks only while something may be recorded or shown."""

    def __init__(self, call: DeviceCall) -> None:
        self._device_id, self._sender = call.phone.device.pk, call.job.diagnostic_id
        self._secrets = secrets_of(self._device_id)
        field = self._field = _focused_field(call)
        self.is_password = bool(field and field.password)
        self._typed, self._goes_on = _Typed(), False
        if field and field.password and field.value:
            typed = _so_far.get(self._device_id, _Typed())
            self._typed = typed._replace(text=self._secrets.held_by(field) or typed.text)
            # Otherwise this may be another field, or other input may have submitted what was typed.
            # That is then a password of its own.
            last = call.phone.crashes.last_sender
            is_unbroken = last is not None and last.diagnostic_id in (typed.sender, self._sender)
            self._goes_on = is_unbroken and len(field.value) == len(self._typed.text)

    def will_send(self, text: str) -> None:
        if self.is_password:
            self._will_hold(self._typed.text + text, by_deleting=False)
        else:
            _so_far.pop(self._device_id, None)

    def will_delete(self) -> None:
        if self._typed.text:
            # What was typed before the first deletion stays a secret, since it may be the right one.
            self._goes_on &= self._typed.by_deleting
            self._will_hold(self._typed.text[:-1], by_deleting=True)

    def _will_hold(self, text: str, *, by_deleting: bool) -> None:
        self._secrets.add(text, into=self._field, replacing=self._typed.text if self._goes_on else "")
        self._typed = _so_far[self._device_id] = _Typed(text, self._sender, by_deleting)
        self._goes_on = True


def before_key(call: DeviceCall, key_code: int, meta_state: int) -> bool:
    """Whether the key adds to a password. Only a character, a paste or a deletion costs a look."""
    key, device_id = (key_code, meta_state), call.phone.device.pk
    if key_code == _BACKSPACE and secrets_of(device_id):
        Typing(call).will_delete()
    if key not in _CHARACTERS and key not in _PASTES:
        return False
    typing = Typing(call)
    if typing.is_password and key in _PASTES:
        with suppress(CommandError):
            if pasted := clipboard.read(call):
                secrets_of(device_id).add(pasted)
                typing.will_send(pasted)
    elif typing.is_password:
        typing.will_send(_CHARACTERS[key])
    return typing.is_password


def _focused_field(call: DeviceCall) -> Node | None:
    if call.phone.automation.status.ours or call.phone.device.leases.exists():
        with suppress(CommandError):
            return call.observe().screen.focused_field
    return None
