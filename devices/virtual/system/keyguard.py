"""The lock screen, which comes up whenever the phone goes to sleep."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import Scroller, View, attach
from ..ui.windows import Frame, Window, WindowKind
from . import shade
from .system_ui import CLOCK, SYSTEM_UI

if TYPE_CHECKING:
    from .android import Android

_UNLOCKING_SWIPE_PX = 200


class Keyguard:
    def __init__(self, android: Android) -> None:
        self._android = android
        self.enabled = True  # False is "None" under Screen lock in Settings
        self.pin: str | None = None
        self.showing = False
        self._entered: str | None = None  # None until it asks for the PIN

    def lock(self) -> None:
        self.showing, self._entered = self.enabled, None
        self._android.keyboard.hide()

    def dismiss(self) -> None:
        """With a PIN, this only brings up the keys."""
        if self.showing and self._android.screen_on:
            self.showing, self._entered = bool(self.pin), self._entered or ""

    def press(self, name: str) -> None:
        if name == "MENU":
            self.dismiss()
        elif self._entered is not None and name.isdecimal():
            self._entered += name
        elif self._entered is not None and name == "ENTER":
            self.showing, self._entered = self._entered != self.pin, ""

    def cover(self, frame: Frame) -> None:
        """It is drawn in the shade's window, and the activities beneath lose their surfaces."""
        if not self.showing:
            return
        display = frame.bounds
        views = self._clock(display) if self._entered is None else self._keys(display)
        root = View(widgets.FRAME_LAYOUT, display, views, shapes=(Box(display, theme.SURFACE_CONTAINER),))
        frame.focus = Window(WindowKind.OVERLAY, shade.TITLE, attach(root, SYSTEM_UI, display), modal=True)
        frame.stopped = [window for window in frame.windows if window.activity]
        frame.windows, frame.listed, frame.photo = [frame.focus], [frame.focus], None

    def _clock(self, display: Rect) -> list[View]:
        hint = display.band(display.height - 300, 80)
        labels = [
            widgets.label(display.band(display.height // 4, 260), CLOCK, "clock", 220, align="center"),
            widgets.label(hint, "Swipe up to open", "keyguard_indication_text", align="center"),
        ]
        panel = widgets.group(display, labels, "notification_panel")
        panel.scrollable, panel.scroller = True, _Pull(self, display.height)
        return [panel]

    def _keys(self, display: Rect) -> list[View]:
        pad = display.inset(120, 0)._replace(top=display.height // 2, bottom=display.bottom - 160)
        views = [widgets.label(pad.band(-200, 80), "Enter PIN", "bouncer_message_area", align="center")]
        for place, name in [*enumerate("123456789"), (10, "0"), (11, "Enter")]:
            cell = pad.band(place // 3 * pad.height // 4, pad.height // 4).column(place % 3, 3).inset(24, 24)
            resource_id = f"key{name}" if name.isdecimal() else "key_enter"
            views.append(widgets.button(cell, name, resource_id, partial(self.press, name.upper()), "tonal"))
        return views


class _Pull(Scroller):
    """How far a finger has pulled the lock screen up."""

    def __init__(self, keyguard: Keyguard, limit: int) -> None:
        super().__init__(limit=limit)
        self._keyguard = keyguard

    def scroll_to(self, offset: int) -> None:
        super().scroll_to(offset)
        if self.offset >= _UNLOCKING_SWIPE_PX:
            self._keyguard.dismiss()
