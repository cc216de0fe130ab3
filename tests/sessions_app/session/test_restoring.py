"""A flow and a session leave the device's settings as they found them, however they end."""

import signal

import pytest

from tests.support.server import eventually

SHOP = "dev.agentweb.shop"


@pytest.fixture
def outside(rig, server):
    """Runs a command before any session is open."""
    yield lambda command, **fields: server.call(command, serial=rig.serial, **fields)
    rig.phone.faults.clear()
    server.call("device restore", serial=rig.serial)


def font_scale(phone):
    return float(phone.android.settings["system"]["font_scale"])


def is_offline(phone):
    return phone.android.is_on("airplane_mode_on")


def test_a_session_puts_back_its_own_and_what_was_set_outside_stays(rig, server, phone, outside):
    outside("device set font_scale", scale=1.15)
    session = server.open_session(rig.serial)
    session.do("device set airplane_mode", state="on")
    # The device's first value, which must not pass for "nothing to put back".
    session.do("device set font_scale", scale=1)
    session.do("device set locale", locale="PT_br,ar", package=SHOP)
    session.do("app reset", package=SHOP)
    assert phone.android.packages[SHOP].locales == ("pt-BR", "ar")

    session.do("session stop")

    assert (is_offline(phone), phone.wifi, font_scale(phone)) == (False, True, 1.15)
    assert phone.android.packages[SHOP].locales == ()
    assert outside("device restore")["restored"] == {"font_scale": "1"}


@pytest.mark.parametrize(("first_to_stop", "meanwhile"), [(0, 2), (1, 1.5)])
def test_of_two_sessions_each_keeps_its_value(rig, server, phone, first_to_stop, meanwhile):
    sessions = [server.open_session(rig.serial) for _ in range(2)]
    for session, scale in zip(sessions, (1.5, 2), strict=True):
        session.do("device set font_scale", scale=scale)

    sessions.pop(first_to_stop).do("session stop")
    assert font_scale(phone) == meanwhile
    sessions[0].do("session stop")
    assert font_scale(phone) == 1


@pytest.mark.slow
def test_a_flow_that_fails_puts_back_its_own_and_not_its_sessions(session, phone):
    session.do("device set font_scale", scale=1.5)
    script = "device set font_scale 2\ndevice set airplane_mode on\nexpect text Nowhere --timeout-ms 1"

    assert session("task script run", script=script).code == "ERR_TASK_FAILED"

    assert any("airplane-mode enable" in request.name for request in phone.requests)
    assert (is_offline(phone), font_scale(phone)) == (False, 1.5)


def test_a_refusal_is_told_and_kept_for_the_next_try(session, phone, outside):
    session.do("device set wifi", state="off")
    session.do("device set dark_mode", state="on")
    phone.faults.answer("svc", "Killed\n", 137)

    assert "wifi is off, not on" in session.do("session stop")["warning"]

    assert phone.android.settings["secure"]["ui_night_mode"] == "1"
    phone.faults.clear()
    outside("device restore")
    assert phone.wifi


def test_a_release_and_an_unplug_put_them_back(rig, server, session, phone):
    session.do("device set airplane_mode", state="on")
    rig.adb.disconnect(rig.serial)
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))
    eventually(lambda: not is_offline(phone))

    # It would otherwise pass, online.
    check = session("expect current-app", package="com.android.launcher3")
    assert (check.code, check["verdict"]) == ("ERR_SETTINGS_LOST", "undetermined")
    assert "airplane_mode" in check.error["message"]
    session.do("expect current-app", package="com.android.launcher3")

    session.do("device set airplane_mode", state="on")
    server.call("device release", serial=rig.serial)
    eventually(lambda: not is_offline(phone))
    # It waits its turn, so the next test finds nothing half done.
    server.call("device restore", serial=rig.serial)


@pytest.mark.slow
@pytest.mark.alone
def test_a_kill_a_shutdown_and_a_lapse_put_them_back(own_rig):
    server, phone, serial = own_rig.server, own_rig.phone, own_rig.serial
    server.start().wait_for_device(serial)
    server.call("device set font_scale", serial=serial, scale=1.3)
    session = server.open_session(serial)
    session.do("device set airplane_mode", state="on")
    server.stop()
    assert not is_offline(phone)

    server.start().wait_for_device(serial)
    assert "airplane_mode have ended" in session.do("device set airplane_mode", state="on")["warning"]
    server.stop(signal.SIGKILL)
    assert is_offline(phone)
    server.env["AGENTWEB_LEASE_SECONDS"] = "1"
    server.start()
    eventually(lambda: not is_offline(phone))

    session.do("device set dark_mode", state="on")
    eventually(lambda: phone.android.settings["secure"]["ui_night_mode"] == "1")
    assert "its lease lapsed" in session.do("app current")["warning"]
    assert font_scale(phone) == 1.3
