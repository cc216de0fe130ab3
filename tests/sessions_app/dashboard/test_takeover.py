"""A person takes the device from the agent, and gives it back."""

import signal

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import click_again, on_page, press, steps, wait_until_live, watch
from tests.support.scenes import button, screen, tapped
from tests.support.server import eventually

SCENE = screen(button("Agent's"), button("Person's", (40, 600, 1040, 740)))
# While `isCut` is set, an open socket carries nothing and does not close, and a new one is refused.
CUTTABLE_SOCKETS = """window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(window.isCut ? new URL("/ws/sessions/s-00000000/", url) : url);
    this.addEventListener("message", (event) => window.isCut && event.stopImmediatePropagation());
  }
  send(data) { window.isCut || super.send(data); }
  close() { window.isCut || super.close(); }
}"""


def agent_taps(session):
    return session("action tap", ref='text:"Agent\'s"')


def take_over(page):
    press(page, "Take over")
    expect(page.get_by_text("You have control.")).to_be_visible()
    click_again(page)


def test_the_agents_input_waits_for_the_hand_back_while_its_reads_go_on(page, session, phone):
    phone.show(SCENE)
    page.add_init_script(CUTTABLE_SOCKETS)
    watch(page, session)
    take_over(page)

    refused = agent_taps(session)
    assert (refused.code, refused.exit_code) == ("ERR_CONTROL_TAKEN", 3)
    assert refused.error["context"] == {"holder": "owner", "retryable": True, "input_sent": False}
    assert "owner" in refused.error["message"]
    session.do("ui snapshot")
    session.do("expect exists", ref="role:button nth:1")
    expect(steps(page).filter(has_text="has taken over")).to_be_visible()

    page.mouse.click(*on_page(page, 540, 670))
    eventually(lambda: tapped(phone) == ["Person's"])
    press(page, "Hand back")
    expect(page.get_by_text("You have control.")).to_be_hidden()
    assert agent_taps(session).code is None
    assert tapped(phone) == ["Person's", "Agent's"]

    take_over(page)
    page.evaluate("window.isCut = true")
    expect(page.get_by_text("this page is out of date")).to_be_visible()
    expect(page.get_by_text("You have control.")).to_be_hidden()
    eventually(lambda: "taken_over_by" not in session.server.call("device list").text)
    session.do("action back")
    page.evaluate("window.isCut = false")
    expect(steps(page).last).to_contain_text("action back")
    expect(page.get_by_text("this page is out of date")).to_be_hidden()


@pytest.mark.slow
def test_control_shows_on_other_pages_and_ends_only_with_the_page_that_took_it(page, session, phone):
    phone.show(SCENE)
    watch(page, session)
    take_over(page)
    other = page.context.new_page()
    other.goto(f"/sessions/{session.id}/")
    expect(other.get_by_text("You have control in another tab.")).to_be_visible()
    other.goto("/")
    expect(other.get_by_text("owner has taken over")).to_be_visible()
    assert agent_taps(session).code == "ERR_CONTROL_TAKEN"

    page.close()
    expect(other.get_by_text("owner has taken over")).to_be_hidden()
    assert agent_taps(session).code is None


@pytest.mark.slow
def test_control_lapses_when_the_server_dies_and_the_page_says_so_and_comes_back(own_rig, open_page):
    server = own_rig.server.start()
    server.wait_for_device(own_rig.serial)
    session = server.open_session(own_rig.serial)
    own_rig.phone.show(SCENE)
    page = open_page(server)
    watch(page, session)
    take_over(page)

    port = server.url.rpartition(":")[2]
    server.stop(signal.SIGKILL)
    expect(page.get_by_text("this page is out of date")).to_be_visible()
    expect(page.get_by_text("You have control.")).to_be_hidden()
    # As if that long had passed.
    server.rows("update devices_control set expires_at = datetime(expires_at, '-8 seconds')")
    server.start(port=port)
    server.wait_for_device(own_rig.serial)
    assert agent_taps(session).code is None

    expect(page.get_by_text("this page is out of date")).to_be_hidden()
    expect(page.get_by_role("button", name="Take over")).to_be_enabled()
    expect(steps(page).last).to_contain_text("tapped")
    expect(steps(page).filter(has_text="session start")).to_have_count(1)
    wait_until_live(page)
