"""One viewer's input, turned into commands that run in the order in which it was made."""

import asyncio
import json
import secrets
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from typing import Any

from agentweb.core.calls import Route
from agentweb.core.clock import shared_now
from agentweb.core.dispatch import execute, publish
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.sealing import seal
from devices.mirror import tasks
from devices.mirror.live import Piece
from sessions_app.mirror.messages import Begin, More

_MOST_WAITING = 64
# Well over a minute of a dragging finger.
_MOST_PIECES = 20_000
_AIMED_AT_THE_FOCUS = ("mirror key", "mirror type")

Refuse = Callable[[dict[str, Any]], Awaitable[None]]


@dataclass(eq=False)
class _Gesture:
    command: str
    fields: dict[str, Any]
    id: str | None
    pieces: int = 0


class Inputs:
    def __init__(self, route: Route, session_id: str | None, caller: Caller, refuse: Refuse) -> None:
        self._route = route
        self._session_id = session_id
        self._caller = caller
        self._refuse = refuse
        self._waiting: deque[_Gesture] = deque()
        self._open: _Gesture | None = None

    def begin(self, message: Begin) -> None:
        self.abandon()
        if len(self._waiting) >= _MOST_WAITING:
            raise CommandError(
                Code.QUEUE_FULL, "The input was dropped: too much is waiting for the device.", "Wait for it."
            )
        gesture_id = secrets.token_hex(8) if message.is_live else None
        fixed = {"device_id": self._route.device_id, "session_id": self._session_id, "gesture_id": gesture_id}
        fields = {"made_at": shared_now(), **message.fields, **fixed}
        gesture = _Gesture(f"mirror {message.command}", fields, gesture_id)
        self._open = gesture if message.is_live else None
        self._waiting.append(gesture)
        if len(self._waiting) == 1:
            _running.add(task := asyncio.create_task(self._run_in_turn()))
            task.add_done_callback(_running.discard)

    def continue_with(self, message: More) -> None:
        """The rest of a gesture that was refused is dropped. Its viewer has been told once."""
        self._pass_on(Piece(**message.model_dump(exclude={"type"})))

    def abandon(self) -> None:
        self._pass_on(Piece(is_abandoned=True))

    def _pass_on(self, piece: Piece) -> None:
        if (gesture := self._open) is None:
            return
        gesture.pieces += 1
        if gesture.pieces > _MOST_PIECES:
            piece = Piece(is_abandoned=True)
        if piece.is_last or piece.is_abandoned:
            self._open = None
        publish(self._route.worker, tasks.continue_gesture, gesture.id, seal(asdict(piece)))

    async def _run_in_turn(self) -> None:
        """Outlives the websocket, so that a gesture which was broken off is still ended and recorded."""
        while self._waiting:
            gesture = self._waiting[0]
            reply = await execute(gesture.command, gesture.fields, self._caller)
            if self._open is gesture:
                self._open = None
            if reply.error_code:
                await self._refuse(json.loads(reply.body)["error"])
            self._waiting.popleft()
            if not reply.error_code and self._waiting and self._waiting[0].command in _AIMED_AT_THE_FOCUS:
                # Waiting behind one's own input must not cut letters out of a text.
                self._waiting[0].fields["made_at"] = shared_now()


_running: set[asyncio.Task[None]] = set()
