"""Ends a websocket, or a request that is still running, when its caller loses access."""

import asyncio

from agentweb.accounts.access import callers
from agentweb.accounts.access.callers import Credential, OpenRequest
from agentweb.core.permissions import Caller
from agentweb.web.protocol import Application, Message, Receive, Scope, Send

# A page that gets this close code loads itself again.
_ACCESS_ENDED = 4401
_TRY_AGAIN_LATER = 1013


class RevocableRequest:
    """When access ends, the application is told that the client has left, and cleans up as usual."""

    def __init__(self, credential: Credential, caller: Caller, receive: Receive, send: Send) -> None:
        self._request = OpenRequest(credential, caller, self._end)
        self._receive = receive
        self._send = send
        self._is_socket = self._is_stream = False
        self._listener: asyncio.Task[object] | None = None
        self._has_ended = False
        self._close_code = _ACCESS_ENDED

    async def run(self, application: Application, scope: Scope) -> bool:
        """False for a request that was cut off, and so has no answer yet."""
        self._is_socket = scope["type"] == "websocket"
        callers.watch(self._request)
        try:
            await application(scope, self._listen, self._answer)
        finally:
            callers.unwatch(self._request)
        if self._has_ended and self._is_socket:
            await self._send({"type": "websocket.close", "code": self._close_code})
        elif self._has_ended and self._is_stream:
            await self._send({"type": "http.response.body", "body": b""})
        return self._is_socket or self._is_stream or not self._has_ended

    def _end(self) -> None:
        self._has_ended = True
        if self._listener:
            self._listener.cancel()

    async def _listen(self) -> Message:
        if not self._has_ended and (message := await self._next()) and await self._may_pass(message):
            return message
        self._has_ended = True
        return {"type": "websocket.disconnect" if self._is_socket else "http.disconnect", "code": 1000}

    async def _next(self) -> Message | None:
        listener = self._listener = asyncio.current_task()
        try:
            return await self._receive()
        except asyncio.CancelledError:
            if not (self._has_ended and listener) or listener.uncancel():
                raise
            return None
        finally:
            self._listener = None

    async def _may_pass(self, message: Message) -> bool:
        """Checks access for each websocket message, so that no input follows a revocation."""
        if message["type"] != "websocket.receive":
            return True
        try:
            return self._request.holds_for(await callers.caller_for(self._request.credential))
        except Exception:
            self._close_code = _TRY_AGAIN_LATER
            return False

    async def _answer(self, message: Message) -> None:
        if self._has_ended:
            return
        if message["type"] == "http.response.start":
            # An event stream begins while its command still runs.
            kinds = [value for name, value in message["headers"] if name.lower() == b"content-type"]
            self._is_stream = any(kind.startswith(b"text/event-stream") for kind in kinds)
            if not self._is_stream:
                callers.unwatch(self._request)
        await self._send(message)
