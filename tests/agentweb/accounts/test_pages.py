import re

from playwright.sync_api import expect

from tests.agentweb.accounts.receiver import receiving
from tests.agentweb.accounts.support import path_of
from tests.sessions_app.dashboard.pages import element, faults_of, press, steps, watch
from tests.support.people import PASSWORD, call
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

    page.goto("/team/audit/?action=token")
    expect(page.locator("#entries")).to_contain_text(name)
