"""Django's ASGI handler, without the two threads that it starts for each request."""

import asyncio
from contextlib import suppress
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.urls import Resolver404, ResolverMatch, resolve

from agentweb.core.caches import MB, cached
from agentweb.web.refusals import API_PREFIX


@cached(MB, 512, bytes_per_character=8)
def command_at(path: str) -> ResolverMatch | None:
    with suppress(Resolver404):
        if path.startswith(f"{API_PREFIX}/") and iscoroutinefunction((match := resolve(path)).func):
            return match
    return None


class Handler(ASGIHandler):
    """Skips those threads for a command with a token, which runs no synchronous code in them."""

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if not (scope["caller"] and command_at(scope["path"])):
            await super().__call__(scope, receive, send)
            return
        with suppress(RequestAborted), await self.read_body(receive) as body:
            answering = asyncio.create_task(self._answer(scope, body, send))
            # After the body, the only message that can come is that the caller has left.
            leaving = asyncio.create_task(receive())
            try:
                await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            finally:
                leaving.cancel()
                answering.cancel()
            with suppress(asyncio.CancelledError):
                await answering

    async def _answer(self, scope: dict[str, Any], body: Any, send: Any) -> None:
        request, refusal = self.create_request(scope, body)
        response = await self.get_response_async(request) if request else refusal
        assert response is not None
        await self.send_response(response, send)
