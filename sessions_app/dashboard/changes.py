"""Tells a page when to draw itself again."""

from typing import Any

from agentweb.core.database import in_thread
from agentweb.core.paced_socket import PacedConsumer
from traces.models import Trace
from traces.recording.recorder import group_of


class ChangeConsumer(PacedConsumer):
    """Says only that something has changed, at any news in the channel groups that it follows."""

    def __init__(self, follows: list[str]) -> None:
        super().__init__()
        self._follows = follows

    async def connect(self) -> None:
        await self.belong_to(*self._follows)
        await super().connect()
        # Something may have changed since the page was rendered.
        self.mark("changed")

    async def changed(self, event: dict[str, Any]) -> None:
        self.mark("changed")

    devices_changed = sessions_changed = runs_changed = review_changed = changed
    step_recorded = step_crashed = changed

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        return {"changed": True}


class ReviewConsumer(ChangeConsumer):
    """The page of a running trace also hears of its new steps."""

    rereads = ("changed",)

    async def connect(self) -> None:
        trace = await in_thread(Trace.objects.filter(key=self.scope["url_route"]["kwargs"].get("key")).first)
        if trace and not trace.stopped_at:
            self._follows = [*self._follows, group_of(trace.root_id)]
        await super().connect()
