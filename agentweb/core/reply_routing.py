"""A reply's way back from the worker to the web process that awaits it."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from agentweb.core.replies import Reply
from agentweb.core.sealing import seal_bytes, unseal_bytes


@dataclass(frozen=True)
class _Awaited:
    worker: str
    # On the shared clock.
    sent_at: float
    answer: asyncio.Future[Reply | None]


_awaited: dict[str, _Awaited] = {}
_address = ""


def open_address() -> None:
    """Starts reading this web process's replies from Redis. Working alone, they are passed in memory."""
    from agentweb.core import shared_redis

    global _address
    _address = shared_redis.read_replies(lambda sealed: _hand_over(_decode(sealed)))


def address() -> str:
    return _address


@contextmanager
def awaiting(diagnostic_id: str, worker: str, sent_at: float) -> Iterator[asyncio.Future[Reply | None]]:
    """The answer is None if the worker is known to have ended without giving one."""
    answer: asyncio.Future[Reply | None] = asyncio.get_running_loop().create_future()
    _awaited[diagnostic_id] = _Awaited(worker, sent_at, answer)
    try:
        yield answer
    finally:
        del _awaited[diagnostic_id]


def send(to: str, reply: Reply, patience_s: float) -> None:
    """Sends a reply from any of the worker's threads. Without an address, the caller is in this process."""
    if to:
        from agentweb.core import shared_redis

        shared_redis.push_reply(to, _encode(reply), patience_s)
    else:
        _hand_over(reply)


def give_up_on(worker: str, sent_before: float) -> None:
    for awaited in list(_awaited.values()):
        if awaited.worker == worker and awaited.sent_at < sent_before:
            _resolve(awaited.answer, None)


def outstanding() -> list[tuple[str, str]]:
    """The worker and diagnostic id of each command that has no answer yet."""
    return [(awaited.worker, diagnostic_id) for diagnostic_id, awaited in list(_awaited.items())]


def _hand_over(reply: Reply) -> None:
    if awaited := _awaited.get(reply.diagnostic_id):
        _resolve(awaited.answer, reply)


def _resolve(answer: asyncio.Future[Reply | None], reply: Reply | None) -> None:
    def resolve() -> None:
        if not answer.done():
            answer.set_result(reply)

    with suppress(RuntimeError):  # The server has stopped.
        answer.get_loop().call_soon_threadsafe(resolve)


def _encode(reply: Reply) -> bytes:
    """Sealed, because a reply shows the screen, with whatever was typed there."""
    head = json.dumps({name: value for name, value in vars(reply).items() if name != "body"})
    return seal_bytes(head.encode() + b"\n" + reply.body)


def _decode(sealed: bytes) -> Reply:
    head, _, body = unseal_bytes(sealed).partition(b"\n")
    return Reply(**json.loads(head), body=body)
