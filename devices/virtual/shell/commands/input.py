"""`input` and `ime`."""

from ...system.keyboard import KEYBOARD_PACKAGE
from ...system.keycodes import KEY_CODES
from ...system.keys import MAY_NOT_INJECT
from ...system.touch import LONG_PRESS_MS
from ..call import Call, Unsupported, command
from .intents import java_failure

SOURCES = ("touchscreen", "keyboard", "mouse", "dpad")
DEFAULT_SWIPE_MS = 300


@command("input")
def inject(call: Call) -> None:
    args = call.args[1:] if call.args and call.args[0] in SOURCES else call.args
    args = args[2:] if args[:2] == ["-d", "0"] else args
    verb, *values = args or [""]
    if call.android.faults.may_not_inject:
        raise java_failure(verb, f"SecurityException: {MAY_NOT_INJECT}")
    try:
        _inject(call, verb, values)
    except (ValueError, IndexError, OverflowError):
        raise java_failure(verb, f"IllegalArgumentException: Invalid arguments for command: {verb}") from None


def _inject(call: Call, verb: str, values: list[str]) -> None:
    keys, touchscreen = call.android.keys, call.android.touchscreen
    if verb == "text":
        # Only the first word is typed, and only characters that the key map can produce.
        if not values[0].isascii():
            raise java_failure(verb, "NullPointerException: Attempt to get length of null array")
        keys.type(values[0].replace("%s", " "))
    elif verb == "keyevent":
        for name in (value.removeprefix("KEYCODE_") for value in values if not value.startswith("--")):
            keys.press(int(name) if name in values and name.isdecimal() else KEY_CODES.get(name, 0))
    elif verb == "tap":
        touchscreen.tap(int(float(values[0])), int(float(values[1])), hold_ms=0)
    elif verb in ("swipe", "draganddrop"):
        x, y, end_x, end_y, duration_ms, *_ = (
            int(float(value)) for value in [*values, str(DEFAULT_SWIPE_MS)]
        )
        touchscreen.stroke(
            [(x, y), (end_x, end_y)], duration_ms, LONG_PRESS_MS if verb == "draganddrop" else 0
        )
    elif verb == "motionevent" and values[0].upper() in ("DOWN", "MOVE", "UP"):
        getattr(touchscreen, values[0].lower())(int(float(values[1])), int(float(values[2])))
    else:
        raise Unsupported(f"Unknown command: {verb}", 255)


@command("ime")
def input_methods(call: Call) -> None:
    options, operands = call.options("sa")
    if operands != ["list"] or "s" not in options:
        raise Unsupported(f"Unknown command: {' '.join(call.args)}", 255)
    call.print(f"{KEYBOARD_PACKAGE}/.LatinIME")
