import json
import os
import subprocess
import sys

import pytest

from tests.agentweb.accounts.support import audited, device_id, socket_at
from tests.support.people import Visitor, call, member
from tests.support.scenes import SHOP
from tests.support.server import ROOT

MARKER = "typed-for-the-audit"


def serial_of(entry):
    """In a team, the worker's name follows it."""
    return entry["serial"].removesuffix("@local")


@pytest.mark.slow
def test_it_has_each_change_by_every_way_in_and_no_look_or_typed_text(rig):
    server, person = rig.server, member(rig.server, "operator")
    session_id = person.call("session start", device_serial=rig.serial)["session_id"]

    def run(command, **fields):
        return person.call(command, session_id=session_id, **fields)

    run("app launch", package=SHOP)
    run("ui snapshot")
    run("action set-text", ref="id:email", text=MARKER)
    run("action tap", ref=f"text:nothing-like-{MARKER}", timeout_ms=0)
    run("batch", commands=[{"command": "action recents"}, {"command": "ui snapshot"}])
    assert run("task script run", script="home\n").exit_code == 0
    person.call("user list")

    entries = audited(server, 10, user=person.name)
    told = [(entry["action"], entry["error_code"]) for entry in entries]
    assert sorted(told, key=str) == sorted(
        [
            *((name, None) for name in ("session start", "app launch", "action set-text", "action recents")),
            *((name, None) for name in ("task script run", "trace start", "action home", "trace stop")),
            ("action tap", "ERR_NOT_FOUND"),
            ("user list", "ERR_FORBIDDEN"),
        ],
        key=str,
    )
    launch = next(entry for entry in entries if entry["action"] == "app launch")
    assert (launch["via"], serial_of(launch), launch["session_id"]) == (
        person.token_id,
        rig.serial,
        session_id,
    )
    assert launch["about"] == {"package": SHOP}
    assert MARKER not in json.dumps(entries)


def test_it_has_a_takeover_and_the_input_of_the_mirror(rig):
    server, person, browser = rig.server, member(rig.server, "operator"), Visitor(rig.server)
    browser.join(person.invitation)
    device = device_id(server, rig.serial)

    with socket_at(server, f"/ws/devices/{device}/", browser.headers) as bench:
        bench.send('{"type": "take_over"}')
        audited(server, user=person.name, kind="device")
        # A takeover lasts only while its page is heard from.
        bench.send("ping")
        with socket_at(server, f"/devices/{device}/mirror/", browser.headers) as mirror:
            bench.send("ping")
            mirror.send(json.dumps({"type": "input", "command": "key", "fields": {"key": "home"}}))
            audited(server, 2, user=person.name, kind="device")
            bench.send("ping")

    entries = audited(server, 3, user=person.name, serial=rig.serial)
    assert [entry["action"] for entry in entries] == ["take over", "mirror key", "hand back"]
    assert {(entry["via"], serial_of(entry)) for entry in entries} == {("browser", rig.serial)}
    assert entries[1]["about"] == {}


def test_it_says_what_an_admin_made_and_ended(server):
    admin = member(server, "admin")
    admin.call("user invite", name=f"by-{admin.name}", role="viewer")
    made = admin.call("token create", name="ci\nforged line", user=f"by-{admin.name}")
    admin.call("token revoke", id=made["secret"])

    invited, created, revoked = audited(server, 3, user=admin.name, kind="access")

    assert invited["about"].items() >= {"name": f"by-{admin.name}", "role": "viewer"}.items()
    assert created["about"]["id"] == revoked["about"]["id"] == made["token"]["token_id"]
    assert len(call(server, "audit list", as_text=True, user=admin.name).text.splitlines()) == 3


@pytest.mark.slow
def test_old_entries_go_and_taps_do_not_push_out_sign_ins(tmp_path):
    script = """
from datetime import timedelta
from django.core.management import call_command
from django.test import override_settings
from django.utils import timezone
from agentweb.accounts.auditing import audit_writer
from agentweb.accounts.models import AuditEntry
call_command("migrate", "accounts", verbosity=0)
audit_writer.MOST_OF_A_KIND = 2
for days, kind in [(91, "access"), (89, "access"), (3, "device"), (2, "device"), (1, "device")]:
    AuditEntry.objects.create(at=timezone.now() - timedelta(days=days), kind=kind, action=days)
with override_settings(IS_WORKER=True):
    audit_writer.prune()
assert AuditEntry.objects.count() == 5, "A worker has removed entries"
audit_writer.prune()
print(*AuditEntry.objects.order_by("at").values_list("action", flat=True))
"""
    env = os.environ | {"AGENTWEB_HOME": str(tmp_path), "DATABASE_URL": ""}
    command = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "-c", script]

    assert subprocess.check_output(command, env=env, text=True).split() == ["89", "2", "1"]
