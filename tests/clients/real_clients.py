"""The real clients, with a scripted model. `scripts/test-clients` runs this; the default suite does not."""

import json
import os
import re
import time

import pytest

from tests.clients.programs import Claude, Codex, Gemini
from tests.support.journey import CRASH, EMAIL, PASSWORD
from tests.support.scenes import SHOP, label, screen
from tests.support.server import AGENTWEB, eventually

pytestmark = pytest.mark.timeout(1200)
each_client = pytest.mark.parametrize("kind", [Claude, Codex, Gemini])


@pytest.fixture
def user(own_rig, tmp_path):
    """`user(kind)` gives that client. Its own server starts at the first call, and finds the rig's phone."""
    agentweb = os.environ.get("INSTALLED_AGENTWEB", AGENTWEB)
    env = own_rig.adb.env | {"AGENTWEB_HOME": str(own_rig.server.home)}
    return lambda kind: kind(tmp_path, agentweb, env)


def batch(*steps):
    return "batch", {"commands": [{"command": command, **fields} for command, fields in steps]}


def tap(ref):
    return "action_tap", {"ref": ref}


def fill(name, text):
    return "action_set_text", {"ref": f'label:"{name}"', "text": text}


def buy_and_read_a_failure(serial):
    assert f"Using {serial}, in http://127.0.0.1:" in (yield "app_launch", {"package": SHOP})
    hide = "action_keyboard_dismiss", {}
    shown = yield batch(fill("Email", EMAIL), fill("Password", PASSWORD), hide, tap('text:"Sign in"'))
    yield tap(re.search(r'\^(g\d+a\d+) \w+ "Add"', shown)[1])
    name = re.search(r"(app_\w+): Open a link", (yield "help", {"about": "deep link"}))[1]
    yield batch((name, {"uri": "shop://cart"}))
    yield tap("text:Checkout")
    form = [fill("Full name", "Ada Shopper"), fill("Phone number", "5550100199"), fill("Postcode", "12345")]
    yield batch(*form, hide, tap('text:"Place order"'))
    assert "✓ Passed" in (yield "expect_exists", {"ref": 'text:"Order placed"'})
    assert "Multiply its x and y" in (yield "ui_screenshot", {})
    yield batch(tap('text:"Continue shopping"'), tap("label:Account"))
    link = re.search(r"\n! .*\nSee (\S+)", (yield tap('text:"Crash the app"')))[1]
    assert CRASH in (yield "failure_show", {"id": link})


@each_client
def test_after_the_one_command_it_signs_in_orders_and_reads_a_failure(user, own_rig, kind):
    client = user(kind)
    client.shell("agentweb", "setup", client.name)

    model = client.play(buy_and_read_a_failure(own_rig.serial))

    assert len(own_rig.phone.orders) == 1
    assert re.search("agentweb: Drive an|agentweb/SKILL.md|>agentweb<", json.dumps(model.requests[0])), (
        "It has not seen the skill."
    )
    eventually(lambda: own_rig.server.call("session list")["sessions"] == [])


@each_client
def test_it_drives_the_server_and_the_device_that_it_was_set_up_with(user, own_rig, rig, kind):
    def script():
        assert f"Using {rig.serial}, in {rig.server.url}/" in (yield tap("text:Shop"))

    client = user(kind)
    chosen = {
        "AGENTWEB_URL": rig.server.url,
        "AGENTWEB_TOKEN": rig.server.token,
        "ANDROID_SERIAL": rig.serial,
    }
    client.shell("agentweb", "setup", client.name, env=chosen)

    client.play(script())

    assert (len(rig.phone.inputs), own_rig.phone.inputs) == (1, [])


def wait_for_a_verdict(seconds):
    began = time.monotonic()
    assert "Verdict: failed" in (yield "expect_exists", {"ref": "text:Paid", "timeout_ms": seconds * 1000})
    assert time.monotonic() - began > seconds


def test_claude_gets_the_verdict_of_a_long_check_over_http_and_frees_the_device(user, rig):
    client, signed = user(Claude), f"Authorization: Bearer {rig.server.token}"
    rig.phone.show(screen(label("Loading")))
    client.mcp("add", "--transport", "http", "agentweb", f"{rig.server.url}/mcp", "--header", signed)

    client.play(wait_for_a_verdict(100), "--allowedTools", "mcp__agentweb")

    eventually(lambda: rig.server.call("device list")["devices"][0]["free"])


def test_codex_waits_for_a_check_of_over_five_minutes(user, own_rig):
    client = user(Codex)
    own_rig.phone.show(screen(label("Loading")))
    client.shell("agentweb", "setup", "codex")

    client.play(wait_for_a_verdict(310))


def in_a_shell(line):
    # A login shell would replace the PATH.
    return "exec_command", {"cmd": line, "login": False, "yield_time_ms": 30_000}


@pytest.mark.parametrize("is_running", [True, False])
def test_in_the_sandbox_of_codex_the_cli_names_the_setting(user, own_rig, is_running):
    def script():
        for command in ("device list", "doctor"):
            said = yield in_a_shell(f"agentweb {command}; echo exit $?")
            assert all(words in said for words in ("Codex's sandbox", "network_access", "exit 3")), said
            assert ("Traceback" in said, "Move" in said) == (False, False), said

    if is_running:
        own_rig.server.start()

    user(Codex).play(script(), "--sandbox", "workspace-write")

    assert (own_rig.server.home / "server.json").exists() == is_running


def test_with_that_setting_the_cli_works_in_the_sandbox(user, own_rig):
    def script():
        assert own_rig.serial in (yield in_a_shell("agentweb device list"))

    own_rig.server.start().wait_for_device(own_rig.serial)

    user(Codex).play(
        script(), "--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"
    )
