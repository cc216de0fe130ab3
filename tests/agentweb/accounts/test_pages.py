import re

import pytest
from playwright.sync_api import expect

from tests.agentweb.accounts.receiver import receiving
from tests.agentweb.accounts.support import device_id, path_of
from tests.sessions_app.dashboard.pages import (
    element,
    faults_of,
    on_a_phone,
    press,
    steps,
    wait_until_live,
    watch,
)
from tests.support.people import PASSWORD, call, member
from tests.traces.support import fail, finished_bundle, unique


def shown_once(page):
    expect(page.locator("#secret-text")).to_be_visible()
    return page.locator("#secret-text").inner_text()


def test_an_admin_invites_a_viewer_who_can_look_and_comment_until_deactivated(
    page, open_page, server, session
):
    bundle_id, name = finished_bundle(server, fail(session)["url"])["bundle"]["bundle_id"], unique("guest")
    page.on("dialog", lambda question: question.accept())
    page.goto("/team/members/")
    page.get_by_label("Name", exact=True).fill(name)
    page.locator("#invite").get_by_label("Role").select_option("viewer")
    press(page, "Invite")
    viewer = open_page(server, signed_in=False, color_scheme="dark")

    viewer.goto(path_of(shown_once(page)))
    assert faults_of(viewer) == []
    viewer.get_by_label("New password").fill(PASSWORD)
    viewer.get_by_label("The same again").fill(PASSWORD)
    press(viewer, "Set it and sign in")
    expect(viewer.locator("#account")).to_contain_text(name)

    watch(viewer, session)
    element(viewer, "Settings").first.click()
    expect(viewer.locator("#details .pairs")).to_be_visible()
    for control in (
        "Take over",
        "Stop the session",
        "Rotate",
        "Tap",
        "Interact",
        "Debugger",
        "Apps and files",
    ):
        named = viewer.get_by_text(control, exact=True).or_(viewer.get_by_label(control, exact=True))
        expect(named.filter(visible=True)).to_have_count(0)
    viewer.goto(f"/bundles/{bundle_id}/")
    viewer.get_by_label("Comment", exact=True).fill("Seen from the side")
    press(viewer, "Comment")
    expect(viewer.locator("#comments")).to_contain_text("Seen from the side")
    expect(viewer.locator("#actions :is(button, select):visible")).to_have_id("export")

    page.keyboard.press("Escape")
    page.locator(f"#member-{name}").get_by_role("button", name="Deactivate").click()
    expect(page.locator(f"#member-{name}")).to_contain_text("Deactivated")
    # The heading depends on whether another test has left a user with a password.
    expect(viewer.locator("#account")).to_have_count(0)
    expect(viewer.locator("#comments")).to_have_count(0)
    expect(viewer.get_by_role("heading", name=re.compile("Sign in|Invite the first admin"))).to_be_visible()


@pytest.mark.slow
def test_a_bundle_is_shared_from_its_page_and_the_link_revoked(page, open_page, server, session):
    page.goto(path_of(finished_bundle(server, fail(session)["url"])["url"]))
    press(page, "Share")
    press(page, "Create a link")
    link, stranger, refused = path_of(shown_once(page)), open_page(server, signed_in=False), []
    stranger.on("response", lambda response: response.status >= 400 and refused.append(response.url))

    stranger.goto(link)
    stranger.get_by_role("tab", name="Inspector").click()
    expect(element(stranger, "Settings").first).to_be_visible()
    steps(stranger).first.click()
    expect(stranger.locator("#overview-content")).to_contain_text("session start")
    assert refused == []

    press(page, "Revoke")
    expect(page.locator("#secret")).to_be_hidden()
    assert stranger.reload().status == 404


@pytest.mark.slow
def test_a_token_is_made_and_the_webhook_tested_in_the_dashboard(page, server):
    name = unique("laptop")
    page.goto("/account/tokens/")
    page.get_by_label("Name", exact=True).fill(name)
    press(page, "Create a token")
    assert call(server, "user whoami", {"Authorization": f"Bearer {shown_once(page)}"})["role"] == "operator"

    with receiving(server) as receiver:
        receiver.statuses = [500]
        page.goto("/team/webhook/")
        press(page, "Send a test")
        expect(page.locator("#deliveries")).to_contain_text("HTTP 500")
        assert "A test from agentweb" in [message.text for message in receiver.messages]

    page.goto("/team/audit/?action=token")
    expect(page.locator("#entries")).to_contain_text(name)


_SUBMIT_TWICE = """(form) => {
  const stopped = [];
  addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
  form.requestSubmit();
  form.requestSubmit();
  return stopped;
}"""


@pytest.mark.slow
def test_double_clicks_and_older_tabs_still_lead_where_their_user_was_going(open_page, server):
    person, page = member(server, "operator"), open_page(server, signed_in=False)
    page.goto(person.invitation)
    for field in ("New password", "The same again"):
        page.get_by_label(field).fill(PASSWORD)
    assert page.locator("main form").evaluate(_SUBMIT_TWICE) == [False, True]
    expect(page.locator("#first-steps")).to_contain_text("export AGENTWEB_URL=http")

    older = page.context.new_page()
    older.goto("/account/tokens/")
    page.goto("/account/password/")
    for field in ("Current password", "New password", "The same again"):
        page.get_by_label(field).fill(PASSWORD)
    assert page.locator("main form").evaluate(_SUBMIT_TWICE) == [False, True]
    expect(page.get_by_text("Your password is changed.")).to_be_visible()

    older.locator("#account").click()
    press(older, "Sign out")
    expect(older.get_by_role("heading")).to_have_text("You are still signed in")
    press(older, "Sign out")
    expect(older.get_by_role("heading")).to_have_text("Sign in")

    tabs = {page: "/account/tokens/", older: "/account/password/"}
    for tab, path in tabs.items():
        tab.goto(path)
    for tab, path in tabs.items():
        tab.get_by_label("Name").fill(person.name)
        tab.get_by_label("Password").fill(PASSWORD)
        press(tab, "Sign in")
        expect(tab.locator("#account")).to_be_visible()
        assert path_of(tab.url) == path

    page.context.clear_cookies()
    page.get_by_label("Name", exact=True).fill("late")
    press(page, "Create a token")
    expect(page.get_by_role("heading")).to_have_text("Sign in")


@pytest.mark.slow
def test_an_admin_is_told_what_ends_with_a_member_whose_phone_is_then_free(page, open_page, rig, server):
    leaver, robot = member(server, "admin", unique("a" * 32)), member(server, "operator")
    pipeline = leaver.call("token create", name="pipeline", user=robot.name)
    held = leaver.call("session start", device_serial=rig.serial)["session_id"]
    failed = leaver.call("expect text", session_id=held, text=unique("Receipt"), timeout_ms=1)
    url = path_of(finished_bundle(server, failed["url"])["url"])
    assert server.call("failure set", id=url, assignee=leaver.name).code is None
    theirs = open_page(server, signed_in=False, extra_http_headers=leaver.headers)
    theirs.goto(f"/devices/{device_id(server, rig.serial)}/manage/")
    wait_until_live(theirs)
    asked = []

    page.goto("/team/members/")
    row = page.locator(f"#member-{leaver.name}")
    page.once("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    row.get_by_role("combobox").press("ArrowUp")
    expect(row.get_by_role("combobox")).to_have_value("admin")
    assert call(server, "user whoami", leaver.headers)["role"] == "admin"
    on_a_phone(page)
    assert faults_of(page, f"#member-{leaver.name}") == []
    page.once("dialog", lambda question: (asked.append(question.message), question.accept()))
    row.get_by_role("button", name="Deactivate").click()
    expect(row).to_contain_text("Deactivated")

    demotion, deactivation = asked
    assert "to operator?" in demotion
    assert all(f'pipeline" of {robot.name}' in question for question in asked)
    assert rig.serial in deactivation
    assert rig.serial not in demotion
    assert server.call("session list")["sessions"] == []
    assert call(server, "user whoami", robot.headers).code is None
    expect(theirs.locator("#mirror")).to_have_count(0)
    page.goto("/team/audit/?action=revoke")
    entry = page.get_by_role("row").filter(has_text=pipeline["token"]["token_id"])
    expect(entry).to_contain_text(f"{leaver.name} was deactivated")
    page.goto(url)
    expect(page.locator("#assignee :checked")).to_have_text(f"{leaver.name} (deactivated)")
