"""The manual's examples, run as they stand. The README's loops are in tests/sessions_app/ui/test_loop.py."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual.pages import block
from tests.support.scenes import tapped
from tests.support.server import AGENTWEB, ROOT


def run(words, server, folder):
    env = server.env | {"PATH": f"{Path(AGENTWEB).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(words, env=env, cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_the_readmes_python_opens_the_shop(server, phone, tmp_path):
    assert run([sys.executable, "-c", block("README.md", "Client()")], server, tmp_path) == "passed\n"
    assert tapped(phone) == ["Shop"]


def test_the_readmes_transcript_is_what_the_cli_prints(server, session, tmp_path):
    shown = block("README.md", "$ agentweb ui snapshot")
    commands = re.findall(r"^\$ (.+)$", shown, re.MULTILINE)
    printed = "".join(f"$ {line}\n{run(['sh', '-c', line], server, tmp_path)}" for line in commands)

    assert re.sub(r"\d+ ms", "", printed) == re.sub(r"\d+ ms", "", shown), printed


def test_the_clients_example_prints_a_snapshot_and_a_failure(server, tmp_path):
    printed = run([sys.executable, "-c", block("docs/python.md", "Client()")], server, tmp_path)

    assert '"Amber Mug"' in printed
    assert f"ERR_EXPECTATION_FAILED {server.url}/bundles/" in printed
    assert (tmp_path / "products.png").exists()


@pytest.mark.slow
def test_the_actions_example_signs_in(server, session, phone, tmp_path):
    run(["sh", "-ec", block("docs/actions.md", "set-text id:email")], server, tmp_path)

    assert phone.signed_in_as == "ada@example.com"


def test_the_first_flow_adds_a_product(server, phone, tmp_path):
    (tmp_path / "guest.aea").write_text(block("docs/flows.md", "verify exists"))
    run([AGENTWEB, "task", "run", "guest.aea"], server, tmp_path)

    assert tapped(phone) == ["Continue as guest", "Add"]


def test_the_first_devices_loop_leaves_it_as_it_was(rig, tmp_path):
    script = block("docs/first-device.md", "session start").replace("SERIAL", rig.serial)

    assert "Wi" in run(["sh", "-ec", script], rig.server, tmp_path)
    assert "was" not in rig.server.call("device settings", as_text=True).text


@pytest.mark.skipif(not os.environ.get("CI"), reason="It would sync the environment that the tests run in.")
def test_scripts_start_serves_and_finds_the_attached_phone(own_rig):
    server = own_rig.server
    words = [ROOT / "scripts" / "start", "--no-browser", "--json", "--port", "0"]
    server.process = subprocess.Popen(words, env=server.env, stdout=subprocess.PIPE)

    assert json.loads(server.process.stdout.readline())["demo_serial"] is None
    server.wait_for_device(own_rig.serial)
