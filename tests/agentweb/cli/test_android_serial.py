"""ANDROID_SERIAL stands in for `--device` only where nothing else says which device is meant."""

import json

import pytest

from agentweb.client import Client
from tests.agentweb.accounts.support import audited
from tests.support.people import member
from tests.support.scenes import SHOP


def by_cli(server, serial, session_id, monkeypatch):
    words = ["--session", session_id] if session_id else []
    server.cli("batch", *words, f"app launch {SHOP}", env={"ANDROID_SERIAL": serial}, check=True)


def by_python(server, serial, session_id, monkeypatch):
    monkeypatch.setenv("ANDROID_SERIAL", serial)
    with Client(server.url, server.token) as client:
        client.batch([{"command": "app launch", "package": SHOP}], session_id=session_id)


@pytest.mark.parametrize("launch", [by_cli, by_python])
def test_a_batch_takes_it_only_without_a_session(launch, session, server, phone, second_phone, monkeypatch):
    other_phone, serial = second_phone

    launch(server, serial, session.id, monkeypatch)
    assert [each.foreground.startswith(SHOP) for each in (phone, other_phone)] == [True, False]

    launch(server, serial, None, monkeypatch)
    assert other_phone.foreground.startswith(SHOP)


def test_it_hides_no_entry_of_the_audit_log(rig, server):
    person = member(server, "viewer")
    person.call("token create", name="laptop")
    audited(server, user=person.name)

    ran = server.cli("audit", "list", "--user", person.name, "--json", env={"ANDROID_SERIAL": rig.serial})

    assert "token create" in [entry["action"] for entry in json.loads(ran.stdout)["entries"]]
