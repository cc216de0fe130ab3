"""Writes tools.json from the command table, so that `agentweb mcp` starts without Django."""

import json
import re
from typing import Any

from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.schema import RestOnly
from agentweb.core.table import COMMANDS, Command, Where
from agentweb.mcp.catalogue import GROUPS, ONLY_IN_A_BATCH, Effect, Offer
from agentweb.mcp.tools import Table, Tool, tool_name

Schema = dict[str, Any]

# MCP fills these in.
_IMPLIED = ("session_id", "serial", "settle", "settle_timeout_ms")
_ABOUT_THE_CLI = re.compile(r"`--` |\bCLI\b")
_SENTENCE_END = re.compile(r"(?<=\.) ")


def tool_table() -> str:
    tools = {tool_name(offer.command): _tool(offer) for offers in GROUPS.values() for offer in offers}
    batchable = [name for name in COMMANDS if {name, name.split()[0]} & set(ONLY_IN_A_BATCH)]
    table = Table(tools=tools, only_in_a_batch={tool_name(name): name for name in sorted(batchable)})
    return json.dumps(table, indent=1) + "\n"


def _tool(offer: Offer) -> Tool:
    command = COMMANDS[offer.command]
    if command.changes_device and offer.effect is Effect.READS:
        raise ValueError(f"`{command.name}` changes the device, so it is not read-only")
    fields, schema = command.input_type.model_fields, command.input_type.model_json_schema()
    in_cli = [name for name, field in fields.items() if RestOnly() not in field.metadata]
    names = (
        [name for name in in_cli if name not in _IMPLIED] if offer.fields is None else offer.fields.split()
    )
    if left_out := set(schema.get("required", ())) - set(names):
        raise ValueError(f"`{command.name}` cannot do without {min(left_out)}")
    return Tool(
        command=command.name,
        groups=[group for group, offers in GROUPS.items() if offer in offers],
        description=_without_the_cli(command.summary),
        effect=offer.effect.value,
        role=command.role,
        is_check=command.is_check,
        settles="settle" in fields,
        in_session="session_id" in fields and (command.where is not Where.WEB or command.name == "batch"),
        properties={name: _property(schema["properties"][name]) for name in names},
        required=schema.get("required", []),
        uploads=_marked(command, names, Upload),
        saves=_marked(command, names, SaveAs),
    )


def _marked(command: Command, names: list[str], marker: type) -> list[str]:
    fields = command.input_type.model_fields
    return [name for name in names if any(isinstance(each, marker) for each in fields[name].metadata)]


def _property(declared: Schema) -> Schema:
    """Without what only costs tokens: titles, nulls, and bounds that the server checks anyway."""
    plain = _shape(declared)
    if declared.get("default") not in (None, False, "", []):
        plain["default"] = declared["default"]
    if description := _without_the_cli(declared.get("description", "")):
        plain["description"] = description
    return plain


def _shape(declared: Schema) -> Schema:
    kinds = [kind for kind in declared.get("anyOf", [declared]) if kind["type"] != "null"]
    # Of a name and a list of names, the list. Some models' APIs take no unions.
    kind = next((each for each in kinds if each["type"] == "array"), kinds[0])
    shape = {key: kind[key] for key in ("type", "enum") if key in kind}
    return shape | ({"items": _shape(kind["items"])} if "items" in kind else {})


def _without_the_cli(description: str) -> str:
    sentences = _SENTENCE_END.split(" ".join(description.split()))
    return " ".join(sentence for sentence in sentences if not _ABOUT_THE_CLI.search(sentence))
