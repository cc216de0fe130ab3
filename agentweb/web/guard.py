"""The checks that stand before both HTTP and websockets: the host, the origin, and who is calling."""

from contextlib import ExitStack

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from agentweb.accounts.access.callers import Credential
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.errors import Code, CommandError
from agentweb.core.replies import explain
from agentweb.web import identity, socket_limit
from agentweb.web.identity import Headers
from agentweb.web.protocol import Application, Message, Receive, Scope, Send, respond
from agentweb.web.refusals import API_PREFIX, refusal_reply, unauthenticated
from agentweb.web.revocation import RevocableRequest

# The server sets this in the scope of a request that came over the owner-only Unix socket.
UNIX_SOCKET = "agentweb.unix_socket"
# Whose cookie came with a request. The middleware makes them its `caller`, once it is not forged.
SIGNED_IN = "agentweb.signed_in"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SAFETY_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
    b"referrer-policy": b"same-origin",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
}


def guarded(inner: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = [header for header in message["headers"] if header[0].lower() not in _SAFETY_HEADERS]
                message = {**message, "headers": [*own, *_SAFETY_HEADERS.items()]}
            await send(message)

        if scope.get(UNIX_SOCKET):
            await inner(_from_unix_socket(scope), receive, send_safely)
            return
        with ExitStack() as held:
            try:
                admitted, credential = await _from_network(scope)
                if scope["type"] == "websocket":
                    held.enter_context(socket_limit.counted(admitted["caller"]))
            except Exception as fault:
                await _refuse(scope, send_safely, explain(fault, new_diagnostic_id()))
                return
            if credential is None:
                await inner(admitted, receive, send_safely)
                return
            revocable = RevocableRequest(
                credential, admitted["caller"] or admitted[SIGNED_IN], receive, send_safely
            )
            if not await revocable.run(inner, admitted):
                await _refuse(scope, send_safely, _cut_off())

    return application


async def no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


def _from_unix_socket(scope: Scope) -> Scope:
    path = scope["path"] if scope["path"].startswith(f"{API_PREFIX}/") else API_PREFIX + scope["path"]
    headers = [header for header in scope["headers"] if header[0] != b"host"]
    headers.append((b"host", b"localhost"))
    return {**scope, "path": path, "headers": headers, "caller": identity.owner_as_caller()}


async def _from_network(scope: Scope) -> tuple[Scope, Credential | None]:
    """Returns the scope with its caller, and the credential that must stay valid while it runs."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    host = headers.get(b"host", "").lower()
    _require_own_host(host)
    _require_own_origin(host, headers)
    if scope["path"].startswith(settings.STATIC_URL) and scope["type"] == "http":
        return {**scope, "caller": None}, None
    caller, credential = await identity.identify(scope, headers)
    if scope["type"] == "websocket":
        if caller is None:
            raise unauthenticated()
        return {**scope, "caller": caller}, credential
    admitted = {**scope, "caller": None, SIGNED_IN if caller and caller.in_browser else "caller": caller}
    # A proxy that does not say how it was reached would otherwise be redirected to itself for ever.
    if f"https://{host}" == settings.PUBLIC_ORIGIN:
        admitted["scheme"] = "https"
    return admitted, credential if caller else None


def _require_own_host(host: str) -> None:
    """Stops DNS rebinding: a page whose name was pointed at this machine still sends that name."""
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise CommandError(
            Code.FORBIDDEN,
            f"This server is not {host[:100]!r}.",
            "Reach it as 127.0.0.1, as localhost, or by its AGENTWEB_PUBLIC_URL. A proxy must pass Host on.",
        )


def _require_own_origin(host: str, headers: Headers) -> None:
    """Another port on this machine is another origin, though it shares our cookies."""
    if (origin := headers.get(b"origin")) is None:
        return
    is_loopback = split_domain_port(host)[0] in settings.LOOPBACK_HOSTS
    own = (settings.PUBLIC_ORIGIN, *((f"http://{host}", f"https://{host}") if is_loopback else ()))
    if not origin or origin.lower() not in own:
        raise CommandError(
            Code.FORBIDDEN,
            f"A page at {origin[:100]!r} may not use this server.",
            "Use the dashboard, the CLI, or a client that is not a web page.",
        )


def _cut_off() -> CommandError:
    return CommandError(
        Code.OUTCOME_UNKNOWN,
        "Your access ended while this ran, so it was cancelled. Some input may have reached the device.",
        "Your token was revoked or has expired, or your role was lowered. Ask an admin.",
    )


async def _refuse(scope: Scope, send: Send, refusal: CommandError) -> None:
    wants_text = any(name == b"accept" and value == b"text/plain" for name, value in scope["headers"])
    reply = refusal_reply(scope.get("method", "GET"), scope["path"], refusal, as_text=wants_text)
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    await respond(send, reply.http_status, reply.headers(), reply.body)
