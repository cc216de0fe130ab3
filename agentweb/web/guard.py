"""The checks that stand before both HTTP and websockets, so that no other web page can drive a phone."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from agentweb.core.errors import Code, CommandError
from agentweb.web import identity
from agentweb.web.refusals import API_PREFIX, refusal_reply, unauthenticated

Scope = dict[str, Any]
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# The server sets this in the scope of a request that came over the owner-only Unix socket.
UNIX_SOCKET = "agentweb.unix_socket"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SAFETY_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def guarded(inner: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message["headers"], *_SAFETY_HEADERS]}
            await send(message)

        try:
            admitted = _from_unix_socket(scope) if scope.get(UNIX_SOCKET) else _from_network(scope)
        except CommandError as refusal:
            await _refuse(scope, send_safely, refusal)
        else:
            await inner(admitted, receive, send_safely)

    return application


def signed_in_only(inner: Application) -> Application:
    """For websockets, after Channels has read the cookie."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        caller = scope["caller"] or identity.browser_caller(scope["user"])
        if caller is None:
            await _refuse(scope, send, unauthenticated())
        else:
            await inner({**scope, "caller": caller}, receive, send)

    return application


async def no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


def _from_unix_socket(scope: Scope) -> Scope:
    path = scope["path"] if scope["path"].startswith(f"{API_PREFIX}/") else API_PREFIX + scope["path"]
    headers = [(name, value) for name, value in scope["headers"] if name != b"host"] + [
        (b"host", b"localhost")
    ]
    return {**scope, "path": path, "headers": headers, "caller": identity.owner_as_caller()}


def _from_network(scope: Scope) -> Scope:
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    host = headers.get(b"host", "")
    # A page whose name was pointed at this machine still sends that name.
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise CommandError(
            Code.FORBIDDEN, f"This server is not {host[:100]!r}.", "Reach it as 127.0.0.1 or localhost."
        )
    # Another port on this machine is another origin, though it shares our cookies.
    origin = headers.get(b"origin")
    if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
        raise CommandError(
            Code.FORBIDDEN,
            f"A page at {origin[:100]!r} may not use this server.",
            "Use the dashboard, the CLI, or a client that is not a web page.",
        )
    if b"authorization" not in headers:
        return {**scope, "caller": None}
    scheme, _, token = headers[b"authorization"].partition(" ")
    if scheme.lower() != "bearer" or not identity.is_owner_token(token.strip()):
        raise unauthenticated()
    return {**scope, "caller": identity.owner_as_caller()}


async def _refuse(scope: Scope, send: Send, refusal: CommandError) -> None:
    wants_text = any(name == b"accept" and value == b"text/plain" for name, value in scope["headers"])
    reply = refusal_reply(scope.get("method", "GET"), scope["path"], refusal, as_text=wants_text)
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    headers = [(name.encode(), value.encode()) for name, value in reply.headers().items()]
    await send({"type": "http.response.start", "status": reply.http_status, "headers": headers})
    await send({"type": "http.response.body", "body": reply.body})
