"""An HTTP client holds a GET open while it runs. Claude Code ends that as it exits, and sends no DELETE."""

import asyncio
from datetime import timedelta

from agentweb.core.database import in_thread
from agentweb.core.permissions import Caller
from agentweb.web.protocol import Receive, Send
from devices.fleet import leases
from devices.models import Lease

_KEEP_ALIVE_S = 15
# A client whose stream was cut opens another after a second.
_TO_RECONNECT = timedelta(seconds=3)


async def attend(receive: Receive, send: Send, caller: Caller, agent: str) -> None:
    """Once the client has left, others may take its devices. Until they do, it can still come back."""
    held = Lease.objects.filter(holder_id=caller.user_id, session__agent=agent)
    await in_thread(leases.lapse, held, None)
    headers = [
        (b"content-type", b"text/event-stream"),
        (b"cache-control", b"no-store"),
        (b"x-accel-buffering", b"no"),
    ]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    left = asyncio.ensure_future(receive())
    try:
        while not left.done():
            await send({"type": "http.response.body", "body": b": ping\n\n", "more_body": True})
            await asyncio.wait([left], timeout=_KEEP_ALIVE_S)
    finally:
        left.cancel()
    await in_thread(leases.lapse, held, _TO_RECONNECT)
