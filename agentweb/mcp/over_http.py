"""Streamable HTTP. Each request has a server of its own, so any web process can take any request."""

import asyncio
import json
import secrets
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.conf import settings
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agentweb.client.errors import servers_error
from agentweb.client.table import Fields
from agentweb.core import dispatch
from agentweb.core.permissions import Caller, caller_of
from agentweb.mcp import cancelling
from agentweb.mcp.link import MAX_READ_BYTES, Answer, cannot_be_shown
from agentweb.mcp.server import server_for
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.toolbox import Toolbox
from agentweb.mcp.tools import offered
from agentweb.web.protocol import Message, Receive, Scope, Send
from traces.store import files
from traces.store.downloads import TO_BE_STREAMED

_CLIENT_ID = b"mcp-session-id"

# By user, so that two first calls at once open one session.
_opening: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)


class Dispatched:
    shares_disk = False

    def __init__(self, caller: Caller) -> None:
        # Not even the owner's paths are the server's: an MCP client may be on any machine.
        self._caller = replace(caller, is_local_owner=False)

    async def run(self, command: str, fields: Fields, *, as_text: bool) -> Answer:
        reply = await dispatch.execute(command, fields, self._caller, as_text=as_text)
        return Answer(reply.exit_code, reply.body.decode(errors="replace"))

    async def read(self, file: str) -> bytes:
        reply = await dispatch.execute("artifact get", {"file": file}, self._caller)
        if reply.error_code:
            raise servers_error(json.loads(reply.body)["error"], reply.exit_code)
        if reply.media_type != TO_BE_STREAMED:
            return reply.body
        if await asyncio.to_thread(files.size, file) > MAX_READ_BYTES:
            raise cannot_be_shown(file, f"over {MAX_READ_BYTES >> 20} MiB")
        return await asyncio.to_thread(files.get, file)


async def serve(
    scope: Scope, receive: Receive, send: Send, groups: frozenset[str], device: str | None
) -> None:
    caller = caller_of(scope)
    body = await _body(receive)
    message = _message_in(body)
    method, params = message.get("method"), message.get("params")
    # A newer client has none, and cancels by hanging up.
    client_id = dict(scope["headers"]).get(_CLIENT_ID)
    client = f"{caller.user_id} {client_id.hex()}" if client_id else None
    if client and method == "notifications/cancelled" and isinstance(params, dict):
        await cancelling.announce(client, params.get("requestId"))
    unread = [{"type": "http.request", "body": body}]
    has_replied = False

    async def replay() -> Message:
        return unread.pop() if unread else await asyncio.Future()

    async def reply(event: Message) -> None:
        nonlocal has_replied
        has_replied = True
        if event["type"] == "http.response.start" and method == "initialize":
            # Nothing is kept under it. It only tells one client's request ids from another's.
            event = event | {"headers": [*event["headers"], (_CLIENT_ID, secrets.token_hex(16).encode())]}
        await send(event)

    async def answer() -> None:
        # Daphne has no lifespan in which one manager could run for all requests.
        async with (manager := _manager(caller, groups, device)).run():
            await manager.handle_request(scope, replay, reply)  # type: ignore[arg-type]

    async with cancelling.watch(client if method == "tools/call" else None, message.get("id")) as cancelled:
        if not cancelled.done():
            hung_up = asyncio.ensure_future(receive())
            await _until_first(asyncio.ensure_future(answer()), hung_up, cancelled)
    if not has_replied:
        await _end_unanswered(send)


def _manager(caller: Caller, groups: frozenset[str], device: str | None) -> StreamableHTTPSessionManager:
    link = Dispatched(caller)
    toolbox = Toolbox(
        offered(groups, link.shares_disk), link, Sessions(link, device, _opening[caller.user_id])
    )
    return StreamableHTTPSessionManager(
        server_for(toolbox, caller.role),
        stateless=True,
        json_response=True,
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )


async def _until_first(*racing: asyncio.Future[Any]) -> None:
    """Waits for the first of them to finish, and cancels the others."""
    try:
        ended, _ = await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for each in racing:
            each.cancel()
        await asyncio.wait(racing)
    for each in ended:
        each.result()


async def _body(receive: Receive) -> bytes:
    parts = [await receive()]
    while parts[-1].get("more_body"):
        parts.append(await receive())
    return b"".join(part.get("body", b"") for part in parts)


def _message_in(body: bytes) -> dict[str, Any]:
    """Parses the request's message. A malformed one is left for the SDK to refuse."""
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(body), dict):
            return message
    return {}


async def _end_unanswered(send: Send) -> None:
    """Sends an empty event stream, which is how a cancelled call ends without a result."""
    headers = [(b"content-type", b"text/event-stream")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": b""})
