"""`agentweb mcp`: the tools over standard input and output, run on the server by REST as the CLI does."""

import asyncio
import io
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

from mcp.server.stdio import stdio_server

from agentweb import home
from agentweb.client import sending, transfer
from agentweb.client.endpoint import Endpoint
from agentweb.client.table import Fields, Spec, load_specs
from agentweb.core.errors import CommandError
from agentweb.mcp.link import MAX_READ_BYTES, Answer, cannot_be_shown
from agentweb.mcp.server import server_for
from agentweb.mcp.sessions import Sessions
from agentweb.mcp.toolbox import Toolbox
from agentweb.mcp.tools import offered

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
        destination = fields.pop(saves_as or "", "." if spec.get("always_saves") else None)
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

    async def read(self, file: str) -> bytes:
        class Bounded(io.BytesIO):
            def write(self, block: object, /) -> int:
                if self.tell() > MAX_READ_BYTES:
                    raise cannot_be_shown(file, f"over {MAX_READ_BYTES >> 20} MiB")
                return super().write(cast(bytes, block))

        content = Bounded()
        await asyncio.to_thread(transfer.download, file, cast(IO[bytes], content), file)
        return content.getvalue()


async def serve(groups: frozenset[str], device: str | None) -> None:
    """Serves until the client closes our input or sends a signal, then stops the sessions that it opened."""
    # Each call has a thread for as long as it waits.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_CALLS))
    link = Rest()
    sessions = Sessions(link, device, asyncio.Lock())
    serving = asyncio.create_task(_serve_stdio(Toolbox(offered(groups, link.shares_disk), link, sessions)))
    ended = asyncio.Event()
    serving.add_done_callback(lambda _: ended.set())
    # Windows has no such handlers, and its clients end a server by closing its input.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP) if os.name == "posix" else ():
        asyncio.get_running_loop().add_signal_handler(number, ended.set)
    await ended.wait()
    serving.cancel()
    # A local server that has stopped is not started again for this.
    if os.environ.get("AGENTWEB_URL") or home.is_locked():
        with suppress(CommandError, TimeoutError):
            async with asyncio.timeout(_CLEANUP_S):
                for session_id in list(sessions.opened_here):
                    await link.run("session stop", {"session_id": session_id}, as_text=True)
    if serving.done() and not serving.cancelled():
        serving.result()
    # A thread may be blocked on standard input, and Python would wait for it.
    os._exit(0)


async def _serve_stdio(toolbox: Toolbox) -> None:
    server = server_for(toolbox)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
