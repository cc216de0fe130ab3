"""A web process's one subscription to a device's feed, shared by all its viewers of that device."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from agentweb.core import events
from agentweb.core.calls import Route
from agentweb.core.dispatch import publish
from agentweb.core.errors import Code, CommandError
from devices.mirror import tasks
from devices.mirror.feed import CONNECTING, RENEW_EVERY_S
from sessions_app.mirror.tasks import watch

logger = logging.getLogger(__name__)

Message = dict[str, Any]

# Of one device, in one web process.
MAX_VIEWERS = 100
# An encoder that ignores the interval between key frames is asked for one.
_LONG_RUN_FRAMES, _LONG_RUN_BYTES = 180, 3 << 19
_WORKER_SILENCE_S = 4 * RENEW_EVERY_S
# Lets the frames that were already on their way be taken off the channel.
_DRAIN_S = 2.0
_NO_WORKER = {
    **CONNECTING,
    "state": "error",
    "reason": "The device's worker does not answer. Check that it runs, with `agentweb device list`.",
}


@dataclass(eq=False)
class Seat:
    decodes_h264: bool
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Relay:
    def __init__(self, route: Route) -> None:
        self.status: Message = CONNECTING
        # The last key frame and all since. It is all that a viewer needs, however far behind it is.
        self.run: list[Message] = []
        self._run_bytes = 0
        self._route = route
        self._seats: set[Seat] = set()
        self._renew_now = asyncio.Event()
        self._heard_at = time.monotonic()
        self._task = asyncio.create_task(self._subscribe())

    @staticmethod
    def require_room(route: Route) -> None:
        if route.device_id in _relays and len(_relays[route.device_id]._seats) >= MAX_VIEWERS:
            message = f"{MAX_VIEWERS} viewers are already watching {route.serial}."
            raise CommandError(Code.QUEUE_FULL, message, "Close some of its pages, then reload this one.")

    @classmethod
    @contextmanager
    def joined(cls, route: Route, seat: Seat) -> Iterator["Relay"]:
        if route.device_id not in _relays:
            _relays[route.device_id] = cls(route)
        relay = _relays[route.device_id]
        relay._seats.add(seat)
        if not seat.decodes_h264:
            relay._renew_now.set()
        try:
            yield relay
        finally:
            relay._seats.remove(seat)
            if not relay._seats:
                del _relays[route.device_id]
                _closing.add(relay._task)
                relay._task.add_done_callback(_closing.discard)
            if not relay._seats or not seat.decodes_h264:
                relay._renew_now.set()

    async def _subscribe(self) -> None:
        while self._seats:
            try:
                await self._follow(await events.layer().new_channel())
            except Exception:
                logger.exception("The feed of %s was lost, as when Redis is away", self._route.serial)
                await asyncio.sleep(RENEW_EVERY_S)

    async def _follow(self, channel: str) -> None:
        reader = asyncio.create_task(self._read(channel))
        try:
            while self._seats:
                self._renew_now.clear()
                decodes_h264 = all(seat.decodes_h264 for seat in self._seats)
                await self._tell(watch, channel, decodes_h264, self._needs_key_frame())
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._renew_now.wait(), RENEW_EVERY_S)
                if reader.done():
                    reader.result()
                if time.monotonic() - self._heard_at > _WORKER_SILENCE_S:
                    self._set_status(_NO_WORKER)
            await self._tell(tasks.unwatch, channel)
            await asyncio.sleep(_DRAIN_S)
        finally:
            reader.cancel()

    async def _tell(self, task: Any, *args: object) -> None:
        try:
            await publish(self._route.worker, task, self._route.serial, *args)
        except Exception:
            logger.exception("The worker of %s could not be told of its viewers", self._route.serial)

    async def _read(self, channel: str) -> None:
        while True:
            message = await events.layer().receive(channel)
            self._heard_at = time.monotonic()
            if message["type"] == "mirror.frame":
                self._add(message)
            else:
                self._set_status({name: message[name] for name in CONNECTING})

    def _set_status(self, status: Message) -> None:
        if (status["state"], status["path"]) != ("live", self.status["path"]):
            self.run = []
        self.status = status
        self._announce()

    def _add(self, frame: Message) -> None:
        was_in_need = self._needs_key_frame()
        if frame["is_key"]:
            self.run, self._run_bytes = [], 0
        elif not self.run:
            return
        if self.run and (frame["sequence"] != self.run[-1]["sequence"] + 1 or self._is_longer_than(2)):
            self.run = []
        else:
            self.run.append(frame)
            self._run_bytes += len(frame["data"])
        if self._needs_key_frame() and not was_in_need:
            self._renew_now.set()
        self._announce()

    def _needs_key_frame(self) -> bool:
        return self.status["state"] != "secure" and (not self.run or self._is_longer_than(1))

    def _is_longer_than(self, long_runs: int) -> bool:
        return len(self.run) > long_runs * _LONG_RUN_FRAMES or self._run_bytes > long_runs * _LONG_RUN_BYTES

    def _announce(self) -> None:
        for seat in self._seats:
            seat.news.set()


_relays: dict[int, Relay] = {}
_closing: set[asyncio.Task[None]] = set()
