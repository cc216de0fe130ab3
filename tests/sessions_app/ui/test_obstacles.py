"""The keyboard, a system dialog and the lock: nothing behind them is there, gone or touched."""

import pytest

from tests.support.scenes import SHOP, tapped
from tests.support.server import Session

ONCE = {"timeout_ms": 1}


def test_a_button_under_the_keyboard_is_not_gone_and_every_miss_names_the_keyboard(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    session.do("action set-text", ref="id:full_name", text="Ada")

    assert session("expect gone", ref="id:place_order", **ONCE)["verdict"] == "undetermined"
    for command in ("expect gone", "expect exists", "action tap", "action scroll-to"):
        error = session(command, ref="id:place_order", timeout_ms=100).error
        assert "keyboard" in error["message"], command
        assert "keyboard dismiss" in error["remediation"], command
    assert "keyboard dismiss" in session("ui find", ref="id:place_order").error["remediation"]


def test_what_was_last_seen_above_the_keyboard_can_be_gone(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    session.do("action set-text", ref="id:full_name", text="Ada")
    session.do("action set-text", ref="id:full_name", text="Grace")

    session.do("expect gone", ref="text:Ada")


def test_a_page_that_made_room_for_the_keyboard_gives_a_verdict_and_names_it(session, phone):
    phone.launch(SHOP)
    session.do("action tap", ref="id:email")

    failed = session("expect text", text="Products", **ONCE)

    assert failed["verdict"] == "failed"
    assert "keyboard" in failed["detail"]
    assert "keyboard" in session.text("ui find", ref="text:Products")


@pytest.mark.parametrize(("dialog", "named"), [("anr", "Not Responding"), ("permission", "Allow Shop")])
def test_nothing_beneath_a_system_dialog_is_there_gone_or_tapped(session, phone, dialog, named):
    phone.launch(SHOP, ".AccountActivity")
    beneath = "coords:{},{}".format(*phone.elements("sign_out")[0].bounds.center)
    if dialog == "anr":
        phone.faults.anr = SHOP
    else:
        session.do("action tap", ref="id:scan")
    phone.clear_records()

    checks = [
        session(f"expect {how}", ref=ref, **ONCE)
        for how in ("exists", "gone")
        for ref in ("id:sign_out", "id:unseen")
    ]
    taps = [session("action tap", ref=ref, timeout_ms=0) for ref in ("id:sign_out", "id:unseen", beneath)]

    assert [check["verdict"] for check in checks] == ["undetermined"] * 4
    assert all(named in answer.error["message"] for answer in checks + taps)
    assert phone.inputs == []


def test_force_taps_a_point_on_a_prompt(session, phone):
    phone.launch(SHOP, ".AccountActivity")
    session.do("action tap", ref="id:scan")
    x, y = phone.elements("permission_allow_one_time_button")[0].bounds.center

    session.do("action tap", ref=f"coords:{x},{y}", force=True)

    assert tapped(phone)[-1] == "Only this time"
    session.do("expect gone", ref="text:Only this time")


def test_the_app_that_hangs_is_not_in_front(session, phone):
    phone.launch(SHOP)
    phone.faults.anr = SHOP

    assert session("expect current-app", package=SHOP)["verdict"] == "undetermined"


def test_a_sleeping_or_locked_phone_proves_nothing_and_its_hints_open_it(session, phone):
    phone.launch(SHOP)
    phone.sleep()
    for state, key in (("asleep", "wakeup"), ("locked", "menu")):
        hint = f"`action key {key}`"
        header = session.text("ui snapshot").split("\n")[1]
        checks = [
            session("expect gone", ref="id:sign_in", **ONCE),
            session("expect text", text="Welcome", **ONCE),
            session("expect toast", text="Welcome", **ONCE),
            session("expect activity", activity="Main", **ONCE),
            session("wait idle", timeout_ms=100),
        ]
        taps = [session("action tap", ref=ref, timeout_ms=0) for ref in ("id:sign_in", "coords:540,1200")]

        assert state in header
        assert hint in header
        assert {check["verdict"] for check in checks} == {"undetermined"}
        for answer in checks + taps:
            assert state in answer.error["message"]
            assert hint in answer.error["remediation"]
        session.do("action key", key=key)

    assert tapped(phone) == []
    session.do("expect exists", ref="id:sign_in")


def test_keys_and_text_are_not_sent_to_a_sleeping_phone_and_a_launch_names_it(session, phone):
    phone.launch(SHOP)
    session.do("action tap", ref="id:email")
    phone.sleep(lock=False)
    phone.clear_records()

    for answer in (session("action key", key="enter"), session("action type", text="ada", timeout_ms=0)):
        assert answer.error["context"]["reason"] == "asleep"
    assert phone.inputs == []


@pytest.mark.parametrize(
    ("command", "fields"), [("app launch", {"package": SHOP}), ("app deeplink", {"uri": "shop://cart"})]
)
def test_a_start_behind_the_lock_is_a_failure(session, phone, command, fields):
    phone.sleep()

    answer = session(command, **fields)

    assert (answer.code, answer.error["context"]["reason"]) == ("ERR_LAUNCH_FAILED", "asleep")
    assert "action key wakeup" in answer.error["remediation"]


def test_a_search_does_not_swipe_the_lock_screen(session, phone):
    phone.launch(SHOP)
    phone.sleep()
    session.do("action key", key="wakeup")
    phone.clear_records()

    answer = session("action scroll-to", ref="id:guest")

    assert answer.error["context"]["reason"] == "locked"
    assert phone.inputs == []


def test_a_hung_app_is_neither_idle_nor_launched_and_each_hint_is_about_its_dialog(session, phone):
    phone.launch(SHOP)
    phone.faults.anr = SHOP

    for answer in (
        session("expect idle", timeout_ms=400),
        session("expect idle", timeout_ms=400, quiet_ms=50),
        session("expect exists", ref="id:guest", **ONCE),
        session("expect activity", activity="MainActivity", **ONCE),
        session("app launch", package=SHOP),
    ):
        assert answer.error["context"]["reason"] == "dialog"
        assert answer.error["remediation"].startswith("Answer")


@pytest.mark.parametrize("lock", [True, False])
def test_a_session_wakes_a_phone_that_has_no_pin(rig, phone, lock):
    phone.sleep(lock)

    rig.server.open_session(rig.serial).do("expect text", text="Shop", **ONCE)


def test_a_lock_with_a_pin_is_left_alone_and_its_keys_can_be_tapped(rig, phone):
    phone.sleep(pin="7")

    started = rig.server.call("session start", device_serial=rig.serial)
    assert "locked" in started["warning"]
    assert phone.inputs == []

    session = Session(rig.server, started["session_id"])
    session.do("action key", key="wakeup")
    session.do("action key", key="menu")
    for key in ("id:key7", "id:key_enter"):
        session.do("action tap", ref=key)
    assert not phone.locked
