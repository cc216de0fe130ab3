import json
import re

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import element, faults_of, on_a_phone, press, watch, width_of
from tests.sessions_app.flows.support import passes, run, written
from tests.support.scenes import button, label, screen, tapped
from tests.traces.support import unique


def test_a_run_is_followed_step_by_step_and_cancelled(page, session, phone, background):
    name = unique("<b>live") + ".aea"
    page.goto("/flows/")
    script = "wait text First timeout_ms=60000\nwait text Second timeout_ms=60000\nback"
    running = background(run, session, script, source_name=name)

    page.locator("#runs").get_by_role("link", name=name).click()
    expect(page.locator("#step-1")).to_have_attribute("data-state", "running")
    phone.show(screen(label("First")))
    expect(page.locator("#step-1")).to_have_attribute("data-state", "passed")
    press(page, "Cancel the run")

    expect(page.locator("#step-3")).to_have_attribute("data-state", "not run")
    expect(page.locator(".run-title")).to_have_text(f"{name}Cancelled")
    assert (running.result().exit_code, phone.inputs) == (3, [])


@pytest.mark.slow
def test_a_flows_history_leads_to_its_failure_and_its_repair(open_page, server, session, phone):
    page, name = (
        open_page(server, color_scheme="dark", viewport={"width": 768, "height": 1024}),
        unique("a&b") + ".aea",
    )
    script = "tap text:Pay timeout_ms=0\nverify exists role:button"
    phone.show(screen(button("Pay")))
    passes(session, script, source_name=name)
    phone.show(screen(button("Buy")))
    failed = run(session, script, source_name=name)

    page.goto("/flows/")
    assert faults_of(page) == []
    page.locator("#flows").get_by_role("link", name=name).click()
    expect(page.get_by_role("img", name="Oldest first: passed, failed")).to_be_visible()
    page.get_by_role("link", name=failed["run_id"]).click()
    expect(page.locator(".repair code")).to_have_text("text:Buy")
    assert faults_of(page) == []
    on_a_phone(page)
    assert width_of(page.locator("#run-heading header")) > 300
    page.get_by_role("link", name="Open the failure").click()

    expect(page).to_have_url(failed["failure"]["url"])


@pytest.mark.slow
def test_the_pages_give_a_suite_the_verdicts_of_its_junit_report(page, server, phone, tmp_path):
    folder = tmp_path / unique("flows")
    for name in "ab":
        (folder / name).mkdir(parents=True)
    written(folder / "a", smoke_aea="wait text Unicorn timeout_ms=1")
    written(folder / "b", smoke_aea="wait text Ready timeout_ms=1")
    spoilt = written(folder, spoilt_aea="wait text Reset")
    phone.show(screen(button("Reset")), screen(label("Ready")))
    assert server.call("task script run", script="wait text Reset", source_name=spoilt).exit_code == 0
    written(folder, spoilt_aea="bakc", new_aea="<b>", reset_ad="press label=reset")
    written(folder, again_aea="# @reset reset.ad\nwait text Ready timeout_ms=1")

    ran = server.cli("task", "test", str(folder / "again.aea"), str(folder), "--retries", "1", "--json")

    verdicts = {
        "again": "Flaky",
        "a/smoke": "Failed",
        "b/smoke": "Passed",
        "spoilt": "Invalid",
        "new": "Invalid",
    }
    page.goto(json.loads(ran.stdout)["url"])
    expect(page.locator(".counts")).to_have_text("1 failed 2 invalid 1 flaky 1 passed")
    assert faults_of(page) == []

    def cells(table, name):
        return page.locator(f"{table} tr").filter(has_text=f"{folder}/{name}.aea").get_by_role("cell")

    for name, verdict in verdicts.items():
        expect(cells("#cases", name).nth(1)).to_have_text(verdict)
    page.get_by_role("link", name="Flows", exact=True).click()
    for name, verdict in verdicts.items():
        expect(cells("#flows", name).nth(1)).to_have_text(verdict)
    expect(cells("#flows", "again")).to_contain_text(["1 of 1", "100%"])
    expect(cells("#flows", "spoilt").nth(3)).to_have_text("1 of 2")
    cells("#flows", "spoilt").get_by_role("link").click()
    expect(page.locator("#why")).to_contain_text("bakc")

    # It runs again with the text that it included then, and pushes its file again.
    parts = {"part_aea": "file push note.txt --remote /sdcard/note.txt", "note_txt": "carried"}
    carrying = written(folder, carrying_aea="include part.aea", **parts)
    page.goto(json.loads(server.cli("task", "run", carrying, "--json").stdout)["url"])
    (folder / "part.aea").unlink()
    phone.android.files.place("/sdcard/note.txt", b"spoilt")
    page.get_by_role("link", name="Run again").click()
    press(page, "Run")
    expect(page.locator(".run-title")).to_contain_text("Passed")
    assert phone.android.files.find("/sdcard/note.txt").data == b"carried"


@pytest.mark.slow
def test_a_flow_is_recorded_run_with_variables_and_run_again(page, server, session, phone):
    def show_till():
        phone.show(screen(button("Pay")), screen(label("Paid")))

    show_till()
    name = unique("till")
    watch(page, session)
    page.get_by_role("tab", name="Record").click()
    page.get_by_label("The flow's name").fill(name)
    press(page, "Start recording")
    expect(page.locator("#record-toggle")).to_have_text("Stop recording")
    element(page, "Pay").click()
    press(page, "Tap")
    expect(page.locator("#record-script")).to_contain_text("tap text:Pay")
    element(page, "Paid").click()
    expect(page.locator("#record-chosen")).to_contain_text("Paid")
    press(page, "Check that it is shown")
    expect(page.locator("#record-script")).to_contain_text("verify exists text:Paid")
    # No field has the focus, so a script cannot say where this went.
    page.locator("#mirror canvas").press("a")
    press(page, "Do without")
    expect(page.locator("#record-script")).to_contain_text("is left out")
    press(page, "Stop recording")
    with page.expect_download() as saved:
        press(page, "Download")
    assert saved.value.suggested_filename == f"{name}.aea"
    assert saved.value.path().read_text() == page.locator("#record-script").text_content()
    page.get_by_role("link", name="Run it").click()

    flow = page.get_by_role("textbox", name="Flow", exact=True)
    expect(flow).to_have_value(re.compile(r"tap text:Pay\nverify exists"))
    script = flow.input_value().replace("text:Pay", 'text:"${BUTTON}"')
    flow.fill("bakc")
    press(page, "Run")
    expect(page.locator("#flow-fault")).to_contain_text(f"{name}.aea:1")
    page.get_by_label("Choose a file").set_input_files(
        {"name": "till.aea", "mimeType": "text/plain", "buffer": script.encode()}
    )
    page.get_by_label("BUTTON").fill("Pay")
    expect(flow).to_have_value(script)
    # What is pasted gets its fields too, and the others keep their values.
    flow.fill(script + '\nexpect gone text:"${TOKEN}"')
    expect(page.get_by_label("TOKEN")).to_have_attribute("type", "password")
    expect(page.get_by_label("BUTTON")).to_have_attribute("type", "text")
    secret = unique("hush")
    for _ in range(2):
        expect(page.get_by_label("BUTTON")).to_have_value("Pay")
        assert secret not in page.content()
        page.get_by_label("TOKEN").fill(secret)
        show_till()
        press(page, "Run")
        expect(page.locator(".run-title")).to_have_text(f"{name}Passed")
        page.get_by_role("link", name="Run again").click()

    expect(page.get_by_label("BUTTON")).to_have_value("Pay")
    assert tapped(phone) == ["Pay"] * 3
    assert faults_of(page) == []
