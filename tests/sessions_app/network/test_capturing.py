"""One capture, shared by these tests since mitmdump is slow to start. Each looks only at its own requests."""

import gzip
import json
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from adbutils import AdbClient
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.test import override_settings
from playwright.sync_api import expect

from agentweb.client import Client
from agentweb.core.errors import CommandError
from agentweb.core.wording import MASK
from agentweb.settings import environment
from devices.virtual.apps.shop.backend import origin
from devices.virtual.apps.shop.store import shop_data
from sessions_app.network.host_ports import refusal
from tests.sessions_app.dashboard.pages import serious_findings
from tests.sessions_app.network.support import (
    connection_of,
    fetch,
    fetch_securely,
    fill_checkout,
    proxies_of,
    requests_in,
    tunnel,
)
from tests.support import needs
from tests.support.scenes import SHOP
from tests.support.server import eventually
from tests.traces.support import get, members, zipped

SETTINGS = "com.android.settings"
PASSWORD = "net-Pa55-w0rd"


@pytest.fixture(scope="module")
def _capturing(_quiet_rig):
    needs.mitmdump()
    rig = _quiet_rig
    rig.phone.reset()
    session = rig.server.open_session(rig.serial)
    try:
        assert session("expect request", url="/api/orders").code == "ERR_NETWORK_OFF"
        assert rig.phone.android.network.proxy is None
        session.do("network start")
        yield session
        assert "The proxy is off again" in session.text("network stop")
        assert rig.phone.android.network.proxy is None
        assert not rig.phone.android.network.listeners
        assert not proxies_of(rig)
    finally:
        rig.server.close_sessions()


@pytest.fixture
def rig(_quiet_rig):
    return _quiet_rig


@pytest.fixture
def session(_capturing):
    _capturing.do("app reset", package=SHOP)
    _capturing.do("app launch", package=SHOP)
    yield _capturing
    _capturing.do("network unstub")


class Site(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    BODIES = {
        "/long": ({}, b"word " * 400_000),
        "/picture": ({}, b"\x89PNG\0\0" + bytes(500)),
        "/packed": ({"Content-Encoding": "gzip"}, gzip.compress('{"name": "café"}'.encode())),
        "/secure": ({}, b"from the server"),
    }

    def do_GET(self):
        self.send_response(200)
        if self.path == "/events":
            self.end_headers()
            self.wfile.write(b"data: 1\n\n")
            self.rfile.read(1)
            self.close_connection = True
            return
        headers, body = self.BODIES[self.path]
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def site(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def last(session, containing):
    return session.do("network list", containing=containing)["requests"][-1]


def verdict(session, url, **fields):
    return session("expect request", url=url, **{"timeout_ms": 1} | fields)


def test_the_proxy_listens_on_loopback_and_a_second_start_changes_nothing(session, rig):
    [process] = proxies_of(rig)
    listening = [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]

    assert listening == [rig.phone.android.network.proxy]
    assert session.do("network start")["proxy"] == f"127.0.0.1:{listening[0].port}"
    assert proxies_of(rig) == [process]


def test_a_sign_in_is_listed_and_shown_and_no_credential_is_stored(session, phone, server):
    session.do("action set-text", ref="id:email", text="ada@example.com")
    session.do("action set-text", ref="id:password", text=PASSWORD)
    session.do("action keyboard dismiss")
    tapped = session.do("action tap", ref="id:sign_in", settle=True, settle_timeout_ms=60_000)
    [named] = tapped["requests"]
    assert (named["method"], named["url"][-12:], named["http_status"]) == ("POST", "/api/sign-in", 200)

    # A check sees what was sent, so a wrong password does not pass as a masked one.
    assert verdict(session, "/api/sign-in", body=json.dumps({"password": PASSWORD}))["verdict"] == "passed"
    wrong = verdict(session, "/api/sign-in", body='{"password": "net-other-9"}')
    assert wrong["verdict"] == "failed"
    assert "ada@example.com" in wrong["detail"]

    shown = server.cli("network", "show", session.id, named["id"]).stdout
    assert f'> {{"email": "ada@example.com", "password": "{MASK}"}}' in shown
    assert f"< Set-Cookie: {MASK}" in shown
    [step] = server.rows("SELECT number FROM traces_step WHERE diagnostic_id = ?", tapped["diagnostic_id"])
    assert f"step {step['number']})" in session.text("network list", containing="sign-in")

    token = shop_data(phone.android).token
    fetch(phone, "GET", f"{origin()}/api/products/1?access_token={token}&note={PASSWORD}")
    session.do("app deeplink", uri="shop://product/2")
    session.do("expect request", url="/api/products/2", status=200, timeout_ms=60_000)
    assert ["Authorization", MASK] in session("network show", request_id=last(session, "/2")["id"])[
        "request"
    ]["headers"]
    kept = (
        str([server.rows(f"SELECT * FROM traces_{name}") for name in ("exchange", "step", "bundle")])
        + wrong.text
    )
    assert not [secret for secret in (token, PASSWORD, "net-other-9") if secret in kept]


def test_stubs_fail_drop_and_delay_an_order(session, phone):
    fill_checkout(session, phone)
    # A failure that a check has found is not named again.
    fetch(phone, "GET", f"{origin()}/api/lost")
    session.do("expect request", url="/api/lost", status=404, timeout_ms=60_000)
    session.do("network stub", url="/api/orders", delay_ms=1)
    session.do("network stub", url="/api/orders", drop=True, times=1)
    session.do("network stub", url="/api/orders", method="post", status=500, body='{"why": "x"}', times=1)
    session.do("network stub", url="/api/order", status=404)
    patiently = {"ref": "id:place_order", "settle": True, "settle_timeout_ms": 60_000}

    first = session.text("action tap", **patiently)
    assert "Could not place the order" in first
    assert first.splitlines()[-1].startswith("! r")
    assert "/api/orders -> 500" in first
    assert "/api/lost" not in first
    assert verdict(session, "/api/orders", status=500, body='{"full_name": "Ada"}')["verdict"] == "passed"
    assert verdict(session, "/api/orders", status=201)["verdict"] == "failed"
    answer = session.do("network show", request_id=last(session, "orders")["id"])["response"]
    assert (answer["body"], dict(answer["headers"])["Content-Type"]) == ('{"why": "x"}', "application/json")

    # A failure after an action that did not settle is named by the next that does.
    session.do("action tap", ref="id:place_order")
    session.do("expect exists", ref="id:order_error", timeout_ms=60_000)
    assert phone.orders == []
    dropped, placed = session.do("action tap", **patiently)["requests"]
    assert (dropped["error"], dropped["earlier"]) == ("the connection was dropped", True)
    assert (placed["http_status"], placed["stubbed"], len(phone.orders)) == (201, True, 1)
    assert [each["hits"] for each in session.do("network list")["stubs"]] == [1, 1, 1, 0]
    assert verdict(session, "/api/orders", count=1, timeout_ms=60_000)["verdict"] == "passed"
    assert verdict(session, "/api/orders", count=0)["verdict"] == "failed"

    # An earlier order does not pass for one that this tap did not send.
    session.do("action tap", ref="id:continue_shopping")
    stale = verdict(session, "/api/orders")
    assert (stale["verdict"], "--all" in stale["detail"]) == ("failed", True)
    assert verdict(session, "/api/orders", since_start=True)["verdict"] == "passed"


def test_a_delayed_request_is_pending_and_its_status_is_not_judged(session, phone):
    session.do("network stub", url="slow.test", status=200, delay_ms=600_000)
    with connection_of(phone) as connection:
        connection.request("POST", "http://slow.test/save", "draft=1")
        session.do("expect request", url="slow.test/save", body="draft=1", timeout_ms=60_000)

        assert last(session, "slow.test")["outcome"] == "pending"
        assert verdict(session, "slow.test/save", status=200).code == "ERR_TRAFFIC_UNSEEN"


def test_bodies_reach_the_app_whole_and_are_kept_within_a_limit(session, phone, server, tmp_path):
    def kept(path, **fields):
        return session.do("network show", request_id=last(session, path)["id"], **fields)["response"]

    with site() as port:
        for path, (_, body) in Site.BODIES.items():
            assert fetch(phone, "GET", f"http://127.0.0.1:{port}{path}") == (200, body)
        with connection_of(phone) as connection:
            connection.request("GET", f"http://127.0.0.1:{port}/events")
            with connection.getresponse() as endless:
                assert endless.readline() == b"data: 1\n"

    assert (len(kept("/long")["body"]), len(kept("/long", full=True)["body"])) == (2000, 65_536)
    assert (kept("/long")["size"], kept("/long", full=True)["is_cut"]) == (2_000_000, True)
    assert (kept("/picture")["body"], kept("/picture")["size"]) == ("", 506)
    assert kept("/packed")["body"] == '{"name": "café"}'

    upload = json.dumps({"filler": "x" * 1_500_000, "items": "at the end"})
    assert fetch(phone, "POST", f"{origin()}/api/orders", upload)[0] == 201
    assert verdict(session, "/api/orders", body="at the end")["verdict"] == "undetermined"

    (tmp_path / "stub.bin").write_bytes(b"\xff\0binary")
    stubbed = server.cli(
        "network", "stub", "-s", session.id, "files.test", "--body-file", str(tmp_path / "stub.bin")
    )
    assert stubbed.returncode == 0, stubbed.stderr
    assert fetch(phone, "GET", "http://files.test/a") == (200, b"\xff\0binary")


def test_the_hosts_own_ports_are_closed_however_they_are_named(session, phone, rig):
    adb = AdbClient(port=rig.adb.port)
    forwarded = adb.device(rig.serial).forward_port(9008)
    reserved = [urlsplit(rig.server.url).port, rig.adb.port, forwarded, int(rig.serial.partition(":")[2])]
    try:
        for port in (*reserved, phone.android.network.proxy[1]):
            for host in ("localhost", "127.1", "0.0.0.0"):
                assert fetch(phone, "GET", f"http://{host}:{port}/closed")[0] == 502
            assert "closed to devices" in last(session, "/closed")["error"]
    finally:
        adb.device(rig.serial).forward_remove(f"tcp:{forwarded}")

    # Also inside a tunnel.
    with connection_of(phone) as connection:
        connection.sock.sendall(f"CONNECT 127.0.0.1:{reserved[0]} HTTP/1.1\r\n\r\n".encode())
        assert b" 200 " in connection.sock.recv(1024)
        connection.request("GET", "/tunnelled")
        with connection.getresponse() as response:
            assert (response.status, b"closed to devices" in response.read()) == (502, True)


def test_a_teams_worker_opens_only_the_ports_that_an_admin_lists(rig, monkeypatch):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(rig.adb.port))
    monkeypatch.setenv("AGENTWEB_HOST_PORTS", f"3000, 8080-8089,{rig.adb.port}")
    with override_settings(TEAM=True, HOST_PORTS=environment.host_ports()):
        assert [port for port in (3000, 3001, 8089, 8090, rig.adb.port) if not refusal(port)] == [3000, 8089]
        assert "AGENTWEB_HOST_PORTS" in refusal(3001)

    monkeypatch.setenv("AGENTWEB_HOST_PORTS", "localhost:3000")
    with pytest.raises(CommandError, match="not a port"):
        environment.host_ports()


def test_an_absence_fails_only_where_the_request_would_have_been_seen(session, phone):
    fetch(phone, "GET", f"{origin()}/api/products/1")
    assert verdict(session, "/api/never")["verdict"] == "failed"
    assert verdict(session, "/api/never", count=0, timeout_ms=60_000)["verdict"] == "passed"

    # Another app's requests say nothing about this one.
    session.do("app launch", package=SETTINGS)
    fetch(phone, "GET", f"{origin()}/api/products/1")
    silent = verdict(session, "/api/never", count=0)
    assert (silent["verdict"], silent.exit_code) == ("undetermined", 3)
    assert f"{SETTINGS} has not been seen to use the proxy" in silent["detail"]

    # As Flutter's own client does.
    phone.android.network.list_socket(SETTINGS, ("203.0.113.7", 443))
    assert "go past the proxy" in verdict(session, "/api/never")["detail"]


def test_https_is_read_with_the_ca_and_passes_through_without_it(session, phone, server, tmp_path):
    told = server.cli("network", "ca", "-s", session.id, cwd=tmp_path)
    assert "<debug-overrides>" in told.stdout
    assert "PRIVATE" not in (tmp_path / "agentweb_ca.pem").read_text()
    session.do("network stub", url="https://*/secure", body="from the stub")
    trusting = ssl.create_default_context(cafile=tmp_path / "agentweb_ca.pem")
    assert fetch_securely(phone, "api.shop.test", 443, trusting) == b"from the stub"
    assert verdict(session, "https://api.shop.test/secure", status=200)["verdict"] == "passed"

    # A client that pins in code trusts the CA, and hangs up once it has seen the certificate.
    with tunnel(phone, "pinned.shop.test", 443, trusting):
        pass
    assert "pinned.shop.test" in eventually(lambda: session.do("network list").json.get("warning"))

    servers, pinning = own_certificate(tmp_path)
    with site(servers) as port:
        with pytest.raises(ssl.SSLCertVerificationError):
            fetch_securely(phone, "localhost", port, pinning)
        warning = eventually(lambda: session.do("network list").json.get("warning"))
        assert f"{SHOP} refused the CA for localhost" in warning
        assert last(session, "localhost")["error"] == f"{SHOP} refused the CA"

        assert fetch_securely(phone, "localhost", port, pinning) == b"from the server"

        def refuse():
            with pytest.raises(ssl.SSLCertVerificationError):
                fetch_securely(phone, "127.0.0.1", port, pinning)
            return session.do("network list").json.get("warning")

        # Also on a host that has been read, as when one of an app's clients pins and another does not.
        assert fetch_securely(phone, "127.0.0.1", port, trusting) == b"from the stub"
        assert f"{SHOP} refused the CA for 127.0.0.1" in eventually(refuse)
    unseen = verdict(session, "https://localhost/secure")
    assert (unseen["verdict"], unseen.code) == ("undetermined", "ERR_TRAFFIC_UNSEEN")
    assert f"{SHOP} refused the CA" in unseen["detail"]


def own_certificate(folder):
    """A server's context for localhost, and that of a client which trusts nothing else."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.now(UTC)
    unsigned = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    named = unsigned.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = named.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    (folder / "own.pem").write_bytes(
        pem + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    servers = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    servers.load_cert_chain(folder / "own.pem")
    return servers, ssl.create_default_context(cadata=pem.decode())


def test_a_bundle_holds_its_requests_through_an_export_and_an_import(session, phone, server, tmp_path):
    session.do("network stub", url="bundle.test", status=503, body="long " * 1000)
    fetch(phone, "POST", "http://bundle.test/pay?id=7", "amount=3")
    failed = verdict(session, "bundle.test/pay", status=200)
    assert (
        "POST http://bundle.test/pay?id=7 -> 503 (stub)"
        in get(server, "failure show", id=failed["url"], as_text=True).text
    )

    def exported(**fields):
        return server.call("artifact get", file=server.call("trace export", **fields)["file"]).body

    (tmp_path / "bundle.zip").write_bytes(exported(id=failed["url"], format="bundle"))
    assert requests_in(tmp_path / "bundle.zip")[0]["url"] == "http://bundle.test/pay?id=7"
    (tmp_path / "trace.zip").write_bytes(exported(id=session.id, format="archive"))
    imported = server.call("trace import", path=str(tmp_path / "trace.zip"))
    whole, name = members((tmp_path / "trace.zip").read_bytes()), "agentweb/requests.ndjson"
    for requests, cause in (
        (b"", "it has 0 of its"),
        (
            whole[name].replace(b'"status":503', b'"status":"n/a"'),
            f"request 1 of {name}, status does not fit",
        ),
    ):
        spoilt = zipped(tmp_path / "spoilt.zip", whole | {name: requests})
        assert cause in server.call("trace import", path=spoilt).error["message"]

    entries = json.loads(exported(id=imported["trace_id"], format="har"))["log"]["entries"]
    assert server.cli("network", "export", session.id, "-o", str(tmp_path / "live.har")).returncode == 0
    live = json.loads((tmp_path / "live.har").read_text())["log"]["entries"][-1]
    assert entries[-1] == live
    assert live["request"]["queryString"] == [{"name": "id", "value": "7"}]
    assert live["request"]["postData"]["text"] == "amount=3"
    assert (live["response"]["status"], live["response"]["content"]["text"]) == (503, "long " * 1000)


def test_the_device_page_shows_requests_live_and_the_viewer_by_step(session, phone, page):
    session.do("network stub", url="page.test", status=500, body="<img src=x onerror=alert(1)>")
    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("tab", name="Network").click()
    fetch(phone, "GET", "http://page.test/first")
    first = page.locator("#network details[data-outcome=failed]", has_text="page.test/first")
    first.locator("summary").click()
    fetch(phone, "GET", "http://page.test/second")

    expect(page.locator("#network summary").first).to_contain_text("/second")
    expect(first.locator("pre")).to_be_visible()
    expect(first.locator("pre")).to_have_text("<img src=x onerror=alert(1)>")

    page.goto(verdict(session, "page.test/first", status=200)["url"])
    page.get_by_role("tab", name="Network").click()
    expect(page.locator("#network")).to_contain_text("caused 2 requests")
    page.locator("#network summary").first.click()
    assert serious_findings(page, "#network") == []


def test_the_python_client_stubs_with_a_header(session, phone, server):
    with Client(server.url, server.token) as client:
        client.network_stub("client.test", status=502, headers=["Retry-After: 7"], session_id=session.id)
        assert fetch(phone, "GET", "http://client.test/") == (502, b"")
        [listed] = client.network_list("client.test", session_id=session.id)["requests"]

        assert "< Retry-After: 7" in client.text("network show", listed["id"], session_id=session.id)


def test_mistakes_are_refused(session, server):
    for fields in (
        {},
        {"drop": True, "status": 500},
        {"status": 500, "url": "POST /a"},
    ):
        assert session("network stub", **{"url": "/a"} | fields).code == "ERR_INVALID_REQUEST"
    two_lines = {"session_id": session.id, "url": "/a", "headers": ["A: b\r\nC: d"]}
    assert server.request("POST", "/api/v1/network/stub", two_lines).code == "ERR_INVALID_REQUEST"
    assert session("network unstub", stub_id="stub0").code == "ERR_NOT_FOUND"
    assert session("network show", request_id="r999999").code == "ERR_NOT_FOUND"
