"""Checks of a state or a count, and setting a slider."""

from tests.support.scenes import button, label, screen, view

SEEK_BAR = "android.widget.SeekBar"


def test_a_label_is_as_enabled_as_its_button_and_only_what_shows_is_counted(session, phone):
    rows = [button("Add", (40, top, 1040, top + 140)) for top in (600, 800, 2500)]
    phone.show(screen(view((0, 150, 1080, 350), label("Pay"), clickable=True, enabled=False), *rows))

    def verdict(check, ref, **fields):
        return session(f"expect {check}", ref=ref, timeout_ms=1, **fields)["verdict"]

    states = [
        verdict("state", ref, state=state)
        for ref in ("text:Pay", "text:Add")
        for state in ("enabled", "disabled")
    ]
    assert states == ["failed", "passed", "passed", "failed"]
    session.do("expect count", ref="text:Add", count=2)
    session.do("expect count", ref="text:Add || text:Pay || role:button text:Add", at_least=3, at_most=3)
    session.do("expect count", ref="text:Nothing", count=0)
    wrong = [{"count": 3}, {"count": 1}, {"at_least": 3}, {"at_most": 1}]
    assert {verdict("count", "text:Add", **fields) for fields in wrong} == {"failed"}
    assert session("expect count", ref="text:Add", at_least=0).code == "ERR_EXPECTATION_REQUIRED"
    phone.sleep()
    assert verdict("count", "text:Add", at_most=5) == "undetermined"


def test_a_slider_is_set_to_a_value_or_a_place(session, phone):
    session.do("app intent", action="android.settings.SOUND_SETTINGS")
    volumes = phone.android.settings["system"]

    slid = session.do("action slide", ref='desc:"Media volume"', value="19")
    assert (volumes["volume_music"], slid["value"]) == ("19", "19.0")
    session.do("action slide", ref='desc:"Media volume"', value="20%")
    session.do("action slide", ref='desc:"Alarm volume"', value="100%")
    assert (volumes["volume_music"], volumes["volume_alarm"]) == ("5", "7")
    beyond = session("action slide", ref='desc:"Alarm volume"', value="8")
    assert (beyond.code, "now at 7.0" in beyond.error["message"]) == ("ERR_ACTION_FAILED", True)


def test_a_slider_that_does_not_move_or_tell_is_no_success(session, phone):
    sliders = [
        view((40, 400, 1040, 526), kind=SEEK_BAR, text="3.0", resource_id="stuck"),
        view((40, 600, 1040, 726), kind=SEEK_BAR, resource_id="silent"),
    ]
    phone.show(screen(label("Volume"), *sliders))

    assert session("action slide", ref="text:Volume", value="5").code == "ERR_BLOCKED_INPUT"
    assert (session("action slide", ref="id:silent", value="5").exit_code, phone.inputs) == (3, [])
    assert session("action slide", ref="id:stuck", value="50%").code == "ERR_ACTION_FAILED"
    assert "does not report" in session.do("action slide", ref="id:silent", value="50%")["warning"]
