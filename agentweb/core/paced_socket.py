"""A websocket that sends nothing more until its last update is acknowledged."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from pydantic import TypeAdapter, ValidationError

from agentweb.core import events
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Input

logger = logging.getLogger(__name__)

# A burst of changes becomes one update, which keeps the pages out of a fast agent's way.
_SHORTEST_INTERVAL_S = 0.25
_STALLED_AFTER_S = 3.0
_PONG_AFTER_S = 1.0
_REREAD_EVERY_S = 15.0
_MAX_MESSAGE_CHARS = 16_384
_INTERNAL_ERROR = 4500


Message = TypeVar("Message")


def validated(adapter: TypeAdapter[Message], given: str | bytes | dict[str, Any]) -> Message:
    try:
        return adapter.validate_python(given) if isinstance(given, dict) else adapter.validate_json(given)
    except ValidationError as invalid:
        fault = invalid.errors(include_input=False, include_url=False)[0]
        place = ".".join(map(str, fault["loc"])) or "message"
        raise CommandError(
            Code.INVALID_REQUEST,
            f"The dashboard does not understand this. {place[:100]}: {fault['msg'][:200]}.",
            "Reload the page.",
        ) from None


class Ack(Input):
    type: Literal["ack"]


class PacedConsumer(AsyncWebsocketConsumer):
    """Daphne has no backpressure, so a change only marks a part as stale, to be read when it can go."""

    messages: TypeAdapter[Any] = TypeAdapter(Ack)
    # Marked now and then in a team, where the word of a change is lost while Redis is away.
    rereads: tuple[str, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        self._stale: set[str] = set()
        self._has_news = asyncio.Event()
        self._joined: set[str] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._acknowledged = asyncio.Event()
        self._acknowledged.set()
        self._sent_at = 0.0
        self._pinged = asyncio.Event()

    @property
    def is_stalled(self) -> bool:
        return not self._acknowledged.is_set() and time.monotonic() - self._sent_at > _STALLED_AFTER_S

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        raise NotImplementedError

    async def handle(self, message: Any) -> None:
        """For the messages that a subclass adds."""

    async def heard_from_page(self) -> None:
        """Called about once a second, for as long as traffic passes both ways."""

    def mark(self, *parts: str) -> None:
        self._stale.update(parts)
        self._has_news.set()

    async def belong_to(self, *groups: str) -> None:
        left, joined = self._joined - set(groups), set(groups) - self._joined
        self._joined = set(groups)
        for group in left:
            await events.layer().group_discard(group, self.channel_name)
        for group in joined:
            await events.layer().group_add(group, self.channel_name)

    async def connect(self) -> None:
        await self.accept()
        self.repeat(self._send_update, pause_s=_SHORTEST_INTERVAL_S)
        self.repeat(self._pong, pause_s=0)
        if settings.TEAM and self.rereads:
            self.repeat(self._reread, pause_s=0)

    async def _pong(self) -> None:
        """A page pings again at each pong. The pause is here, since a hidden tab's timers are slowed."""
        await self._pinged.wait()
        self._pinged.clear()
        await self.heard_from_page()
        await asyncio.sleep(_PONG_AFTER_S)
        await self.send_message("pong")

    async def _reread(self) -> None:
        await asyncio.sleep(_REREAD_EVERY_S)
        self.mark(*self.rereads)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Channels calls `disconnect` only after an orderly close.
        try:
            await super().__call__(scope, receive, send)
        finally:
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await self.leave()

    async def leave(self) -> None:
        await self.belong_to()

    def repeat(self, work: Callable[[], Awaitable[None]], *, pause_s: float) -> None:
        async def run() -> None:
            try:
                while True:
                    await work()
                    await asyncio.sleep(pause_s)
            except Exception:
                # A page that kept its socket would look live while showing the past.
                logger.exception("A dashboard socket failed")
                await self.close(_INTERNAL_ERROR)

        self._tasks.append(asyncio.create_task(run()))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data == "ping":
            self._pinged.set()
            return
        try:
            if text_data is None or len(text_data) > _MAX_MESSAGE_CHARS:
                raise CommandError(
                    Code.INVALID_REQUEST,
                    f"A message must be text of at most {_MAX_MESSAGE_CHARS} characters.",
                    "Reload the page.",
                )
            message = validated(self.messages, text_data)
            if isinstance(message, Ack):
                self._acknowledged.set()
            else:
                await self.handle(message)
        except CommandError as refusal:
            await self.send_message("refused", error=refusal.as_json())

    async def send_message(self, kind: str, **fields: Any) -> None:
        await self.send(json.dumps({"type": kind, **fields}))

    async def _send_update(self) -> None:
        await self._has_news.wait()
        await self._acknowledged.wait()
        self._has_news.clear()
        stale, self._stale = self._stale, set()
        if update := await self.gather(stale):
            self._acknowledged.clear()
            self._sent_at = time.monotonic()
            await self.send_message("update", **update)
