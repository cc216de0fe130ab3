"""What must hold across a team's web processes, and behind a proxy that speaks https."""

import subprocess
import sys

import pytest

from tests.agentweb.accounts.receiver import receiving
from tests.agentweb.accounts.support import ACCESS_ENDED, close_code_of, handshake_status, socket_at
from tests.support.people import Visitor, call, member
from tests.support.server import ROOT, eventually
from tests.traces.support import fail

# Only ever a header's value: each request goes to a server on loopback.
PUBLIC = "phones.example.com"


@pytest.fixture(scope="module")
def other(_shared_team):
    web = _shared_team.new_web().start()
    yield web
    web.stop()


@pytest.mark.slow
def test_access_that_ends_at_one_web_process_has_ended_at_another(team, other):
    person, here, there = member(team.web, "operator"), Visitor(team.web), Visitor(other)
    here.join(person.invitation)
    there.cookies.update(here.cookies)

    with (
        socket_at(other, "/ws/overview/", person.headers) as by_token,
        socket_at(other, "/ws/overview/", there.headers) as by_cookie,
    ):
        assert call(other, "user whoami", person.headers).status == 200
        team.web.call("token revoke", id=person.token_id)
        assert call(other, "user whoami", person.headers).status == 401
        assert close_code_of(by_token) == ACCESS_ENDED

        assert there.name == person.name
        copied = there.headers
        here.submit("/sign-out/")
        assert other.request("GET", "/", headers=copied, signed=False).status == 401
        assert close_code_of(by_cookie) == ACCESS_ENDED


@pytest.mark.slow
def test_web_processes_share_the_count_of_failed_sign_ins(team, other):
    # Until somebody has a password, there is no form to sign in with.
    Visitor(team.web).join(member(team.web, "viewer").invitation)
    visitors = [Visitor(team.web), Visitor(other)]

    statuses = [visitors[turn % 2].sign_in("nobody-in-the-team", "guess").status for turn in range(7)]

    assert statuses == [401] * 5 + [429] * 2


def test_a_member_who_holds_a_device_is_deactivated_and_it_is_free(team):
    leaver, worker = member(team.web, "operator"), team.workers[0]
    assert leaver.call("session start", device_serial=worker.serial).code is None

    for dry_run in (True, False):
        answer = team.web.call("user deactivate", name=leaver.name, dry_run=dry_run)
        assert f"their sessions and control on {worker.serial}" in answer["ends"]

    assert team.web.call("session start", device_serial=worker.serial).code is None


def test_a_workers_failures_are_each_posted_once(team, other):
    with receiving(team.web) as receiver:
        session = team.web.open_session(team.workers[0].address)
        for _ in range(4):
            fail(session)
        eventually(
            lambda: [d["state"] for d in call(other, "webhook show")["deliveries"]] == ["delivered"] * 4
        )

    assert len({message.data["failure_id"] for message in receiver.messages}) == len(receiver.messages) == 4


@pytest.mark.slow
def test_djangos_deployment_check_is_clean(team):
    env = team.web.env | {"AGENTWEB_PUBLIC_URL": f"https://{PUBLIC}"}
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "DEBUG"]

    assert "no issues (0 silenced)" in subprocess.check_output(command, env=env, text=True)


@pytest.mark.slow
def test_behind_an_https_proxy_a_browser_gets_secure_cookies_and_only_its_origin_is_let_in(own_rig):
    server = own_rig.server
    server.env["AGENTWEB_PUBLIC_URL"] = f"https://{PUBLIC}"
    server.start()
    proxied = {"Host": PUBLIC, "X-Forwarded-Proto": "https", "X-Forwarded-For": "forged, 192.0.2.7"}
    browser, person = Visitor(server, proxied | {"Origin": f"https://{PUBLIC}"}), member(server, "viewer")

    joined = browser.join(person.invitation)

    assert browser.name == person.name
    assert [bool(cookie["secure"]) for cookie in browser.cookies.values()] == [True, True]
    assert "max-age=31536000" in joined.headers["strict-transport-security"]
    assert joined.headers.get_all("cross-origin-opener-policy") == ["same-origin"]
    assert call(server, "audit list", user=person.name)["entries"][0]["about"] == {"address": "192.0.2.7"}
    plain = server.request("GET", "/flows/", headers=proxied | {"X-Forwarded-Proto": "http"}, signed=False)
    assert (plain.status, plain.headers["location"]) == (301, f"https://{PUBLIC}/flows/")
    assert server.request("GET", "/", headers={"Host": PUBLIC}).status == 200
    for origin, status in (
        (f"https://{PUBLIC}", 101),
        (f"http://{PUBLIC}", 403),
        (f"https://{PUBLIC}:1", 403),
    ):
        cookie = {"Cookie": browser.headers["Cookie"], "Origin": origin}
        assert handshake_status(server, "/ws/overview/", cookie) == status
    assert server.cli("user", "whoami").stdout == "owner, admin\n"
