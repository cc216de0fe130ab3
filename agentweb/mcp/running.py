"""Runs the calls of `agentweb mcp` on the server, by REST as the CLI does."""

import asyncio
import io
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from agentweb import home
from agentweb.client import sending, transfer
from agentweb.client.endpoint import Endpoint, open_folders
from agentweb.client.errors import servers_error
from agentweb.client.table import Fields, Spec, load_specs
from agentweb.core.errors import CommandError
from agentweb.core.folders import is_within, require_within
from agentweb.core.permissions import Role
from agentweb.mcp import liveness
from agentweb.mcp.link import MAX_READ_BYTES, Answer, cannot_be_shown
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.toolbox import Result, Toolbox

_CLEANUP_S = 10
_MOST_CALLS = 64


class Rest:
    shares_disk = True

    def __init__(self) -> None:
        self._specs = load_specs()
        # So that two first calls at once start one server.
        self._connecting = asyncio.Lock()

    async def run(self, command: str, fields: Fields, *, as_text: bool) -> Answer:
        spec, fields = self._specs[command], dict(fields)
        saves_as = spec.get("saves_as")
        saves_here = spec.get("always_saves") and is_within(".", open_folders, home.directory())
        if (destination := fields.pop(saves_as or "", "." if saves_here else None)) is not None:
            # Before the command runs, and not only when its file is saved.
            path = await asyncio.to_thread(os.path.expanduser, destination)
            require_within(path, open_folders, home.directory())
        if "uploads" in spec:
            await asyncio.to_thread(sending.upload_files, spec, fields)
        answer = await self._send(spec, fields, as_json=not as_text or destination is not None)
        if destination is None:
            return answer
        reply = json.loads(answer.body)
        lines = await asyncio.to_thread(transfer.save_reply, reply, destination, saves_as)
        if verdict := reply.get("verdict"):
            lines.append(f"Verdict: {verdict}.")
        return answer._replace(body="\n".join(lines))

    async def _send(self, spec: Spec, fields: Fields, *, as_json: bool) -> Answer:
        async with self._connecting:
            connection = await asyncio.to_thread(Endpoint().connect)
        # Only the thread may close its socket, so a second handle does the hanging up.
        with socket.socket(fileno=socket.dup(connection.stream.fileno())) as handle:
            try:
                response = await asyncio.to_thread(
                    sending.send, spec, fields, as_json=as_json, over=connection
                )
            except asyncio.CancelledError:
                # The server cancels a command whose caller has left.
                with suppress(OSError):
                    handle.shutdown(socket.SHUT_RDWR)
                raise
        return Answer(response.exit_code, response.body.decode(errors="replace"))

    async def role(self) -> int:
        if not os.environ.get("AGENTWEB_URL"):
            return Role.ADMIN
        answer = await self.run("user whoami", {}, as_text=False)
        if error := (reply := json.loads(answer.body)).get("error"):
            raise servers_error(error, answer.exit_code)
        return Role[reply["role"].upper()]

    async def read(self, file: str) -> bytes:
        class Bounded(io.BytesIO):
            def write(self, block: object, /) -> int:
                if self.tell() > MAX_READ_BYTES:
                    raise cannot_be_shown(file, f"over {MAX_READ_BYTES >> 20} MiB")
                return super().write(cast(bytes, block))

        content = Bounded()
        await asyncio.to_thread(transfer.download, file, cast(IO[bytes], content), file)
        return content.getvalue()


def _folders_to_open(given: Iterable[str]) -> list[str]:
    folders: list[str | Path] = [*given, home.directory() / "artifacts"]
    with suppress(OSError, RuntimeError):
        # A desktop app starts us in the user's home or in /, which is no project.
        if not Path.home().resolve().is_relative_to(here := Path.cwd()):
            folders.insert(0, here)
    return [os.path.realpath(folder) for folder in folders]


class Runner:
    """An event loop on a thread of its own, so that the main one is free to read the client's messages."""

    def __init__(self, device: str | None, folders: Iterable[str], *, may_administer: bool) -> None:
        open_folders[:] = _folders_to_open(folders)
        self._agent = secrets.token_hex(8)
        liveness.announce(self._agent)
        self._loop, self._link = asyncio.new_event_loop(), Rest()
        # Each call has a thread for as long as it waits.
        self._loop.set_default_executor(ThreadPoolExecutor(_MOST_CALLS))
        self._sessions = Sessions(self._link, device, self._agent, asyncio.Lock())
        self._toolbox = Toolbox(self._link, self._sessions, may_administer=may_administer)
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def begin(self, name: str, arguments: Fields, report: Callable[[float, str], None]) -> Future[Result]:
        async def reporting(seconds: float, message: str) -> None:
            report(seconds, message)

        return asyncio.run_coroutine_threadsafe(self._toolbox.call(name, arguments, reporting), self._loop)

    def stop_sessions(self) -> None:
        # A local server that has stopped is not started again for this. The next agent will do it.
        if os.environ.get("AGENTWEB_URL") or home.is_locked():
            with suppress(CommandError, TimeoutError):
                asyncio.run_coroutine_threadsafe(self._sessions.stop_own(), self._loop).result(_CLEANUP_S)
                liveness.forget(self._agent)
