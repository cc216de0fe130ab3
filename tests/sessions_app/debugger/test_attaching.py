import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from devices.virtual.jvm import Jvms
from tests.sessions_app.debugger import programs
from tests.sessions_app.debugger.conftest import App
from tests.support.scenes import SHOP
from tests.support.server import eventually


def test_attach_status_ping_and_detach(install, phone, rig):
    app = install(programs.java())
    assert (app.do("status")["status"], app.do("events")["status"]) == ("not_attached", "not_attached")
    assert app.do("ping")["bridge"] == {"pong": True}
    assert app("threads").code == app("detach").code == "ERR_DEBUG_NOT_ATTACHED"
    phone.launch(SHOP)

    attached = app.do("attach", package=SHOP, keep_suspended=False)

    pid = phone.android.processes.named(SHOP).pid
    assert (attached["status"], attached["process_name"], attached["pid"]) == ("attached", SHOP, pid)
    assert "VM" in attached["vm_name"]
    assert attached["thread_count"] > 1
    assert rig.server.request("GET", f"/api/v1/debug/status/{app.session.id}")["pid"] == pid
    assert app.do("ping")["vm_ms"] > 0
    app.stop_at("Shop.java", "count", "count 3")

    assert app.do("detach")["status"] == "detached"

    app.await_printed("counted 3")
    assert rig.adb.run("forward", "--list").stdout.strip() == b""
    app.do("attach", package=SHOP)
    assert app.do("break list")["count"] == 0


def test_the_process_is_the_named_one_or_the_main_one_or_the_only_one(install, phone):
    sync, push = f"{SHOP}:sync", f"{SHOP}:push"
    app = install(programs.java(), **{sync: programs.java(), push: programs.java()})
    processes = phone.android.processes
    first, _ = (processes.spawn(name, 10201) for name in (sync, push))

    def attached_to(**options):
        name = app.do("attach", package=SHOP, **options)["process_name"]
        app.do("detach")
        return name

    several = app("attach", package=SHOP)
    assert several.code == "ERR_MULTIPLE_DEBUGGABLE_PROCESSES"
    assert [each["name"] for each in several.error["context"]["candidates"]] == [sync, push]
    assert (attached_to(process=":push"), attached_to(process=sync)) == (push, sync)
    processes.remove(first)
    assert attached_to() == push
    phone.launch(SHOP)
    assert attached_to() == SHOP


def test_an_app_that_is_absent_or_not_debuggable_or_taken_is_refused(app, rig, phone):
    phone.launch("com.android.settings")
    other = App(rig.server.open_session(rig.serial), app.jvms)

    codes = [
        other("attach", package=each).code for each in (SHOP, "com.android.settings", "com.no.app", "a;b")
    ]

    assert codes == [
        "ERR_ALREADY_ATTACHED",
        "ERR_APP_NOT_DEBUGGABLE",
        "ERR_PROCESS_NOT_FOUND",
        "ERR_INVALID_PACKAGE",
    ]
    assert app.do("status")["status"] == "attached"


def test_an_app_that_waits_is_held_past_its_own_patience(install, session):
    app = install(programs.java())
    session.do("app launch", package=SHOP, wait_debugger=True)
    app.await_printed("waiting")

    assert app.do("attach", package=SHOP, keep_suspended=True)["suspended"] is True

    eventually(lambda: not app.jvm.waits_for_debugger)
    assert session("ui snapshot").code == "ERR_APP_SUSPENDED"
    app.break_at("Shop.java", "create")
    assert "created" not in app.jvm.printed
    app.do("resume")
    assert app.next_event()["method"] == "create"


@pytest.mark.parametrize("keep", [True, False])
def test_a_vm_that_starts_suspended_is_resumed_unless_it_is_to_be_kept(install, phone, keep):
    app = install(programs.java(starts_suspended=True))
    phone.launch(SHOP)

    assert app.do("attach", package=SHOP, keep_suspended=keep)["suspended"] is keep

    if keep:
        assert app.break_at("Shop.java", "create")["status"] == "pending"
        app.do("resume")
        app.next_event()
        app.do("resume")
    app.await_printed("created")


def test_session_stop_lets_the_app_go(app, session):
    app.stop_at("Shop.java", "count", "count 3")
    assert session.do("session stop")["debugger_cleaned"] is True
    app.await_printed("counted 3")


def test_a_release_lets_the_app_go(app, server):
    app.stop_at("Shop.java", "count", "count 3")
    server.call("device release")
    app.await_printed("counted 3")
    assert app("status").code == "ERR_LEASE_LOST"


@pytest.mark.slow
def test_shutdown_lets_the_app_go(own_rig):
    session = own_rig.server.start().open_session(own_rig.serial)
    with Jvms(own_rig.phone.android, {SHOP: programs.java()}) as jvms:
        app = App(session, jvms)
        own_rig.phone.launch(SHOP)
        app.do("attach", package=SHOP)
        app.stop_at("Shop.java", "count", "count 3")

        own_rig.server.stop()

        app.await_printed("counted 3")


def test_the_apps_death_ends_a_step_and_is_an_event(app, session, phone):
    app.stop_at("Shop.java", "stuck", "stuck")
    with ThreadPoolExecutor() as pool:
        stepping = pool.submit(app, "step-over", timeout_seconds=100)
        eventually(lambda: not app.do("status")["suspended"])

        session.do("app force-stop", package=SHOP)

        assert (stepping.result().code, stepping.result().exit_code) == ("ERR_VM_DISCONNECTED", 3)
    assert app.next_event("vm_disconnected")["reason"] == "app_killed"
    assert (app.do("status")["status"], app.do("status")["reason"]) == ("disconnected", "app_killed")
    assert app("stack").code == app("events", wait=True, timeout_ms=100_000).code == "ERR_VM_DISCONNECTED"
    phone.launch(SHOP)
    assert app.do("attach", package=SHOP)["status"] == "attached"


def test_a_lost_device_is_an_event_and_the_app_goes_on(app, phone):
    app.stop_at("Shop.java", "count", "count 3")

    phone.faults.offline = True

    assert app.next_event("vm_disconnected")["reason"] == "device_disconnected"
    app.await_printed("counted 3")


def test_a_frozen_app_is_unresponsive_until_it_thaws(app):
    os.kill(app.jvm.host_pid, signal.SIGSTOP)
    try:
        status = app.do("status")
    finally:
        os.kill(app.jvm.host_pid, signal.SIGCONT)
    assert (status["status"], status["reason"]) == ("unresponsive", "no_answer")
    assert app.do("status")["status"] == "attached"


def test_waiting_for_events_times_out_and_takes_no_old_stop_for_a_new_one(app, session):
    app.break_at("Shop.java", "pay-first")
    assert session.do("action tap", ref="id:guest")["hit"]["resumed"] is False
    app.do("resume")

    late = app("events", wait=True, timeout_ms=50)

    assert (late.code, late.exit_code) == ("ERR_TIMEOUT", 1)
    assert [(each["type"], each["resumed"]) for each in late["events"]] == [("breakpoint_hit", True)]
