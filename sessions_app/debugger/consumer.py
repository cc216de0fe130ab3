"""The websocket behind the debugger's panel. The panel changes things through the ordinary commands."""

import asyncio
import itertools
from typing import Annotated, Any, Literal

from kombu.exceptions import OperationalError as BrokerError
from pydantic import Field, TypeAdapter

from agentweb.core import dispatch
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.paced_socket import Ack, PacedConsumer
from agentweb.core.permissions import Role, caller_of
from agentweb.core.schema import Input
from agentweb.core.sealing import seal
from sessions_app.debugger import panel
from sessions_app.debugger.publishing import debugger_group
from sessions_app.models import Session
from sessions_app.session import lifecycle
from sessions_app.session.locating import may_use, not_yours

_MAX_OPEN_QUESTIONS = 16


class Follow(Input):
    type: Literal["follow"]
    session_id: Annotated[str, Field(pattern=r"^s-[0-9a-f]{8}$")] | None


class Ask(Input):
    type: Literal["ask"]
    id: int
    question: panel.Question


class DebuggerConsumer(PacedConsumer):
    messages = TypeAdapter(Annotated[Ack | Follow | Ask, Field(discriminator="type")])
    rereads = ("state",)

    def __init__(self) -> None:
        super().__init__()
        self._session: Session | None = None
        self._known = panel.State()
        self._numbers = itertools.count()
        self._awaited: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._answering: set[asyncio.Task[None]] = set()

    async def handle(self, message: Follow | Ask) -> None:
        caller_of(self.scope).require(Role.OPERATOR, to="debug")
        if isinstance(message, Follow):
            self._session, self._known = None, panel.State()
            await self.belong_to()
            if message.session_id:
                self._session = await in_thread(lifecycle.find_open, message.session_id)
                await self.belong_to(debugger_group(message.session_id))
                self.mark("state")
        else:
            # The worker's answer arrives through this consumer, which must be free to take it.
            task = asyncio.create_task(self._answer(message))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

    async def leave(self) -> None:
        for task in self._answering:
            task.cancel()
        await super().leave()

    async def debugger_changed(self, event: dict[str, Any]) -> None:
        self.mark("state")

    async def debugger_answered(self, event: dict[str, Any]) -> None:
        if (awaited := self._awaited.get(event["number"])) and not awaited.done():
            awaited.set_result(event["answer"])

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        session = self._session
        state = await self._ask_worker(self._known) if session else {}
        if session is None or session is not self._session:
            return {}
        if "error" not in state:
            self._known = panel.State(
                attachment=state.get("attachment", ""), log_total=state.get("log_total", 0)
            )
        return {"state": state}

    async def _answer(self, message: Ask) -> None:
        session = self._session
        if len(self._answering) > _MAX_OPEN_QUESTIONS:
            answer = _refusal(Code.QUEUE_FULL, "Too many questions are open.")
        elif session and not await in_thread(
            may_use, caller_of(self.scope), session.owner_id, session.device_id
        ):
            # An answer may run the app's code.
            answer = {"error": not_yours(session.id, session.owner.get_username()).as_json()}
        else:
            answer = await self._ask_worker(message.question)
        await self.send_message("answer", id=message.id, answer=answer)

    async def _ask_worker(self, question: panel.Question) -> dict[str, Any]:
        if not (session := self._session):
            return _refusal(Code.TARGET_REQUIRED, "No session is open.")
        number, device = next(self._numbers), session.device
        self._awaited[number] = asyncio.get_running_loop().create_future()
        asked = device.serial, session.id, seal(question.model_dump()), self.channel_name, number
        try:
            async with asyncio.timeout(panel.ANSWER_WITHIN_S):
                await dispatch.publish(device.worker.name, panel.ask, *asked)
                return await self._awaited[number]
        except TimeoutError:
            return _refusal(Code.DEADLINE, "The debugger did not answer.")
        except BrokerError:
            return _refusal(Code.SERVICE_UNAVAILABLE, "Redis does not take commands.")
        finally:
            del self._awaited[number]


def _refusal(code: Code, message: str) -> dict[str, Any]:
    return {"error": CommandError(code, message, "Try again, or reload the page.").as_json()}
