"""The server process: its one UiAutomation slot, its HTTP port and JSON-RPC."""

import contextlib
import json
import re
import threading
from functools import lru_cache
from typing import Any

from ..adbd.transport import Service, Stream
from ..pipes import Hangup
from ..records import Request
from ..system.android import Android
from ..system.keys import MAY_NOT_INJECT
from ..system.processes import SHELL_UID
from . import touches  # noqa: F401  (registers them)
from .methods import INJECTION_TIMEOUT_SECONDS, app_answers
from .registry import METHODS, NOT_FOUND, JavaError, log

IDLE_SECONDS = 5.0
# These are accessibility actions, which need no right to inject events.
_NOT_INJECTED = ("setText", "clearTextField")
DEFAULT_CONFIGURATOR = {
    "actionAcknowledgmentTimeout": 500,
    "keyInjectionDelay": 0,
    "scrollAcknowledgmentTimeout": 200,
    "waitForIdleTimeout": 0,
    "waitForSelectorTimeout": 0,
}


class AutomationServer:
    def __init__(self, android: Android, port: int, arguments: str) -> None:
        self.port = port
        self.stopped = threading.Event()
        self.exit_status = 0
        self._android = android
        self._streams: set[Stream] = set()
        self._process = android.processes.spawn("app_process", SHELL_UID, arguments, self.kill)
        android.configurator = dict(DEFAULT_CONFIGURATOR)
        android.last_toast = None
        android.automation_pid = self._process.pid
        log(android, "I", "uidumper", "[UiAutomator2Server] Starting Server")
        log(android, "I", "uidumper", f"http server listening on *:{port}")

    def kill(self) -> None:
        self.exit_status = 137
        self.stop()

    def stop(self) -> None:
        self._android.processes.remove(self._process)
        self.stopped.set()
        for stream in list(self._streams):
            stream.close()

    def serve(self, stream: Stream) -> None:
        self._streams.add(stream)
        try:
            with contextlib.suppress(TimeoutError, ValueError):
                while not self.stopped.is_set() and self._serve_request(stream):
                    pass
        finally:
            self._streams.discard(stream)

    def _serve_request(self, stream: Stream) -> bool:
        """Answer one request, and say whether the connection stays open."""
        request_line, *lines = (
            stream.incoming.read_until(b"\r\n\r\n", IDLE_SECONDS).decode("latin-1").split("\r\n")
        )
        verb, target, version = request_line.split()
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        body = stream.incoming.read_exactly(int(headers.get("content-length", 0)), IDLE_SECONDS)

        status, content_type = "200 OK", "text/html"
        path = target.partition("?")[0]
        # NanoHTTPD reads a body as ASCII unless told otherwise.
        text = body.decode(
            "utf-8" if "utf-8" in headers.get("content-type", "").lower() else "ascii", "replace"
        )
        files = f"postData={text}" if body else ""
        log(
            self._android,
            "D",
            "UIAutomatorStub",
            f"URI: {path}, Method: {verb}, params, {{}}, files: {{{files}}}",
        )
        if path == "/ping":
            content = b"pong"
        elif path == "/stop":
            # The real one closes every connection, this one too, before it can reply.
            self.stop()
            return False
        elif path != "/jsonrpc/0":
            status, content_type, content = "404 Not Found", "text/plain", b"Not Found!!!"
        elif not body:
            status, content_type, content = (
                "500 Internal Server Error",
                "text/plain",
                b"Invalid http post data!",
            )
        else:
            content_type, content = "application/json", self._answer(text)

        keep_alive = version == "HTTP/1.1" and headers.get("connection", "").lower() != "close"
        head = (
            f"HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\n"
            f"Connection: {'keep-alive' if keep_alive else 'close'}\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        stream.send(head.encode() + content)
        return keep_alive

    def _answer(self, body: str) -> bytes:
        try:
            message = json.loads(body)
        except ValueError:
            return _reply(None, b"error", {"code": -32700, "message": "JSON parse error"})
        if not isinstance(message, dict) or not isinstance(message.get("method"), str):
            return _reply(None, b"error", {"code": -32600, "message": "invalid request"})
        name, params = message["method"], message.get("params") or []
        params = params if isinstance(params, list) else [params]
        with self._android.records.serving(Request("rpc", name, tuple(params))):
            return _reply(message.get("id"), *self._call(name, params))

    def _call(self, name: str, params: list[Any]) -> tuple[bytes, object]:
        android, faults = self._android, self._android.faults
        if name not in METHODS:
            android.records.unknown_commands.add(f"rpc {name}")
            return b"error", {"code": -32601, "message": "method not found"}
        method = next((overload for overload in METHODS[name] if overload.accepts(params)), None)
        if method is None:
            android.records.unknown_commands.add(f"rpc {name}{params}")
            return b"error", {"code": -32602, "message": "method parameters invalid"}

        delay = android.delay_for(name)
        self._pause(delay.before)
        try:
            if faults.may_not_inject and method.is_input and name not in _NOT_INJECTED:
                raise JavaError("java.lang.SecurityException", MAY_NOT_INJECT)
            result = method.handler(android, *params)
        except JavaError as error:
            return b"error", _java_error(error.java_class, error.detail)
        except re.error as error:
            return b"error", _java_error("java.util.regex.PatternSyntaxException", str(error))
        except (TypeError, AttributeError, ValueError, OverflowError) as error:
            # A null or a wrong type inside a parameter.
            return b"error", _java_error("java.lang.IllegalArgumentException", str(error))
        # Events are injected synchronously.
        if method.is_input and not app_answers(android, INJECTION_TIMEOUT_SECONDS):
            result = False
        if method.is_input and faults.die_after_next_input:
            faults.die_after_next_input = False
            self.kill()
        self._pause(delay.after)
        return b"result", result

    def _pause(self, seconds: float) -> None:
        """A call goes on when its caller hangs up, but not when the server dies."""
        if self.stopped.wait(seconds) if seconds else self.stopped.is_set():
            raise Hangup


def _java_error(java_class: str, detail: str) -> dict[str, object]:
    stack = f"{java_class}: {detail}\n\tat com.wetest.uia2.stub.AutomatorServiceImpl(Unknown Source)\n"
    return {"code": -32001, "message": java_class, "data": detail if java_class == NOT_FOUND else stack}


def _reply(request_id: object, key: bytes, value: object) -> bytes:
    encoded = _encode_text(value) if isinstance(value, str) else _encode(value)
    return b'{"jsonrpc":"2.0","id":%b,"%b":%b}\n' % (_encode(request_id), key, encoded)


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


# An unchanged screen gives the same large string again and again.
_encode_text = lru_cache(maxsize=8)(_encode)


class AutomationSlot:
    """Android lets one process at a time register for UI automation."""

    def __init__(self, android: Android) -> None:
        self._android = android
        self._server: AutomationServer | None = None

    @property
    def server(self) -> AutomationServer | None:
        server = self._server
        return server if server and not server.stopped.is_set() else None

    def start(self, port: int, arguments: str) -> AutomationServer | None:
        """None when the slot is taken."""
        with self._android.lock:
            if self.server or self._android.faults.rival_automation:
                return None
            self._server = AutomationServer(self._android, port, arguments)
            return self._server

    def service_on(self, port: str) -> Service | None:
        server = self.server
        return server.serve if server and str(server.port) == port else None
