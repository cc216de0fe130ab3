"""The inspector on a dropped dump."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import drop, element, on_page, outlines, press, watch
from tests.support.scenes import button, label, screen, view

DUMP = screen(label("Größe"), button("Pay", resource_id="app:id/pay"))


def test_a_dropped_dump_is_inspected_without_a_device(page):
    page.goto("/inspect/")
    # As PowerShell saves it.
    drop(page, "screen.xml", DUMP.encode("utf-16"))
    expect(element(page, "Größe")).to_be_visible()
    page.mouse.click(*on_page(page, 540, 470, surface="#still rect.paper"))
    expect(page.locator("#details .selectors li").first).to_contain_text("id:pay")
    expect(page.get_by_role("button", name="Tap")).to_have_count(0)
    page.get_by_label("Try a selector").fill("text:Größe")
    expect(page.locator("#match-count")).to_have_text("1 match")
    assert outlines(page, "match") == [[40, 200, 1040, 300]]

    drop(page, "cut.xml", DUMP[: DUMP.index("Pay")].encode())
    expect(page.locator("#tree-doubt")).to_contain_text("cut short")
    drop(page, "notes.txt", b"ERROR: could not get idle state.")
    expect(page.get_by_role("alert")).to_contain_text("notes.txt: This is not a UI hierarchy dump")
    expect(page.locator("#elements")).to_be_hidden()


@pytest.mark.slow
def test_a_dump_dropped_on_a_live_page_is_marked_as_not_live(page, session):
    watch(page, session)
    drop(page, "screen.xml", DUMP.encode())
    expect(page.locator("#stage-note")).to_contain_text("Not live")
    expect(element(page, "Pay")).to_be_visible()
    expect(page.locator("#elements .tap")).to_have_count(0)
    press(page, "Back to the live screen")
    expect(element(page, "Shop")).to_be_visible()


def asker(page):
    page.goto("/inspect/")
    headers = {"X-CSRFToken": page.locator("meta[name=csrf-token]").get_attribute("content")}
    return lambda query, dump: page.request.post(f"/inspect/ask?{query}", data=dump.encode(), headers=headers)


@pytest.mark.slow
def test_a_bad_dump_or_question_gets_a_clear_error(page):
    ask = asker(page)
    for query, dump, code in [
        ("", "", "ERR_INVALID_DUMP"),
        ("", " " * ((8 << 20) + 1), "ERR_TOO_LARGE"),
        ("ask=everything", DUMP, "ERR_INVALID_REQUEST"),
        ("ask=element&node=-1", DUMP, "ERR_INVALID_REQUEST"),
        ("ask=element&node=3", DUMP, "ERR_NOT_FOUND"),
        ("ask=matches&selector=%5Eg1a1", DUMP, "ERR_NOT_FOUND"),
    ]:
        assert ask(query, dump).json()["error"]["code"] == code


@pytest.mark.slow
def test_a_huge_tree_is_cut_and_says_so(page):
    tree = asker(page)("", screen(*[label("Row")] * 5100)).json()["tree"]
    assert len(tree["nodes"]) == 5000
    assert "5,101" in tree["doubt"]


def test_the_last_character_of_a_password_is_masked_like_the_rest(page):
    ask = asker(page)
    dump = screen(view((40, 200, 1040, 300), kind="android.widget.EditText", text="•••ß", password=True))
    assert ask("ask=element&node=1", dump).json()["attributes"]["text"] == "••••"
    for query in ("", "ask=element&node=1"):
        assert "ß" not in str(ask(query, dump).json())
