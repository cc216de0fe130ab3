"""Sends to the channel layer from any thread."""

import asyncio
import logging
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any

from channels.layers import BaseChannelLayer, get_channel_layer

logger = logging.getLogger(__name__)

# The in-memory layer is not thread-safe, so every send runs on one loop.
_loop: asyncio.AbstractEventLoop | None = None
_hints: set[tuple[str, str]] = set()
_HINT_AFTER_S = 0.03


def use_loop(loop: asyncio.AbstractEventLoop) -> None:
    global _loop
    _loop = loop


def layer() -> BaseChannelLayer:
    configured = get_channel_layer()
    assert configured is not None, "CHANNEL_LAYERS is not set"
    return configured


def broadcast(group: str, message: dict[str, Any]) -> None:
    _soon(layer().group_send(group, message))


def hint(group: str, kind: str) -> None:
    """Tells a group that there is news. A short delay lets a reply go first, and merges repeats."""
    if _loop and not _loop.is_closed() and (group, kind) not in _hints:
        _hints.add((group, kind))
        _loop.call_soon_threadsafe(_loop.call_later, _HINT_AFTER_S, _send_hint, group, kind)


def _send_hint(group: str, kind: str) -> None:
    _hints.discard((group, kind))
    broadcast(group, {"type": kind})


def send(channel: str, message: dict[str, Any]) -> None:
    _soon(layer().send(channel, message))


def _soon(sending: Coroutine[Any, Any, None]) -> None:
    if _loop is None or _loop.is_closed():
        sending.close()  # No server runs in this process, so nobody listens.
        return
    asyncio.run_coroutine_threadsafe(sending, _loop).add_done_callback(_report)


def _report(sent: Future[None]) -> None:
    if not sent.cancelled() and (fault := sent.exception()):
        logger.error("A message to the channel layer was lost", exc_info=fault)
