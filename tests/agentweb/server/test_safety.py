"""Nobody without the token, and no other web page, can drive a phone."""

import base64
import json
import re
import stat
from http.cookies import SimpleCookie
from pathlib import Path
from types import SimpleNamespace

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from agentweb.core import tasks
from agentweb.core.calls import Deadline, Job
from agentweb.core.permissions import Caller, Role
from agentweb.core.sealing import unseal
from agentweb.core.table import COMMANDS
from sessions_app.mirror.urls import websocket_urlpatterns as mirror
from sessions_app.urls import websocket_urlpatterns as sessions
from tests.support.scenes import SHOP
from tests.support.server import SPECS, contents_of

BACK = "/api/v1/actions/back"


def cookies_of(*answers):
    jar = SimpleCookie()
    for answer in answers:
        for line in answer.headers.get_all("set-cookie", []):
            jar.load(line)
    return jar


def handshake_status(url, headers):
    try:
        with connect(url, additional_headers=headers, proxy=None) as websocket:
            return websocket.response.status_code
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.fixture
def browser_headers(server):
    """What a signed-in dashboard page sends."""
    signed_in = server.request("GET", f"/?token={server.token}", signed=False)
    cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in cookies_of(signed_in).items())
    page = server.request("GET", "/api/v1/docs", headers={"Cookie": cookie}, signed=False)
    csrf = re.search(r'name="csrf-token" content="(\w+)"', page.text)[1]
    return {"Cookie": cookie, "X-CSRFToken": csrf, "Origin": server.url}


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}])
def test_every_route_needs_the_token(session, server, phone, headers):
    routes = [(spec["method"], spec["route"]) for spec in SPECS.values() if "route" in spec]
    for method, route in [*routes, ("GET", "/openapi.json"), ("GET", "/docs")]:
        path = "/api/v1" + re.sub("{.*}", session.id, route)
        answer = server.request(method, path, {} if method == "POST" else None, headers, signed=False)

        assert (answer.status, answer.code) == (401, "ERR_UNAUTHENTICATED"), route
    assert server.request("GET", "/", headers=headers, signed=False).status == 401
    assert phone.requests == []


def test_the_link_is_traded_for_a_cookie(server):
    answer = server.request("GET", f"/sessions/?a=1&token={server.token}", signed=False)

    assert (answer.status, answer.headers["location"]) == (302, "/sessions/?a=1")
    assert all(morsel["httponly"] and morsel["samesite"] for morsel in cookies_of(answer).values())
    assert server.token not in str(answer.headers)
    assert server.request("GET", "/?token=wrong", signed=False).status == 401


def test_the_link_cannot_send_a_browser_to_another_site(server):
    answer = server.request("GET", f"//example.invalid/?token={server.token}", signed=False)

    assert not answer.headers["location"].startswith("//")


def test_the_dashboards_own_requests_are_let_in(session, server, phone, browser_headers):
    assert server.request("POST", BACK, {}, browser_headers, signed=False).code is None
    assert len(phone.inputs) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"X-CSRFToken": ""},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "example.invalid", "Origin": "http://example.invalid"},
    ],
)
def test_another_pages_requests_are_not(session, server, phone, browser_headers, change):
    answer = server.request("POST", BACK, {}, browser_headers | change, signed=False)

    assert (answer.status, answer.code) == (403, "ERR_FORBIDDEN")
    assert phone.inputs == []


def test_a_foreign_host_is_refused_even_with_the_token(server):
    assert server.request("GET", "/api/v1/health", headers={"Host": "example.invalid"}).status == 403


def test_every_websocket_needs_a_token_or_a_cookie_and_our_origin(session, server, browser_headers):
    routes = [str(route.pattern) for route in (*mirror, *sessions)]
    cookie, bearer = {"Cookie": browser_headers["Cookie"]}, {"Authorization": f"Bearer {server.token}"}
    assert routes
    for route in routes:
        url = f"ws{server.url[4:]}/" + re.sub("<.*?>", session.id, re.sub("<int:.*?>", "1", route))
        for headers in ({}, {"Authorization": "Bearer wrong"}, cookie | {"Origin": "http://127.0.0.1:1"}):
            assert handshake_status(url, headers) == 403
        for headers in (bearer, cookie | {"Origin": server.url}):
            assert handshake_status(url, headers) == 101


@pytest.mark.parametrize("path", ["/", "/api/v1/docs", "/api/v1/health", "/nowhere"])
def test_everything_has_a_strict_content_security_policy(server, path):
    answer = server.request("GET", path)

    policy = answer.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert "DEBUG" not in answer.text


def test_it_listens_on_loopback_alone(server):
    table = Path("/proc/net/tcp")
    if not table.exists():
        pytest.skip("Listening addresses are read from Linux's /proc.")
    port = f":{int(server.url.rpartition(':')[2]):04X}"
    rows = [line.split() for line in table.read_text().splitlines()]

    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [f"0100007F{port}"]


def test_all_state_is_for_the_owner_alone(session, server):
    session.do("ui snapshot")
    session.do("ui screenshot")

    paths = [server.home, Path(server.info["socket"]), *server.home.rglob("*")]

    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert {stat.S_IMODE(p.stat().st_mode) for p in (paths[1], server.home / "server.json")} == {0o600}


def test_a_typed_password_is_stored_nowhere(session, server, phone):
    marker = "hunter2-marker"
    phone.launch(SHOP)
    session.do("action set-text", ref="id:password", text=marker, settle=True)
    session.do("action type", text=marker)
    session.do("batch", commands=[{"command": "action set-text", "ref": "id:password", "text": marker}])
    session("action set-text", ref="id:password", txet=marker)
    session("action set-text", ref="id:nowhere", text=marker, timeout_ms=0)
    phone.faults.die_after_next_input = True
    session("action set-text", ref="id:password", text=marker)

    assert [path for path, content in contents_of(server.home).items() if marker.encode() in content] == []
    last = json.loads((server.home / "diagnostics" / "requests.ndjson").read_text().splitlines()[-1])
    assert last["request"]["text"] == "***REDACTED***"


def test_typed_text_is_encrypted_for_the_broker(monkeypatch):
    # The `settings` fixture would read the real key to restore it, and a new home has none.
    monkeypatch.setattr("django.utils.crypto.settings", SimpleNamespace(SECRET_KEY="for this test"))
    command = COMMANDS["action type"]
    job = Job(
        command, command.validate({"text": "hunter2"}), Caller(1, "owner", Role.ADMIN), "id", Deadline(0)
    )

    sealed = tasks.pack(job, "channel")

    assert b"hunter2" not in sealed.encode() + base64.urlsafe_b64decode(sealed)
    assert unseal(sealed)["args"]["text"] == "hunter2"
