"""From what a request carries to who sent it."""

import hmac

from django.conf import settings
from django.http.cookie import parse_cookie

from agentweb.accounts import callers, tokens
from agentweb.accounts.callers import Credential
from agentweb.accounts.callers import owner_as_caller as owner_as_caller
from agentweb.accounts.models import digest_of
from agentweb.core.permissions import Caller
from agentweb.web.refusals import unauthenticated

Headers = dict[bytes, str]


def is_owner_token(token: str) -> bool:
    expected: str = settings.OWNER_TOKEN
    return bool(expected) and hmac.compare_digest(token.encode(errors="replace"), expected.encode())


async def identify(headers: Headers) -> tuple[Caller | None, Credential | None]:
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
    if tokens.SHAPE.fullmatch(secret) and (caller := await callers.caller_for(token)):
        return caller, token
    raise unauthenticated()
