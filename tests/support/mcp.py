"""The official SDK's MCP client, made synchronous."""

import base64
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import AGENTWEB


@dataclass
class Result:
    is_error: bool
    text: str
    picture: bytes | None


class Agent:
    """Use as a context manager. `agent(tool, **arguments)` calls a tool."""

    def __init__(self, connecting):
        self._connecting = connecting

    @classmethod
    def over_stdio(cls, env, *options, cwd=None, mode="auto"):
        program = StdioServerParameters(command=AGENTWEB, args=["mcp", *options], env=env, cwd=cwd)
        return cls(Client(program, mode=mode))

    @classmethod
    def over_http(cls, url, token, query="", mode="auto"):
        @asynccontextmanager
        async def connecting():
            headers = {"Authorization": f"Bearer {token}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=100, trust_env=False, verify=False) as http,
                Client(streamable_http_client(f"{url}/mcp{query}", http_client=http), mode=mode) as client,
            ):
                yield client

        return cls(connecting())

    def __enter__(self):
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self.client = stack.enter_context(self._portal.wrap_async_context_manager(self._connecting))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def tools(self):
        """The definitions as they were sent, by name."""
        listed = self._portal.call(self.client.list_tools).tools
        return {tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed}

    def begin(self, tool, told=None, /, **arguments):
        """Gives a future, whose `cancel` cancels the call. The list `told` gets its messages of progress."""

        async def note(progress, total, message):
            told.append(message)

        calling = partial(self.client.call_tool, progress_callback=None if told is None else note)
        return self._portal.start_task_soon(calling, tool, arguments)

    def run(self, command, /, **fields):
        """Runs a command that need not be in the list, as a model must."""
        return self("batch", commands=[{"command": command, **fields}])

    def __call__(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result()
        text, *pictures = result.content
        return Result(result.is_error, text.text, base64.b64decode(pictures[0].data) if pictures else None)

    def do(self, tool, /, **arguments):
        """Calls a tool that must succeed, and returns its text."""
        result = self(tool, **arguments)
        assert not result.is_error, result.text
        return result.text
