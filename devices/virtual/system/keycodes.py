"""Android's key codes, and the characters that they type."""

import string

META_SHIFT = 0x1
META_CTRL = 0x1000
META_CTRL_LEFT = 0x2000

KEY_CODES = {
    "UNKNOWN": 0,
    "HOME": 3,
    "BACK": 4,
    **{digit: 7 + int(digit) for digit in string.digits},
    "DPAD_UP": 19,
    "DPAD_DOWN": 20,
    "DPAD_LEFT": 21,
    "DPAD_RIGHT": 22,
    "DPAD_CENTER": 23,
    "VOLUME_UP": 24,
    "VOLUME_DOWN": 25,
    "POWER": 26,
    "CAMERA": 27,
    **{letter: 29 + position for position, letter in enumerate(string.ascii_uppercase)},
    "COMMA": 55,
    "PERIOD": 56,
    "TAB": 61,
    "SPACE": 62,
    "ENTER": 66,
    "DEL": 67,
    "MINUS": 69,
    "SLASH": 76,
    "AT": 77,
    "PLUS": 81,
    "MENU": 82,
    "SEARCH": 84,
    "PAGE_UP": 92,
    "PAGE_DOWN": 93,
    "ESCAPE": 111,
    "FORWARD_DEL": 112,
    "MOVE_HOME": 122,
    "MOVE_END": 123,
    "VOLUME_MUTE": 164,
    "APP_SWITCH": 187,
    "SLEEP": 223,
    "WAKEUP": 224,
    "CUT": 277,
    "COPY": 278,
    "PASTE": 279,
}
KEY_NAMES = {code: name for name, code in KEY_CODES.items()}
CHARACTERS = {
    **{name: name.lower() for name in KEY_CODES if len(name) == 1},
    "COMMA": ",",
    "PERIOD": ".",
    "SPACE": " ",
    "MINUS": "-",
    "SLASH": "/",
    "AT": "@",
    "PLUS": "+",
}
