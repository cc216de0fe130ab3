"""An app's `webview_devtools_remote_PID` socket: the list of its pages, and a WebSocket to each."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from websockets.exceptions import InvalidState
from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol

from ..adbd.transport import Stream
from ..pipes import Hangup, Pipe
from .chromium import Chromium, Message

if TYPE_CHECKING:
    from .runtime import WebRuntime

# The rest of the protocol would let a caller read and write the host's files.
_OFFERED = (
    *("Accessibility.", "DOM.get", "DOM.resolveNode", "DOM.enable", "DOMSnapshot.", "Log.", "Runtime."),
    *("Input.insertText", "Input.dispatchKeyEvent", "Input.dispatchTouchEvent", "Input.dispatchMouseEvent"),
    *("Page.enable", "Page.getFrameTree", "Page.getLayoutMetrics", "Page.createIsolatedWorld"),
    "Target.setAutoAttach",
)
_METHOD_NOT_FOUND = -32601


def serve(runtime: "WebRuntime", stream: Stream) -> None:
    head = stream.incoming.read_until(b"\r\n\r\n") + b"\r\n\r\n"
    protocol = ServerProtocol(origins=[None], max_size=None)
    protocol.receive_data(head)
    request = next(iter(protocol.events_received()), None)
    if not isinstance(request, Request):
        return
    runtime.responsive.wait()
    host = request.headers.get("Host", "localhost").partition(":")[0]
    target = request.path.removeprefix("/devtools/page/")
    if host != "localhost" and not host.replace(".", "").isdecimal():
        response = protocol.reject(500, "Host header is specified and is not an IP address or localhost.")
    elif request.path in ("/json", "/json/list"):
        response = protocol.reject(200, json.dumps(runtime.pages()))
    elif request.path == "/json/version":
        response = protocol.reject(200, json.dumps({"Android-Package": runtime.process.name}))
    elif any(page["id"] == target for page in runtime.pages()):
        response = protocol.accept(request)
    else:
        response = protocol.reject(500, f"No such target id: {target}")
    protocol.send_response(response)
    stream.send(b"".join(protocol.data_to_send()))
    if response.status_code == 101 and runtime.chromium:
        _Relay(runtime.chromium, protocol, stream, runtime.sent.append).run(target, runtime.responsive)
    # Like Chromium, it leaves the closing to its client.
    for _ in stream.incoming:
        pass


class _Relay:
    """One client of one page. It has a session of its own, and one for each frame that it attaches to."""

    def __init__(
        self, chromium: Chromium, protocol: ServerProtocol, stream: Stream, note: Callable[[str], None]
    ) -> None:
        self._chromium, self._protocol, self._stream, self._note = chromium, protocol, stream, note
        self._sessions: list[str] = []
        self._outgoing = Pipe()
        self._lock = threading.Lock()

    def run(self, target: str, responsive: threading.Event) -> None:
        own = self._chromium.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        self._follow(own)
        threading.Thread(target=self._send_all, name="devtools", daemon=True).start()
        try:
            for text in self._messages():
                responsive.wait()
                self._pass_on(json.loads(text))
        finally:
            self._outgoing.close()
            self._chromium.post("Target.detachFromTarget", sessionId=own)

    def _messages(self) -> Iterator[bytes]:
        for chunk in self._stream.incoming:
            with self._lock:
                self._protocol.receive_data(chunk)
                events = self._protocol.events_received()
            for frame in events:
                if not isinstance(frame, Frame) or frame.opcode is not Opcode.TEXT:
                    self._stream.close()
                    return
                yield bytes(frame.data)

    def _pass_on(self, message: Message) -> None:
        session, method = message.get("sessionId", self._sessions[0]), str(message.get("method"))
        if method.startswith(_OFFERED) and session in self._sessions:
            self._chromium.write(message, session)
        else:
            error = {"code": _METHOD_NOT_FOUND, "message": f"'{method}' wasn't found"}
            self._answer({"id": message.get("id"), "error": error, "sessionId": session})

    def _follow(self, session: str) -> None:
        self._sessions.append(session)
        self._chromium.listeners[session] = self._answer

    def _answer(self, message: Message) -> None:
        if message.get("method") == "Target.attachedToTarget":
            self._follow(message["params"]["sessionId"])
        if message.get("sessionId") == self._sessions[0]:
            del message["sessionId"]
        self._note(text := json.dumps(message, ensure_ascii=True))
        with self._lock, contextlib.suppress(Hangup, InvalidState):
            self._protocol.send_text(text.encode())
            self._outgoing.write(b"".join(self._protocol.data_to_send()))
        if message.get("method") == "Inspector.detached":
            self._outgoing.close()

    def _send_all(self) -> None:
        with contextlib.suppress(Hangup):
            for data in self._outgoing:
                self._stream.send(data)
        self._stream.close()
