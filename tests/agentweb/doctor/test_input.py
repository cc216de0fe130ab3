"""`agentweb doctor --input`."""

import json

import pytest

from agentweb.doctor.settings_app import plain_row, search_control
from devices.screen import read_screen
from devices.virtual import VirtualPhone
from tests.support import needs
from tests.support.scenes import SHOP, label, scene, tapped, view, window

pytestmark = pytest.mark.alone

SETTINGS = "com.android.settings"
INPUT_CHECKS = ("tap", "typing", "swipe", "put back")


def doctor(server, serial):
    ran = server.cli("doctor", "--json", "--device", serial, "--input")
    result = json.loads(ran.stdout)
    findings = {finding["check"]: finding for finding in result["findings"]}
    assert ran.returncode == (not result["healthy"])
    return [findings[check]["level"] for check in INPUT_CHECKS], findings, result["report"]


def test_a_swipe_is_timed_and_the_app_in_front_comes_back(rig, server):
    with VirtualPhone(instant=False) as phone:
        serial = rig.adb.connect(phone.listen())
        try:
            # Its Settings scrolls only on its side, where every row in view has a switch.
            phone.rotate(1)
            phone.launch(SHOP)
            settings, in_front = json.dumps(phone.android.settings), phone.foreground

            levels, findings, report = doctor(server, serial)
        finally:
            rig.adb.disconnect(serial)

        assert (json.dumps(phone.android.settings), phone.foreground) == (settings, in_front)
        assert [each.effect for each in phone.inputs if each.kind == "swipe"] == ["scroll", "scroll"]
    assert (levels[0], levels[1], levels[3]) == ("note", "note", "ok")
    assert "A swipe of 1200 ms took" in findings["swipe"]["message"]
    assert "(API 34), the virtual phone" in report
    assert serial not in report


def test_the_search_of_a_real_settings_page_is_tapped_filled_and_cleared(rig, server, phone):
    home = (needs.captures() / "screens" / "settings-home-u2.xml").read_text()
    field = view((150, 150, 1000, 290), kind="android.widget.EditText", hint="Search", focused=True)
    phone.faults.answer("am start", "Status: ok\n")
    phone.show(home, scene(window(field, package="com.google.android.settings.intelligence")))

    levels, _, _ = doctor(server, rig.serial)

    assert levels[:2] == ["ok", "ok"]
    assert tapped(phone) == ["search_action_bar"]
    assert [each.text for each in phone.inputs if each.kind == "text"] == ["zq Grüße 世界", ""]
    assert not phone.foreground.startswith(SETTINGS)


@pytest.mark.slow
def test_a_phone_that_refuses_input_is_a_problem_and_is_still_put_back(rig, server, phone):
    phone.launch(SHOP)
    phone.faults.may_not_inject = True

    levels, findings, report = doctor(server, rig.serial)

    assert (levels[0], levels[3]) == ("problem", "ok")
    assert "Security settings" in findings["tap"]["fix"]
    assert "✗ tap" in report
    assert phone.foreground.startswith(SHOP)


@pytest.mark.slow
def test_without_a_search_a_row_is_tapped(rig, server, phone):
    levels, _, _ = doctor(server, rig.serial)

    assert (levels[0], phone.inputs[0].element.texts[0]) == ("ok", "About phone")


def test_a_locked_phone_gets_no_input(rig, server, phone):
    phone.sleep(pin="1234")

    levels, _, _ = doctor(server, rig.serial)

    assert (levels[0], phone.inputs) == ("problem", [])


def test_nothing_with_a_switch_is_chosen_whatever_it_is_called():
    def row(top, *more, **attributes):
        title = label("Zeile", (40, top, 600, top + 100), resource_id="android:id/title")
        return view((0, top, 1080, top + 150), title, *more, clickable=True, **attributes)

    switch = view((900, 620, 1040, 730), kind="android.widget.Switch", checkable=True)
    page = read_screen(scene(window(row(200), row(400), row(600, switch, resource_id="a:id/voice_search"))))

    assert (search_control(page), plain_row(page).bounds.top) == (None, 400)
