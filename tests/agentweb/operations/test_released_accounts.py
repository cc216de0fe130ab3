"""Accounts as the first release left them, in a home and in a backup."""

import base64
import hmac
import json
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.agentweb.accounts.receiver import listening
from tests.agentweb.accounts.support import stored_anywhere
from tests.agentweb.operations.support import assert_holds, members_of, unpack_released_files
from tests.sessions_app.dashboard.pages import faults_of, press
from tests.support.adb import AdbServer
from tests.support.people import Visitor, call
from tests.support.server import Server
from tests.traces.support import stored


@pytest.fixture
def answered(tmp_path):
    return unpack_released_files(tmp_path)


@pytest.fixture
def server_at(tmp_path):
    servers = []
    with AdbServer() as adb:
        yield lambda name: servers.append(Server(tmp_path / name, adb.env)) or servers[-1]
        for server in servers:
            server.stop()


def what_opens(server, answered):
    token = call(server, "user whoami", {"Authorization": f"Bearer {answered['token']}"})
    statuses = {
        "token": token.status,
        "password": Visitor(server).sign_in("lead").status,
        **{link: Visitor(server).get(answered[link]).status for link in ("invitation", "share")},
    }
    return {name for name, status in statuses.items() if status < 400}


def assert_has_the_history(server, answered):
    for name in ("check", "crash"):
        shown = call(server, "failure show", id=answered[name]["bundle"]["bundle_id"])
        # The summary is only a rendering of these.
        wanted = {part: answered[name][part] for part in ("failure", "bundle", "comments")}
        assert_holds(json.loads(shown.text.replace(server.url, "")), wanted)
        assert stored(server, shown["bundle"]["screenshot_file"]).startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_home_keeps_its_access_and_its_webhook_which_is_encrypted(answered, server_at):
    server, secret = server_at("home"), answered["webhook"]["secret"]
    with listening() as receiver:
        with closing(sqlite3.connect(server.home / "agentweb.sqlite3")) as database, database:
            database.execute("UPDATE accounts_webhook SET address = ?", [receiver.address])
        assert server.start().call("webhook test").code is None

    [message] = receiver.messages
    signed = (
        f"{message.headers['webhook-id']}.{message.headers['webhook-timestamp']}.".encode() + message.body
    )
    signature = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert message.headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    assert stored_anywhere(server, secret) == stored_anywhere(server, "private-part") == []
    assert_has_the_history(server, answered)
    assert what_opens(server, answered) == {"token", "password", "invitation", "share"}

    backup = server.cli("backup", "-", text=False).stdout
    held = b"".join(members_of(backup).values())
    assert (secret.encode() in held, b"private-part" in held) == (False, False)
    restored = server_at("restored")
    assert b"`agentweb webhook set` again" in restored.cli("restore", "-", input=backup, text=False).stdout
    assert "another secret key" in call(restored.start(), "webhook show")["warning"]

    server.call("token revoke", id=answered["token_id"])
    assert what_opens(server, answered) == {"password"}


@pytest.mark.slow
def test_a_backup_opens_whole_and_its_access_waits_for_an_admin(answered, server_at, open_page, tmp_path):
    server = server_at("restored")
    assert (
        "3 passwords, tokens and shared links" in server.cli("restore", str(tmp_path / "backup.zip")).stdout
    )
    server.start()

    assert_has_the_history(server, answered)
    assert call(server, "webhook show")["address"] == answered["webhook"]["address"]
    assert what_opens(server, answered) == set()
    refused = call(server, "user whoami", {"Authorization": f"Bearer {answered['token']}"})
    assert f"access resume {answered['token_id']}" in refused.error["remediation"]
    assert [server.call("access resume", **fields).code for fields in ({}, {"id": "owner"})] == [
        "ERR_INVALID_REQUEST"
    ] * 2

    assert server.cli("access", "resume", answered["token_id"]).returncode == 0
    assert what_opens(server, answered) == {"token"}

    page = open_page(server)
    page.on("dialog", lambda question: question.accept())
    page.goto("/team/members/")
    assert faults_of(page) == []
    page.locator("#suspended").get_by_role("button", name="Revoke").click()
    expect(page.locator("#suspended tbody tr")).to_have_count(1)
    press(page, "Resume all")
    expect(page.locator("#suspended")).to_have_count(0)
    assert what_opens(server, answered) == {"token", "password"}
