"""Finds or opens the session that a tool runs in, so that an agent need not."""

import asyncio
import json
from typing import Any

from agentweb.client.errors import servers_error
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.mcp.link import Link

# In place of a serial: any device that nobody holds.
FREE = "free"

_NAME_A_DEVICE = "Give one of them as `device`."
# In place of those that name options of `session start`, which is not a tool.
_HINTS = {
    Code.TARGET_REQUIRED.wire_name: f'Give one of them as `device`, or "{FREE}" for any that nobody holds.',
    Code.DEVICE_BUSY.wire_name: f'Try again later, or give `device` another serial or "{FREE}".',
}


class Sessions:
    """One connection's sessions. Over stdio it lasts as long as the client, and over HTTP for one request."""

    def __init__(self, link: Link, device: str | None, opening: asyncio.Lock) -> None:
        self._link, self._opening = link, opening
        self._takes_any = device == FREE
        self._only_device = None if self._takes_any else device
        # A device stays here when its session ends, so that the next call does not land on another.
        self._by_device: dict[str, str | None] = {}
        # Not those that were found open: whoever started them may still be using them.
        self.opened_here: set[str] = set()

    async def on(self, device: str | None) -> str:
        """The caller's session on that device, or on the only one that can be meant."""
        async with self._opening:
            meant = self._meant(device)
            if found := await self._find(meant):
                return found
            if device == FREE or (self._takes_any and not device):
                self._by_device.clear()
                return await self._open({"free": True, "device_serial": self._only_device})
            return await self._open({"device_serial": meant})

    async def existing_on(self, device: str | None) -> str | None:
        return await self._find(self._meant(device))

    def ended(self, session_id: str) -> None:
        self.opened_here.discard(session_id)
        self._by_device = {d: None if s == session_id else s for d, s in self._by_device.items()}

    def stopped(self, session_id: str) -> None:
        self.opened_here.discard(session_id)
        self._by_device = {d: s for d, s in self._by_device.items() if s != session_id}

    def _meant(self, device: str | None) -> str | None:
        named = None if device == FREE else device
        if self._only_device and named and named != self._only_device:
            message = f"This connection is for {self._only_device} only."
            raise CommandError(Code.INVALID_REQUEST, message, "Leave out `device`.")
        return named or self._only_device or _only_one(list(self._by_device))

    async def _find(self, device: str | None) -> str | None:
        if device and (known := self._by_device.get(device)):
            return known
        own = [
            each
            for each in (await self._ask("session list", {}))["sessions"]
            if each["mine"] and device in (None, each["device_serial"], each["device_address"])
        ]
        # Of several on one device, always the oldest.
        return self._remember(own[0]) if _only_one([each["device_address"] for each in own]) else None

    async def _open(self, fields: Fields) -> str:
        session_id = self._remember(await self._ask("session start", fields))
        self.opened_here.add(session_id)
        return session_id

    def _remember(self, session: dict[str, str]) -> str:
        self._by_device[session["device_address"]] = session["session_id"]
        return session["session_id"]

    async def _ask(self, command: str, fields: Fields) -> dict[str, Any]:
        answer = await self._link.run(command, fields, as_text=False)
        reply: dict[str, Any] = json.loads(answer.body)
        if error := reply.get("error"):
            remediation = _HINTS.get(error["code"], error["remediation"])
            raise servers_error(error | {"remediation": remediation}, answer.exit_code)
        return reply


def _only_one(devices: list[str]) -> str | None:
    if len(distinct := sorted(set(devices))) > 1:
        raise CommandError(Code.TARGET_REQUIRED, f"You are using {' and '.join(distinct)}.", _NAME_A_DEVICE)
    return next(iter(distinct), None)
