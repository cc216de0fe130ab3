"""Writes tools.json from the command table, so that `agentweb mcp` starts without Django."""

import json
import re
from typing import Any

from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.permissions import Role
from agentweb.core.schema import RestOnly
from agentweb.core.table import COMMANDS, Command, Where
from agentweb.mcp.catalogue import DEVICE_GROUP, GROUPS, Effect, Offer
from agentweb.mcp.tools import Tool, tool_name

Schema = dict[str, Any]

# MCP fills these in.
_IMPLIED = ("settle", "settle_timeout_ms")
_DEVICE_FIELDS = ("serial", "device_serial")
_ABOUT_THE_CLI = re.compile(r"`--` |\bCLI\b")
_SENTENCE_END = re.compile(r"(?<=\.) ")


def tool_table() -> str:
    """One command a line, which keeps its diffs short."""
    offers = {offer.command: offer for group in GROUPS.values() for offer in group}
    for name in sorted(COMMANDS.keys() - offers.keys()):
        offers[name] = Offer(name, _effect(COMMANDS[name]))
    lines = (f"{json.dumps(tool_name(name))}: {json.dumps(_tool(offer))}" for name, offer in offers.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _effect(command: Command) -> Effect:
    """For a command that the catalogue does not know, the most that its declaration leaves possible."""
    if command.method == "GET" and not command.changes_device:
        return Effect.READS
    return Effect.DESTROYS if command.changes_device or command.where is Where.WEB else Effect.ADDS


def _tool(offer: Offer) -> Tool:
    command = COMMANDS[offer.command]
    if command.changes_device and offer.effect is Effect.READS:
        raise ValueError(f"`{command.name}` changes the device, so it is not read-only")
    fields, schema = command.input_type.model_fields, command.input_type.model_json_schema()
    in_session = "session_id" in fields and (command.where is not Where.WEB or command.name == "batch")
    device_field = None if in_session else next((name for name in _DEVICE_FIELDS if name in fields), None)
    implied = [*_IMPLIED, *_DEVICE_FIELDS, *["session_id"] * in_session]
    names = [n for n, field in fields.items() if RestOnly() not in field.metadata and n not in implied]
    listed = names if offer.fields is None else offer.fields.split()
    required = [name for name in schema.get("required", ()) if name not in implied]
    if left_out := set(required) - set(listed):
        raise ValueError(f"`{command.name}` cannot do without {min(left_out)}")
    groups = [group for group, offers in GROUPS.items() if offer in offers]
    return Tool(
        command=command.name,
        groups=groups or ["device"] * command.name.startswith(DEVICE_GROUP),
        description=_without_the_cli(command.summary),
        effect=offer.effect.value,
        # It is also the way to the commands that are not listed, some of which a viewer may run.
        role=Role.VIEWER if command.name == "batch" else command.role,
        administers=_administers(command),
        is_check=command.is_check,
        settles="settle" in fields,
        in_session=in_session,
        device_field=device_field,
        properties={name: _property(schema["properties"][name], schema.get("$defs", {})) for name in names},
        listed=listed,
        required=required,
        uploads=_marked(command, names, Upload),
        saves=_marked(command, names, SaveAs),
    )


def _administers(command: Command) -> bool:
    is_about_accounts = command.handler.__module__.startswith("agentweb.accounts.")
    return command.role is Role.ADMIN or (is_about_accounts and command.name != "user whoami")


def _marked(command: Command, names: list[str], marker: type) -> list[str]:
    fields = command.input_type.model_fields
    return [name for name in names if any(isinstance(each, marker) for each in fields[name].metadata)]


def _property(declared: Schema, shared: Schema) -> Schema:
    """Without what only costs tokens: titles, nulls, and bounds that the server checks anyway."""
    plain = _shape(declared, shared)
    if declared.get("default") not in (None, False, "", []):
        plain["default"] = declared["default"]
    if description := _without_the_cli(declared.get("description", "")):
        plain["description"] = description
    return plain


def _shape(declared: Schema, shared: Schema) -> Schema:
    options = declared.get("anyOf", [declared])
    kinds = [shared.get(each.get("$ref", "").rpartition("/")[2], each) for each in options]
    kinds = [kind for kind in kinds if kind.get("type") != "null"]
    # Of a name and a list of names, the list. Some models' APIs take no unions.
    kind = next((each for each in kinds if each.get("type") == "array"), kinds[0])
    shape = {key: kind[key] for key in ("type", "enum") if key in kind}
    return shape | ({"items": _shape(kind["items"], shared)} if "items" in kind else {})


def _without_the_cli(description: str) -> str:
    sentences = _SENTENCE_END.split(" ".join(description.split()))
    return " ".join(sentence for sentence in sentences if not _ABOUT_THE_CLI.search(sentence))
