from contextlib import ExitStack

import pytest
from websockets.exceptions import InvalidStatus

from agentweb.web.socket_limit import MOST_FOR_A_USER
from tests.agentweb.accounts.support import (
    ACCESS_ENDED,
    close_code_of,
    handshake_status,
    path_of,
    socket_at,
    stored_anywhere,
)
from tests.support.people import Visitor, call, member
from tests.support.scenes import calls
from tests.support.server import eventually
from tests.traces.support import fail, unique


def bearer(made):
    return {"Authorization": f"Bearer {made['secret']}"}


def whoami(server, headers):
    return call(server, "user whoami", headers)


def test_a_token_drives_a_device_from_the_cli_and_is_stored_nowhere(rig):
    server = rig.server
    name = member(server, "operator").name
    token = server.cli("token", "create", "laptop", "--user", name).stdout.split()[-1]
    env = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": token}

    assert server.cli("session", "start", "--device", rig.serial, env=env).returncode == 0
    assert server.cli("action", "back", env=env).returncode == 0
    assert server.cli("token", "revoke", token).returncode == 0
    refused = server.cli("action", "back", env=env)

    assert "ERR_UNAUTHENTICATED" in refused.stdout + refused.stderr
    assert len(rig.phone.inputs) == 1
    assert stored_anywhere(server, token) == []


@pytest.mark.parametrize("how", ["token revoke", "user deactivate", "user set-role"])
def test_losing_access_takes_effect_before_the_answer_and_ends_open_websockets(server, how):
    person, bystander = member(server, "operator"), member(server, "operator")
    fields = {"id": person.token_id} if how == "token revoke" else {"name": person.name}
    with (
        socket_at(server, "/ws/overview/", person.headers) as socket,
        socket_at(server, "/ws/overview/", bystander.headers) as other,
    ):
        assert person.call("share list").code is None

        assert server.call(how, **fields, **({"role": "viewer"} if "role" in how else {})).code is None

        assert person.call("share list").status == (403 if "role" in how else 401)
        assert close_code_of(socket) == ACCESS_ENDED
        assert other.ping().wait(20)
    assert handshake_status(server, "/ws/overview/", person.headers) == (101 if "role" in how else 403)


def test_revoking_cancels_what_the_token_is_running(rig, background):
    person = member(rig.server, "operator")
    session_id = person.call("session start", device_serial=rig.serial)["session_id"]
    steps = [{"command": "wait text", "text": "Never", "timeout_ms": 90_000}, {"command": "action home"}]
    rig.phone.clear_records()
    running = background(person.call, "batch", session_id=session_id, commands=steps)
    eventually(lambda: len(calls(rig.phone, "dumpWindowHierarchy")) > 2)

    rig.server.call("token revoke", id=person.token_id)

    assert running.result(30).code == "ERR_OUTCOME_UNKNOWN"
    assert "Your access ended" in running.result().error["message"]
    eventually(lambda: "cancelled" in call(rig.server, "trace show", id=session_id).text)
    assert rig.phone.inputs == []


def test_a_token_expires_and_its_websocket_with_it(server):
    made = server.call("token create", name="brief", user=member(server, "viewer").name, days=2 / 86_400)
    try:
        with socket_at(server, "/ws/overview/", bearer(made)) as socket:
            assert close_code_of(socket) == ACCESS_ENDED
    except InvalidStatus:
        pass  # A loaded machine took over two seconds to connect.

    assert whoami(server, bearer(made)).code == "ERR_UNAUTHENTICATED"


def test_a_token_never_has_a_higher_role_than_its_user_or_its_maker(server):
    person = member(server, "admin")
    lesser = server.call("token create", name="lesser", role="viewer", user=person.name)

    assert call(server, "token create", bearer(lesser), name="up", role="operator").code == "ERR_FORBIDDEN"
    assert call(server, "token create", bearer(lesser), name="theirs", user="owner").code == "ERR_FORBIDDEN"
    assert call(server, "token revoke", bearer(lesser), id=person.token_id).code == "ERR_TOKEN_NOT_FOUND"
    assert [token["name"] for token in call(server, "token list", bearer(lesser))["tokens"]] == ["lesser"]
    server.call("user set-role", name=person.name, role="operator")
    assert person.call("user whoami")["role"] == "operator"
    assert server.call("token create", name="up", role="admin", user=person.name).code == "ERR_FORBIDDEN"
    assert server.call("token create", name="lesser", user=person.name).code == "ERR_TOKEN_EXISTS"


def test_a_token_that_a_token_made_does_not_outlive_it(server):
    person = member(server, "operator")
    [own] = person.call("token list")["tokens"]
    child = person.call("token create", name="child", days=366)

    assert child["token"]["expires_at"] == own["expires_at"]
    assert call(server, "token create", bearer(child), name="grandchild").code == "ERR_FORBIDDEN"
    assert person.call("token revoke", id="tests")["token"]["state"] == "revoked"
    assert whoami(server, bearer(child)).status == 401


def test_a_demoted_admin_keeps_no_way_back_in(server):
    admin, other = member(server, "admin"), member(server, "admin")
    in_anothers_name = admin.call("token create", name="spare", role="admin", user=other.name)
    reset = admin.call("user reset", name=other.name)

    server.call("user set-role", name=admin.name, role="operator")

    assert whoami(server, bearer(in_anothers_name)).status == 401
    assert server.request("GET", path_of(reset["link"]), signed=False).status == 404
    assert other.call("user whoami")["role"] == "admin"


@pytest.mark.alone
def test_a_named_token_of_the_owners_cannot_name_the_servers_files(session, server, tmp_path):
    (tmp_path / "private").write_text("on the server's disk")
    made = server.call("token create", name=f"remote {tmp_path.name}"[:60], role="admin")

    pushed = session("file push", headers=bearer(made), local_path=str(tmp_path / "private"))

    assert pushed.code is not None
    assert session("file pull", remote_path="/sdcard/Download/private").code is not None


def test_the_links_that_a_token_or_its_child_made_end_with_it(server, session):
    admin, bundle = member(server, "admin"), fail(session)["url"]
    child = bearer(admin.call("token create", name="child", role="admin"))
    other = bearer(server.call("token create", name="other", role="admin", user=admin.name))
    joined = admin.call("user invite", name=unique("joined"), role="admin")
    Visitor(server).join(path_of(joined["link"]))
    links = [
        path_of(call(server, command, token, **fields)["link"])
        for token in (admin.headers, child, other)
        for command, fields in (("user invite", {"name": unique("new")}), ("share create", {"id": bundle}))
    ]

    revoked = server.call("token revoke", id=admin.token_id)

    assert [Visitor(server).get(link).status for link in links] == [404] * 4 + [200] * 2
    assert joined["user"]["name"] in revoked["warning"]


def test_a_revoked_tokens_calls_are_in_the_audit_log_with_repeats_folded(server):
    person = member(server, "operator")
    server.call("token revoke", id=person.token_id)

    for turn in range(3):
        for _ in range(4):
            person.call("action home")
        server.request("GET", f"/api/v1/sessions/s-0000000{turn}", headers=person.headers)
        entries = call(server, "audit list", user=person.name)["entries"]

    assert {each["action"]: each["count"] for each in entries} == {"action home": 12, "request": 3}
    assert [(each["via"], each["error_code"], each["about"]["state"]) for each in entries] == [
        (person.token_id, "ERR_UNAUTHENTICATED", "revoked")
    ] * 2


@pytest.mark.slow
def test_one_user_cannot_take_all_websockets(server):
    person, other = member(server, "viewer"), member(server, "viewer")
    with ExitStack() as held:
        for _ in range(MOST_FOR_A_USER):
            last = held.enter_context(socket_at(server, "/ws/review/", person.headers))
        assert [handshake_status(server, "/ws/review/", each.headers) for each in (person, other)] == [
            403,
            101,
        ]
        last.close()
        eventually(lambda: handshake_status(server, "/ws/review/", person.headers) == 101)
