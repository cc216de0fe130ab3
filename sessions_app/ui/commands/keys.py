"""Keys, and the keyboard."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Positional, Typed
from agentweb.core.table import Where, command
from devices.adb.keycodes import KEY_CODES, parse_key
from devices.control import gestures
from devices.fleet.phone import Observation, unreadable
from devices.screen import Screen
from devices.screen.doubts import ASLEEP
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.actions import Acted, ActionInput, action, finish, look_if_settling
from sessions_app.ui.reactions import look_for_new
from sessions_app.ui.settling import START_S, look_before_leaving, steady_look
from sessions_app.ui.typed_passwords import before_key
from traces.recording.recorder import KeptIf

_KEYBOARD_CLOSE_S = 2.0
_PRESS_S = 0.2
_WORK_IN_SLEEP = frozenset(
    code
    for name, code in KEY_CODES.items()
    if name.startswith(("power", "sleep", "wakeup", "volume", "media"))
)
# A key that is no character is no part of a password.
NAMED_KEY = KeptIf(r"(?i)(\w+\+)*[a-z_]*[a-z]{2}")


def _press(call: SessionCall, args: ActionInput, name: str, count: int = 1) -> Acted:
    key_code, meta_state = parse_key(name)
    before = look_if_settling(call, args)
    if key_code == KEY_CODES["back"]:
        look_before_leaving(call, START_S)
    if key_code not in _WORK_IN_SLEEP:
        _require_awake(call)
    for _ in range(count):
        if before_key(call, key_code, meta_state):
            call.note_secret()
        gestures.press(call, key_code, meta_state)
    shown = name if re.fullmatch(NAMED_KEY.pattern, name) else "a key"
    times = f" {count} times" if count > 1 else ""
    return finish(call, args, Acted(did=f"pressed {shown}{times}"), before)


def _require_awake(call: SessionCall) -> None:
    """Android drops other keys while the screen is off, and still reports that it took them."""
    if not call.phone.automation.read("isScreenOn", [], call.deadline):
        message = f"The key was not pressed: {ASLEEP.why}."
        raise CommandError(Code.BLOCKED_INPUT, message, ASLEEP.remediation, reason=ASLEEP.reason)


@action("action back", "/actions/back")
def back(call: SessionCall, args: ActionInput) -> Acted:
    """Press Back."""
    return _press(call, args, "back")


@action("action home", "/actions/home")
def home(call: SessionCall, args: ActionInput) -> Acted:
    """Press Home."""
    return _press(call, args, "home")


@action("action recents", "/actions/recents")
def recents(call: SessionCall, args: ActionInput) -> Acted:
    """Show the recent apps."""
    return _press(call, args, "recents")


class KeyInput(ActionInput):
    key: Annotated[str, Positional(), Typed(), NAMED_KEY]
    """A name such as enter, tab or volume_up, a chord such as ctrl+a, or a KeyEvent code."""
    count: Annotated[int, Field(ge=1, le=1000)] = 1
    """How many times."""

    def patience_s(self) -> float:
        return super().patience_s() + (self.count - 1) * _PRESS_S


@action("action key", "/actions/key")
def key(call: SessionCall, args: KeyInput) -> Acted:
    """Press a key."""
    return _press(call, args, args.key.strip(), args.count)


def _shows_keyboard(screen: Screen) -> bool:
    if screen.keyboard_visible is None:
        raise unreadable("the device does not say whether the keyboard is showing")
    return screen.keyboard_visible


def _look_for_keyboard(call: SessionCall, *, may_move: bool = False) -> Observation:
    """It comes or goes a moment after a tap. It stays if the input went into a field."""

    def keyboard_and_field(screen: Screen) -> object:
        field = screen.focused_field if screen.keyboard_visible else None
        return screen.keyboard_visible, field and (field.resource_id, field.text)

    return look_for_new(call, keyboard_and_field, lambda: steady_look(call, may_move=may_move))


class KeyboardStatus(Done):
    visible: bool

    def lines(self) -> list[str]:
        return [f"The keyboard is {'showing' if self.visible else 'hidden'}."]


@command("action keyboard status", "/actions/keyboard/status", where=Where.LANE)
def keyboard_status(call: SessionCall, args: SessionInput) -> KeyboardStatus:
    """Say whether the keyboard is showing."""
    return KeyboardStatus(visible=_shows_keyboard(_look_for_keyboard(call, may_move=True).screen))


class Dismissed(Acted):
    was_shown: bool


@action("action keyboard dismiss", "/actions/keyboard/dismiss")
def dismiss_keyboard(call: SessionCall, args: ActionInput) -> Dismissed:
    """Hide the keyboard. Back is pressed only if it is showing, so the screen is never left."""
    before = _look_for_keyboard(call)
    if not _shows_keyboard(before.screen):
        return finish(call, args, Dismissed(did="the keyboard was not showing", was_shown=False), before)
    gestures.press(call, KEY_CODES["back"])
    for _ in call.polls(_KEYBOARD_CLOSE_S):
        after = call.observe().screen
        if after.keyboard_visible is False:
            break
    if _shows_keyboard(after):
        raise CommandError(
            Code.ACTION_FAILED,
            "Back was pressed once, and the keyboard is still showing.",
            "Take a snapshot: the app may be keeping it open.",
        )
    return finish(call, args, Dismissed(did="hid the keyboard", was_shown=True), before)
