import re
from concurrent.futures import ThreadPoolExecutor

from tests.support.scenes import SHOP, calls
from tests.support.server import eventually


def query(server, sql, *values):
    return [tuple(row.values()) for row in server.rows(sql, *values)]


def test_start_list_info_stop(rig, server):
    started = server.call("session start")
    session_id = started["session_id"]

    assert re.fullmatch("s-[0-9a-f]{8}", session_id)
    assert (started["device_serial"], started["generation"]) == (rig.serial, 0)
    assert started["url"] == f"{server.url}/sessions/{session_id}/"
    assert [entry["session_id"] for entry in server.call("session list")["sessions"]] == [session_id]
    assert server.call("session info", session_id=session_id)["device_serial"] == rig.serial
    assert server.call("health")["active_sessions"] == 1
    assert server.call("session stop")["status"] == "done"
    for command in ("session info", "ui snapshot", "session stop"):
        closed = server.call(command, session_id=session_id)
        assert (closed.status, closed.code) == (404, "ERR_SESSION_EXPIRED")


def test_the_automation_server_runs_only_while_a_session_is_open(rig, server, phone):
    assert not phone.automation_running
    first, second = server.open_session(rig.serial), server.open_session(rig.serial)
    first.do("session stop")
    assert phone.automation_running
    second.do("session stop")
    assert not phone.automation_running


def test_the_session_may_be_left_out_only_when_it_is_clear(rig, server):
    assert "session start" in server.call("ui snapshot").error["remediation"]
    sessions = [server.open_session(rig.serial).id for _ in range(2)]

    assert server.call("ui snapshot").error["context"]["session_ids"] == sessions


def test_two_devices_are_kept_apart(rig, server, phone, second_phone):
    other, serial = second_phone

    assert server.call("session start").code == "ERR_TARGET_REQUIRED"
    session_id = server.cli("session", "start", env={"ANDROID_SERIAL": serial}).stdout.strip()
    server.call("app launch", session_id=session_id, package=SHOP)
    assert other.foreground.startswith(SHOP)
    assert not phone.foreground.startswith(SHOP)


def test_a_device_that_hangs_holds_up_no_other(rig, session, server, second_phone):
    other, serial = second_phone
    stuck = server.open_session(serial)
    other.faults.slow("dumpWindowHierarchy", before=3)
    with ThreadPoolExecutor() as threads:
        hanging = threads.submit(stuck, "ui snapshot")
        eventually(lambda: calls(other, "dumpWindow"))
        session.do("ui snapshot")

        assert not hanging.done()


def test_an_unknown_serial_names_the_attached_ones(rig, server):
    answer = server.call("session start", device_serial="emulator-5554")

    assert (answer.status, answer.code, answer.exit_code) == (404, "ERR_DEVICE_OFFLINE", 3)
    assert rig.serial in answer.error["remediation"]


def test_history_stays_after_the_session_stops(session, server):
    session.do("ui snapshot")
    session("action tap", ref="text:Unicorn", timeout_ms=0)
    session.do("session stop")

    steps = query(
        server,
        "SELECT command, error_code FROM traces_step JOIN sessions_app_session s USING (trace_id) "
        "WHERE s.id = ? ORDER BY traces_step.id",
        session.id,
    )

    assert steps == [
        ("session start", ""),
        ("ui snapshot", ""),
        ("action tap", "ERR_NOT_FOUND"),
        ("session stop", ""),
    ]
