"""The CLI where it may open no socket, as in Codex's default sandbox, or write to no home."""

import json
import os
import subprocess
import sys

import pytest

from agentweb.client import launching
from agentweb.core.errors import CommandError
from tests.support.server import Server

# Codex's seccomp filter refuses these calls in this way.
IN_A_SANDBOX = """
import sys
from agentweb.cli.main import main

def deny(event, arguments):
    if event in ("socket.bind", "socket.connect"):
        raise PermissionError(1, "Operation not permitted")

sys.addaudithook(deny)
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("command", "server"),
    [("device list", "none"), ("device list", "local"), ("device list", "remote"), ("doctor", "local")],
)
def test_it_names_the_sandbox_and_its_setting_and_starts_nothing(tmp_path, command, server):
    env = {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    if server == "remote":
        env["AGENTWEB_URL"] = "http://127.0.0.1:9"
    if server == "local":
        info = {"url": "", "token": "", "pid": 1, "socket": str(tmp_path / "socket")}
        (tmp_path / "server.json").write_text(json.dumps(info))

    words = [sys.executable, "-c", IN_A_SANDBOX, *command.split()]
    ran = subprocess.run(words, env=Server(tmp_path, env).env, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (3, "")
    assert all(said in ran.stdout for said in ("Codex's sandbox", "network_access = true"))
    assert {path.name for path in tmp_path.iterdir()} <= {"server.json"}


def test_a_read_only_home_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTWEB_HOME", str(tmp_path / "home"))
    # Root may write anywhere, whatever the folder's mode.
    monkeypatch.setattr(os, "access", lambda path, mode: False)

    with pytest.raises(CommandError, match="home is read-only") as refusal:
        launching.launch([])

    assert (refusal.value.code.exit_code, list(tmp_path.iterdir())) == (3, [])
