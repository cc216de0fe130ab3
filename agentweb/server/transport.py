"""Daphne, on sockets that are already bound."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from daphne import server
from twisted.internet.address import UNIXAddress

from agentweb.web.guard import UNIX_SOCKET

loop: asyncio.AbstractEventLoop = server.twisted_loop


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
        self.endpoints: list[str] = []
        self._bound = listeners

    def _adopt(self) -> None:
        for listener in self._bound:
            if listener.family == socket.AF_INET:
                # Accepted sockets inherit it. Without it a kept connection waits 40 ms for each body.
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            listener.setblocking(False)
            server.reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
            if listener.family == socket.AF_UNIX:
                # Twisted has just opened it to everyone. Its folder kept them out meanwhile.
                Path(listener.getsockname()).chmod(0o600)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        scope[UNIX_SOCKET] = isinstance(protocol.transport.getHost(), UNIXAddress)
        return super().create_application(protocol, scope)
