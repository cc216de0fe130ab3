"""MCP with other users about: their roles, and their sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.mcp import Agent
from tests.support.people import member
from tests.support.scenes import calls, label, screen, tapped
from tests.support.server import eventually


@pytest.mark.slow
def test_a_viewer_is_offered_no_input_and_sends_none(server, phone):
    with Agent.over_http(server.url, member(server, "viewer").token) as agent:
        tools, refused = agent.tools(), agent("action_tap", ref="text:Shop")
        found, devices = agent.do("help"), agent.run("device_list")

    assert ("batch" in tools, devices.is_error, "action_" in found, "failure_" in found) == (
        True,
        False,
        False,
        True,
    )
    assert ("failure_show" in tools, "action_tap" in tools) == (True, False)
    assert (refused.is_error, refused.text.partition(":")[0], phone.inputs) == (True, "ERR_FORBIDDEN", [])


def test_another_users_session_is_neither_used_nor_stopped(server, session, phone):
    operator = member(server, "operator")
    with Agent.over_http(server.url, operator.token, "?device=free") as agent:
        busy = agent("action_tap", ref="text:Shop")
        agent.do("session_stop")
        assert (busy.text.partition(":")[0], phone.inputs) == ("ERR_DEVICE_BUSY", [])

        session.do("session stop")
        agent.do("action_tap", ref="text:Shop")
        agent.do("action_tap", ref="id:guest")
        owners = [each["owner"] for each in server.call("session list")["sessions"]]

    assert tapped(phone) == ["Shop", "Continue as guest"]
    assert owners == [operator.name]


@pytest.mark.slow
def test_a_call_is_cancelled_through_another_web_process(team):
    """A client of 2025 cancels by a second request, which a load balancer may send anywhere."""
    worker, webs = team.workers[0], [team.web, team.new_web().start()]
    token = member(team.web, "operator").token
    headers = {"Authorization": f"Bearer {token}", "Mcp-Session-Id": "one-client"}
    headers |= {"Accept": "application/json", "Content-Type": "application/json"}
    path = f"/mcp?device={worker.address}"

    def send(web, method, params, **id):
        return web.request(
            "POST", path, {"jsonrpc": "2.0", "method": method, "params": params, **id}, headers
        )

    try:
        worker.phone.show(screen(label("Loading")))
        assert not send(webs[1], "tools/call", {"name": "ui_snapshot"}, id=1)["result"]["isError"]
        worker.phone.clear_records()
        tap = {"name": "action_tap", "arguments": {"ref": "text:Pay", "timeout_ms": 90_000}}
        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(send, webs[0], "tools/call", tap, id=2)
            eventually(lambda: calls(worker.phone, "dumpWindowHierarchy"))
            send(webs[1], "notifications/cancelled", {"requestId": 2})

        assert waiting.result().body == b""
        eventually(lambda: team.query("SELECT 1 FROM traces_step WHERE error_code = 'ERR_DEADLINE'"))
        assert worker.phone.inputs == []
    finally:
        send(webs[0], "tools/call", {"name": "session_stop"}, id=3)
        worker.phone.reset()
        webs[1].stop()
