"""A WebView: one page of Chromium's, which takes the touches and the keys, and draws itself."""

import base64
import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from ..pipes import Hangup
from ..system.activities import Activity
from ..system.touch import LONG_PRESS_MS
from ..ui import theme, widgets
from ..ui.geometry import Point, Rect
from ..ui.shapes import Box, Photo
from ..ui.views import Fingers, TextField, View
from .chromium import Message, find_chromium
from .runtime import WebRuntime

NO_CHROMIUM = "This page needs a working Chromium or Chrome on the computer that runs the virtual phone."
_MOVES = 4
# The page's input is dealt with, and what it changed is laid out.
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_LOADED = "document.readyState === 'complete' || new Promise(done => addEventListener('load', done))"
_FOCUSED_FIELD = """(() => {
  let field = document.activeElement;
  for (let inner; (inner = field?.contentDocument ?? field?.shadowRoot); ) field = inner.activeElement;
  if (!field?.matches(":read-write")) return null;
  field.scrollIntoViewIfNeeded();
  return field.inputMode === "numeric" ? "numeric" : "text";
})()"""


class WebView:
    """Like one in the captures, it tells accessibility nothing of its page.

    `site` holds the HTML for each address, and the first is opened. A page calls `app("…")` to reach
    `on_message`, as through `addJavascriptInterface`.
    """

    def __init__(
        self, activity: Activity, site: Mapping[str, str], on_message: Callable[[str], object]
    ) -> None:
        self.site = site
        self.target = self.title = self.url = ""
        self.has_loaded = threading.Event()
        self.runtime = WebRuntime.of(activity.android, activity.package)
        self.runtime.webviews.append(self)
        self._activity, self._android, self._on_message = activity, activity.android, on_message
        self._program = find_chromium()
        self._field = activity.fields[f"page{len(activity.fields)}"] = _PageField(self)
        self._session = ""
        self._frames: list[str] = []  # the sessions of other sites' iframes
        self._bounds: Rect | None = None
        self._picture = b""
        self._messages: list[str] = []
        self._has_news = threading.Event()

    def view(self, bounds: Rect, resource_id: str) -> View:
        if not self._program:
            return widgets.paragraph(bounds.inset(theme.MARGIN, 0).band(60, 200), NO_CHROMIUM, resource_id)
        earlier, self._bounds = self._bounds, bounds
        if earlier is None:
            threading.Thread(target=self._run, args=[self._program], name="webview", daemon=True).start()
        elif (earlier.width, earlier.height) != (bounds.width, bounds.height) and self.has_loaded.is_set():
            with contextlib.suppress(Hangup):
                self._resize()
                self._reveal_focused_field()
        shape = Photo(bounds, self._picture) if self._picture else Box(bounds, theme.WHITE)
        return View(
            "android.webkit.WebView", bounds, [], resource_id, shapes=(shape,), on_gesture=self._touch
        )

    def description(self) -> dict[str, object]:
        """As `aw_devtools_manager_delegate.cc` writes it."""
        activities, bounds = self._android.activities, self._bounds
        assert bounds
        return {
            "attached": any(self._activity in task.stack for task in activities.tasks),
            "empty": False,
            "height": bounds.height,
            "never_attached": False,
            "screenX": bounds.left,
            "screenY": bounds.top,
            "visible": self._activity in activities.showing,
            "width": bounds.width,
        }

    def destroy(self) -> None:
        if self in self.runtime.webviews:
            self.runtime.remove(self)
        self._has_news.set()

    def evaluate(self, script: str, session: str = "") -> Any:
        options = {"expression": script, "awaitPromise": True, "returnByValue": True}
        return self._call("Runtime.evaluate", session, **options)["result"].get("value")

    def press(self, key: str, code: int = 0, *commands: str) -> None:
        facts = {"key": key, "windowsVirtualKeyCode": code}
        text = "\r" if key == "Enter" else ""
        with contextlib.suppress(Hangup):
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, commands=commands, **facts)
            self._call("Input.dispatchKeyEvent", type="keyUp", **facts)

    def commit_text(self, text: str) -> None:
        with contextlib.suppress(Hangup):
            self._call("Input.insertText", text=text)

    def _call(self, method: str, session: str = "", /, **params: object) -> Message:
        if not (chromium := self.runtime.chromium) or self not in self.runtime.webviews:
            raise Hangup
        return chromium.call(method, session or self._session, **params)

    def _run(self, program: str) -> None:
        with contextlib.suppress(Hangup):
            self._load(program)
            while self in self.runtime.webviews:
                if self._has_news.wait(1):
                    self._has_news.clear()
                    with self._android.changing():
                        self._deliver_messages()
        if not self.has_loaded.is_set():
            with self._android.changing():
                self._program = None

    def _load(self, program: str) -> None:
        with self._android.lock:
            if self not in self.runtime.webviews:
                raise Hangup
            chromium = self.runtime.start_chromium(program)
        self.target = self._call("Target.createTarget", url="about:blank", newWindow=True)["targetId"]
        self._session = self._call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        chromium.listeners[self._session] = self._on_event
        self._call("Emulation.setTouchEmulationEnabled", enabled=True, maxTouchPoints=5)
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._resize()
        self._prepare(self._session)
        self._call("Page.navigate", url=next(iter(self.site)))
        self.evaluate(_LOADED)
        self.title, self.url = self.evaluate("[document.title, location.href]")
        with self._android.changing():
            self._resize()
            self._call("Page.startScreencast", format="jpeg", quality=85)
            self.has_loaded.set()

    def _prepare(self, session: str) -> None:
        if chromium := self.runtime.chromium:
            chromium.post("Runtime.enable", session)
            chromium.post("Runtime.addBinding", session, name="app")
            options = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
            chromium.post("Target.setAutoAttach", session, **options)
            chromium.post("Runtime.runIfWaitingForDebugger", session)

    def _resize(self) -> None:
        assert self._bounds
        width, height = (round(side / self._ratio) for side in (self._bounds.width, self._bounds.height))
        size = {"width": width, "height": height, "deviceScaleFactor": self._ratio}
        self._call("Emulation.setDeviceMetricsOverride", mobile=True, **size)
        self.evaluate(_TWO_FRAMES)

    @property
    def _ratio(self) -> float:
        return theme.DENSITY / 160

    def _on_event(self, event: Message) -> None:
        method, params, chromium = event.get("method"), event.get("params", {}), self.runtime.chromium
        if method == "Runtime.bindingCalled":
            self._messages.append(params["payload"])
            self._has_news.set()
        elif method == "Page.screencastFrame" and chromium:
            self._picture = base64.b64decode(params["data"])
            chromium.post("Page.screencastFrameAck", self._session, sessionId=params["sessionId"])
            self._has_news.set()
        elif method == "Target.attachedToTarget" and chromium:
            self._frames.append(params["sessionId"])
            chromium.listeners[params["sessionId"]] = self._on_event
            self._prepare(params["sessionId"])
        elif method == "Target.detachedFromTarget":
            self._frames.remove(params["sessionId"])

    def _deliver_messages(self) -> None:
        while self._messages:
            self._on_message(self._messages.pop(0))

    def _touch(self, fingers: Fingers, hold_ms: int) -> None:
        """The page gets the whole gesture when the fingers lift. They rest first, so it never flings."""
        if not (self.has_loaded.is_set() and (chromium := self.runtime.chromium)):
            return
        is_tap = all(start == end for start, end in fingers)
        with contextlib.suppress(Hangup):
            # Nothing is awaited while the finger rests, or a slow host would make it a long press.
            landing, first_move = self._points(fingers, 0), self._points(fingers, 1 / _MOVES)
            chromium.post("Input.dispatchTouchEvent", self._session, type="touchStart", touchPoints=landing)
            for step in () if is_tap else range(1, _MOVES + 1):
                points = self._points(fingers, step / _MOVES) if step > 1 else first_move
                self._call("Input.dispatchTouchEvent", type="touchMove", touchPoints=points)
            if is_tap and hold_ms >= LONG_PRESS_MS:
                time.sleep(hold_ms / 1000)
            lifted = time.time() + (0 if is_tap else 1)
            self._call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[], timestamp=lifted)
            self.evaluate(_TWO_FRAMES)
            if is_tap:
                for other in self.runtime.webviews:
                    if other is not self and other.has_loaded.is_set():
                        other.evaluate("document.activeElement?.blur()")
                kind = self._reveal_focused_field()
                self._field.numeric = kind == "numeric"
                self._activity.focus, self._android.keyboard.shown = self._field if kind else None, bool(kind)
        self._deliver_messages()

    def _points(self, fingers: Fingers, share: float) -> list[dict[str, float]]:
        # DevTools takes CSS pixels, at the zoom of this moment.
        ratio: float = self._ratio * self.evaluate("visualViewport.scale")

        def place(start: Point, end: Point, axis: int) -> float:
            assert self._bounds
            return (start[axis] + (end[axis] - start[axis]) * share - self._bounds[axis]) / ratio

        return [{"id": n, "x": place(*ends, 0), "y": place(*ends, 1)} for n, ends in enumerate(fingers)]

    def _reveal_focused_field(self) -> str | None:
        """Returns the keyboard that it asks for."""
        kinds = (self.evaluate(_FOCUSED_FIELD, session) for session in (self._session, *self._frames))
        return next(filter(None, kinds), None)


class _PageField(TextField):
    """Stands for whichever field of the page has the focus."""

    def __init__(self, webview: WebView) -> None:
        super().__init__(on_enter=lambda: webview.press("Enter", 13))
        self._webview = webview

    def insert(self, text: str) -> None:
        self._select()
        self._webview.commit_text(text)

    def backspace(self) -> None:
        self._select()
        self._webview.press("Backspace", 8)

    def _select(self) -> None:
        """As in the phone's other fields, the cursor is at the end unless all is selected."""
        self._webview.press("Unidentified", 0, "selectAll" if self.all_selected else "moveToEndOfDocument")
        self.all_selected = False
