"""Finds or opens the session that a tool runs in, so that an agent need not."""

import asyncio
import json
from typing import Any

from agentweb.client.errors import servers_error
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.mcp import liveness
from agentweb.mcp.link import Link

# In place of a serial: any device that nobody holds.
FREE = "free"

_NAME_A_DEVICE = "Give one of them as `device`."
# In place of those that name options of `session start`, which is not a tool.
_HINTS = {
    Code.TARGET_REQUIRED.wire_name: f'Give one of them as `device`, or "{FREE}" for any that nobody holds.',
    Code.DEVICE_BUSY.wire_name: f"Another agent or person is using it. Try later, or give `device` another "
    f'serial or "{FREE}". Only if your user says that its holder is gone, run device_release.',
}


class Sessions:
    """One agent's sessions. Over stdio this lasts as long as the client, and over HTTP for one request."""

    def __init__(self, link: Link, device: str | None, agent: str, opening: asyncio.Lock) -> None:
        self._link, self._agent, self._opening = link, agent, opening
        self._takes_any = device == FREE
        self._only_device = None if self._takes_any else device
        # A device stays here when its session ends, so that the next call does not land on another.
        self._by_device: dict[str, str | None] = {}
        self._news: list[str] = []

    async def on(self, device: str | None, wishes: Fields | None = None) -> str:
        """The agent's session on that device, or on the only one that can be meant."""
        async with self._opening:
            meant = self._meant(device)
            is_picky = any((wishes or {}).values())
            if found := await self._find(meant, may_join=not (self._takes_any or device == FREE or is_picky)):
                if is_picky:
                    message = f"You already have session {found}."
                    raise CommandError(Code.DEVICE_BUSY, message, "Go on in it, or call session_stop first.")
                return found
            if device == FREE or (self._takes_any and not device):
                self._by_device.clear()
                return await self._open((wishes or {}) | {"free": True, "device_serial": self._only_device})
            return await self._open((wishes or {}) | {"device_serial": meant})

    async def existing_on(self, device: str | None) -> str | None:
        return await self._find(self._meant(device), may_join=not (self._takes_any or device == FREE))

    async def stop_own(self) -> None:
        """Not those that it joined: whoever started them may still be using them."""
        await self._stop_those_of(self._agent, await self._listed())

    def take_news(self) -> list[str]:
        """Names the device and the server of each session that is new to the agent."""
        news, self._news = self._news, []
        return news

    def ended(self, session_id: str) -> None:
        self._by_device = {d: None if s == session_id else s for d, s in self._by_device.items()}

    def stopped(self, session_id: str) -> None:
        self._by_device = {d: s for d, s in self._by_device.items() if s != session_id}

    def named(self, device: str | None) -> str | None:
        """The device that a call or the configuration names."""
        named = None if device == FREE else device
        if self._only_device and named and named != self._only_device:
            message = f"This connection is for {self._only_device} only."
            raise CommandError(Code.INVALID_REQUEST, message, "Leave out `device`.")
        return named or self._only_device

    def _meant(self, device: str | None) -> str | None:
        return self.named(device) or _only_one(list(self._by_device))

    async def _find(self, device: str | None, *, may_join: bool) -> str | None:
        """With `may_join`, also a session that the user started by hand. Never another agent's."""
        if device and (known := self._by_device.get(device)):
            return known
        users = [
            each
            for each in await self._of_the_user()
            if device in (None, each["device_serial"], "{device_serial}@{worker}".format_map(each))
        ]
        own = [each for each in users if each.get("agent") == self._agent]
        joinable = [each for each in users if may_join and not each.get("agent")]
        if not _only_one([each["device_address"] for each in own or joinable]):
            return None
        # Of several on one device, always the oldest.
        return self._remember((own or joinable)[0], is_new=not own)

    async def _of_the_user(self) -> list[dict[str, Any]]:
        """The user's sessions. It first stops those of agents on this machine that were killed."""
        mine = await self._listed()
        agents = {each.get("agent", "") for each in mine} if self._link.shares_disk else ()
        dead = set(filter(liveness.has_died, agents))
        for agent in dead:
            if await self._stop_those_of(agent, mine):
                liveness.forget(agent)
        return [each for each in mine if each.get("agent") not in dead]

    async def _listed(self) -> list[dict[str, Any]]:
        return [each for each in (await self._ask("session list", {}))["sessions"] if each["mine"]]

    async def _stop_those_of(self, agent: str, sessions: list[dict[str, Any]]) -> bool:
        """Returns whether all of them stopped."""
        its = [{"session_id": each["session_id"]} for each in sessions if each.get("agent") == agent]
        answers = [await self._link.run("session stop", each, as_text=True) for each in its]
        return not any(answer.exit_code for answer in answers)

    async def _open(self, fields: Fields) -> str:
        started = await self._ask("session start", fields | {"agent": self._agent})
        return self._remember(started, is_new=True)

    def _remember(self, session: dict[str, str], *, is_new: bool) -> str:
        self._by_device[session["device_address"]] = session["session_id"]
        if is_new:
            self._news.append(f"Using {session['device_address']}, in {session['url']}")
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
