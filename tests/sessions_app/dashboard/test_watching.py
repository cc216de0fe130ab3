"""A person watches an agent: the mirror, the timeline, the log and what the agent was shown."""

import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import (
    element,
    on_a_phone,
    press,
    steps,
    wait_for_phones_picture,
    wait_until_live,
    watch,
    width_of,
)
from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import eventually

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
# A passing mark is gone in seconds, so it is noted as it is drawn.
NOTE_TOUCH_MARKS = """() => {
  window.marks = [];
  new MutationObserver(() => {
    for (const mark of document.querySelectorAll("#mirror .touch .core")) {
      marks.push([mark.cx.baseVal.value, mark.cy.baseVal.value]);
    }
  }).observe(document.body, { childList: true, subtree: true });
}"""


def repeat_last_step(session, times):
    """Far quicker than running it that often."""
    names = [
        f'"{name}"' for name in session.server.rows("select * from traces_step limit 1")[0] if name != "id"
    ]
    values = ["1000 * id + n" if name == '"number"' else name for name in names]
    session.server.rows(
        "with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ?) "
        f"insert into traces_step ({', '.join(names)}) select {', '.join(values)} from copies, traces_step "
        "where id = (select max(id) from traces_step)",
        times,
    )


def test_the_readme_loop_by_cli_is_shown_as_it_happens(page, server, phone):
    def agent(*words):
        ran = server.cli(*words)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    page.goto(f"/?token={server.token}")
    wait_until_live(page)
    launcher = wait_for_phones_picture(page, phone)
    page.get_by_role("link", name="Open the inspector").click()
    expect(page.get_by_role("tabpanel", name="Timeline").get_by_text("No session is open")).to_be_visible()
    page.evaluate(NOTE_TOUCH_MARKS)

    session_id = agent("session", "start").split()[0]
    expect(page.get_by_role("link", name=session_id)).to_be_visible()
    agent("ui", "snapshot")
    expect(element(page, "^g1a1")).to_contain_text("Shop")
    agent("action", "tap", "^g1a1")

    [tap] = phone.inputs
    expect(steps(page).last).to_contain_text('tapped button "Shop"')
    assert page.evaluate("marks")[0] == [tap.x, tap.y]
    assert wait_for_phones_picture(page, phone) != launcher
    expect(element(page, "Continue as guest")).to_be_visible()
    steps(page).last.click()
    expect(page.locator("#still .touch:not(.passing) .core")).to_have_attribute("cx", str(tap.x))
    expect(element(page, "Settings").first).to_be_visible()
    press(page, "Back to the live screen")
    expect(page.locator(".touch:not(.passing)")).to_have_count(0)

    agent("expect", "exists", "--text", "Sign in")
    agent("session", "stop")
    expect(page.locator("#session-summary")).to_contain_text("Closed")
    expect(steps(page).locator(".name")).to_have_text(
        ["session start", "ui snapshot", "action tap", "expect exists", "session stop"]
    )


def test_the_timeline_tells_done_from_failed_from_undetermined(page, session, phone):
    session.do("expect exists", ref="text:Shop")
    refused = session("action tap", ref="text:Nowhere", timeout_ms=0)
    phone.faults.spoil_dumps("empty", count=1000)
    assert session("expect exists", ref="text:Shop", timeout_ms=1)["verdict"] == "undetermined"
    phone.faults.clear()

    page.goto(f"/sessions/{session.id}/")
    expect(steps(page)).to_have_count(4)
    outcomes = [mark.get_attribute("aria-label") for mark in steps(page).get_by_role("img").all()]
    assert outcomes == ["done", "done", "failed", "undetermined"]
    steps(page).nth(2).click()
    for fact in ("Nothing matches text:Nowhere", "ERR_NOT_FOUND", refused["diagnostic_id"]):
        expect(steps(page).nth(2)).to_contain_text(fact)


@pytest.mark.slow
def test_a_long_session_keeps_few_rows_and_once_closed_shows_its_history_alone(page, session, phone):
    page.goto(f"/sessions/{session.id}/")
    for label in ("152 steps", "the last 200 steps"):
        expect(page.locator("#steps .step").first).to_be_attached()
        repeat_last_step(session, 150)
        session.do("app current")
        expect(page.locator("#step-counts")).to_have_text(label)
    page.goto("about:blank")
    session.do("ui snapshot")
    session.do("action tap", ref="text:Shop", settle=True)
    [tap] = phone.inputs
    session.do("action tap", ref="id:guest")
    session.do("action tap", ref='text:"Ocean Lamp"')
    url = session.do("session stop")["url"]
    eventually(lambda: not phone.automation_running)
    phone.clear_records()

    page.goto(url)
    expect(element(page, "Continue as guest")).to_contain_text("^g2")
    expect(page.locator("#step-counts")).to_have_text("the last 200 steps")
    steps(page).filter(has_text="action tap").first.click()
    expect(page.locator("#stage-note")).to_contain_text("Generation 1")
    expect(page.locator("#still .touch .core")).to_have_attribute("cx", str(tap.x))
    steps(page).filter(has_text="action tap").last.click()
    expect(page.locator("#stage-note")).to_contain_text("The screen of this action tap")
    expect(element(page, "Ocean Lamp").first).to_be_visible()
    steps(page).last.click()
    expect(page.get_by_text("No screen to show")).to_be_visible()
    press(page, "Show earlier steps")
    expect(steps(page)).to_have_count(308)
    expect(steps(page).first).to_contain_text("session start")
    assert calls(phone, "dumpWindowHierarchy") == []
    expect(page.locator("canvas")).to_have_count(0)


@pytest.mark.slow
def test_what_the_agent_sees_is_its_exact_reply_with_earlier_generations_and_diffs(page, session, phone):
    phone.launch("com.android.settings")
    first = session.text("ui snapshot", bounds=True)
    watch(page, session)
    page.get_by_role("tab", name="What the agent sees").click()
    shown = page.locator("#generation-text")
    eventually(lambda: shown.text_content() == first)

    sent = session.do("action tap", ref="role:switch nth:1", settle=True).text
    # JavaScript writes 120.0 as 120.
    second = json.loads(sent, parse_float=lambda number: json.loads(number.removesuffix(".0")))
    eventually(lambda: shown.text_content() == json.dumps(second, indent=2, ensure_ascii=False) + "\n")
    page.get_by_label("Changes").check()
    expect(shown).to_contain_text(re.compile(r"~ \^g2a\d+ switch .*off.* \(was .* on"))

    page.get_by_label("Exact reply").check()
    page.get_by_role("listbox", name="Generations").get_by_text("g1").click()
    eventually(lambda: shown.text_content() == first)
    press(page, "Inspect this tree")
    expect(page.locator("#stage-note")).to_contain_text("Not live")
    expect(element(page, "^g1a1").first).to_be_visible()
    press(page, "Back to the live screen")
    expect(element(page, "^g2a1").first).to_be_visible()

    phone.show(screen(button("Idle")))
    page.get_by_role("tab", name="What the agent sees").click()
    session.do("action tap", ref="text:Idle", settle=True)
    expect(steps(page).last).to_contain_text("no effect on the screen")
    page.get_by_role("listbox", name="Generations").get_by_text("g3").click()
    for command in ("ui find", "action scroll-to"):
        expect(shown).to_contain_text(session.text(command, ref="text:Idle"))
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".step-row").filter(has_text="no effect on the screen")).to_have_count(1)


@pytest.mark.slow
def test_changes_are_shown_across_a_gap_in_the_generations(page, rig, session, phone):
    session.do("ui snapshot")
    other = rig.server.open_session(rig.serial)
    for command in ("ui snapshot", "ui snapshot", "session stop"):
        other.do(command)
    phone.show(screen(button("Pay")))
    # A caller that names no session is given no number that the other one has used.
    latest = rig.server.call("ui snapshot")["generation"]
    assert latest > 2

    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("tab", name="What the agent sees").click()
    page.get_by_label("Changes").check()
    expect(page.locator("#generation-note")).to_have_text(f"From generation 1 to {latest}.")


@pytest.mark.slow
def test_the_log_is_live_and_filtered_by_level_app_and_words(page, session, phone):
    phone.log("from the launcher", level="W")
    watch(page, session)
    page.get_by_role("tab", name="Logcat").click()
    log = page.get_by_role("log")
    expect(log).to_contain_text("from the launcher")
    phone.launch(SHOP)
    for level in "DIE":
        phone.log(f"from the shop at {level}", level=level)
    ours = log.locator(".message").filter(has_text="from the")
    expect(ours).to_have_text(["from the launcher", "from the shop at I", "from the shop at E"])

    page.get_by_label("App", exact=True).select_option(SHOP)
    page.get_by_label("Lowest level").select_option("V")
    expect(ours).to_have_text([f"from the shop at {level}" for level in "DIE"])
    page.get_by_label("Search the log").fill("AT e")
    expect(ours).to_have_text(["from the shop at E"])
    on_a_phone(page)
    assert width_of(ours) > 300
    assert width_of(page.get_by_label("Search the log")) > 100
    page.get_by_label("Search the log").fill("no such words")
    expect(page.get_by_text("No line passes the filters")).to_be_visible()


def test_markup_from_a_device_stays_text_everywhere(page, session, phone):
    phone.log(MARKUP, tag="<b>tag</b>")
    phone.show(screen(button(MARKUP, resource_id="<b>id</b>")))
    session.do("ui snapshot")
    session.do("action tap", ref="^g1a1")
    watch(page, session)

    element(page, MARKUP).click()
    expect(page.locator("#details .pairs")).to_contain_text(MARKUP)
    expect(steps(page).last).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Logcat").click()
    expect(page.get_by_role("log")).to_contain_text(MARKUP)
    page.get_by_role("tab", name="What the agent sees").click()
    expect(page.locator("#generation-text")).to_contain_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)


@pytest.mark.slow
def test_the_toolbar_reaches_the_phone(page, session, phone):
    phone.launch(SHOP)
    watch(page, session)
    expect(page.locator("#stage-note")).to_contain_text(re.compile(r"Live · (JPEG|H\.264)"))
    for name in ("Back", "Recent apps", "Home"):
        press(page, name)
    eventually(lambda: [key.key_code for key in phone.inputs] == [4, 187, 3])

    phone.launch(SHOP)
    press(page, "Rotate")
    expect(page.locator("#mirror")).to_have_attribute("data-landscape", "")
    with page.expect_download() as saved:
        press(page, "Save a screenshot")
    assert Image.open(saved.value.path()).size == (2400, 1080)


@pytest.mark.slow
def test_a_secure_window_says_so_and_is_drawn_from_its_tree(page, session, phone):
    phone.launch(SHOP)
    phone.faults.secure_window = "empty"
    page.goto(f"/sessions/{session.id}/")
    expect(page.locator("#stage-note")).to_contain_text("The app blocks capture")
    drawn = page.locator("#mirror .wire-text").filter(has_text="Continue as guest").bounding_box()
    page.mouse.click(drawn["x"] + drawn["width"] / 2, drawn["y"] + drawn["height"] / 2)
    eventually(lambda: tapped(phone) == ["Continue as guest"])


@pytest.mark.slow
def test_a_device_that_leaves_shows_its_remedy_and_no_old_tree_until_it_is_back(page, session, rig):
    watch(page, session)
    rig.adb.disconnect(rig.serial)
    expect(page.locator("#stage-notice")).to_contain_text("Plug it in")
    expect(element(page, "Shop")).to_have_count(0)
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))
    expect(element(page, "Shop")).to_be_visible()
    wait_until_live(page)
