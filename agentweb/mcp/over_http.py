"""Streamable HTTP. Each request has a server of its own, so any web process can take any request."""

import asyncio
import hashlib
import json
import secrets
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.conf import settings
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agentweb import __version__
from agentweb.client.errors import servers_error
from agentweb.client.table import Fields
from agentweb.core import dispatch
from agentweb.core.permissions import Caller, caller_of
from agentweb.mcp import cancelling, presence
from agentweb.mcp.link import MAX_READ_BYTES, Answer, cannot_be_shown
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.toolbox import Toolbox
from agentweb.mcp.tools import INSTRUCTIONS, definitions
from agentweb.web.protocol import Message, Receive, Scope, Send, respond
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

    async def role(self) -> int:
        return self._caller.role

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
    scope: Scope,
    receive: Receive,
    send: Send,
    groups: frozenset[str],
    device: str | None,
    *,
    may_administer: bool,
) -> None:
    caller = caller_of(scope)
    body = await _body(receive)
    message = _message_in(body)
    method, params = message.get("method"), message.get("params")
    # A newer client has none, and cancels by hanging up.
    client_id = (headers := dict(scope["headers"])).get(_CLIENT_ID)
    client = f"{caller.user_id} {client_id.hex()}" if client_id else None
    if client and method == "notifications/cancelled" and isinstance(params, dict):
        await cancelling.announce(client, params.get("requestId"))
    link = Dispatched(caller)
    # Without an id, all that tells one client from another is its token.
    agent = hashlib.sha256(client_id or caller.token.encode()).hexdigest()[:16]
    sessions = Sessions(link, device, agent, _opening[caller.user_id])
    if scope["method"] == "GET":
        await presence.attend(receive, send, caller, agent)
        return
    if scope["method"] == "DELETE":
        await sessions.stop_own()
        await _end_unanswered(send)
        return
    if method == "server/discover":
        await _ask_for_a_handshake(send, message.get("id"))
        return
    unread = [{"type": "http.request", "body": body}]
    has_replied = has_ended = False

    async def replay() -> Message:
        return unread.pop() if unread else await asyncio.Future()

    async def reply(event: Message) -> None:
        nonlocal has_replied, has_ended
        has_replied, has_ended = True, event["type"] == "http.response.body" and not event.get("more_body")
        if event["type"] == "http.response.start" and method == "initialize":
            # It tells one client's sessions and request ids from another's.
            event = event | {"headers": [*event["headers"], (_CLIENT_ID, secrets.token_hex(16).encode())]}
        await send(event)

    async def answer() -> None:
        # Daphne has no lifespan in which one manager could run for all requests.
        manager = StreamableHTTPSessionManager(
            _server(Toolbox(link, sessions, may_administer=may_administer), groups, caller.role),
            stateless=True,
            # Only a stream can show that a long call is still alive.
            json_response=method != "tools/call" or b"text/event-stream" not in headers.get(b"accept", b""),
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        )
        async with manager.run():
            await manager.handle_request(scope, replay, reply)  # type: ignore[arg-type]

    async with cancelling.watch(client if method == "tools/call" else None, message.get("id")) as cancelled:
        if not cancelled.done():
            hung_up = asyncio.ensure_future(receive())
            await _until_first(asyncio.ensure_future(answer()), hung_up, cancelled)
    if not has_replied:
        await _end_unanswered(send)
    elif not has_ended:
        await send({"type": "http.response.body", "body": b""})


def _server(toolbox: Toolbox, groups: frozenset[str], role: int) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": definitions(groups, False, role)})

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async def report(seconds: float, message: str) -> None:
            await context.session.report_progress(seconds, message=message)

        result = await toolbox.call(params.name, params.arguments or {}, report)
        return types.CallToolResult.model_validate(result.as_json())

    return Server(
        "agentweb",
        version=__version__,
        instructions=INSTRUCTIONS,
        # No argument is repeated in a header, so the SDK need not list the tools at each call to find one.
        get_tool_input_schema=lambda name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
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


async def _ask_for_a_handshake(send: Send, request_id: object) -> None:
    """Only the handshake of 2025 gives a client an id. One that speaks both protocols falls back to it."""
    error = {"code": types.METHOD_NOT_FOUND, "message": "Begin with initialize, or just call a tool."}
    body = json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode()
    await respond(send, 200, {"content-type": "application/json"}, body)


async def _end_unanswered(send: Send) -> None:
    """Sends an empty event stream, which is how a cancelled call ends without a result."""
    await respond(send, 200, {"content-type": "text/event-stream"})
