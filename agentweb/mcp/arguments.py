"""From a tool call's arguments to its command's fields."""

from collections.abc import Mapping
from difflib import get_close_matches

from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.mcp.catalogue import SHOWN_WITH_THEIR_FILE
from agentweb.mcp.tools import BATCH_STEP, Tool, table, tool_name

_ONLY_ALONE = (*SHOWN_WITH_THEIR_FILE, "artifact get", "session stop")
_JSON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


def find_tool(name: str, tools: Mapping[str, Tool]) -> Tool:
    if name in tools:
        return tools[name]
    if name in table()["tools"]:
        group = table()["tools"][name]["groups"][0]
        hint = f"It is in the group {group}. Add `--tools {group}`, or `?tools={group}` to the URL."
    elif name in table()["only_in_a_batch"]:
        hint = "Send it as a command of batch."
    else:
        near = get_close_matches(name[:80], tools, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"Use one of {', '.join(tools)}."
    raise CommandError(Code.INVALID_REQUEST, f"There is no tool {name[:80]!r} here.", hint)


def fields_of(tool: Tool, arguments: Fields, tools: Mapping[str, Tool]) -> Fields:
    """Checks the arguments. An undeclared one is refused, since it could make a read-only tool write."""
    fields = {name: value for name, value in arguments.items() if value is not None}
    for name, value in fields.items():
        if name not in tool["properties"]:
            raise _invalid_arguments(tool, f"It has no {name[:40]!r}")
        if not _fits(value, tool["properties"][name]):
            kind = tool["properties"][name]
            of = f" of {kind['items']['type']}s" if "items" in kind else ""
            raise _invalid_arguments(tool, f"{name} must be a JSON {kind['type']}{of}")
    if missing := [name for name in tool["required"] if name not in fields]:
        raise _invalid_arguments(tool, f"{missing[0]} is missing")
    if tool["command"] == "batch":
        fields["commands"] = [_step(n, step, tools) for n, step in enumerate(fields["commands"], start=1)]
    return fields | ({"settle": True} if tool["settles"] else {})


def _fits(value: object, schema: Fields) -> bool:
    if isinstance(value, list) and "items" in schema:
        return all(_fits(item, schema["items"]) for item in value)
    return isinstance(value, _JSON_TYPES[schema["type"]])


def _invalid_arguments(tool: Tool, why: str) -> CommandError:
    return CommandError(
        Code.INVALID_REQUEST,
        f"The arguments do not fit {tool_name(tool['command'])}. {why}.",
        f"It takes {', '.join(tool['properties']) or 'no arguments'}.",
    )


def _step(number: int, given: Fields, tools: Mapping[str, Tool]) -> Fields:
    name = tool_name(str(given.get("command")))
    step = {key: value for key, value in given.items() if value is not None}
    try:
        if "command" not in step or "arguments" in step:
            raise CommandError(Code.INVALID_REQUEST, "It has another shape.", f"Write it as {BATCH_STEP}.")
        if step.keys() & {"device", "serial", "session_id"}:
            raise CommandError(
                Code.INVALID_REQUEST, "It names a device or a session.", "Give batch `device`."
            )
        if name in table()["only_in_a_batch"]:
            return step | {"command": table()["only_in_a_batch"][name]}
        tool = find_tool(name, tools)
        if tool["uploads"] or tool["saves"] or tool["command"] in _ONLY_ALONE:
            raise CommandError(Code.INVALID_REQUEST, f"{name} runs only by itself.", "Call it as a tool.")
    except CommandError as fault:
        message = f"Nothing was run. Command {number}: {fault.message}"
        raise CommandError(fault.code, message, fault.remediation) from None
    return step | {"command": tool["command"]}
