"""Runs a tool call as a command, and formats its result."""

import asyncio
import itertools
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from agentweb.client.errors import error_text
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.core.session_ids import FOUND_SESSION
from agentweb.core.verdicts import ExitCode
from agentweb.mcp import stored
from agentweb.mcp.arguments import command_of, find_tool
from agentweb.mcp.catalogue import SHOWN_WITH_THEIR_FILE, Effect
from agentweb.mcp.finding import help_text
from agentweb.mcp.link import Answer, Link
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.tools import Tool, every_tool, tool_name

# Clients give up on a call that is silent for a minute.
_PROGRESS_EVERY_S = 5
_STORED_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9-]+")
_WITH_REFS = ("ui ", "action ", "expect ", "wait ", "app ", "system ")
_ABOUT_A_SESSION = {"task record": "id", "session info": "session_id", "trace status": "session_id"}
_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
# Text from a device is quoted, so it cannot begin a line.
_SESSION_ENDED = re.compile(r"^((?:\[\d+\] )?ERR_(?:SESSION_EXPIRED|LEASE_LOST): .*\nHint: ).*", re.MULTILINE)
_AFTER_IT_ENDED = "Its refs ended with it. Take a snapshot, which opens a new one."


class Result(NamedTuple):
    exit_code: int
    text: str
    jpeg: bytes | None = None

    def as_json(self) -> Fields:
        content = [{"type": "text", "text": self.text}]
        if self.jpeg:
            content.append({"type": "image", "data": b64encode(self.jpeg).decode(), "mimeType": "image/jpeg"})
        return {"content": content, "isError": bool(self.exit_code)}


class Toolbox:
    def __init__(self, link: Link, sessions: Sessions, *, may_administer: bool) -> None:
        self._may_administer = may_administer
        self._tools, self._link, self._sessions = every_tool(link.shares_disk), link, sessions

    async def call(
        self, name: str, arguments: Fields, report: Callable[[float, str], Awaitable[None]]
    ) -> Result:
        """`report` is told the seconds so far, for as long as the call lasts."""

        async def keep_reporting() -> None:
            for seconds in itertools.count(_PROGRESS_EVERY_S, _PROGRESS_EVERY_S):
                await asyncio.sleep(_PROGRESS_EVERY_S)
                await report(seconds, f"{name} has run for {seconds} s")

        is_check, reporting = False, asyncio.create_task(keep_reporting())
        try:
            is_check = (tool := find_tool(name, self._tools))["is_check"]
            tool, fields = command_of(tool, arguments, self._tools)
            is_check = tool["is_check"]
            self._require_consent(tool, fields)
            result = await self._run(tool, fields)
        except CommandError as error:
            result = Result(error.code.exit_code, error_text(error.as_json()))
        finally:
            reporting.cancel()
        lines = [_with_verdict(result, is_check), *self._sessions.take_news()]
        return result._replace(text="\n".join(lines))

    def _require_consent(self, tool: Tool, fields: Fields) -> None:
        """A client approves `batch` as a whole, so the user's role alone is not their consent to these."""
        steps = fields["commands"] if tool["command"] == "batch" else [tool]
        for name in (tool_name(step["command"]) for step in steps):
            if self._tools[name]["administers"] and not self._may_administer:
                option = "`--admin` to `agentweb setup` or `agentweb mcp`"
                option = option if self._link.shares_disk else "?admin=1 to the address of /mcp"
                raise CommandError(
                    Code.FORBIDDEN,
                    f"Nothing was run. {name} manages access or the server, which your user must allow.",
                    f"Ask them to run it, or to add {option}.",
                )

    async def _run(self, tool: Tool, fields: Fields) -> Result:
        command = tool["command"]
        if command == "help":
            role = await self._link.role()
            allowed = {name: each for name, each in self._tools.items() if each["role"] <= role}
            return Result(ExitCode.DONE, help_text(fields.get("about", ""), allowed))
        if command == "artifact get":
            return await self._show(fields["file"])
        if command == "session start":
            return Result(ExitCode.DONE, await self._sessions.on(fields.pop("device", None), fields))
        if command == "session stop":
            return await self._stop(fields.get("device"))
        if tool["device_field"] and (device := self._sessions.named(fields.pop("device", None))):
            fields[tool["device_field"]] = device
        if not tool["in_session"]:
            await self._default_to_own_session(command, fields)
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

    async def _default_to_own_session(self, command: str, fields: Fields) -> None:
        """The server would take the user's only session, which may be another agent's."""
        field = _ABOUT_A_SESSION.get(command)
        if field and field not in fields and (session_id := await self._sessions.existing_on(None)):
            fields[field] = session_id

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
        has_refs = name.startswith(_WITH_REFS) and every_tool(True)[tool_name(name)]["in_session"]
        return {"session_id": FOUND_SESSION + session_id} if has_refs else {}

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
