"""What the WebViews of one process share: a Chromium, and the socket on which they can be debugged."""

from __future__ import annotations

import base64
import json
import threading
from collections import deque
from typing import TYPE_CHECKING

from ..adbd.transport import Stream
from ..system.android import Android
from ..system.processes import Process
from ..ui import theme
from .chromium import Chromium, Message

if TYPE_CHECKING:
    from .webview import WebView

_SOCKETS_HEADING = "Num       RefCount Protocol Flags    Type St Inode Path\n"
_KEPT_MESSAGES = 2000


class WebRuntime:
    """Its Chromium runs from the first WebView's loading until the last one is destroyed."""

    def __init__(self, android: Android, process: Process) -> None:
        self.process = process
        self.chromium: Chromium | None = None
        self.webviews: list[WebView] = []
        # While a test keeps this clear, the socket takes requests and answers none.
        self.responsive = threading.Event()
        self.responsive.set()
        # The latest messages that left the pages for a client.
        self.sent: deque[str] = deque(maxlen=_KEPT_MESSAGES)
        self._android = android
        self._streams: set[Stream] = set()
        android.abstract_sockets[_socket_of(process)] = self
        android.processes.watchers.append(self._follow)
        android.before_power_off.append(self._stop_chromium)
        _list_sockets(android)

    @classmethod
    def of(cls, android: Android, package: str) -> WebRuntime:
        process = android.activities.ensure_process(package)
        known = android.abstract_sockets.get(_socket_of(process))
        return known if isinstance(known, cls) else cls(android, process)

    def __call__(self, stream: Stream) -> None:
        from .devtools import serve

        self._streams.add(stream)
        stream.on_close(lambda: self._streams.discard(stream))
        serve(self, stream)

    def pages(self) -> list[Message]:
        with self._android.lock:
            return [
                {
                    "description": json.dumps(webview.description()),
                    "id": webview.target,
                    "title": webview.title,
                    "type": "page",
                    "url": webview.url,
                    "webSocketDebuggerUrl": f"ws://localhost/devtools/page/{webview.target}",
                }
                for webview in self.webviews
                if webview.has_loaded.is_set()
            ]

    def start_chromium(self, program: str) -> Chromium:
        if not self.chromium:
            self.chromium = Chromium(program, theme.DENSITY / 160)
            self.chromium.listeners[""] = self._on_event
            self.chromium.post("Fetch.enable")
        return self.chromium

    def remove(self, webview: WebView) -> None:
        self.webviews.remove(webview)
        if not self.webviews:
            self._stop_chromium()
        elif self.chromium:
            self.chromium.post("Target.closeTarget", targetId=webview.target)

    def _on_event(self, event: Message) -> None:
        method, params = event.get("method"), event.get("params", {})
        if method == "Fetch.requestPaused" and (chromium := self.chromium):
            # The app answers every request itself, as with `shouldInterceptRequest`.
            site = {url: html for webview in list(self.webviews) for url, html in webview.site.items()}
            html = site.get(params["request"]["url"])
            chromium.post(
                "Fetch.fulfillRequest",
                requestId=params["requestId"],
                responseCode=404 if html is None else 200,
                responseHeaders=[{"name": "Content-Type", "value": "text/html; charset=utf-8"}],
                body=base64.b64encode((html or "").encode()).decode(),
            )

    def _follow(self, process: Process, has_started: bool) -> None:
        if process is self.process and not has_started:
            android = self._android
            # A new list, since the old one is being gone through.
            android.processes.watchers = [it for it in android.processes.watchers if it != self._follow]
            android.before_power_off.remove(self._stop_chromium)
            del android.abstract_sockets[_socket_of(process)]
            _list_sockets(android)
            self._stop_chromium()

    def _stop_chromium(self) -> None:
        chromium, self.chromium = self.chromium, None
        self.webviews.clear()
        self.responsive.set()
        if chromium:
            chromium.close()
        for stream in list(self._streams):
            stream.close()


def _socket_of(process: Process) -> str:
    return f"webview_devtools_remote_{process.pid}"


def _list_sockets(android: Android) -> None:
    rows = (
        f"0000000000000000: 00000002 00000000 00010000 0001 01 {inode} @{name}\n"
        for inode, name in enumerate(android.abstract_sockets, start=40213)
    )
    android.files.place("/proc/net/unix", "".join([_SOCKETS_HEADING, *rows]).encode())
