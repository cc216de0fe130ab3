"""Daphne, on sockets that are already bound, with bounds on what it buffers in each direction."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from daphne import http_protocol, server
from django.conf import settings
from twisted.internet.address import UNIXAddress

from agentweb.core import clock
from agentweb.core.calls import ARRIVED_AT
from agentweb.core.errors import Code, CommandError
from agentweb.server import sockets
from agentweb.web.guard import UNIX_SOCKET
from agentweb.web.refusals import refusal_reply
from agentweb.web.transfers import CLIENT_SOCKET

loop: asyncio.AbstractEventLoop = server.twisted_loop

# A client that is still sending sees a reset, not our refusal, unless we read on for a while.
_DISCARD_S = 10


class _Request(http_protocol.WebRequest):  # type: ignore[misc]
    """Daphne holds a whole body before any view runs, and queues a whole reply. This one does neither."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False)
        self._refused = False
        self._received = 0
        self.has_room = asyncio.Event()
        self.has_room.set()

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._refuse_if_large(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._refuse_if_large(self._received)
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def _refuse_if_large(self, size: int) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if self._refused or size <= limit:
            return
        self._refused = True
        self.requestHeaders.removeHeader(b"expect")
        refusal = CommandError(
            Code.TOO_LARGE,
            f"The request is over {limit >> 20} MiB.",
            "Send less. A file goes to /api/v1/uploads in chunks.",
        )
        as_text = self.getHeader(b"accept") == b"text/plain"
        path = self.channel._path.decode("latin-1").partition("?")[0]
        reply = refusal_reply(self.channel._command.decode("latin-1"), path, refusal, as_text=as_text)
        headers = [f"{name}: {value}" for name, value in reply.headers().items()]
        head = "\r\n".join(["HTTP/1.1 413 Content Too Large", "connection: close", *headers, "", ""])
        self.transport.write(head.encode() + reply.body)
        loop.call_later(_DISCARD_S, self.transport.loseConnection)

    # Twisted calls these three as the socket's buffer fills, drains and closes.
    def pauseProducing(self) -> None:
        self.has_room.clear()

    def resumeProducing(self) -> None:
        self.has_room.set()

    stopProducing = resumeProducing

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()


class _Factory(http_protocol.HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, address: Any) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = _Request
        return protocol


class WebServer(server.Server):  # type: ignore[misc]
    def __init__(self, application: Any, listeners: Sequence[socket.socket]) -> None:
        super().__init__(
            application,
            endpoints=["adopted"],
            signal_handlers=False,
            request_buffer_size=1 << 20,
            websocket_max_message_size=8 << 20,
            websocket_max_frame_size=8 << 20,
            ready_callable=self._adopt,
        )
        # Daphne insists on being given an endpoint, and would bind it. `_adopt` gives it our sockets instead.
        self.endpoints: list[str] = []
        self._bound = listeners

    def _adopt(self) -> None:
        self.http_factory = _Factory(self)
        for listener in self._bound:
            if listener.family != socket.AF_UNIX:
                # Accepted sockets inherit it. Without it a kept connection waits 40 ms for each body.
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sockets.listen(listener)
            listener.setblocking(False)
            server.reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
            if listener.family == socket.AF_UNIX:
                # Twisted has just opened it to everyone. Its folder kept them out meanwhile.
                Path(listener.getsockname()).chmod(0o600)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        streaming = message.get("more_body") and getattr(protocol, "channel", None)
        if streaming and not protocol.producer:
            protocol.registerProducer(protocol, True)
        await super().handle_reply(protocol, message)
        if streaming:
            await protocol.has_room.wait()

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        scope[ARRIVED_AT] = clock.now()
        scope[UNIX_SOCKET] = isinstance(protocol.transport.getHost(), UNIXAddress)
        if scope[UNIX_SOCKET]:
            scope[CLIENT_SOCKET] = protocol.transport.getHandle()
        return super().create_application(protocol, scope)
