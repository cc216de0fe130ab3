"""Each password that is checked or set costs a third of a second, so these tests share what they can."""

import pytest

from tests.agentweb.accounts.support import (
    ACCESS_ENDED,
    audited,
    close_code_of,
    path_of,
    socket_at,
    stored_anywhere,
)
from tests.support.people import PASSWORD, Visitor, call, fault_on, member
from tests.support.server import eventually

NEW_PASSWORD = "çay demlendi ☕ twice"


def test_an_invitation_works_once_and_a_password_then_signs_in_and_out(server):
    person, first, second = member(server, "viewer", "Ana.Lima@example.com"), Visitor(server), Visitor(server)
    name = "ana.lima@example.com"
    first.get(person.invitation)
    assert "differ" in fault_on(first.submit(person.invitation, password=PASSWORD, again="other"))
    for weak in ("short", "password123", "8" * 12, name, "x" * 1001):
        assert first.join(person.invitation, weak).status == 422, weak
    assert first.name is None

    assert first.join(person.invitation).status == 302
    assert second.join(person.invitation, "somebody else's").status in (403, 404)
    signed_in = second.sign_in(f" {name.upper()} ", next="//example.invalid/")
    assert (signed_in.status, signed_in.headers["location"]) == (302, "/")
    assert (first.name, second.name) == (name, name)

    copied = second.headers
    with socket_at(server, "/ws/overview/", copied) as socket:
        assert second.submit("/sign-out/").status == 302
        assert server.request("GET", "/", headers=copied, signed=False).status == 401
        assert close_code_of(socket) == ACCESS_ENDED
    assert first.name == name
    actions = [entry["action"] for entry in audited(server, 3, user=name)]
    assert actions == ["use invitation", "sign in", "sign out"]
    assert stored_anywhere(server, PASSWORD) + stored_anywhere(server, person.invitation.split("/")[2]) == []


def test_guessing_is_limited_and_a_reset_link_lets_the_user_back_in(server, background):
    person, own, guesser = member(server, "operator"), Visitor(server), Visitor(server)
    own.join(person.invitation)
    guesser.get("/sign-in/")

    def guess(password):
        return guesser.submit("/sign-in/", name=person.name, password=password)

    at_once = [background(guess, f"wrong guess {number}") for number in range(7)]
    statuses = [each.result().status for each in at_once]
    while statuses.count(401) < 5:
        statuses.append(guess("wrong again").status)

    assert statuses.count(401) == 5
    assert set(statuses) == {401, 429}
    assert "Too many" in fault_on(guess(PASSWORD))
    assert guesser.name is None
    failures = [entry for entry in audited(server, 6, user=person.name) if entry["error_code"]]
    assert [entry["about"] for entry in failures] == [{"address": "127.0.0.1"}] * 5

    again = Visitor(server)
    again.join(path_of(server.call("user reset", name=person.name)["link"]), NEW_PASSWORD)
    assert (again.name, own.name) == (person.name, None)
    assert guess(NEW_PASSWORD).status == 302
    assert person.call("user whoami").code is None


def test_changing_a_password_signs_out_every_other_browser(server):
    person, browser = member(server, "viewer"), Visitor(server)
    browser.join(person.invitation)
    before = browser.headers

    changed = browser.submit(
        "/account/password/", current=PASSWORD, password=NEW_PASSWORD, again=NEW_PASSWORD
    )

    assert changed.status == 302
    assert server.request("GET", "/", headers=before, signed=False).status == 401
    assert browser.name == person.name

    server.call("user deactivate", name=person.name)
    assert browser.name is None
    assert server.call("token create", name="late", user=person.name).code == "ERR_USER_INACTIVE"
    Visitor(server).join(path_of(server.call("user reset", name=person.name)["link"]))
    listed = {user["name"]: user["state"] for user in call(server, "user list")["users"]}
    assert listed[person.name] == "active"
    assert (browser.name, person.call("user whoami").status) == (None, 401)


def test_an_invitation_expires_and_a_newer_one_ends_it(server):
    person = member(server, "viewer")
    brief = path_of(server.call("user reset", name=person.name, days=0.2 / 86_400)["link"])

    assert Visitor(server).get(person.invitation).status == 404
    eventually(lambda: Visitor(server).get(brief).status == 404)


def test_a_form_from_another_page_is_refused(server):
    person, forger = member(server, "viewer"), Visitor(server)

    assert forger.submit("/sign-in/", name=person.name, password=PASSWORD).status == 403
    assert forger.name is None
    # That refusal was a new form, with a cookie that another page could not read.
    forger.cookies.clear()
    assert forger.submit(person.invitation, password=PASSWORD, again=PASSWORD).status == 403
    assert forger.get(person.invitation).status == 200


@pytest.mark.parametrize(
    ("command", "fields", "code"),
    [
        ("user invite", {"name": "OWNER"}, "ERR_USER_EXISTS"),
        ("user invite", {"name": "оwner"}, "ERR_INVALID_REQUEST"),
        ("user invite", {"name": "two words"}, "ERR_INVALID_REQUEST"),
        ("user invite", {"name": "me"}, "ERR_INVALID_REQUEST"),
        ("user invite", {"name": "x", "role": "root"}, "ERR_INVALID_REQUEST"),
        ("user reset", {"name": "owner"}, "ERR_FORBIDDEN"),
        ("user deactivate", {"name": "owner"}, "ERR_FORBIDDEN"),
        ("user set-role", {"name": "nobody-at-all", "role": "Admin"}, "ERR_USER_NOT_FOUND"),
    ],
)
def test_a_bad_request_about_a_user_is_refused(server, command, fields, code):
    assert server.call(command, **fields).code == code
