"""The two ways in which a person's input reaches the device."""

import string
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Protocol

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.keycodes import KEY_CODES, META_STATES
from devices.control import clipboard, gestures
from devices.mirror.calls import PersonCall
from devices.mirror.display import Geometry, Position
from devices.mirror.scrcpy.control import Control

_LET_GO_S = 3.0
_KEYSTROKES = {
    **{each: (KEY_CODES[each], 0) for each in string.ascii_lowercase + string.digits},
    **{each.upper(): (KEY_CODES[each], META_STATES["shift"]) for each in string.ascii_lowercase},
    **{each: (code, 0) for each, code in {" ": 62, ",": 55, ".": 56, "-": 69, "/": 76, "@": 77}.items()},
}
# Each keystroke is a call to the device, so a longer text is pasted.
_MOST_KEYSTROKES = 8


class Motion(IntEnum):
    """Android's MotionEvent actions."""

    DOWN = 0
    UP = 1
    MOVE = 2


class Hand(Protocol):
    def touch(self, motion: Motion, at: Position, geometry: Geometry) -> None: ...

    def let_go(self, at: Position) -> None:
        """Ends a touch that was broken off. It is sent however late it is, and never raises."""

    def press(self, key_code: int, meta_state: int) -> None: ...

    def type(self, text: str) -> str | None:
        """Returns a warning, if there is one."""

    def rotate(self, geometry: Geometry) -> None: ...


class AutomationHand:
    def __init__(self, call: PersonCall) -> None:
        self._call = call

    def touch(self, motion: Motion, at: Position, geometry: Geometry) -> None:
        if not self._call.send("injectInputEvent", motion, *at, 0):
            raise CommandError(
                Code.ACTION_FAILED,
                "Android refused the touch, or part of it.",
                'Unlock the device. On Xiaomi, turn on "USB debugging (Security settings)".',
            )

    def let_go(self, at: Position) -> None:
        """The automation server cannot cancel a touch, so the finger lifts where it is."""
        phone = self._call.phone
        with suppress(CommandError):
            lift = [Motion.UP, *at, 0]
            phone.automation.send("injectInputEvent", lift, Deadline.after(_LET_GO_S), phone.stirred.set)

    def press(self, key_code: int, meta_state: int) -> None:
        gestures.press(self._call, key_code, meta_state)

    def type(self, text: str) -> str | None:
        if len(text) <= _MOST_KEYSTROKES and all(character in _KEYSTROKES for character in text):
            for character in text:
                self.press(*_KEYSTROKES[character])
            return None
        with clipboard.borrowed(self._call, text) as loan:
            self.press(KEY_CODES["v"], META_STATES["ctrl"])
        return loan.warning

    def rotate(self, geometry: Geometry) -> None:
        self._call.send("setOrientation", "natural" if geometry.rotation % 2 else "left")


class ScrcpyHand:
    def __init__(self, call: PersonCall, control: Control) -> None:
        self._call = call
        self._control = control

    def touch(self, motion: Motion, at: Position, geometry: Geometry) -> None:
        self._control.touch(motion, at, geometry, self._call.sending)

    def scroll(self, at: Position, by: Position, geometry: Geometry) -> None:
        self._control.scroll(at, by, geometry, self._call.sending)

    def let_go(self, at: Position) -> None:
        # A server that died has left its finger on the screen.
        if not self._control.cancel_touch():
            with self._call.phone.held():
                AutomationHand(self._call).let_go(at)

    def press(self, key_code: int, meta_state: int) -> None:
        self._control.press(key_code, meta_state, self._call.sending)

    def type(self, text: str) -> str | None:
        self._control.type(text, self._call.sending)
        return None

    def rotate(self, geometry: Geometry) -> None:
        self._control.rotate(self._call.sending)


@contextmanager
def hand_of(call: PersonCall) -> Iterator[Hand]:
    if control := call.feed.control:
        yield ScrcpyHand(call, control)
    else:
        with call.phone.held():
            yield AutomationHand(call)
