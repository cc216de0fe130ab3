import io
import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import element, faults_of, on_a_phone, press, steps, width_of
from tests.support.scenes import button, label, screen
from tests.traces.support import (
    crash,
    fail,
    finished_bundle,
    get,
    picture,
    shop_as_guest,
    stored,
    unique,
    zipped,
)

MARKUP = "<img src=x onerror=alert(1)>"


def chosen(page):
    return page.locator("#steps [aria-selected=true]")


def test_a_failures_link_leads_to_its_step_a_comment_and_a_status_that_a_second_browser_sees(
    open_page, server, session, phone
):
    word = unique("Receipt")
    session.do("trace start")
    session.do("action tap", ref="text:Shop", settle=True)
    [tap] = phone.inputs
    inbox, first, second = (open_page(server) for _ in range(3))
    inbox.goto(f"/failures/?search={word}&status=all")
    url = fail(session, word)["url"]
    session.do("action back")

    for page in (first, second):
        page.goto(url)
        expect(chosen(page)).to_contain_text(word)
    expect(first.get_by_role("tabpanel", name="Overview")).to_contain_text("ERR_EXPECTATION_FAILED")
    expect(inbox.get_by_role("row").filter(has_text=word)).to_contain_text("New")
    first.keyboard.press("ArrowLeft")
    expect(first).to_have_url(f"{url}1/")
    touch = first.get_by_role("img", name="Before").locator(".touch .core")
    expect(touch).to_have_attribute("cx", str(tap.x))
    expect(touch).to_have_attribute("cy", str(tap.y))
    first.get_by_role("textbox", name="Comment").fill(f"This tap {MARKUP}")
    press(first, "Comment")
    first.get_by_label("Status").select_option("app-bug")
    first.get_by_label("Assignee").select_option("owner")

    expect(second.get_by_role("list", name="Comments")).to_contain_text(f"This tap {MARKUP}")
    expect(second.get_by_label("Status")).to_have_value("app-bug")
    expect(inbox.get_by_role("row").filter(has_text=word)).to_contain_text(
        re.compile("1 comment.*App bug.*owner", re.S)
    )
    second.get_by_role("link", name="step 1").click()
    expect(chosen(second)).to_contain_text("action tap")
    session.do("action home")
    expect(steps(second)).to_have_count(4)
    [comment] = get(server, "failure show", id=url)["comments"]
    assert (comment["step"], comment["author"]) == (1, "owner")

    first.route("**/failures/set", lambda route: route.abort())
    first.route("**/steps/2", lambda route: route.abort())
    first.get_by_label("Status").select_option("fixed")
    expect(first.locator("#toasts")).to_contain_text("The server did not answer")
    expect(first.get_by_label("Status")).to_have_value("app-bug")
    first.locator("#step-2").click()
    expect(first.locator("#toasts")).to_contain_text("Step 2 could not be loaded")
    expect(chosen(first)).to_have_id("step-1")
    expect(first).to_have_url(f"{url}1/")


@pytest.mark.slow
def test_a_crash_and_a_later_failed_check_are_kept_apart(page, server, session, phone):
    for number in range(100):
        phone.log(f"line {number}")
    crashed = finished_bundle(server, crash(session, phone)["url"])["bundle"]
    word = unique("Later")
    failed = fail(session, word)["url"]

    page.goto(failed)
    expect(
        page.get_by_role("heading", name=re.compile(r"An earlier crash, at \d\d-\d\d \d\d:"))
    ).to_be_visible()
    page.goto(crashed["url"])
    expect(page.get_by_role("region", name="Crash")).to_be_visible()
    expect(page.get_by_text("An earlier crash")).to_have_count(0)
    page.get_by_role("tab", name="Log").click()
    expect(page.locator("#log li").filter(has_text="FATAL EXCEPTION").last).to_be_in_viewport()
    page.get_by_role("tab", name="Overview").click()
    steps(page).filter(has_text=word).first.click()
    expect(page.get_by_role("tabpanel", name="Overview")).to_contain_text("ERR_EXPECTATION_FAILED")
    page.get_by_role("textbox", name="Comment").fill(remark := unique("Remark"))
    press(page, "Comment")
    expect(page.get_by_role("list", name="Comments")).to_contain_text(remark)
    [filed_under] = get(server, "failure list", search=remark)["failures"]
    assert word in filed_under["title"]
    page.goto("/sessions/")
    expect(page.locator(f"#{session.id}")).to_contain_text("1 crashed")


@pytest.mark.slow
@pytest.mark.parametrize(("theme", "width", "height"), [("light", 1280, 800), ("dark", 768, 1024)])
def test_the_viewer_shows_each_part_of_a_step_and_no_page_has_a_serious_finding(
    open_page, server, session, theme, width, height
):
    name = unique("lamp")
    shop_as_guest(session, name)
    failing = shop_as_guest(session, name, product="Amber Mug")
    page = open_page(server, color_scheme=theme, viewport={"width": width, "height": height})

    page.goto(failing["url"])
    expect(chosen(page)).to_contain_text("expect text")
    expect(page.get_by_role("img", name="At the failure")).to_be_visible()
    assert faults_of(page) == []
    page.get_by_role("group", name="Film strip").get_by_role("img", name="Step 6:").click()
    page.get_by_role("tab", name="Changes").click()
    expect(page.locator("#changes [data-sign='+']").filter(has_text="Checkout")).to_be_visible()
    assert faults_of(page) == []
    page.get_by_role("tab", name="Request").click()
    expect(page.get_by_role("tabpanel", name="Request")).to_contain_text('"ref": "id:cart"')
    page.get_by_role("tab", name="Log").click()
    expect(page.get_by_role("tabpanel", name="Log")).to_contain_text("CartActivity")
    page.get_by_role("tab", name="Inspector").click()
    expect(element(page, "Checkout")).to_be_visible()
    press(page, "Before")
    element(page, "Moss Planter").click()
    expect(page.locator("#details")).to_contain_text("Moss Planter")
    page.reload()
    expect(chosen(page)).to_contain_text("id:cart")

    page.get_by_role("link", name="Compare").click()
    expect(page.locator("[data-sign='-']").filter(has_text="Ocean Lamp")).to_be_visible()
    assert page.locator("#marked").evaluate("image => image.decode().then(() => image.naturalWidth)") > 400
    assert faults_of(page) == []
    for path in ("/failures/", "/traces/"):
        page.goto(path)
        assert faults_of(page) == [], path


def test_an_export_opens_with_no_server_and_an_archive_is_uploaded_and_markup_stays_text(
    page, server, session, phone, tmp_path
):
    phone.show(screen(label(MARKUP), button("</pre><script>alert(2)</script>")))
    session.do("trace start", label=MARKUP)
    phone.log(MARKUP, level="E")
    session.do("action tap", ref="role:button")
    bundle = finished_bundle(server, fail(session, f"no {MARKUP}")["url"])["bundle"]
    (tmp_path / "t.aea-trace.zip").write_bytes(stored(server, session.do("trace stop")["file"]))
    (tmp_path / "notes.zip").write_text("not a zip")

    page.goto("/traces/")
    page.get_by_label("Upload an archive").set_input_files(tmp_path / "notes.zip")
    expect(page.locator("#toasts")).to_contain_text("is not a zip file")
    page.get_by_label("Upload an archive").set_input_files(tmp_path / "t.aea-trace.zip")
    expect(chosen(page)).to_contain_text(f"no {MARKUP}")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.goto(bundle["url"])
    with page.expect_download() as downloading:
        page.get_by_label("Export").select_option("html")
    downloading.value.save_as(tmp_path / "report.html")

    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("details.step[data-state=failed]")).to_contain_text("expect text")
    drawn = Image.open(io.BytesIO(page.get_by_role("img", name="At the failure").screenshot())).convert("RGB")
    taken = picture(server, bundle["screenshot_file"]).resize(drawn.size)
    in_button = (drawn.width // 10, drawn.height // 5)
    assert drawn.getpixel(in_button) == pytest.approx(taken.getpixel(in_button), abs=8)
    assert min(taken.getpixel(in_button)) < 240
    assert page.locator("script, img:not([src^=data])").count() == 1
    assert [url for url in requested if url.startswith("http")] == []


@pytest.mark.slow
def test_a_long_trace_opens_on_its_failure_and_draws_only_the_steps_in_view(page, server, tmp_path):
    event = {"kind": "daemon_exchange", "timestamp": "2026-01-02T03:04:06Z", "path": "/actions/back"}
    events = [event | {"status_code": 500 if place == 5700 else 200} for place in range(1, 6501)]
    manifest = {"schema_version": 1, "trace_id": "tr-1", "started_at": event["timestamp"]}
    contents = {"manifest.json": json.dumps(manifest), "events.ndjson": "\n".join(map(json.dumps, events))}
    url = server.call("trace import", path=zipped(tmp_path / "long.zip", contents))["url"]

    page.goto(url)

    expect(chosen(page)).to_have_id("step-5700")
    expect(chosen(page)).to_be_in_viewport()
    assert steps(page).count() < 100
    page.keyboard.press("Home")
    expect(page.locator("#step-1200")).to_be_in_viewport()
    page.locator("#steps").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(page.locator("#step-6199")).to_be_in_viewport()
    page.get_by_role("link", name="Later steps").click()
    expect(chosen(page)).to_have_id("step-6200")


@pytest.mark.slow
def test_the_inbox_is_searched_as_one_types_and_an_unknown_link_has_a_way_back(page, server, session, phone):
    for number in range(200):
        phone.log(f"line {number}")
    wanted, other = unique("Needle"), unique("Hay")
    for word in (wanted, other):
        finished_bundle(server, fail(session, word)["url"])
    page.goto("/failures/")
    expect(page.get_by_role("row").filter(has_text=other)).to_be_visible()

    page.get_by_label("Search failures").press_sequentially(wanted[-8:])

    expect(page.locator("#failures tbody tr")).to_have_count(1)
    expect(page.get_by_label("Search failures")).to_be_focused()
    size = page.viewport_size
    on_a_phone(page)
    assert width_of(page.get_by_role("link", name=wanted)) > 280
    expect(page.get_by_role("link", name=re.compile(r"^All \d"))).to_be_in_viewport(ratio=1)
    page.set_viewport_size(size)
    page.get_by_role("link", name=wanted).click()
    expect(chosen(page)).to_contain_text(wanted)
    page.get_by_role("tab", name="Log").click()
    expect(page.locator("#log li").last).to_be_in_viewport()
    expect(page.locator("#log li").first).not_to_be_in_viewport()
    press(page, "Pin")
    expect(page.get_by_role("button", name="Pinned")).to_be_visible()
    page.goto(f"/sessions/{session.id}/")
    page.get_by_role("link", name="Review").click()
    expect(steps(page)).to_have_count(3)
    for path in ("/bundles/b-0000000000/", f"/traces/{session.id}/99/", "/review/pictures/nothing.png"):
        assert page.goto(path).status == 404
