"""Two agents of one user, of whom one names no session."""

import re

import pytest

from tests.support.mcp import Agent
from tests.support.scenes import button, screen, tapped
from tests.traces.support import get


def sees(session, phone, label):
    phone.show(screen(button(label)))
    assert session.ref_of(label=label) == "^g1a1"
    return session


@pytest.fixture
def first(rig, session, phone):
    return sees(session, phone, "Save")


def test_a_ref_of_a_stopped_session_is_not_resolved_in_the_one_that_is_left(rig, server, phone, first):
    second = sees(server.open_session(rig.serial), phone, "Delete")
    assert "stop" not in server.call("action tap", ref="g1a1").error["remediation"]
    first.do("session stop")

    refused = [
        server.call("action tap", ref="g1a1"),
        server.call("action tap", ref="text:Save || ^g1a1"),
        server.call("expect exists", ref="g1a1"),
    ]
    batch = server.call("batch", commands=[{"command": "action tap", "ref": "g1a1"}])

    assert {answer.code for answer in [*refused, batch]} == {"ERR_STALE_REF"}
    assert (refused[0].error["context"]["input_sent"], phone.inputs) == (False, [])
    assert get(server, "trace show", id=second.id)["step_count"] == 2
    second.do("action tap", ref="g1a1")
    assert tapped(phone) == ["Delete"]


def test_a_new_snapshot_gives_refs_that_no_other_session_had(rig, server, phone, first):
    first.do("ui snapshot")
    server.open_session(rig.serial)
    first.do("session stop")

    ref = server.call("ui snapshot")["elements"][0]["ref"]

    generation = int(ref.removeprefix("^g").removesuffix("a1"))
    assert (generation > 2, server.call("action tap", ref=ref).code) == (True, None)
    assert server.call("action tap", ref="g99999a1").error["message"].endswith(f"kept are g{generation}.")


def test_a_ref_of_a_released_session_is_not_resolved_in_the_next(rig, server, phone, first):
    server.call("device release", serial=rig.serial)
    sees(server.open_session(rig.serial), phone, "Delete")

    assert (server.call("action tap", ref="g1a1").code, phone.inputs) == ("ERR_STALE_REF", [])


def test_a_ref_is_not_resolved_in_the_session_of_an_agent_who_stopped_yours(server, phone, tmp_path):
    # The other tests' lost leases would put `g1` in doubt for both agents.
    server.rows("UPDATE sessions_app_session SET lost_because = ''")

    def agent(name):
        (tmp_path / name).mkdir()
        return lambda line: server.cli(*line.split(), cwd=tmp_path / name)

    a, b = agent("a"), agent("b")
    for each, label in ((a, "Save"), (b, "Delete")):
        each("session stop")
        phone.show(screen(button(label)))
        each("session start")
        assert f'^g1a1 button "{label}"' in each("ui snapshot --format text").stdout

    refused = a("action tap g1a1")

    assert ("ERR_STALE_REF" in refused.stdout + refused.stderr, phone.inputs) == (True, [])
    assert (b("action tap g1a1").returncode, tapped(phone)) == (0, ["Delete"])


@pytest.mark.slow
def test_an_mcp_agents_ref_ends_with_the_session_that_somebody_stopped(server, phone):
    def ref_on(agent, label):
        phone.show(screen(button(label)))
        return re.search(r"\^g\d+a1", agent.do("ui_snapshot"))[0]

    with Agent.over_http(server.url, server.token) as a, Agent.over_http(server.url, server.token) as b:
        old = ref_on(a, "Save")
        server.close_sessions()
        new = ref_on(b, "Delete")

        assert a("action_tap", ref=old).text.startswith("ERR_DEVICE_BUSY")
        b.do("action_tap", ref=new)
        b.do("session_stop")
        assert a("action_tap", ref=old).text.startswith("ERR_STALE_REF")
        assert "ERR_STALE_REF" in a("batch", commands=[{"command": "action_tap", "ref": old}]).text
    assert tapped(phone) == ["Delete"]


def test_the_loop_of_the_readme_runs_again_and_again(own_rig):
    server = own_rig.server.start()
    server.wait_for_device(own_rig.serial)
    for label in ("Save", "Delete"):
        own_rig.phone.show(screen(button(label)))
        for command in ("session start", "ui snapshot", "action tap", "session stop"):
            assert server.call(command, **({"ref": "g1a1"} if "tap" in command else {})).code is None

    assert tapped(own_rig.phone) == ["Save", "Delete"]


def test_a_ref_of_an_earlier_release_is_refused_where_it_may_have_meant_another_element(
    session, server, phone
):
    def tap_after_an_upgrade(*views):
        phone.show(screen(*views))
        ref = session.ref_of(label="Save")
        # The diffs push its listing out of the worker's memory, as a restart would.
        for _ in range(8):
            session.do("ui snapshot", diff=True)
        server.rows("UPDATE sessions_app_snapshot SET numbering = 1 WHERE session_id = ?", session.id)
        return session("action tap", ref=ref, timeout_ms=0).code

    assert tap_after_an_upgrade(button("Save")) is None
    assert tap_after_an_upgrade(button("Buried"), button("Save")) == "ERR_NOT_FOUND"
    assert tapped(phone) == ["Save"]
