"""Saved screens, shown one after another."""

from collections.abc import Sequence

from ..ui.saved import SavedScreen
from ..ui.views import View
from ..ui.windows import Window, WindowKind


class Slideshow:
    def __init__(self, screens: Sequence[SavedScreen]) -> None:
        self._screens = screens
        self._position = 0

    @property
    def screen(self) -> SavedScreen:
        return self._screens[self._position]

    def click(self, window: Window, view: View) -> None:
        if self._position + 1 < len(self._screens):
            self._position += 1
        elif view.editor:
            for other in window.root.walk():
                other.focused = other is view
        elif view.checkable:
            view.checked = not view.checked

    def back(self) -> None:
        screen = self.screen
        if self._position:
            self._position -= 1
        else:
            screen.windows = [window for window in screen.windows if window.kind is not WindowKind.KEYBOARD]
            screen.listed = [window for window in screen.listed if window.kind is not WindowKind.KEYBOARD]

    def rewind(self) -> None:
        self._position = 0
