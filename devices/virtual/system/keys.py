"""Keys and text: they go to the focused view of the focused window."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..records import Element, Input, InputKind
from ..ui.views import TextField, View
from ..ui.windows import Window
from .activities import LAUNCHER
from .keycodes import CHARACTERS, KEY_NAMES, META_CTRL, META_SHIFT

if TYPE_CHECKING:
    from .android import Android

RECENTS = "com.android.quickstep.RecentsActivity"
MAY_NOT_INJECT = (
    "Injecting input events requires the caller (or the source of the instrumentation, if any) "
    "to have the INJECT_EVENTS permission."
)
_SYSTEM_KEYS = ("HOME", "APP_SWITCH", "POWER", "SLEEP", "WAKEUP")
_SHORTCUTS = {"A": "SELECT_ALL", "C": "COPY", "V": "PASTE", "X": "CUT"}


class Keys:
    def __init__(self, android: Android) -> None:
        self._android = android

    def press(self, code: int, meta: int = 0) -> None:
        if KEY_NAMES.get(code) not in _SYSTEM_KEYS:
            self._android.transitions.await_focus()
        with self._android.changing():
            window, view = self._focused()
            self._deliver("key", window, view, lambda: self.perform(code, meta), code=code, meta=meta)

    def type(self, text: str) -> None:
        self._android.transitions.await_focus()
        with self._android.changing():
            window, view = self._focused()
            self._deliver("text", window, view, lambda: self.insert(text), text=text)

    def set_text(self, window: Window, view: View, text: str) -> bool:
        """The accessibility action: it needs no focus, and only an enabled field obeys."""
        editor = view.editor if view.enabled else None

        def replace() -> None:
            if editor and not self._android.faults.refuse_set_text:
                editor.replace(text)

        with self._android.changing():
            self._deliver("text", window, view, replace, text=text)
        return editor is not None

    def insert(self, text: str) -> None:
        if editor := self._editor():
            editor.insert(text)

    def perform(self, code: int, meta: int = 0) -> None:
        """Act on a key without recording it, as for one that a touch on the screen produced."""
        android, name = self._android, KEY_NAMES.get(code, "UNKNOWN")
        if name in ("POWER", "SLEEP", "WAKEUP"):
            android.screen_on = name == "WAKEUP" or (name == "POWER" and not android.screen_on)
            if not android.screen_on:
                android.keyguard.lock()
        elif not android.screen_on or android.faults.anr:
            return
        elif android.keyguard.showing:
            android.keyguard.press(name)
        elif name in ("BACK", "HOME", "APP_SWITCH"):
            self._navigate(name)
        elif editor := self._editor():
            self._edit(editor, _SHORTCUTS.get(name, "UNKNOWN") if meta & META_CTRL else name, meta)

    def _navigate(self, name: str) -> None:
        android, activities = self._android, self._android.activities
        was_open, android.shade = android.shade, None
        if was_open and name == "BACK":
            return
        if android.slideshow:
            if name == "BACK":
                android.slideshow.back()
            elif name == "HOME":
                android.slideshow.rewind()
        elif name == "BACK" and android.keyboard.shown:
            android.keyboard.hide()
        elif name == "BACK":
            activities.top.back()
        else:
            activities.go_home()
            if name == "APP_SWITCH":
                activities.start(LAUNCHER, RECENTS)

    def _edit(self, editor: TextField, name: str, meta: int) -> None:
        android = self._android
        if name in CHARACTERS:
            editor.insert(CHARACTERS[name].upper() if meta & META_SHIFT else CHARACTERS[name])
        elif name == "DEL" or (name == "FORWARD_DEL" and editor.all_selected):
            editor.backspace()
        elif name == "SELECT_ALL":
            editor.all_selected = True
        elif name == "PASTE" and android.clipboard:
            editor.insert(android.clipboard)
        elif name in ("COPY", "CUT") and editor.all_selected and not editor.password:
            android.notices.copy(editor.value)
            if name == "CUT":
                editor.replace("")
        elif name == "ENTER" and editor.multiline:
            editor.insert("\n")
        elif name == "ENTER" and editor.on_enter:
            editor.on_enter()
        elif name in ("ENTER", "TAB") and not android.slideshow:
            activity = android.activities.top
            editors = list(activity.fields.values())
            activity.focus = editors[(editors.index(editor) + 1) % len(editors)]
        elif name in ("MOVE_END", "DPAD_RIGHT"):
            editor.all_selected = False

    def _focused(self) -> tuple[Window | None, View | None]:
        window = self._android.frame().focus
        return window, next((view for view in window.root.walk() if view.focused), None) if window else None

    def _editor(self) -> TextField | None:
        window, view = self._focused()
        if self._android.slideshow or not (window and window.activity):
            return view.editor if view else None
        # A field keeps the focus while it is scrolled out of sight.
        return self._android.activities.top.focus

    def _deliver(
        self,
        kind: InputKind,
        window: Window | None,
        view: View | None,
        act: Callable[[], None],
        code: int | None = None,
        meta: int = 0,
        text: str | None = None,
    ) -> None:
        element, editor = (Element.of(view), view.editor) if view else (None, None)
        before = editor.value if editor else None
        act()
        edited = editor is not None and editor.value != before
        self._android.records.inputs.add(
            Input(
                kind,
                key_code=code,
                meta=meta,
                text=text,
                window=window.title if window else None,
                window_kind=window.kind if window else None,
                package=window.package if window else None,
                element=element,
                effect="edit" if edited else "none",
            )
        )
