"""A page offers only what will work for the person who looks at it, on the device that it shows."""

import re
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devices.virtual import VirtualPhone
from tests.agentweb.accounts.support import device_id
from tests.sessions_app.dashboard.pages import element, press, signed_in_as, wait_until_live, watch
from tests.support.needs import program
from tests.support.people import member
from tests.support.scenes import button, screen, tapped
from tests.support.server import AGENTWEB

PAY = screen(button("Pay"))
_INPUT_SENT_FOR_A_KEY = """(canvas) => {
  const sent = [];
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = (message) => sent.push(JSON.parse(message));
  canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  WebSocket.prototype.send = send;
  return sent.map((message) => message.command);
}"""


@pytest.mark.slow
def test_another_operator_is_told_who_holds_the_device_and_can_start_once_that_lapses(
    open_page, server, session, phone
):
    phone.show(PAY)
    other = member(server, "operator")
    page = signed_in_as(other, open_page, timezone_id="Asia/Kathmandu")
    page.goto("/")
    wait_until_live(page)
    assert page.locator("#mirror canvas").evaluate(_INPUT_SENT_FOR_A_KEY) == []
    [listed] = server.call("device list")["devices"]
    until = datetime.fromisoformat(listed["holder"]["lapses_at"]).astimezone(timezone(timedelta(hours=5.75)))
    assert "held by owner until " in server.call("device list", as_text=True).text
    held = f"held by owner until {until:%H:%M}"
    expect(page.get_by_role("link", name="Watch the session")).to_contain_text(held)
    form = page.context.new_page()
    form.goto("/flows/run/")
    expect(form.locator("#flow-device option:disabled")).to_contain_text(held)
    expect(form.locator("#flow-run")).to_be_disabled()
    watch(page, session)
    summary = page.locator("#session-summary")
    expect(summary).to_contain_text(held)
    element(page, "Pay").click()
    expect(page.locator("#details .pairs")).to_be_visible()
    for name in ("Take over", "Stop the session", "Start a session", "Back", "Rotate", "Tap"):
        expect(page.get_by_role("button", name=name, exact=True)).to_have_count(0)
    page.get_by_role("tab", name="Debugger").click()
    expect(page.locator("#debug-notice")).to_contain_text("owner has this session")
    expect(page.locator("#debug-attach")).to_be_hidden()
    expect(page.locator("#debug-demo")).to_contain_text("agentweb virtual run --java")
    page.get_by_role("tab", name="Record").click()
    expect(page.locator("#record-hint")).to_contain_text("once the device and its session are yours")
    expect(page.locator("#record-toggle")).to_be_hidden()
    manage = page.context.new_page()
    manage.goto(page.get_by_role("link", name="Apps and files").get_attribute("href"))
    expect(manage.locator("#held")).to_contain_text("held by owner until")
    expect(manage.get_by_role("button", name="Its files")).to_be_visible()
    changing = manage.get_by_text(re.compile("^(Install an APK|Upload here|Launch|Uninstall)$"))
    expect(changing.filter(visible=True)).to_have_count(0)
    expect(manage.locator(".switch:enabled")).to_have_count(0)

    server.rows("update devices_lease set expires_at = '2000-01-01 00:00:00'")
    expect(summary).to_contain_text("Idleleft by owner, so the device is free")
    press(page, "Start a session")
    expect(summary).to_contain_text(f"held by {other.name} until")
    expect(page.get_by_role("button", name="Stop the session")).to_be_visible()
    expect(changing.filter(visible=True)).to_have_count(4)
    expect(form.locator("#flow-run")).to_be_enabled()
    expect(manage.get_by_role("switch", name="Wi-Fi")).to_be_enabled()
    page.goto(f"/sessions/{session.id}/")
    expect(summary).to_have_text(f"{session.id}Closed")


@pytest.mark.slow
def test_a_copied_command_reaches_its_own_device_though_the_only_session_is_on_another(page, rig, phone):
    program("curl")
    server = rig.server
    path = f"{Path(AGENTWEB).parent}:{server.env['PATH']}"
    env = server.env | {"PATH": path, "AGENTWEB_TOKEN": server.token, "no_proxy": "*"}
    with VirtualPhone() as other:
        serial = rig.adb.connect(other.listen())
        try:
            server.wait_for_device(serial)
            server.open_session(serial)
            for each in (phone, other):
                each.show(PAY)
            page.goto(f"/devices/{device_id(server, rig.serial)}/")
            element(page, "Pay").click()
            copies = [page.get_by_role("button", name=f"Copy as {name}").first for name in ("CLI", "curl")]
            for line in [copy.get_attribute("data-copy") for copy in copies]:
                subprocess.run(["sh", "-c", line], env=env, stdin=subprocess.DEVNULL, check=True)
            assert (tapped(phone), other.inputs) == (["Pay", "Pay"], [])
        finally:
            server.close_sessions()
            rig.adb.disconnect(serial)
            server.wait_for_device(serial, None)
