"""From what a request carries to who sent it."""

import hmac

from django.conf import settings
from django.http.cookie import parse_cookie

from agentweb.accounts.access import callers, tokens
from agentweb.accounts.access.callers import Credential
from agentweb.accounts.access.callers import owner_as_caller as owner_as_caller
from agentweb.accounts.auditing import audit
from agentweb.accounts.models import digest_of
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.table import COMMANDS
from agentweb.web.protocol import Scope
from agentweb.web.refusals import API_PREFIX, unauthenticated

Headers = dict[bytes, str]


def is_owner_token(token: str) -> bool:
    expected: str = settings.OWNER_TOKEN
    return bool(expected) and hmac.compare_digest(token.encode(errors="replace"), expected.encode())


async def identify(scope: Scope, headers: Headers) -> tuple[Caller | None, Credential | None]:
    """The owner's token has no credential, since it cannot be revoked. A wrong token is refused."""
    if b"authorization" not in headers:
        key = parse_cookie(headers.get(b"cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
        if not key.isalnum():
            return None, None
        cookie = Credential("cookie", key[:40])
        return await callers.caller_for(cookie), cookie
    scheme, _, secret = headers[b"authorization"].partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    if is_owner_token(secret):
        return owner_as_caller(), None
    token = Credential("token", digest_of(secret))
    if not tokens.SHAPE.fullmatch(secret):
        raise unauthenticated()
    if caller := await callers.caller_for(token):
        return caller, token
    if refused := await in_thread(tokens.refused, token.value):
        audit.log_refused_token(refused, _action_at(scope), audit.address_of(scope))
        if refused.state == "suspended":
            raise CommandError(
                Code.UNAUTHENTICATED,
                "The token is suspended, since the server was restored from a backup.",
                f"Ask an admin to run `agentweb access resume {refused.key}`.",
            )
    raise unauthenticated()


def _action_at(scope: Scope) -> str:
    """Names a request for the audit log. The path may hold a secret, and would keep repeats from merging."""
    if scope["type"] == "websocket":
        return "open a websocket"
    route = scope["path"].removeprefix(API_PREFIX)
    return next((name for name, command in COMMANDS.items() if command.route == route), "request")
