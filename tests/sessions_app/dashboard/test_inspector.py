"""The inspector on a live screen."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import element, on_page, outlines, press, steps, watch
from tests.support.needs import program
from tests.support.scenes import SHOP, button, label, screen, tapped, view
from tests.support.server import AGENTWEB, eventually

PAY, CANCEL = [40, 400, 1040, 540], [40, 600, 1040, 740]
TWO_BUTTONS = screen(label("Total"), button("Pay", PAY, resource_id="app:id/pay"), button("Cancel", CANCEL))


@pytest.mark.slow
def test_hovering_either_side_highlights_the_other_and_inspecting_sends_nothing(page, session, phone):
    phone.show(TWO_BUTTONS)
    watch(page, session)
    element(page, "Cancel").hover()
    eventually(lambda: outlines(page, "hovered") == [CANCEL])

    page.get_by_role("radio", name="Inspect").check()
    page.mouse.move(*on_page(page, 540, 470))
    expect(page.locator("#elements [data-hovered]")).to_contain_text("Pay")
    page.mouse.click(*on_page(page, 540, 470))
    expect(page.locator("#details .pairs")).to_contain_text("app:id/pay")
    assert outlines(page, "chosen") == [PAY]
    assert phone.inputs == []


def test_search_all_nodes_and_the_selector_box(page, session, phone):
    terms = label("Terms " + "and so on " * 30 + "lastly")
    phone.show(screen(terms, button("Pay", PAY, resource_id="app:id/pay"), button("Cancel", CANCEL)))
    watch(page, session)
    for sought, found in (("app:id/pay", "Pay"), ("LASTLY", "Terms"), ("widget.Button", "Cancel")):
        page.get_by_label("Search elements").fill(sought)
        expect(element(page, "").last).to_contain_text(found)
    page.get_by_label("Search elements").fill("framel")
    expect(page.get_by_text("Nothing matches the search")).to_be_visible()
    page.get_by_label("All nodes").check()
    expect(element(page, "FrameLayout").first).to_be_visible()
    expect(element(page, "Pay")).to_have_count(0)
    page.get_by_label("Search elements").fill("")

    selector = page.get_by_label("Try a selector")
    selector.fill("role:button")
    expect(page.locator("#match-count")).to_have_text("2 matches")
    assert outlines(page, "match") == [PAY, CANCEL]
    selector.press_sequentially(" text:Cancel")
    expect(page.locator("#elements [data-match]")).to_have_text([re.compile("Cancel")])
    selector.fill('text:"unclosed')
    expect(page.locator("#selector-fault")).to_be_visible()
    assert outlines(page, "match") == []


@pytest.mark.slow
def test_a_ref_is_shown_in_full_only_while_the_agent_holds_it(page, session, phone):
    phone.show(TWO_BUTTONS)
    watch(page, session)
    press(page, "Refs")
    expect(element(page, "Pay").locator(".ref")).to_have_text("a1")

    ref = session.ref_of(label="Cancel")
    expect(element(page, "Cancel").locator(".ref")).to_have_text(ref)
    expect(page.locator("#mirror .ref-text").filter(has_text=ref)).to_be_visible()

    element(page, "Cancel").click()
    phone.show(
        screen(
            label("Total"),
            button("Help", (40, 900, 1040, 1000)),
            button("Pay", PAY, resource_id="app:id/pay"),
            button("Cancel", CANCEL),
        )
    )
    expect(page.locator("#ref-note")).to_contain_text("the screen has changed since generation 1")
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\^g2"))
    expect(page.locator("#elements")).not_to_contain_text("^")
    # The choice follows its element, and the agent's older ref would still find it.
    expect(element(page, "Cancel")).to_have_attribute("aria-selected", "true")
    expect(page.locator("#details header .ref")).to_have_text(ref)


@pytest.mark.slow
def test_click_to_tap_reaches_the_row_that_was_meant_and_is_recorded_as_the_persons(page, session, phone):
    def row(top, name):
        inside = label(name, (40, top, 600, top + 200)), button("Buy", (700, top, 1040, top + 200))
        return view((0, top, 1080, top + 200), *inside)

    phone.show(screen(row(400, "Kettle"), row(600, "Teapot")))
    watch(page, session)
    second = element(page, "Buy").nth(1)
    second.hover()
    second.get_by_text("Tap", exact=True).click()

    expect(steps(page).last).to_contain_text("action tap")
    expect(steps(page).last.locator(".actor")).to_have_text("owner")
    [tap] = phone.inputs
    assert "Teapot" in tap.element.parent_texts


@pytest.mark.slow
def test_a_tap_that_is_refused_says_why(page, session, phone):
    phone.show(screen(button("Pay", enabled=False)))
    watch(page, session)
    element(page, "Pay").click()
    press(page, "Tap")
    expect(page.locator("#toasts")).to_contain_text("disabled")
    assert phone.inputs == []


@pytest.mark.slow
def test_each_copied_snippet_really_runs_and_holds_no_token(page, session, phone, server, tmp_path):
    program("curl")
    awkward = 'It\'s "$(touch ran)" `ls` \\ é!'
    phone.show(screen(button(awkward), button("Other", CANCEL)))
    watch(page, session)
    element(page, "touch ran").click()
    env = server.env | {"PATH": f"{Path(AGENTWEB).parent}:{server.env['PATH']}"}

    def copied(name):
        page.get_by_role("button", name=f"Copy as {name}").first.click()
        snippet = eventually(lambda: page.evaluate("navigator.clipboard.readText()"))
        page.evaluate("navigator.clipboard.writeText('')")
        assert "touch ran" in snippet
        assert server.token not in snippet
        return snippet

    def run(line, stdin="", **extra):
        return subprocess.run(
            ["sh", "-c", line], input=stdin, env=env | extra, cwd=tmp_path, text=True, capture_output=True
        )

    assert run(copied("CLI")).returncode == 0
    assert "server.json" in run(copied("curl")).stderr
    assert '"done"' in run(copied("curl"), AGENTWEB_TOKEN=server.token, no_proxy="*").stdout
    assert run("agentweb batch -", copied("Script")).returncode == 0
    page.get_by_label("The command to copy").select_option("expect exists")
    assert "Passed" in run(copied("CLI")).stdout
    assert tapped(phone) == [awkward] * 3
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_looking_and_tapping_leave_the_agents_generation_log_and_crash_notice_alone(
    page, session, phone, server
):
    def logged():
        return (server.home / "diagnostics" / "requests.ndjson").read_text().count("\n")

    phone.show(TWO_BUTTONS)
    assert session.do("ui find", ref="text:Pay")["generation"] == 1
    before = logged()
    watch(page, session)
    phone.show(screen(button("Later")))
    element(page, "Later").click()
    expect(page.locator("#details")).to_contain_text("text:Later")
    phone.show(TWO_BUTTONS)
    expect(element(page, "Pay")).to_be_visible()
    assert logged() == before
    expect(steps(page)).to_have_count(2)
    assert session.do("ui find", ref="text:Pay")["generation"] == 1

    phone.launch(SHOP, ".AccountActivity")
    element(page, "Crash the app").click()
    press(page, "Tap")
    expect(steps(page).last).to_contain_text("Crash the app")
    press(page, "Save a screenshot")
    expect(steps(page).last).to_contain_text("ui screenshot")
    crashes = eventually(lambda: session("app current").json.get("crashes"))
    assert crashes[0]["package"] == SHOP
