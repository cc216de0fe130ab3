"""`/mcp`, behind the guard. The SDK is slow to import, so that waits for the first authorised request."""

import asyncio
from importlib import import_module
from urllib.parse import parse_qs

from agentweb.core.errors import Code, CommandError
from agentweb.mcp.tools import groups_named
from agentweb.web.protocol import Receive, Scope, Send, respond
from agentweb.web.refusals import API_PREFIX, refusal_reply, unauthenticated

# The guard puts the API's prefix before a path that came over the Unix socket.
PATHS = ("/mcp", "/mcp/", f"{API_PREFIX}/mcp")

_has_sdk = False


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    global _has_sdk
    query = parse_qs(scope["query_string"].decode("latin-1"))
    try:
        if scope["caller"] is None:
            raise unauthenticated()
        has_id = any(name == b"mcp-session-id" and value for name, value in scope["headers"])
        if scope["method"] not in (("POST", "GET", "DELETE") if has_id else ("POST",)):
            raise CommandError(Code.WRONG_METHOD, "/mcp takes POST.", "Connect with an MCP client.")
        if unknown := query.keys() - {"tools", "device", "admin"}:
            message = f"/mcp has no option {min(unknown)[:40]!r}."
            raise CommandError(Code.INVALID_REQUEST, message, "It takes ?tools=, ?device= and ?admin=1.")
        groups = groups_named(query.get("tools", ()))
    except CommandError as refusal:
        await _refuse(scope, send, refusal)
        return
    if not _has_sdk:
        # On the loop, this would hold up every other command for most of a second.
        await asyncio.to_thread(import_module, "agentweb.mcp.over_http")
        _has_sdk = True
    from agentweb.mcp.over_http import serve

    device = query.get("device", [None])[-1]
    await serve(scope, receive, send, groups, device, may_administer=query.get("admin") == ["1"])


async def _refuse(scope: Scope, send: Send, refusal: CommandError) -> None:
    reply = refusal_reply(scope["method"], "/mcp", refusal, as_text=False)
    extra = {401: {"www-authenticate": "Bearer"}, 405: {"allow": "POST"}}.get(reply.http_status, {})
    await respond(send, reply.http_status, reply.headers() | extra, reply.body)
