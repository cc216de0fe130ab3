"""Android's key codes, by name."""

import difflib
import string

from agentweb.core.errors import Code, CommandError

KEY_CODES = {
    "home": 3,
    "back": 4,
    "up": 19,
    "down": 20,
    "left": 21,
    "right": 22,
    "center": 23,
    "volume_up": 24,
    "volume_down": 25,
    "power": 26,
    "camera": 27,
    "tab": 61,
    "space": 62,
    "enter": 66,
    "del": 67,
    "backspace": 67,
    "menu": 82,
    "search": 84,
    "media_play_pause": 85,
    "media_next": 87,
    "media_previous": 88,
    "page_up": 92,
    "page_down": 93,
    "escape": 111,
    "forward_del": 112,
    "move_home": 122,
    "move_end": 123,
    "volume_mute": 164,
    "app_switch": 187,
    "recents": 187,
    "sleep": 223,
    "wakeup": 224,
    "cut": 277,
    "copy": 278,
    "paste": 279,
    **{digit: 7 + int(digit) for digit in string.digits},
    **{letter: 29 + index for index, letter in enumerate(string.ascii_lowercase)},
}
META_STATES = {"shift": 0x1, "alt": 0x2, "ctrl": 0x1000, "meta": 0x10000}
_HIGHEST_CODE = 400


def parse_key(text: str) -> tuple[int, int]:
    """`enter`, `KEYCODE_DPAD_UP`, `ctrl+a` or `66`, as a key code and a meta state."""
    *modifiers, name = text.strip().lower().replace("-", "_").split("+")
    name = name.removeprefix("keycode_").removeprefix("dpad_")
    if unknown := [modifier for modifier in modifiers if modifier not in META_STATES]:
        raise CommandError(
            Code.INVALID_KEY, f"{unknown[0][:40]!r} is not a modifier.", f"Use {', '.join(META_STATES)}."
        )
    meta_state = sum(META_STATES[modifier] for modifier in set(modifiers))
    if name in KEY_CODES:
        return KEY_CODES[name], meta_state
    if name.isdecimal() and len(name) <= 3 and 0 < int(name) <= _HIGHEST_CODE:
        return int(name), meta_state
    near = difflib.get_close_matches(name, KEY_CODES) or ["enter", "tab", "backspace"]
    raise CommandError(
        Code.INVALID_KEY,
        f"There is no key named {name[:40]!r}.",
        f"Use a name such as {', '.join(near)}, or a KeyEvent code such as 66.",
    )
