"""The device wall, the list of sessions, and the pages for a request that is refused."""

import re

import pytest
from playwright.sync_api import expect

from devices.virtual import VirtualPhone
from tests.sessions_app.dashboard.pages import press, wait_until_live
from tests.support.scenes import SHOP
from tests.support.server import eventually

_BRIGHTNESS = """(image) => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(image, -4, -image.naturalHeight * 0.7);
  return context.getImageData(0, 0, 1, 1).data[0];
}"""


@pytest.mark.slow
def test_the_wall_follows_devices_as_they_come_change_and_go(page, rig):
    page.goto("/")
    wait_until_live(page)
    expect(page.get_by_text("Virtual, not Android")).to_be_visible()

    with VirtualPhone() as locked:
        locked.faults.unauthorized = True
        serial = f"127.0.0.1:{locked.listen()}"
        rig.adb.run("connect", serial)
        try:
            cards = page.get_by_role("listitem")
            expect(cards.filter(has_text=serial)).to_contain_text("accept the USB debugging prompt")
            ready = cards.filter(has_text=rig.serial)
            thumbnail = ready.locator("img")
            expect(thumbnail).to_be_visible()
            eventually(lambda: 0 < thumbnail.evaluate(_BRIGHTNESS) < 200)
            rig.phone.launch(SHOP)
            eventually(lambda: thumbnail.evaluate(_BRIGHTNESS) > 230)

            ready.get_by_role("link", name="Virtual Phone", exact=True).focus()
            session = rig.server.open_session(rig.serial)
            expect(ready).to_contain_text(f"{session.id} held by owner")
            expect(ready.get_by_role("link", name="Virtual Phone", exact=True)).to_be_focused()
        finally:
            rig.adb.disconnect(serial)

    manage = page.locator("#manage-device").get_attribute("href")
    rig.adb.disconnect(rig.serial)
    expect(ready).to_contain_text(re.compile(f"Absent.*{session.id}", re.S))
    page.once("dialog", lambda question: question.accept())
    press(page, "Release the device")
    expect(page.get_by_role("heading", name="No device is attached")).to_be_visible()
    expect(page.get_by_text("agentweb virtual run")).to_be_visible()

    page.goto(manage)
    expect(page.get_by_role("heading", name="The device is absent")).to_be_visible()
    rig.adb.run("connect", rig.serial)
    expect(page.get_by_role("heading", name=SHOP)).to_be_visible()
    rig.phone.launch("com.android.settings")
    rig.phone.rotate(1)
    eventually(lambda: page.locator("#mirror canvas").bounding_box()["width"] > 500)


def test_a_session_is_started_listed_and_stopped_from_the_pages(page, server, open_page):
    listing = open_page(server)
    listing.goto("/sessions/")
    page.goto("/")
    press(page, "Start a session")
    expect(page).to_have_url(re.compile(r"/sessions/s-\w+/$"))
    [opened] = server.call("session list")["sessions"]
    assert opened["url"] == page.url
    row = listing.get_by_role("row").filter(has_text=opened["session_id"])
    expect(row).to_contain_text("Open")

    server.call("action tap", ref="text:Nowhere", timeout_ms=0)
    page.get_by_role("button", name="Stop the session").dblclick()
    assert len(server.call("session list")["sessions"]) == 1
    press(page, "Press again to stop")
    expect(row).to_contain_text("Closed")
    expect(row).to_contain_text("1 failed")
    assert server.call("session list")["sessions"] == []


@pytest.mark.slow
def test_a_stranger_is_told_how_to_sign_in_and_learns_nothing(open_page, rig, session):
    page = open_page(rig.server, signed_in=False)
    for path in ("/", f"/sessions/{session.id}/", f"/sessions/{session.id}/generations/1", "/sessions/s-0/"):
        assert page.goto(path).status == 401
        # It has a form once any test has given a user a password, and that goes on to the same path.
        expect(page).to_have_title("Sign in · agentweb")
        assert session.id not in page.content().replace(f'name="next" value="{path}"', "")
    if not rig.team:
        assert "?token=" in rig.server.cli(*page.locator("main code").inner_text().split()[1:]).stdout


@pytest.mark.slow
def test_what_does_not_exist_is_a_page_with_a_way_back(page):
    for path in ("/sessions/s-00000000/", f"/devices/{10**30}/", "/<b>bold</b>"):
        assert page.goto(path).status == 404
        expect(page.get_by_role("link", name="Go to the devices")).to_be_visible()
    expect(page.get_by_role("heading")).to_contain_text("<b>bold</b>")
