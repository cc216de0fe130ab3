"""Tells the device wall and the list of sessions when to draw themselves again."""

from typing import Any

from agentweb.core.paced_socket import PacedConsumer
from devices.fleet.phone import DEVICES_GROUP
from sessions_app.session.lifecycle import SESSIONS_GROUP


class OverviewConsumer(PacedConsumer):
    async def connect(self) -> None:
        await self.belong_to(DEVICES_GROUP, SESSIONS_GROUP)
        await super().connect()
        # Something may have changed since the page was rendered.
        self.mark("changed")

    async def devices_changed(self, event: dict[str, Any]) -> None:
        self.mark("changed")

    sessions_changed = devices_changed

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        return {"changed": True}
