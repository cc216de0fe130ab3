"""Serves a toolbox through the official SDK. That is slow to import, so only the transports import this."""

import base64
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from agentweb import __version__
from agentweb.core.permissions import Role
from agentweb.mcp.toolbox import Toolbox
from agentweb.mcp.tools import INSTRUCTIONS, definition


def server_for(toolbox: Toolbox, role: int = Role.ADMIN) -> Server[Any]:
    """`role` only shortens the list. Each command is authorised as it runs."""

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        allowed = [definition(name, tool) for name, tool in toolbox.tools.items() if tool["role"] <= role]
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in allowed])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await toolbox.call(params.name, params.arguments or {})
        content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
        if result.jpeg:
            data = base64.b64encode(result.jpeg).decode()
            content.append(types.ImageContent(data=data, mime_type="image/jpeg"))
        return types.CallToolResult(content=content, is_error=bool(result.exit_code))

    return Server(
        "agentweb",
        version=__version__,
        instructions=INSTRUCTIONS,
        # No argument is repeated in a header, so the SDK need not list the tools at each call to find one.
        get_tool_input_schema=lambda name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
