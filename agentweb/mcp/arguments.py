"""From a tool call's arguments to its command's fields."""

from collections.abc import Mapping

from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.mcp.catalogue import SHOWN_WITH_THEIR_FILE
from agentweb.mcp.finding import nearest
from agentweb.mcp.tools import BATCH_STEP, Tool, tool_name

_ONLY_ALONE = (*SHOWN_WITH_THEIR_FILE, "artifact get", "session start", "session stop", "batch", "help")
_FINGER_TO_LOOK = {"down": "up", "up": "down", "right": "left", "left": "right"}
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
    near = nearest(name, tools)
    hint = f"Did you mean {near[0]}? " if near else ""
    raise CommandError(
        Code.INVALID_REQUEST, f"There is no command {name[:80]!r}.", f"{hint}help finds them all."
    )


def command_of(tool: Tool, arguments: Fields, tools: Mapping[str, Tool]) -> tuple[Tool, Fields]:
    """What a call runs. A batch of one command is that command, with its picture or its files."""
    # A field that is not in the definition could make a read-only tool write.
    fields = _checked(tool, _given(arguments), tool["listed"])
    if tool["command"] != "batch":
        return tool, _for_the_server(tool, fields, settle=True)
    steps = fields.pop("commands")
    found = [_step(n, step, tools, is_alone=len(steps) == 1) for n, step in enumerate(steps, start=1)]
    if len(found) == 1:
        only, its_fields = found[0]
        device = fields if "device" in only["properties"] else {}
        return only, _for_the_server(only, its_fields | device, settle=True)
    steps = [_for_the_server(each, its, settle=False) | {"command": each["command"]} for each, its in found]
    batch = tool.copy()
    batch["in_session"] = any(each["in_session"] for each, _ in found)
    return batch, (fields if batch["in_session"] else {}) | {"commands": steps, "settle": True}


def _given(arguments: Fields) -> Fields:
    return {name: value for name, value in arguments.items() if value is not None}


def _for_the_server(tool: Tool, fields: Fields, *, settle: bool) -> Fields:
    if tool["command"] == "action scroll":
        # The command takes the finger's way, as android-emu-agent does.
        way = fields.get("direction")
        fields = fields | {"direction": _FINGER_TO_LOOK.get(str(way).lower(), way)}
    return ({"settle": True} if settle and tool["settles"] else {}) | fields


def _checked(tool: Tool, fields: Fields, allowed: list[str]) -> Fields:
    def refusal(why: str) -> CommandError:
        more = [name for name in tool["properties"] if name not in allowed]
        return CommandError(
            Code.INVALID_REQUEST,
            f"The arguments do not fit {tool_name(tool['command'])}. {why}.",
            f"It takes {', '.join(allowed) or 'no arguments'}."
            + f" As a command of batch, it also takes {', '.join(more)}." * bool(more),
        )

    for name, value in fields.items():
        if name not in allowed:
            raise refusal(f"It has no {name[:40]!r}")
        if not _fits(value, kind := tool["properties"][name]):
            of = f" of {kind['items'].get('type', 'value')}s" if "items" in kind else ""
            raise refusal(f"{name} must be a JSON {kind['type']}{of}")
    if missing := [name for name in tool["required"] if name not in fields]:
        raise refusal(f"{missing[0]} is missing")
    return fields


def _fits(value: object, schema: Fields) -> bool:
    if isinstance(value, list) and "items" in schema:
        return all(_fits(item, schema["items"]) for item in value)
    return "type" not in schema or isinstance(value, _JSON_TYPES[schema["type"]])


def _step(number: int, given: Fields, tools: Mapping[str, Tool], *, is_alone: bool) -> tuple[Tool, Fields]:
    """The server checks its fields, except those that are used on this side of it."""
    fields = _given(given)
    try:
        if "command" not in fields or "arguments" in fields:
            raise CommandError(Code.INVALID_REQUEST, "It has another shape.", f"Write it as {BATCH_STEP}.")
        tool = find_tool(name := tool_name(str(fields.pop("command"))), tools)
        aims = {"device", "serial", "device_serial", "session_id"} - tool["properties"].keys()
        if fields.keys() & (aims if is_alone else {*aims, "device"}):
            raise CommandError(
                Code.INVALID_REQUEST, "It names a device or a session.", "Give batch `device`."
            )
        has_files = fields.keys() & {*tool["uploads"], *tool["saves"]}
        must_be_alone = has_files or tool["device_field"] or tool["command"] in _ONLY_ALONE
        if must_be_alone and (not is_alone or name == "batch"):
            hint = "Send it as the only command of a batch."
            raise CommandError(Code.INVALID_REQUEST, f"{name} runs only by itself.", hint)
        if must_be_alone or "device" in fields:
            _checked(tool, fields, list(tool["properties"]))
    except CommandError as fault:
        message = f"Nothing was run. Command {number}: {fault.message}"
        raise CommandError(fault.code, message, fault.remediation) from None
    return tool, fields
