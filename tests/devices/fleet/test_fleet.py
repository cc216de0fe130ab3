"""Devices come, go and misbehave."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from devices.virtual import VirtualPhone
from tests.support.scenes import calls
from tests.support.server import eventually


def test_a_device_is_listed_as_android_emu_agent_lists_it_and_labelled_virtual(rig, server):
    (device,) = server.call("device list")["devices"]

    assert (
        device.items()
        >= {"serial": rig.serial, "sdk_version": "34", "is_rooted": "False", "virtual": True}.items()
    )
    assert "(virtual)" in server.cli("device", "list").stdout


@pytest.mark.parametrize(("state", "advice"), [("unauthorized", "prompt"), ("offline", "reconnect")])
def test_a_device_that_is_not_ready_has_a_remedy_and_hides_no_other(rig, server, state, advice):
    with VirtualPhone() as other:
        serial = rig.adb.connect(other.listen())
        setattr(other.faults, state, True)
        try:
            server.wait_for_device(serial, state)
            ready, broken = server.call("device list")["devices"]
            refused = server.call("session start", device_serial=serial)

            assert (ready["serial"], broken["serial"]) == (rig.serial, serial)
            assert advice in broken["remedy"]
            assert (refused.code, refused.exit_code) == ("ERR_DEVICE_OFFLINE", 3)
            assert server.call("session start")["device_serial"] == rig.serial
        finally:
            rig.adb.disconnect(serial)
            server.wait_for_device(serial, None)


def test_a_device_lost_mid_check_is_undetermined_and_its_session_goes_on_when_it_is_back(
    rig, session, server, phone
):
    ref = session.ref_of(label="Shop")
    with ThreadPoolExecutor() as threads:
        check = threads.submit(session, "expect text", text="Never", timeout_ms=60_000)
        eventually(lambda: len(calls(phone, "dumpWindow")) > 1)
        rig.adb.disconnect(rig.serial)

    assert (check.result().code, check.result()["verdict"]) == ("ERR_DEVICE_OFFLINE", "undetermined")
    server.wait_for_device(rig.serial, None)
    assert server.call("health")["status"] == "degraded"
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))
    server.wait_for_device(rig.serial)
    session.do("action tap", ref=ref)
    assert phone.foreground.startswith("dev.agentweb.shop")
    assert server.call("health")["status"] == "ok"


def test_a_session_on_a_lost_device_can_be_stopped(rig, session, server):
    rig.adb.disconnect(rig.serial)
    server.wait_for_device(rig.serial, None)

    session.do("session stop")

    assert server.call("session list")["sessions"] == []


def test_a_rival_automation_client_is_named_and_leaves_no_session(server, phone):
    phone.faults.rival_automation = True

    answer = server.call("session start")

    assert (answer.code, answer.exit_code) == ("ERR_AUTOMATION_BUSY", 3)
    assert "uiautomator" in answer.error["message"]
    assert server.call("session list")["sessions"] == []
    phone.faults.rival_automation = False
    assert server.call("session start").code is None


def test_another_tools_uiautomator2_server_is_shared_and_left_running(rig, server, phone):
    script = (
        "import sys, uiautomator2; uiautomator2.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, rig.serial], env=server.env, **pipes) as tool:
        tool.stdout.readline()
        session = server.open_session(rig.serial)
        session.do("ui snapshot")
        session.do("session stop")

        assert phone.automation_running
    eventually(lambda: not phone.automation_running)


@pytest.mark.slow
def test_an_idle_automation_server_is_stopped_and_comes_back_when_needed(own_rig):
    own_rig.server.env["AGENTWEB_IDLE_SECONDS"] = "2"
    session = own_rig.server.start().open_session(own_rig.serial)

    eventually(lambda: not own_rig.phone.automation_running)

    assert session.do("ui snapshot")["elements"]
