"""Runs a tool call as a command, and formats its result."""

import asyncio
import re
from collections.abc import Mapping
from typing import NamedTuple

from agentweb.client.errors import error_text
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.core.session_ids import FOUND_SESSION
from agentweb.core.verdicts import ExitCode
from agentweb.mcp import stored
from agentweb.mcp.arguments import fields_of, find_tool
from agentweb.mcp.catalogue import SHOWN_WITH_THEIR_FILE, Effect
from agentweb.mcp.link import Answer, Link
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.tools import Tool

_STORED_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9-]+")
_WITH_REFS = ("ui ", "action ", "expect ", "wait ", "app ", "system ")
_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
# Text from a device is quoted, so it cannot begin a line.
_SESSION_ENDED = re.compile(r"^((?:\[\d+\] )?ERR_(?:SESSION_EXPIRED|LEASE_LOST): .*\nHint: ).*", re.MULTILINE)
_AFTER_IT_ENDED = "Its refs ended with it. Take a snapshot, which opens a new one."


class Result(NamedTuple):
    exit_code: int
    text: str
    jpeg: bytes | None = None


class Toolbox:
    def __init__(self, tools: Mapping[str, Tool], link: Link, sessions: Sessions) -> None:
        self.tools, self._link, self._sessions = tools, link, sessions

    async def call(self, name: str, arguments: Fields) -> Result:
        is_check = False
        try:
            tool = find_tool(name, self.tools)
            is_check = tool["is_check"]
            result = await self._run(tool, fields_of(tool, arguments, self.tools))
        except CommandError as error:
            result = Result(error.code.exit_code, error_text(error.as_json()))
        return result._replace(text=_with_verdict(result, is_check))

    async def _run(self, tool: Tool, fields: Fields) -> Result:
        command = tool["command"]
        if command == "artifact get":
            return await self._show(fields["file"])
        if command == "session stop":
            return await self._stop(fields.get("device"))
        if not tool["in_session"]:
            return Result(*await self._link.run(command, fields, as_text=True))
        answer = await self._in_session(tool, fields)
        if command not in SHOWN_WITH_THEIR_FILE or answer.exit_code:
            return Result(*answer)
        try:
            shown = await self._show(answer.body)
        except CommandError as error:
            # The reply may hold news of a crash, which is told only once.
            return Result(error.code.exit_code, f"{error_text(error.as_json())}\n{answer.body}")
        return shown._replace(text=answer.body + shown.text)

    async def _in_session(self, tool: Tool, fields: Fields) -> Answer:
        device = fields.pop("device", None)
        # A look can be repeated in a new session. Input cannot: somebody may have ended it to stop us.
        for _ in range(2 if tool["effect"] == Effect.READS.value else 1):
            session_id = await self._sessions.on(device)
            answer = await self._link.run(
                tool["command"], _aimed(tool["command"], fields, session_id), as_text=True
            )
            if not (answer.exit_code and _SESSION_ENDED.search(answer.body)):
                return answer
            self._sessions.ended(session_id)
        return answer._replace(body=_SESSION_ENDED.sub(rf"\1{_AFTER_IT_ENDED}", answer.body))

    async def _stop(self, device: str | None) -> Result:
        if session_id := await self._sessions.existing_on(device):
            answer = await self._link.run("session stop", {"session_id": session_id}, as_text=True)
            if answer.exit_code and not _SESSION_ENDED.search(answer.body):
                return Result(*answer)
            self._sessions.stopped(session_id)
            if not answer.exit_code:
                return Result(ExitCode.DONE, f"{answer.body}Its history stays as {session_id}.")
        return Result(ExitCode.DONE, "You have no session open.")

    async def _show(self, text: str) -> Result:
        """Returns the stored file that the text names, alone or at the end of a path."""
        if not (named := _STORED_NAME.search(text)):
            message = f"No stored file is named {text[:80]!r}."
            raise CommandError(Code.FILE_NOT_FOUND, message, "Give the name of a file from an earlier reply.")
        file = named[0]
        content = await self._link.read(file)
        if not file.endswith(_PICTURES):
            return Result(ExitCode.DONE, stored.as_text(file, content))
        picture = await asyncio.to_thread(stored.scaled, file, content)
        return Result(ExitCode.DONE, picture.scale, picture.jpeg)


def _aimed(command: str, fields: Fields, session_id: str) -> Fields:
    """The agent does not know its session, so where refs are used the server is told that it was found."""

    def session_for(name: str) -> Fields:
        return {"session_id": FOUND_SESSION + session_id} if name.startswith(_WITH_REFS) else {}

    if command == "batch":
        fields = fields | {"commands": [each | session_for(each["command"]) for each in fields["commands"]]}
    return fields | {"session_id": session_id} | session_for(command)


def _with_verdict(result: Result, is_check: bool) -> str:
    """Says so in the text if the verdict is undetermined, since MCP has only an error flag."""
    text = result.text.rstrip("\n")
    is_open = result.exit_code == ExitCode.UNDETERMINED or (is_check and result.exit_code)
    if is_open and "\nVerdict: " not in text:
        return f"{text}\nVerdict: undetermined. This says nothing about the app."
    return text
