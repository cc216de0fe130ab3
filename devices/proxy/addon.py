"""Runs inside mitmdump, whose Python has none of our modules.

It reports to the worker in lines of JSON, asks it what to do with each request, and keeps nothing.
"""

import asyncio
import base64
import errno
import json
import os
import re
import socket
import time
import uuid
from email.message import Message
from typing import Any

from mitmproxy import ctx, http

# Of a body as it travels, which may be compressed, and of its text.
_KEPT_BYTES, _KEPT_CHARS = 1 << 20, 64 * 1024
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]")
# A client that pins certificates completes the handshake, and then hangs up at once.
_PINNING_S = 5.0
_LONGEST_LINE = 16 << 20


class _Tap:
    """Passes a body on as it comes, and keeps its start."""

    def __init__(self) -> None:
        self.kept, self.size = bytearray(), 0

    def __call__(self, chunk: bytes) -> bytes:
        self.kept += chunk[: _KEPT_BYTES - len(self.kept)]
        self.size += len(chunk)
        return chunk


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _headers(message: Any) -> list[list[str]]:
    return [[_text(name), _text(value)] for name, value in message.headers.fields]


def _body(message: Any) -> dict[str, Any]:
    tap = message.stream if isinstance(message.stream, _Tap) else _Tap()
    tap(message.raw_content or b"")
    if not tap.size:
        return {}
    kind = Message()
    kind["content-type"] = _text(message.headers.get("content-type", "").encode(errors="replace"))
    start = http.Response.make()
    start.headers, start.raw_content = message.headers, bytes(tap.kept)
    try:
        text = start.content.decode(kind.get_content_charset("utf-8"), errors="replace")
    except (ValueError, LookupError):
        text = "\0"
    if _BINARY.search(text, 0, _KEPT_CHARS):
        # Nothing could mask it.
        return {"size": tap.size, "is_cut": True}
    is_cut = len(text) > _KEPT_CHARS or tap.size > len(tap.kept)
    return {"size": tap.size, "body": text[:_KEPT_CHARS], "is_cut": is_cut}


def _is_this_host(family: int, address: tuple[Any, ...]) -> bool:
    """Only its own addresses can be bound, in whichever way they are written."""
    with socket.socket(family) as probe:
        try:
            probe.bind((address[0], 0, *address[2:]))
        except OSError as fault:
            return fault.errno != errno.EADDRNOTAVAIL
    return True


class Reporter:
    def __init__(self) -> None:
        self._answers: dict[str, asyncio.Future[dict[str, Any]]] = {}
        # The TLS connections that have not carried a request yet.
        self._unproved: dict[str, dict[str, Any]] = {}

    async def running(self) -> None:
        # mitmproxy's own hook has only the server's name, which may resolve to anything.
        loop: Any = asyncio.get_running_loop()
        self._sock_connect, loop.sock_connect = loop.sock_connect, self._connect
        channel = socket.socket(fileno=int(os.environ["AGENTWEB_CHANNEL"]))
        reader, self._writer = await asyncio.open_connection(sock=channel, limit=_LONGEST_LINE)
        self._tell("ready", port=ctx.master.addons.get("proxyserver").listen_addrs()[0][1])
        self._listening = asyncio.create_task(self._listen(reader))

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            while line := await reader.readline():
                message = json.loads(line)
                if "ping" in message:
                    self._tell("pong", ping=message["ping"])
                elif (answer := self._answers.pop(message["id"], None)) and not answer.done():
                    answer.set_result(message)
        finally:
            # The worker has gone, perhaps by a kill.
            os._exit(0)

    def done(self) -> None:
        """mitmdump unloads a script that changes, as in an upgrade, and would go on without the stubs."""
        os._exit(0)

    def _tell(self, kind: str, **facts: Any) -> None:
        self._writer.write(json.dumps({"type": kind, "at": time.time(), **facts}).encode() + b"\n")

    async def _ask(self, kind: str, about: str, **facts: Any) -> dict[str, Any]:
        answer = self._answers[about] = asyncio.get_running_loop().create_future()
        self._tell(kind, id=about, **facts)
        return dict(await answer)

    async def _connect(self, sock: socket.socket, address: tuple[Any, ...]) -> None:
        # An emulator's name for its host, which the host itself does not know.
        if address[0] == "10.0.2.2" and os.environ.get("AGENTWEB_EMULATOR"):
            address = ("127.0.0.1", address[1])
        if _is_this_host(sock.family, address):
            answer = await self._ask("connect", uuid.uuid4().hex, port=address[1])
            if answer["refusal"]:
                raise PermissionError(answer["refusal"])
        await self._sock_connect(sock, address)

    async def tls_clienthello(self, data: Any) -> None:
        client, (address, port) = data.context.client, data.context.server.address[:2]
        host = data.client_hello.sni or address
        answer = await self._ask("tls", client.id, host=host, port=port)
        data.ignore_connection = answer["passes"]
        if not answer["passes"]:
            self._unproved[client.id] = {"host": host, "port": port, "app": answer["app"]}

    def tls_failed_client(self, data: Any) -> None:
        if about := self._unproved.pop(data.conn.id, None):
            self._tell("refused", **about)

    def client_disconnected(self, client: Any) -> None:
        about = self._unproved.pop(client.id, None)
        if about and time.time() - (client.timestamp_tls_setup or 0) < _PINNING_S:
            self._tell("refused", **about)

    async def requestheaders(self, flow: Any) -> None:
        request = flow.request
        stub = flow.metadata["stub"] = await self._ask(
            "request",
            flow.id,
            method=request.method,
            url=_text(request.pretty_url.encode(errors="replace")),
            http_version=request.http_version,
            headers=_headers(request),
            app=self._unproved.pop(flow.client_conn.id, {}).get("app"),
        )
        length = request.headers.get("content-length", "")
        is_small = length.isdecimal() and int(length) <= _KEPT_BYTES
        if not (is_small or stub.get("status") or stub.get("drop") or stub.get("delay_ms")):
            request.stream = _Tap()

    async def request(self, flow: Any) -> None:
        stub = flow.metadata["stub"]
        self._tell("sent", id=flow.id, **_body(flow.request))
        if stub.get("delay_ms"):
            await asyncio.sleep(stub["delay_ms"] / 1000)
        if stub.get("drop") and flow.killable:
            flow.kill()
        elif stub.get("status"):
            headers = [(name.encode(), value.encode()) for name, value in stub["headers"]]
            flow.response = http.Response.make(stub["status"], base64.b64decode(stub["body"]), headers)

    def responseheaders(self, flow: Any) -> None:
        # Server-sent events never end, and a download may not fit in memory.
        if not flow.metadata["stub"].get("status"):
            flow.response.stream = _Tap()

    def response(self, flow: Any) -> None:
        self._end(flow, "")

    def error(self, flow: Any) -> None:
        is_dropped = flow.metadata.get("stub", {}).get("drop")
        self._end(flow, "the connection was dropped" if is_dropped else flow.error.msg)

    def _end(self, flow: Any, error: str) -> None:
        response = flow.response
        self._tell(
            "end",
            id=flow.id,
            error=_text(error.encode(errors="replace")),
            status=response and response.status_code,
            response=response and {"headers": _headers(response), **_body(response)},
        )

    def websocket_message(self, flow: Any) -> None:
        del flow.websocket.messages[:-1]


addons = [Reporter()]
