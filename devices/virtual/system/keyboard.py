"""The on-screen keyboard."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box, Icon, Text
from ..ui.views import View, attach
from ..ui.windows import Window, WindowKind
from .keycodes import KEY_CODES

if TYPE_CHECKING:
    from .android import Android

KEYBOARD_PACKAGE = "com.android.inputmethod.latin"
PADDING = 20
# Keys are one unit wide unless listed here.
WIDTHS = {"Shift": 1.5, "Delete": 1.5, "Symbols": 1.5, "Letters": 1.5, "Enter": 1.5, "Space": 5.0}
ICONS = {"Shift": "shift", "Delete": "backspace", "Enter": "enter"}
CAPTIONS = {"Symbols": "?123", "Letters": "ABC", "Space": ""}
LETTERS = [
    "q w e r t y u i o p",
    "a s d f g h j k l",
    "Shift z x c v b n m Delete",
    "Symbols @ Space . Enter",
]
SYMBOLS = ["1 2 3 4 5 6 7 8 9 0", "@ # $ _ & - + ( ) /", "= * \" ' : ; ! ? Delete", "Letters , Space . Enter"]


class Keyboard:
    def __init__(self, android: Android) -> None:
        self._android = android
        self.shown = self._shifted = self._other_page = False

    def hide(self) -> None:
        self.shown = self._shifted = self._other_page = False

    def window(self, content: Rect) -> Window | None:
        editor = self._android.activities.top.focus
        if not self.shown or not editor:
            return None
        rows = SYMBOLS if editor.numeric != self._other_page else LETTERS
        row_height = 176 if content.height > content.width else 100
        bounds = content._replace(top=content.bottom - len(rows) * row_height - 2 * PADDING)
        unit = (bounds.width - PADDING) / 10
        keys = []
        for number, row in enumerate(rows):
            names, top = row.split(), bounds.top + PADDING + number * row_height
            left = (bounds.width - unit * sum(WIDTHS.get(name, 1) for name in names)) / 2
            for name in names:
                right = left + unit * WIDTHS.get(name, 1)
                keys.append(self._key(name, Rect(round(left), top, round(right), top + row_height)))
                left = right
        board = widgets.group(bounds, keys, "keyboard_view", Box(bounds, theme.SURFACE_CONTAINER))
        root = View(widgets.FRAME_LAYOUT, bounds, [widgets.group(bounds, [board], "android:id/inputArea")])
        return Window(WindowKind.KEYBOARD, "InputMethod", attach(root, KEYBOARD_PACKAGE, bounds))

    def _key(self, name: str, bounds: Rect) -> View:
        is_character = len(name) == 1
        name = name.upper() if is_character and self._shifted else name
        cap = bounds.inset(7, bounds.height // 11)
        ground, ink = theme.PRIMARY_CONTAINER, theme.ON_SURFACE
        if name == "Enter" or (name == "Shift" and self._shifted):
            ground, ink = theme.PRIMARY, theme.ON_PRIMARY
        elif is_character or name == "Space":
            ground = theme.SURFACE_BRIGHT
        size = 58 if is_character else theme.LABEL
        face = (
            Icon(cap.square(58), ICONS[name], ink)
            if name in ICONS
            else Text(cap, CAPTIONS.get(name, name), ink, size, align="center")
        )
        shapes = (Box(cap, ground, 20), face)
        return View(
            widgets.FRAME_LAYOUT, bounds, description=name, shapes=shapes, on_click=partial(self._press, name)
        )

    def _press(self, name: str) -> None:
        keys = self._android.keys
        if name == "Shift":
            self._shifted = not self._shifted
        elif name in ("Symbols", "Letters"):
            self._other_page = not self._other_page
        elif name in ("Delete", "Enter"):
            keys.perform(KEY_CODES["DEL" if name == "Delete" else "ENTER"])
        else:
            keys.insert(" " if name == "Space" else name)
            self._shifted = False
