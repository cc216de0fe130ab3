"""MCP over standard input and output.

Without the SDK, whose import takes longer than Codex waits for a server's tools.
"""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from agentweb import __version__
from agentweb.client.table import Fields
from agentweb.mcp.tools import INSTRUCTIONS, definitions

if TYPE_CHECKING:
    from concurrent.futures import Future

    from agentweb.mcp.running import Runner
    from agentweb.mcp.toolbox import Result

# The older ones begin with a handshake. In the newest, each request names its version.
_WITH_A_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_NEWEST = "2026-07-28"
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "agentweb", "version": __version__}
_ABOUT = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_NOT_JSON = -32700
_BAD_REQUEST = -32600
_NO_METHOD = -32601
_BAD_PARAMS = -32602
_FAULT = -32603
_BAD_VERSION = -32022

RequestId = str | int


class Options(NamedTuple):
    device: str | None
    folders: list[str]
    may_administer: bool


class Conversation:
    def __init__(self, groups: frozenset[str], options: Options) -> None:
        self._groups, self._options = groups, options
        self._runner: Runner | None = None
        self._calls: dict[RequestId, Future[Result]] = {}
        self._writing = threading.Lock()

    def hear(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._refuse(None, _NOT_JSON, "The line is not JSON.")
            return
        if not isinstance(message, dict) or not isinstance(message.get("id", 0), RequestId):
            self._refuse(None, _BAD_REQUEST, "A message is an object, and its id a string or a number.")
            return
        method, params = message.get("method"), _object(message.get("params"))
        if method and "id" in message:
            self._answer(message["id"], method, params)
        elif method == "notifications/cancelled" and isinstance(params.get("requestId"), RequestId):
            with suppress(KeyError):
                self._calls[params["requestId"]].cancel()

    def end(self) -> None:
        for call in list(self._calls.values()):
            call.cancel()
        if self._runner:
            self._runner.stop_sessions()

    def _answer(self, request_id: RequestId, method: object, params: Fields) -> None:
        version = _object(params.get("_meta")).get(f"{_META}protocolVersion")
        frame = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}} if version else {}
        if method == "initialize":
            wanted = params.get("protocolVersion")
            agreed = wanted if wanted in _WITH_A_HANDSHAKE else _WITH_A_HANDSHAKE[-1]
            self._send(id=request_id, result=_ABOUT | {"protocolVersion": agreed, "serverInfo": _SERVER})
        elif version not in (None, _NEWEST):
            data = {"supported": [_NEWEST], "requested": version}
            self._refuse(request_id, _BAD_VERSION, "Unsupported protocol version", data=data)
        elif method == "server/discover":
            self._send(id=request_id, result=frame | _ABOUT | _UNCACHED | {"supportedVersions": [_NEWEST]})
        elif method == "tools/list":
            listed = {"tools": definitions(self._groups, shares_disk=True)}
            self._send(id=request_id, result=frame | listed | (_UNCACHED if version else {}))
        elif method == "tools/call":
            self._call(request_id, params, frame)
        elif method == "ping":
            self._send(id=request_id, result=frame)
        else:
            self._refuse(request_id, _NO_METHOD, "This server has only tools.")

    def _call(self, request_id: RequestId, params: Fields, frame: Fields) -> None:
        name, arguments = params.get("name"), params.get("arguments") or {}
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            self._refuse(request_id, _BAD_PARAMS, "A call has a `name`, and an object of `arguments`.")
            return
        if self._runner is None:
            from agentweb.mcp.running import Runner

            device, folders, may_administer = self._options
            self._runner = Runner(device, folders, may_administer=may_administer)

        def report(seconds: float, message: str) -> None:
            if (token := _object(params.get("_meta")).get("progressToken")) is not None:
                progress = {"progressToken": token, "progress": seconds, "message": message}
                self._send(method="notifications/progress", params=progress)

        def reply(call: "Future[Result]") -> None:
            self._calls.pop(request_id, None)
            if call.cancelled():
                return
            if fault := call.exception():
                sys.excepthook(type(fault), fault, fault.__traceback__)
                self._refuse(request_id, _FAULT, f"agentweb failed with {type(fault).__name__}.")
            else:
                self._send(id=request_id, result=frame | call.result().as_json())

        call = self._calls[request_id] = self._runner.begin(name, arguments, report)
        call.add_done_callback(reply)

    def _refuse(self, request_id: RequestId | None, code: int, message: str, **more: Any) -> None:
        self._send(id=request_id, error={"code": code, "message": message, **more})

    def _send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")) + "\n"
        # A client that has left has closed our input too.
        with self._writing, suppress(OSError):
            sys.stdout.buffer.write(line.encode())
            sys.stdout.buffer.flush()


def _object(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def serve(groups: frozenset[str], options: Options) -> NoReturn:
    """Serves until the client closes our input or sends a signal, then stops the sessions that it opened."""
    conversation = Conversation(groups, options)
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]
    with suppress(KeyboardInterrupt):
        try:
            for number in stops:
                signal.signal(number, signal.default_int_handler)
            for line in filter(bytes.strip, sys.stdin.buffer):
                conversation.hear(line)
        finally:
            # Clients close the input and then send a signal, which must not cut the clean-up short.
            for number in stops:
                signal.signal(number, signal.SIG_IGN)
    conversation.end()
    # A thread may still wait for the server, and Python would wait for it.
    os._exit(0)
