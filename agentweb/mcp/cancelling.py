"""Before 2026, MCP cancels a call by a second request, which may reach another web process."""

import asyncio
import hashlib
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentweb.core import events

# For a cancellation that overtakes its call.
_recent: deque[str] = deque(maxlen=1000)


def _group(client: str, request_id: object) -> str:
    return "mcp." + hashlib.sha256(json.dumps([client, request_id]).encode()).hexdigest()


async def announce(client: str, request_id: object) -> None:
    _recent.append(group := _group(client, request_id))
    await events.layer().group_send(group, {"type": "mcp.cancelled"})


@asynccontextmanager
async def watch(client: str | None, request_id: object) -> AsyncIterator[asyncio.Future[object]]:
    """Yields a future that completes when the call is cancelled. Without a client it never does."""
    unheard: asyncio.Future[object] = asyncio.Future()
    if client is None:
        yield unheard
        return
    layer, group = events.layer(), _group(client, request_id)
    channel = await layer.new_channel()
    heard: asyncio.Future[object] = asyncio.ensure_future(layer.receive(channel))
    try:
        await layer.group_add(group, channel)
        if group in _recent:
            unheard.set_result(None)
        yield unheard if unheard.done() else heard
    finally:
        heard.cancel()
        await layer.group_discard(group, channel)
