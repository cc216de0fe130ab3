"""One browser's websocket. It is plain ASGI, because a consumer visits a thread for every message."""

import asyncio
import base64
import json
import struct
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

from agentweb.core.clock import shared_now
from agentweb.core.dispatch import execute
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Caller, Role, caller_of
from devices.mirror import thumbnails
from devices.mirror.calls import route_of
from sessions_app.mirror import messages
from sessions_app.mirror.inputs import Inputs
from sessions_app.mirror.relay import Message, Relay, Seat

Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Daphne buffers without limit, so no more is sent until the browser has dealt with these.
_MOST_UNACKNOWLEDGED = 2
_HEARTBEAT_S = 1.0
# While an agent works, frames go in pairs, which halves the painting and still gives 30 pictures a second.
_GIVE_WAY_S = 1 / 35
# A browser that gets this close code does not connect again.
_FOR_GOOD = 4000
_STILLS = {
    "path": "stills",
    "reason": "A secret may be on the screen, so only the device's holder gets the live picture.",
}


async def serve(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.accept"})
    query = dict(parse_qsl(scope["query_string"].decode(errors="replace")))
    viewer = Viewer(send, Seat(decodes_h264=query.get("h264") == "1"), caller_of(scope))
    try:
        caller_of(scope).require(Role.VIEWER, to="mirror")
        route = await route_of(min(scope["url_route"]["kwargs"]["device_id"], 2**63 - 1))
        Relay.require_room(route)
    except CommandError as fault:
        reason = f"{fault.message} {fault.remediation}"
        await viewer.say("status", state="error", path=None, reason=reason, geometry=None)
        await send({"type": "websocket.close", "code": _FOR_GOOD})
        return
    inputs = Inputs(route, query.get("session"), caller_of(scope), viewer.refuse)
    with Relay.joined(route, viewer.seat) as relay:
        showing = asyncio.create_task(viewer.show(relay, route.device_id))
        try:
            await viewer.listen(receive, inputs)
        finally:
            viewer.has_left = True
            showing.cancel()
            inputs.abandon()


class Viewer:
    def __init__(self, send: Send, seat: Seat, caller: Caller) -> None:
        self._caller = caller
        self.seat = seat
        self.has_left = False
        self._send = send
        self._sent = self._acknowledged = 0
        self._last_frame: Message | None = None
        self._still_of: Message | None = None

    async def listen(self, receive: Receive, inputs: Inputs) -> None:
        while (event := await receive())["type"] == "websocket.receive":
            try:
                match messages.parse(event.get("text")):
                    case messages.Ack(number=number):
                        self._acknowledge(number)
                    case messages.Begin() as message:
                        inputs.begin(message)
                    case messages.More() as message:
                        inputs.continue_with(message)
            except CommandError as fault:
                await self.refuse(fault.as_json())

    async def show(self, relay: Relay, device_id: int) -> None:
        status, status_at = None, 0.0
        while True:
            self.seat.news.clear()
            gets_stills = relay.status["state"] == "live" and not self._may_see(relay.status)
            if relay.status != status or time.monotonic() - status_at > _HEARTBEAT_S:
                status, status_at = relay.status, time.monotonic()
                told = {name: value for name, value in status.items() if name != "only_for"}
                await self.say("status", **told | (_STILLS if gets_stills else {}))
            has_room = self._sent - self._acknowledged < _MOST_UNACKNOWLEDGED
            if has_room and gets_stills:
                await self._send_still(relay.run, device_id)
            elif has_room and (frames := self._unseen(relay.run)) and all(map(self._may_see, frames)):
                self._still_of = None
                await self._send_frames(frames)
                if frames[-1]["gives_way"]:
                    await asyncio.sleep(_GIVE_WAY_S)
            await self.seat.news.wait()

    def _may_see(self, message: Message) -> bool:
        return message["only_for"] is None or self._caller.user_id in message["only_for"]

    async def _send_still(self, run: list[Message], device_id: int) -> None:
        """A masked picture in place of the newest frame."""
        if not run or run[-1] is self._still_of:
            return
        newest = run[-1]
        # By then, a still that the worker shares among its viewers is no older than that frame.
        await asyncio.sleep(thumbnails.KEPT_S[thumbnails.LARGE_SIDE])
        reply = await execute("mirror thumbnail", {"device_id": device_id, "large": True}, self._caller)
        if not reply.error_code:
            self._still_of, jpeg = newest, base64.b64decode(json.loads(reply.body)["jpeg_base64"])
            await self._send_frames([newest | {"codec": "jpeg", "is_key": True, "data": jpeg}])

    async def refuse(self, error: dict[str, Any]) -> None:
        await self.say("refused", **{name: error[name] for name in ("code", "message", "remediation")})

    async def say(self, kind: str, **facts: object) -> None:
        if not self.has_left:
            text = json.dumps({"type": kind, "now": shared_now(), **facts})
            await self._send({"type": "websocket.send", "text": text})

    def _acknowledge(self, number: int) -> None:
        if number > self._sent:
            raise messages.bad_message("it acknowledges frames that were not sent")
        self._acknowledged = max(self._acknowledged, number)
        self.seat.news.set()

    def _unseen(self, run: list[Message]) -> list[Message]:
        if not run or not (self.seat.decodes_h264 or run[0]["codec"] == "jpeg"):
            return []
        if self._last_frame:
            position = self._last_frame["sequence"] - run[0]["sequence"]
            if 0 <= position < len(run) and run[position] is self._last_frame:
                return run[position + 1 :]
        return run[:]

    async def _send_frames(self, frames: list[Message]) -> None:
        """The browser decodes them all, and paints only the last."""
        self._sent += 1
        self._last_frame = frames[-1]
        header = json.dumps(
            {
                "number": self._sent,
                "now": shared_now(),
                "codec": frames[0]["codec"],
                "starts_with_key": frames[0]["is_key"],
                "geometry": frames[-1]["geometry"],
                "sizes": [len(frame["data"]) for frame in frames],
            }
        ).encode()
        payload = b"".join([struct.pack(">I", len(header)), header, *(frame["data"] for frame in frames)])
        await self._send({"type": "websocket.send", "bytes": payload})
