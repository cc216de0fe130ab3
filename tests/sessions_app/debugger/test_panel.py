"""The dashboard's panel, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import open_panel, press, serious_findings, signed_in_as, variable
from tests.sessions_app.debugger import programs
from tests.sessions_app.debugger.programs import line
from tests.support.people import member
from tests.support.scenes import SHOP
from tests.support.server import eventually


def add(panel, place, message=""):
    panel.get_by_label("File or class, and line").fill(place)
    panel.get_by_label("Log message").fill(message)
    panel.get_by_role("button", name="Add").click()
    expect(panel.get_by_role("list", name="Breakpoints")).to_contain_text(place)


def test_a_person_attaches_stops_looks_steps_and_resumes(install, page, session, phone):
    app = install(programs.java())
    phone.launch(SHOP)
    panel = open_panel(page, session)
    expect(panel.get_by_label("Package")).to_have_value(SHOP)
    panel.get_by_role("button", name="Attach", exact=True).click()
    add(panel, f"Shop.java:{line('Shop.java', 'pay-call')}")

    session.do("action tap", ref="id:guest")

    frames = panel.get_by_role("listbox", name="Frames").get_by_role("option")
    expect(frames.first).to_contain_text("Shop.pay")
    expect(variable(panel, "item")).to_contain_text('"Tea"')
    variable(panel, "this").click()
    variable(panel, "cart").click()
    expect(variable(panel, "discount")).to_contain_text("50")
    panel.get_by_label("Watch an expression").fill("price > 400")
    page.keyboard.press("Enter")
    expect(variable(panel, "price > 400")).to_contain_text("true")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_findings(page, within="#debugger") == []

    panel.get_by_role("button", name="Step over").click()

    expect(variable(panel, "total")).to_contain_text("850")
    expect(variable(panel, "discount")).to_be_visible()
    frames.nth(1).click()
    expect(variable(panel, "id")).to_contain_text('"guest"')
    panel.get_by_role("button", name="Resume").click()
    app.await_printed("paid 850")
    expect(panel.locator("#debug-state")).to_have_text("Running")
    panel.get_by_role("button", name="Remove Shop.java").click()
    expect(panel.get_by_role("listitem")).to_have_count(0)
    assert app.do("break list")["count"] == 0


@pytest.mark.slow
def test_log_hits_come_live_as_text_with_secrets_masked_and_a_crash_is_shown(app, page, session):
    session.do("action set-text", ref="id:password", text="hunter-2001")
    panel = open_panel(page, session)
    add(panel, f"Shop.java:{line('Shop.java', 'login')}", "<b>{word}</b>")
    app.break_at("Shop.java", "login", condition="word.length > 3")

    app.click("login Ada")
    app.click("login hunter-2001")

    hits = panel.get_by_role("log").locator(".message")
    expect(hits).to_have_text(["<b>Ada</b>", "<b>***REDACTED***</b>"])
    expect(variable(panel, "word")).to_contain_text("***REDACTED***")
    expect(variable(panel, "password")).to_contain_text("***REDACTED***")

    panel.get_by_role("button", name="Stop on a crash").click()
    expect(panel.get_by_role("listitem")).to_have_count(3)
    panel.get_by_role("button", name="Resume").click()
    app.click("crash")
    expect(panel.get_by_role("status")).to_contain_text('IllegalStateException: "No stock" (uncaught)')
    panel.get_by_role("button", name="Resume").click()
    expect(panel.get_by_role("status")).to_contain_text("The app crashed")
    expect(panel.get_by_role("button", name="Attach again")).to_be_visible()


@pytest.mark.slow
def test_an_admin_who_takes_over_at_a_breakpoint_can_debug_and_sees_a_faulty_condition(
    app, open_page, rig, server, session
):
    app.do("break set", class_pattern=f"Shop {line('Shop.java', 'login')}", condition="wrod.length > 3")
    app.break_at("Shop.java", "pay-call")
    app.click("login Ada")
    session.do("action tap", ref="id:guest")
    admin = member(server, "admin")
    page = signed_in_as(admin, open_page)
    panel = open_panel(page, session)
    expect(panel).to_contain_text("Take over to use its debugger")

    press(page, "Take over")

    expect(panel.get_by_role("listbox", name="Frames")).to_contain_text("Shop.pay")
    expect(variable(panel, "item")).to_contain_text('"Tea"')
    expect(panel.get_by_role("listitem").first.locator(".note")).to_contain_text("wrod")
    for event in ("breakpoint_condition_error", "breakpoint_hit"):
        row = page.locator("#steps .step").filter(has_text=event).first
        expect(row.get_by_role("img", name="event")).to_be_attached()
    press(page, "Step over")
    expect(variable(panel, "total")).to_contain_text("850")
    press(page, "Hand back")
    expect(panel).to_contain_text("owner has this session")

    # The admin leaves the app stopped in a session of their own, and is deactivated.
    session.do("session stop")
    app.await_printed("paid 850")
    own = {"session_id": admin.call("session start", device_serial=rig.serial)["session_id"]}
    assert admin.call("debug attach", package=SHOP, **own).code is None
    admin.call("debug break set", class_pattern=f"Shop.java:{line('Shop.java', 'pay-call')}", **own)
    app.click("guest")
    assert eventually(lambda: admin.call("debug eval", expression="item", **own).code is None)
    members = open_page(server)
    members.on("dialog", lambda question: question.accept())
    members.goto("/team/members/")
    members.locator(f"#member-{admin.name}").get_by_role("button", name="Deactivate").click()
    expect(members.locator(f"#member-{admin.name}")).to_contain_text("Deactivated")
    app.await_printed("paid ", times=2)
