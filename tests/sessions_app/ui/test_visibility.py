"""What a person cannot see passes no check and takes no tap, through the real adb and a real screenshot."""

import pytest

from devices.virtual.ui.saved import load_screen
from tests.devices.screen.dumps import CAPTURES, needs_captures
from tests.support.scenes import FULL, SHOP, button, calls, label, screen, tapped, view

SOON = {"timeout_ms": 100}
SENTENCE = label("Already have an account with us? Sign in", clickable=True)


def test_a_drawer_and_a_stacked_page_of_the_shop_hide_what_is_under_them(session, phone):
    phone.launch(SHOP, ".HelpActivity")
    session.do("action tap", ref="id:topics")
    assert session("expect exists", ref="id:contact", **SOON)["verdict"] == "failed"
    assert "drawer" in session("action tap", ref="id:contact", **SOON).error["message"]
    assert session.do("ui find", ref="id:contact")["count"] == 0
    assert session.do("ui get", ref="id:contact", attribute="visibility")["value"] == "hidden"

    session.do("action back")
    session.do("action tap", ref="text:Continue")
    assert session("expect gone", ref="id:contact")["verdict"] == "passed"
    session.do("action tap", ref="text:Continue")
    assert phone.inputs[-1].element.resource_id.endswith("/done")


def test_a_screenshot_is_taken_only_for_what_lies_under_another_layer(session, phone):
    phone.show(screen(view(FULL, button("Pay")), view(FULL, label("Offline", (40, 2000, 1040, 2100)))))
    assert session("expect text", text="Offline")["verdict"] == "passed"
    assert not calls(phone, "screencap")
    session.do("action tap", ref="text:Pay")
    assert len(calls(phone, "screencap")) == 1
    assert tapped(phone) == ["Pay"]


def test_a_link_in_a_sentence_needs_a_point_within_it(session, phone):
    phone.show(screen(SENTENCE))
    answer = session("action tap", ref='text-contains:"Sign in"')
    assert answer.error["context"]["reason"] == "part_of_text"
    assert session("action tap", ref="coords:5,5", at="90,50").code == "ERR_INVALID_REQUEST"
    assert session("action tap", ref='text-contains:"Sign in"', at="101,50").code == "ERR_INVALID_REQUEST"
    assert phone.inputs == []
    assert session.do("action tap", ref='text-contains:"Sign in"', at="90,50")["points"] == [[939, 250]]


def test_a_point_within_an_element_is_refused_where_another_control_lies(session, phone):
    phone.show(screen(SENTENCE, button("Close", (900, 200, 1040, 300))))
    answer = session("action tap", ref='text-contains:"Sign in"', at="95,50")
    assert 'button "Close" is at that point' in answer.error["message"]
    assert phone.inputs == []


@pytest.mark.slow
@needs_captures
def test_real_screens_with_their_pictures(session, phone):
    phone.android.show([load_screen(CAPTURES / "screens" / "react-native-qr-form.xml")])
    assert session("expect state", ref="role:textfield", text="Paste live QR", **SOON)["verdict"] == "failed"
    phone.android.show([load_screen(CAPTURES / "screens" / "keyboard-gboard-compose-todo-u2.xml")])
    assert session("expect text", text="May 17", **SOON)["verdict"] == "failed"
    assert session("expect text", text="Priority", **SOON)["verdict"] == "passed"
