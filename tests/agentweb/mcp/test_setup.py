"""`agentweb setup`, in a home of its own."""

import json
import os
import random
import subprocess
import tomllib

import pytest

from agentweb.setup.editing import Json
from tests.support.mcp import Agent
from tests.support.server import AGENTWEB

CODEX = """\
model = "mine"  # Do not touch.

[mcp_servers.agentweb]
url = "http://127.0.0.1:9/mcp"
disabled_tools = ["batch"]

[mcp_servers.other]
env = { KEY = "hunter2" }
"""
GEMINI = '// Mine.\r\n{\r\n\t"mcpServers": {"other": {"url": "http://a/*b*/"} /* } */},\r\n\t"é": 1.50\r\n}'


@pytest.fixture
def setup(tmp_path):
    def run(*words, **env):
        env |= {"HOME": str(tmp_path), "PATH": os.defpath}
        return subprocess.run([AGENTWEB, "setup", *words], env=env, capture_output=True, text=True)

    return run


def put(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_codex_gets_the_server_the_device_and_its_settings_and_keeps_the_rest(setup, tmp_path, rig):
    path, server = put(tmp_path / ".codex" / "config.toml", CODEX), rig.server
    env = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token, "ANDROID_SERIAL": rig.serial}
    shown = setup("codex", "--dry-run", **env).stdout
    assert (path.read_text(), [each.name for each in tmp_path.rglob("*")]) == (CODEX, [".codex", path.name])

    said = setup("codex", **env).stdout

    entry = tomllib.loads(text := path.read_text())["mcp_servers"]["agentweb"]
    assert shown.splitlines()[:-1] == said.splitlines()[:-1]
    assert all(words in said for words in ("tool_timeout_sec = 3600", "without asking", rig.serial))
    assert (entry["default_tools_approval_mode"], entry["disabled_tools"], "url" in entry) == (
        "approve",
        ["batch"],
        False,
    )
    assert [line for line in CODEX.splitlines() if line not in text] == ['url = "http://127.0.0.1:9/mcp"']
    assert (server.token in text + said, "hunter2" in said) == (False, False)
    assert (tmp_path / ".codex" / "skills" / "agentweb" / "SKILL.md").is_file()
    # With no variable but those of the entry.
    options = entry["args"][entry["args"].index("mcp") + 1 :]
    with Agent.over_stdio(entry["env"] | {"HOME": str(tmp_path)}, *options) as agent:
        assert f"Using {rig.serial}, in {server.url}/" in agent.do("ui_snapshot")

    assert "--admin" not in entry["args"]
    setup("codex", "--ask", "--admin", "--folder", "~/.codex")
    entry = tomllib.loads(path.read_text())["mcp_servers"]["agentweb"]
    assert (entry["env"], "default_tools_approval_mode" in entry) == ({}, False)
    assert entry["args"][-3:] == ["--folder", str(path.parent.resolve()), "--admin"]


def test_gemini_keeps_its_comments_its_link_and_its_mode(setup, tmp_path):
    (real := put(tmp_path / "dotfiles" / "gemini.json", GEMINI)).chmod(0o640)
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini" / "settings.json").symlink_to(real)

    setup("gemini", "--device", "free")

    text, (before, brace, after) = real.read_bytes().decode(), GEMINI.partition('"mcpServers": {')
    entry = Json(text).get(["mcpServers", "agentweb"])
    assert (text.startswith(before + brace), text.endswith(after), real.stat().st_mode & 0o777) == (
        True,
        True,
        0o640,
    )
    assert (entry["trust"], entry["env"]) == (True, {"ANDROID_SERIAL": "free"})
    assert "mcpServers" not in setup("gemini", "--device", "free").stdout


def test_claude_gets_one_rule_and_a_broken_file_stops_every_change(setup, tmp_path):
    rules = put(tmp_path / ".claude" / "settings.json", '{"permissions": {"allow": ["Read"]')
    refused = setup("claude")
    assert (refused.returncode, str(rules) in refused.stdout, len(list(tmp_path.rglob("*")))) == (1, True, 2)
    rules.write_text(rules.read_text() + "}}")

    for options, allowed in (([], ["Read", "mcp__agentweb"]), (["--ask"], ["Read"])):
        setup("claude", *options)
        assert json.loads(rules.read_text()) == {"permissions": {"allow": allowed}}
    assert json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]["agentweb"]["args"][-1] == "mcp"


def test_an_edit_of_any_json_changes_only_its_value():
    dice = random.Random(21)

    def value(depth):
        if depth and dice.random() < 0.7:
            return {
                key: value(depth - 1) for key in dice.sample(["a", "b", '"}//', "\\"], dice.randint(0, 3))
            }
        return dice.choice([1, None, "/*", "},", [{"a": []}]])

    for _ in range(200):
        document = {"b": value(3), **dice.choice([{}, {"a": {}}, {"a": {"b": value(2), "\\": value(2)}}])}
        settings = Json(json.dumps(document, indent=dice.choice([None, 1])))

        settings.put(["a", "b"], new := value(2))

        assert json.loads(settings.text) == document | {"a": document.get("a", {}) | {"b": new}}
