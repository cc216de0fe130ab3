"""From a token or a browser's cookie to a caller, and how a change of access reaches every process.

No message is involved, so none can be lost. A process believes what it has read for `_TRUST_S`, and
whoever changes access waits that long before answering.
"""

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple, TypeVar, TypeVarTuple

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from agentweb.accounts.access import people, tokens
from agentweb.accounts.models import Member
from agentweb.core.database import in_thread
from agentweb.core.permissions import Caller, Role

Result = TypeVar("Result")
Args = TypeVarTuple("Args")

# Working alone, every change is made in this process, which then forgets at once.
_TRUST_S = 1.0 if settings.TEAM else 30.0
_MOST_REMEMBERED = 10_000


class Credential(NamedTuple):
    kind: Literal["token", "cookie"]
    # A token's digest, or the key of a Django session.
    value: str


class _Reading:
    """One query, shared by all who ask while it may be believed. That is counted from before it began."""

    def __init__(self, credential: Credential) -> None:
        self._began = time.monotonic()
        self._good_for_s = _TRUST_S
        self.caller = asyncio.create_task(self._read(credential))

    @property
    def is_stale(self) -> bool:
        return time.monotonic() - self._began >= self._good_for_s

    async def _read(self, credential: Credential) -> Caller | None:
        read, lasts_s = _read_token if credential.kind == "token" else _read_cookie, 0.0
        try:
            caller, lasts_s = await in_thread(read, credential.value)
            return caller
        finally:
            self._good_for_s = min(_TRUST_S, lasts_s)


@dataclass(eq=False)
class OpenRequest:
    """A request or websocket that is open, and is to be ended if its caller loses access."""

    credential: Credential
    caller: Caller
    end: Callable[[], None]

    def holds_for(self, caller_now: Caller | None) -> bool:
        return caller_now is not None and caller_now.role >= self.caller.role


_readings: dict[Credential, _Reading] = {}
_open_requests: set[OpenRequest] = set()
_own_request: ContextVar[OpenRequest | None] = ContextVar("request", default=None)
_watcher: asyncio.Task[None] | None = None


@cache
def owner_as_caller() -> Caller:
    return Caller(people.owner().pk, people.OWNER_NAME, Role.ADMIN, is_local_owner=not settings.TEAM)


async def caller_for(credential: Credential) -> Caller | None:
    reading = _readings.get(credential)
    if reading is None or reading.is_stale:
        if len(_readings) >= _MOST_REMEMBERED:
            _readings.clear()
        reading = _readings[credential] = _Reading(credential)
    return reading.caller.result() if reading.caller.done() else await asyncio.shield(reading.caller)


def _read_token(digest: str) -> tuple[Caller | None, float]:
    """With the seconds for which that may be believed."""
    if (token := tokens.in_use(digest)) is None:
        return None, 0
    caller = Caller(token.user_id, token.user.username, token.role_now, token=token.key)
    return caller, token.expires_at.timestamp() - time.time()


def _read_cookie(session_key: str) -> tuple[Caller | None, float]:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = auth.get_user(request)
    return (in_browser(user), _TRUST_S) if isinstance(user, User) else (None, 0)


def in_browser(user: User) -> Caller | None:
    if user.username == people.OWNER_NAME:
        return replace(owner_as_caller(), in_browser=True)
    role = Member.objects.filter(user=user).values_list("role", flat=True).first()
    return Caller(user.pk, user.username, role, in_browser=True) if role else None


async def change_access(change: Callable[[*Args], Result], *args: *Args) -> Result:
    """Runs `change` on a thread, and returns when no process acts on what held before."""
    # One who gives up their own access still gets the answer.
    if own := _own_request.get():
        _open_requests.discard(own)
    # Shielded, since the change is made even if its caller leaves.
    return await asyncio.shield(_change(change, *args))


async def _change(change: Callable[[*Args], Result], *args: *Args) -> Result:
    result = await in_thread(change, *args)
    _readings.clear()
    await asyncio.gather(_end_revoked_requests(), asyncio.sleep(_TRUST_S if settings.TEAM else 0))
    return result


def watch(request: OpenRequest) -> None:
    global _watcher
    _open_requests.add(request)
    _own_request.set(request)
    if _watcher is None or _watcher.done():
        _watcher = asyncio.create_task(_keep_watch())


def unwatch(request: OpenRequest) -> None:
    _open_requests.discard(request)


async def _keep_watch() -> None:
    while _open_requests:
        await asyncio.sleep(min(_TRUST_S, 1.0) / 2)
        await _end_revoked_requests()


async def _end_revoked_requests() -> None:
    """While the database is away nothing is known, so a flow that is running goes on."""
    requests = list(_open_requests)
    callers = await asyncio.gather(
        *(caller_for(request.credential) for request in requests), return_exceptions=True
    )
    for request, caller in zip(requests, callers, strict=True):
        is_revoked = not isinstance(caller, BaseException) and not request.holds_for(caller)
        if is_revoked and request in _open_requests:
            _open_requests.discard(request)
            request.end()
