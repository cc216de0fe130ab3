"""A toast is in no dump, and yet replies, steps and checks have it."""

import pytest
import uiautomator2

from tests.sessions_app.flows.support import passes
from tests.support.scenes import SHOP, calls
from tests.support.server import eventually

ONCE = {"timeout_ms": 1}


def toast_after(phone, background, method, text):
    """As an app does in answer to an input."""
    return background(lambda: (eventually(lambda: calls(phone, method)), phone.toast(text)))


def test_a_tap_that_only_toasts_has_an_effect(session, phone, background):
    phone.launch(SHOP)
    phone.faults.slow("click", after=0.2)
    toast_after(phone, background, "click", "Try again\nlater")

    said = session.text("action tap", ref="coords:20,2100", settle=True)

    assert 'Toast: "Try again\\nlater"' in said
    assert "no effect" not in said


@pytest.mark.slow
def test_checks_have_the_toasts_since_the_last_input(session, phone):
    session.do("action key", key="volume_up")
    phone.toast("Don’t wait: saved", seconds=0.01)
    first = session.do("expect toast", text="Don't wait")
    phone.toast("Sent", seconds=0.01)

    assert first["toasts"] == ["Don’t wait: saved"]
    assert session.do("expect exists", ref="text:Sent")["toasts"] == ["Sent"]
    assert "toast" in session.do("expect text", text="saved")["detail"]
    assert session("expect exists", ref="text:Sent id:send", **ONCE)["verdict"] == "failed"
    assert session("expect toast", text="Shop", **ONCE)["verdict"] == "failed"
    assert '"Sent"' in session("expect toast", text="Failed", **ONCE)["detail"]

    session.do("action key", key="volume_up")
    assert session("expect toast", text="Sent", **ONCE)["verdict"] == "failed"
    phone.toast("Sent")
    session.do("expect toast", text="Sent")


def test_a_toast_is_not_gone_while_it_shows(session, phone):
    phone.toast("Saved", seconds=60)
    session.do("expect toast", text="Saved")

    assert session("expect gone", ref="text:Saved", **ONCE)["verdict"] == "failed"
    assert session.do("ui snapshot")["toasts"] == ["Saved"]
    phone.android.notices.hide("Toast")
    session.do("expect gone", ref="text:Saved")


def test_a_screen_without_toasts_costs_no_call(session, phone):
    session.do("ui snapshot")
    session.do("action tap", ref="text:Shop", settle=True)
    session.do("expect text", text="Welcome")

    assert calls(phone, "getLastToast") == []


def test_a_restart_of_the_listener_leaves_a_missing_toast_undetermined(session, phone):
    session.do("action key", key="volume_up")
    phone.kill_automation()
    phone.toast("Saved")

    assert session("expect toast", text="Saved", **ONCE)["verdict"] == "undetermined"


def test_another_tools_server_is_asked_and_an_old_toast_is_no_answer_to_an_input(rig, phone):
    eventually(lambda: not phone.automation_running)
    other_tool = uiautomator2.connect(rig.adb.client.device(rig.serial))
    try:
        session = rig.server.open_session(rig.serial)
        session.do("ui snapshot")
        phone.toast("Earlier", seconds=0.01)
        pressed = session.do("action key", key="volume_up")

        assert "toasts" not in pressed.json
        assert '"Earlier"' in pressed["warning"]
        assert session("expect toast", text="Earlier", **ONCE)["verdict"] == "failed"
        phone.toast("Later")
        session.do("expect toast", text="Later")
    finally:
        rig.server.close_sessions()
        other_tool.stop_uiautomator(wait=False)


def test_a_flow_verifies_a_toast(session, phone, background):
    toast_after(phone, background, "pressKeyCode", "Volume is locked")

    passes(session, 'key volume_up\nverify toast "is locked"')


@pytest.mark.slow
def test_the_steps_page_shows_a_toast_as_text_and_masked(session, phone, open_page):
    phone.launch(SHOP)
    session.do("action set-text", ref="id:password", text="toasted-secret")
    phone.toast("<b>toasted-secret</b> is wrong")
    session.do("expect toast", text="is wrong")
    phone.toast("<i>toasted-secret</i> is short", seconds=60)
    session.do("expect toast", text="is short")
    url = session("wait toast", text="Welcome", **ONCE)["url"]

    page = open_page(session.server)
    page.goto(url)

    note = page.locator("#overview-content .note", has_text="is short").last.inner_text()
    assert note.startswith("Toast <i>")
    assert "toasted-secret" not in page.content()
