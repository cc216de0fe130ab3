"""Every page works by keyboard, fits a laptop and a tablet, and passes axe-core in both themes."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import drop, element, faults_of, press, steps, wait_until_live, watch
from tests.support.scenes import SHOP, tapped
from tests.support.server import eventually


@pytest.mark.slow
@pytest.mark.parametrize(("theme", "width", "height"), [("light", 1280, 800), ("dark", 768, 1024)])
def test_no_page_has_a_serious_finding_or_a_control_out_of_reach(
    open_page, server, session, phone, theme, width, height
):
    page = open_page(server, color_scheme=theme, viewport={"width": width, "height": height})
    phone.launch(SHOP)
    for level in "IWE":
        phone.log(f"at level {level}", level=level)
    session.do("ui snapshot")
    session.do("action set-text", ref="id:email", text="a@example.com", settle=True)
    session("action tap", ref="text:Nowhere", timeout_ms=0)

    watch(page, session)
    press(page, "Take over")
    expect(page.get_by_text("You have control.")).to_be_visible()
    session("action back")
    element(page, "Email").first.click()
    page.get_by_label("Try a selector").fill("role:textfield")
    steps(page).filter(has_text="Nowhere").click()
    expect(page.locator("#match-count")).to_be_visible()
    expect(page.locator("#details .pairs")).to_be_visible()
    assert faults_of(page) == []

    page.get_by_role("tab", name="What the agent sees").click()
    page.get_by_label("Changes").check()
    page.get_by_role("tab", name="Logcat").click()
    expect(page.locator("#generation-text")).to_contain_text("~")
    expect(page.get_by_role("log")).to_contain_text("at level E")
    assert faults_of(page) == []

    page.goto("/inspect/")
    drop(page, "screen.xml", session.do("ui snapshot", mode="raw").body)
    expect(element(page, "Email").first).to_be_visible()
    assert faults_of(page) == []
    for path in ("/", "/sessions/", "/nowhere"):
        page.goto(path)
        assert faults_of(page) == [], path
    page.context.clear_cookies()
    page.goto("/")
    assert faults_of(page) == []


@pytest.mark.slow
def test_the_keyboard_alone_goes_from_the_wall_to_a_tap_and_a_takeover(page, session, phone):
    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(60):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}.")

    page.goto("/")
    tab_to(page.get_by_role("link", name="Watch the session"))
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/sessions/{session.id}/")
    wait_until_live(page)
    tab_to(page.get_by_role("button", name="Take over"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Hand back")).to_be_focused()

    tab_to(page.get_by_role("listbox", name="Elements"))
    for _ in range(4):
        page.keyboard.press("ArrowDown")
    expect(page.locator("#details h2")).to_contain_text("Settings")
    tab_to(page.get_by_role("button", name="Tap", exact=True))
    page.keyboard.press("Enter")
    eventually(lambda: tapped(phone) == ["Settings"])

    expect(element(page, "Bluetooth").first).to_be_visible()
    tab_to(page.get_by_role("tab", name="Timeline"))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("log")).to_be_visible()


@pytest.mark.slow
def test_the_chosen_theme_outlasts_the_page(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto("/sessions/")
    light = background()
    press(page, "Switch between light and dark")
    page.goto("/inspect/")
    assert background() != light
