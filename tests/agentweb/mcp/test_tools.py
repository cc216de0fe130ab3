"""What `agentweb mcp` answers without a server."""

import json
import subprocess
import sys

import pytest

from agentweb.mcp.arguments import command_of
from agentweb.mcp.finding import help_text
from agentweb.mcp.tools import every_tool, tool_name
from tests.support.server import SPECS

TOOLS = every_tool(True)
SAMPLES = {"string": "x", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def test_every_command_of_the_server_can_be_found_and_run_through_the_default_tools():
    for command in [name for name, spec in SPECS.items() if "route" in spec and name != "batch"]:
        tool = TOOLS[name := tool_name(command)]
        fields = {key: SAMPLES[tool["properties"][key]["type"]] for key in tool["required"]}

        assert help_text(command, TOOLS).startswith(f"{name}: ")
        assert name.partition("_")[2] in help_text("", TOOLS)
        assert command_of(TOOLS["batch"], {"commands": [{"command": name, **fields}]}, TOOLS)[0] is tool


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("grant permissions", "system_permissions_grant"),
        ("Dark mode", "device_set_dark_mode"),
        ("rotate", "device_set_rotation"),
        ("long press", "action_long_tap"),
        ("logcat", "artifact_logs"),
    ],
)
def test_plain_words_find_a_command(words, name):
    assert f"{name}: " in help_text(words, TOOLS)


def test_the_tools_are_listed_before_anything_slow_is_imported_and_after_any_bad_line():
    bad = [
        "{",
        "[]",
        '{"id": []}',
        '{"id": 1, "method": "nap"}',
        '{"id": 2, "method": "tools/call", "params": 3}',
    ]
    hello = {"id": 3, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
    lines = [
        *bad,
        "",
        json.dumps(hello),
        '{"method": "notifications/initialized"}',
        '{"id": 4, "method": "tools/list"}',
    ]

    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "agentweb", "mcp"],
        input="\n".join(lines),
        capture_output=True,
        text=True,
        check=True,
    )

    *refusals, greeting, listed = map(json.loads, ran.stdout.splitlines())
    assert [each["error"]["code"] for each in refusals] == [-32700, -32600, -32600, -32601, -32602]
    assert (greeting["result"]["protocolVersion"], len(listed["result"]["tools"])) == ("2025-06-18", 15)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert imported & {"json", "mcp", "pydantic", "asyncio", "django"} == {"json"}
