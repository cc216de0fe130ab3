"""MCP's event streams, as Claude Code uses them."""

import json
from contextlib import closing, contextmanager

import pytest

from tests.support.people import call, member
from tests.support.scenes import calls, label, screen
from tests.support.server import eventually

HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "Mcp-Session-Id": "streams",
}


@contextmanager
def stream(server, token, tool=None, **arguments):
    """Of a call or, without a tool, the one that a client holds open."""
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    method, body = ("POST", json.dumps(message)) if tool else ("GET", None)
    with closing(server.connect()) as connection:
        connection.request(method, "/mcp", body, HEADERS | {"Authorization": f"Bearer {token}"})
        with connection.getresponse() as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield response


def the_session(server):
    (only,) = server.call("session list")["sessions"]
    return only


def test_a_client_that_hangs_up_leaves_its_device_free_until_it_returns(server):
    with stream(server, server.token), stream(server, server.token, "ui_snapshot") as reply:
        assert b'"isError":false' in reply.read()
        assert not the_session(server)["lapsed"]

    eventually(lambda: the_session(server)["lapsed"], timeout_s=60)

    with stream(server, server.token):
        assert not the_session(server)["lapsed"]


@pytest.mark.slow
def test_revoking_a_token_cancels_a_call_whose_stream_has_begun(server, phone):
    person = member(server, "operator")
    phone.show(screen(label("Loading")))
    with stream(server, person.token, "ui_snapshot") as reply:
        reply.read()
    phone.clear_records()

    with stream(server, person.token, "action_tap", ref="text:Pay", timeout_ms=100_000) as reply:
        eventually(lambda: calls(phone, "dumpWindowHierarchy"))
        server.call("token revoke", id=person.token_id)
        assert b'"result"' not in reply.read()

    session_id = the_session(server)["session_id"]
    eventually(lambda: "ERR_DEADLINE" in call(server, "trace show", id=session_id).text)
