"""What the system shows for an app: notifications, a toast, and the preview of what was copied."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, NamedTuple

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import Action, View, attach
from ..ui.windows import Frame, Window, WindowKind
from .system_ui import SYSTEM_UI

if TYPE_CHECKING:
    from .android import Android

TOAST, CLIPBOARD_OVERLAY = "Toast", "ClipboardOverlay"
SHORT_S, CLIPBOARD_OVERLAY_S = 2.0, 6.0


class Notification(NamedTuple):
    id: int
    package: str
    title: str
    text: str
    on_click: Action | None


class Notices:
    def __init__(self, android: Android) -> None:
        self._android = android
        self._showing: dict[str, tuple[str, threading.Timer]] = {}  # by window title
        self.posted: list[Notification] = []  # the newest first

    def post(self, package: str, title: str, text: str, on_click: Action | None = None) -> None:
        with self._android.changing():
            number = 1 + max((each.id for each in self.posted), default=0)
            self.posted.insert(0, Notification(number, package, title, text, on_click))

    def open(self, notification: Notification) -> None:
        """One that has nothing to open stays, and so does the shade."""
        if notification.on_click:
            self.posted.remove(notification)
            self._android.shade = self._android.slideshow = None
            notification.on_click()

    def cancel_all(self, package: str) -> None:
        self.posted = [each for each in self.posted if each.package != package]

    def toast(self, text: str, seconds: float = SHORT_S) -> None:
        """It takes the place of an earlier one, as when an app cancels that first."""
        self._show(TOAST, text, seconds)
        if listener := self._android.toast_listener:
            listener(text)

    def copy(self, text: str) -> None:
        self._android.clipboard = text
        self._show(CLIPBOARD_OVERLAY, text or "Copied", CLIPBOARD_OVERLAY_S)

    def hide(self, title: str) -> None:
        with self._android.lock:
            if title in self._showing:
                with self._android.changing():
                    self._showing.pop(title)[1].cancel()

    def note_touch(self, window: Window | None) -> None:
        """The preview watches all touches, and leaves at one that is not its own."""
        if window is None or window.title != CLIPBOARD_OVERLAY:
            self.hide(CLIPBOARD_OVERLAY)

    def add_to(self, frame: Frame) -> None:
        floor = frame.keyboard.bounds.top if frame.keyboard else frame.size[1] - theme.NAVIGATION_BAR_HEIGHT
        if shown := self._showing.get(TOAST):
            width = min(frame.size[0] - 120, 140 + 20 * len(shown[0]))
            bounds = Rect.at((frame.size[0] - width) // 2, floor - 250, width, 126)
            # It takes no touches, so accessibility does not list it.
            frame.windows.append(_window(TOAST, bounds, shown[0], "text", touchable=False))
        if shown := self._showing.get(CLIPBOARD_OVERLAY):
            window = _window(CLIPBOARD_OVERLAY, Rect.at(24, floor - 320, 500, 290), shown[0], "text_preview")
            frame.windows.append(window)
            frame.listed = [*frame.listed, window]

    def _show(self, title: str, text: str, seconds: float) -> None:
        with self._android.changing():
            self.hide(title)
            timer = threading.Timer(seconds, self.hide, [title])
            timer.daemon = True
            self._showing[title] = text, timer
            timer.start()


def _window(title: str, bounds: Rect, text: str, resource_id: str, touchable: bool = True) -> Window:
    label = widgets.label(bounds.inset(32, 16), text, resource_id, theme.LABEL, align="center")
    label.clickable = touchable
    root = View(widgets.FRAME_LAYOUT, bounds, [label], shapes=(Box(bounds, theme.SURFACE_HIGH, 60),))
    return Window(WindowKind.OVERLAY, title, attach(root, SYSTEM_UI, bounds), touchable=touchable)
