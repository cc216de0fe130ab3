"""`Idempotency-Key`: a request runs at most once, and each retry of it gets that run's answer."""

import asyncio
import base64
import json
import logging
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import timedelta

from cryptography.exceptions import InvalidTag
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.sealing import seal, unseal
from agentweb.web.codes import RetryCode
from sessions_app.models import Attempt

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)
_KEY = re.compile(r"[ -~]{1,255}")
_RENEW_EVERY_S = 1.5
_DEAD_AFTER = timedelta(seconds=6)
_POLL_S = 0.1
# A reply is stored before it is sent. If the database is away, it is sent first.
_REPLY_WAITS_S, _KEEPS_TRYING_S = 1.0, 60.0
_LARGEST_REPLY = 4 << 20

_storing: set[asyncio.Task[None]] = set()


async def at_most_once(
    caller: Caller, key: str, request: object, execute: Callable[..., Awaitable[Reply]], wait_s: float
) -> tuple[Reply, bool]:
    """The reply, and whether it is that of an earlier attempt."""
    if not _KEY.fullmatch(key):
        message = "Idempotency-Key is not 1 to 255 printable ASCII characters."
        raise CommandError(Code.INVALID_REQUEST, message, "Give a new UUID for each request.")
    # With the role, since it decides what some commands do.
    digest = _digest(json.dumps([request, caller.role], sort_keys=True))
    try:
        attempt_id, is_first = await in_thread(_begin, caller.user_id, _digest(key), digest)
        if not is_first:
            return await _earlier_reply(attempt_id, key, wait_s), True
    except DatabaseError:
        logger.exception("An Idempotency-Key could not be looked up")
        raise CommandError(
            Code.SERVICE_UNAVAILABLE,
            "The database did not take the Idempotency-Key, so this request ran nothing.",
            "Send it again with the same key.",
        ) from None

    def keep(reply: Reply) -> asyncio.Task[None]:
        """On a task of its own, which goes on if the client leaves."""
        _storing.add(task := asyncio.create_task(_store(attempt_id, key, reply)))
        task.add_done_callback(_storing.discard)
        return task

    renewing = asyncio.create_task(_stay_alive(attempt_id))
    try:
        reply = await execute(late=keep)
    finally:
        renewing.cancel()
    await asyncio.wait([keep(reply)], timeout=_REPLY_WAITS_S)
    return reply, False


def _digest(text: str) -> str:
    return salted_hmac("agentweb.idempotency", text, algorithm="sha256").hexdigest()


def _begin(user_id: int, key: str, request: str) -> tuple[int, bool]:
    """The unique constraint decides which of two requests is the first."""
    try:
        with transaction.atomic():
            Attempt.objects.filter(alive_at__lt=Now() - KEPT_FOR).delete()
            return Attempt.objects.create(user_id=user_id, key=key, request=request).pk, True
    except IntegrityError:
        attempt_id, earlier = Attempt.objects.values_list("pk", "request").get(user_id=user_id, key=key)
    if earlier != request:
        raise CommandError(
            RetryCode.KEY_REUSED,
            "This Idempotency-Key was used with another route, body, role or Accept header. Nothing was run.",
            "Send a retry exactly as the first request was, and give each new request a new key.",
        )
    return attempt_id, False


async def _stay_alive(attempt_id: int) -> None:
    while True:
        await asyncio.sleep(_RENEW_EVERY_S)
        await _update(attempt_id)


async def _store(attempt_id: int, key: str, reply: Reply) -> None:
    """A reply has the real screen. Only the caller has the key, so the database cannot show it."""
    body = base64.b64encode(reply.body).decode() if len(reply.body) <= _LARGEST_REPLY else None
    sealed, give_up_at = seal(asdict(reply) | {"body": body}, key), time.monotonic() + _KEEPS_TRYING_S
    while time.monotonic() < give_up_at:
        if await _update(attempt_id, reply=sealed):
            return
        await asyncio.sleep(_RENEW_EVERY_S)


async def _update(attempt_id: int, **fields: str) -> bool:
    try:
        await in_thread(lambda: Attempt.objects.filter(pk=attempt_id).update(alive_at=Now(), **fields))
    except Exception:
        # The command goes on, and a retry is told that its outcome is unknown.
        logger.exception("Attempt %s was not updated", attempt_id)
        return False
    return True


async def _earlier_reply(attempt_id: int, key: str, wait_s: float) -> Reply:
    row = Attempt.objects.filter(pk=attempt_id).annotate(is_alive=Q(alive_at__gt=Now() - _DEAD_AFTER))
    give_up_at = time.monotonic() + wait_s
    while True:
        sealed, is_alive = await in_thread(row.values_list("reply", "is_alive").get)
        if sealed:
            return _opened(sealed, key)
        if not is_alive:
            raise CommandError(
                Code.OUTCOME_UNKNOWN,
                "The first request with this Idempotency-Key lost its answer. It may have reached the "
                "device, or may until its deadline, and it is never run again.",
                "Take a snapshot to see what happened. To send it anew, use a new key.",
            )
        if time.monotonic() >= give_up_at:
            raise CommandError(
                RetryCode.STILL_RUNNING,
                "The first request with this Idempotency-Key has not been answered yet.",
                "Send it again with the same key, to get its answer.",
                retryable=True,
            )
        await asyncio.sleep(_POLL_S)


def _opened(sealed: str, key: str) -> Reply:
    try:
        kept = unseal(sealed, key)
    except InvalidTag:
        # Version 0.1.0 stored it with the secret key alone.
        kept = unseal(sealed)
    if kept["body"] is None:
        raise CommandError(
            RetryCode.REPLY_NOT_KEPT,
            f"The first request ended with exit code {kept['exit_code']}. "
            f"Its reply was over {_LARGEST_REPLY >> 20} MiB, and was not kept.",
            "To run it again, use a new key.",
            exit_code=kept["exit_code"],
        )
    kept["body"] = base64.b64decode(kept["body"])
    return Reply(**kept)
