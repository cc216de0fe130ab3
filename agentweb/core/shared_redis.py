"""What a team's processes keep in Redis beside Celery's queues: replies, and signs of life."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from agentweb.core import clock

logger = logging.getLogger(__name__)

_TIMEOUT_S = 5
_RETRY_AFTER_S = 0.1
# A reply that no web process fetches is dropped.
_REPLY_LASTS_S = 60


@cache
def client() -> Redis:
    """The Redis client. It never retries a command by itself."""
    return Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=_TIMEOUT_S,
        socket_connect_timeout=_TIMEOUT_S,
        retry=Retry(NoBackoff(), 0),
        max_connections=10_000,
    )


def synchronise_clock() -> None:
    def read() -> float:
        seconds, microseconds = client().time()
        return float(seconds + microseconds / 1e6)

    clock.synchronise(read)


def push_reply(address: str, sealed: bytes, patience_s: float) -> None:
    """Pushes a reply on a list, since a published message is lost while its reader reconnects."""
    give_up_at = time.monotonic() + patience_s
    while True:
        try:
            pipeline = client().pipeline(transaction=False)
            pipeline.rpush(address, sealed)
            pipeline.expire(address, _REPLY_LASTS_S)
            pipeline.execute()
        except RedisError as fault:
            if time.monotonic() >= give_up_at:
                logger.error("A reply was lost, because Redis did not take it: %s", fault)
                return
            time.sleep(_RETRY_AFTER_S)
        else:
            return


def read_replies(on_reply: Callable[[bytes], None]) -> str:
    """Starts this web process's reader, and returns its address."""
    address = f"agentweb:replies:{os.urandom(12).hex()}"

    def read() -> None:
        # Redis drops a subscriber as soon as its process dies, however busy that was before.
        presence, looked_at = client().pubsub(), 0.0
        while True:
            try:
                if not presence.subscribed:
                    presence.subscribe(address)
                elif time.monotonic() - looked_at > 0.5:
                    presence.get_message()  # It subscribes again if Redis has restarted.
                    looked_at = time.monotonic()
                if popped := client().blpop([address], 1):
                    on_reply(bytes(popped[1]))  # type: ignore[arg-type]
            except RedisError:
                time.sleep(_RETRY_AFTER_S)
            except Exception:
                logger.exception("A reply could not be read")

    threading.Thread(target=read, name="replies", daemon=True).start()
    return address


def unread_addresses(addresses: Iterable[str]) -> set[str]:
    """The addresses whose web process is not connected."""
    asked = list(addresses)
    counts = client().pubsub_numsub(*asked) if asked else []
    return {address for address, (_, count) in zip(asked, counts, strict=True) if not count}
