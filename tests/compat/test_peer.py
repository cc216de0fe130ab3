"""android-emu-agent 0.2.1 checks the virtual phone with its daemon, and our interface with its CLI."""

import os

import pytest

from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP, tapped


def run_the_loop(peer, serial, phone):
    session = peer.run("session", "start", "--device", serial).stdout.strip()
    snapshot = peer.json("ui", "snapshot", session)
    assert snapshot["elements"][0]["ref"] == "^g1a1"
    assert peer.json("action", "tap", session, "^g1a1", "--json")["status"] == "done"
    assert peer.json("expect", "exists", session, "--text", "Sign in", "--json")["passed"] is True
    assert peer.run("expect", "text", session, "Unicorn", "--timeout-ms", "100").returncode == 1
    assert peer.run("session", "stop", session).returncode == 0

    assert tapped(phone) == ["Shop"]
    assert phone.unknown_commands == []


@pytest.mark.slow
def test_its_own_daemon_runs_the_loop_on_the_virtual_phone(own_rig):
    with Peer(needs.peer(), os.environ | own_rig.adb.env) as peer:
        run_the_loop(peer, own_rig.serial, own_rig.phone)


def test_its_cli_runs_the_loop_on_our_socket(rig, server, phone):
    with Peer(needs.peer(), server.env, server.info["socket"]) as peer:
        run_the_loop(peer, rig.serial, phone)

    assert "/sessions/stop" in (server.home / "diagnostics" / "requests.ndjson").read_text().splitlines()[-1]


@pytest.mark.slow
@pytest.mark.alone
def test_its_cli_understands_our_other_replies(rig, session, server, phone):
    with Peer(needs.peer(), server.env, server.info["socket"]) as peer:
        assert f"{rig.serial}  model=" in peer.run("device", "list").stdout
        assert peer.run("app", "launch", session.id, SHOP).stdout.startswith("✓ Done")
        assert f"{SHOP}/.MainActivity" in peer.run("app", "current", session.id).stdout
        assert "button 'Sign in'" in peer.run("ui", "snapshot", session.id, "--format", "text").stdout
        assert "<hierarchy" in peer.run("ui", "snapshot", session.id, "--raw").stdout
        assert peer.run("action", "set-text", session.id, "id:email", "ada").returncode == 0
        assert peer.run("action", "swipe", "up", "-s", session.id).returncode == 0
        assert peer.run("wait", "gone", session.id, "--text", "Unicorn").returncode == 0
        assert "✓ Pulled" in peer.run("ui", "screenshot", session.id, "--pull").stdout
        assert peer.run("action", "tap", session.id, "^g9a9").stdout.startswith("ERR_NOT_FOUND")
    assert phone.field_value("email") == "ada"
