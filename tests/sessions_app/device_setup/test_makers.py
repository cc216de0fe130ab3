"""Devices that differ from plain Android: a root manager, Doze switched off, and reports that fail."""

import pytest

from tests.sessions_app.flows.support import passes
from tests.sessions_app.mirror.support import Socket, device_id
from tests.support.scenes import SHOP
from tests.support.server import eventually


def test_a_root_manager_is_asked_only_by_a_command_that_needs_root(rig, phone):
    phone.root("magisk")
    rig.adb.disconnect(rig.serial)
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))

    def is_listed_as_rooted():
        return any(device["is_rooted"] == "True" for device in rig.server.call("device list")["devices"])

    eventually(is_listed_as_rooted)
    rig.server.wait_for_device(rig.serial)
    session = rig.server.open_session(rig.serial)
    assert session.do("device capabilities")["target"]["root"] == "su -c"
    assert phone.android.root_prompts == 0

    phone.launch(SHOP)
    session.do("reliability sigquit", package=SHOP)
    assert phone.android.root_prompts > 0
    phone.root(None)
    session.do("device capabilities")


def test_doze_is_enabled_where_the_image_has_it_off_and_put_back(session, phone):
    android = phone.android
    android.deep_idle_enabled = False

    session.do("device set doze", state="on")
    assert android.forced_idle

    session.do("device restore")
    assert (android.forced_idle, android.deep_idle_enabled) == (False, False)


@pytest.mark.parametrize("turns", [0, 1])
def test_the_mirror_has_a_picture_without_the_window_managers_report(rig, phone, turns):
    phone.faults.answer("dumpsys window")
    phone.rotate(turns)

    with Socket(rig.server, device_id(rig), h264=False) as viewer:
        viewer.wait_for("frames", geometry=[2400, 1080, 1] if turns else [1080, 2400, 0])


def test_an_app_is_launched_and_driven_without_the_window_managers_report(session, phone):
    phone.faults.answer("dumpsys window", "Can't find service: window\n")

    assert "warning" not in session.do("app launch", package=SHOP).json
    assert "does not list its windows" in session.text("ui snapshot")
    session.do("action tap", ref="id:guest")
    session.do("expect activity", activity="Catalog")


def test_flows_and_traces_run_without_logcat_and_say_so(session, phone):
    phone.faults.answer("logcat", "logcat: Logcat read failure\n", status=1)

    assert "Logcat read failure" in session.do("trace start")["warning"]
    session.do("action tap", ref="text:Shop")
    session.do("trace stop")
    assert "Logcat read failure" in passes(session, "tap id:guest\nverify text Products")["warning"]


@pytest.mark.parametrize(("fails", "remains"), [("logcat", "drop box"), ("dumpsys dropbox", "log")])
def test_crashes_are_listed_from_whichever_source_answers(session, phone, fails, remains):
    phone.launch(SHOP, ".AccountActivity")
    session.do("action tap", ref="id:crash")
    phone.faults.answer(fails, "Permission Denial\n", status=1)

    listed = session.do("reliability crashes")

    assert len(listed["reports"]) == 1
    assert f"from the {remains} alone" in listed["warning"]
