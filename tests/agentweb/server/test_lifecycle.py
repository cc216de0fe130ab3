"""Starting, stopping and being killed."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from agentweb.server import sockets
from tests.support.adb import AdbServer, free_port
from tests.support.scenes import SHOP, calls
from tests.support.server import AGENTWEB, Server, eventually, launch


def execute(server, sql):
    with closing(sqlite3.connect(server.home / "agentweb.sqlite3")) as database, database:
        return database.execute(sql).fetchall()


def children_of(pid):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    return [int(row[0]) for row in map(str.split, listed.splitlines()) if int(row[1]) == pid]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def test_commands_start_one_daemon_between_them_and_it_can_be_stopped(own_rig):
    server = own_rig.server
    assert json.loads(server.cli("daemon", "status").stdout)["health"] is None
    assert server.cli("daemon", "stop").stdout == "Daemon not running\n"

    with ThreadPoolExecutor() as threads:
        listings = list(threads.map(lambda _: server.cli("device", "list").stdout, range(3)))

    assert all(own_rig.serial in listing for listing in listings)
    info = server.info
    status = json.loads(server.cli("daemon", "status").stdout)
    assert (status["pid"], status["pid_matches_daemon"], status["health"]["status"]) == (
        info["pid"],
        True,
        "ok",
    )
    assert server.cli("daemon", "start").stdout.startswith(f"Daemon already running (pid {info['pid']})")
    (server.home / "server.json").write_text(json.dumps(info | {"socket": 5}))
    assert str(info["pid"]) in server.cli("health").stdout
    (server.home / "server.json").unlink()
    assert server.cli("daemon", "stop").stdout == "Daemon stopped\n"
    assert not is_alive(info["pid"])
    assert not (server.home / "server.json").exists()
    assert not Path(info["socket"]).exists()


def test_after_an_upgrade_a_daemon_is_restarted_as_it_was_once_it_is_idle(own_rig):
    server = own_rig.server
    server.cli("daemon", "start", "--port", "0", env={"AGENTWEB_KEEP_DAYS": "99"})
    session, old = server.open_session(own_rig.serial), server.info
    (server.home / "server.json").write_text(json.dumps(old | {"stamp": "of other files"}))

    refused = server.cli("device", "list")
    assert (refused.returncode, "it is in use" in refused.stdout, is_alive(old["pid"])) == (3, True, True)
    session.do("session stop")

    assert own_rig.serial in server.cli("device", "list").stdout
    assert (server.url, server.info["pid"] == old["pid"]) == (old["url"], False)
    assert psutil.Process(server.info["pid"]).environ()["AGENTWEB_KEEP_DAYS"] == "99"


def test_of_two_servers_that_start_at_once_the_second_takes_a_free_port(monkeypatch):
    monkeypatch.setattr(sockets, "DEFAULT_PORT", port := free_port())

    with sockets.bind("127.0.0.1", None) as first, sockets.bind("127.0.0.1", None) as second:
        sockets.listen(second)
        sockets.listen(first)

        assert first.getsockname()[1] == port != second.getsockname()[1]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_session_and_its_refs_outlive_the_server_and_its_automation_does_not(own_rig, how):
    server, phone = own_rig.server.start(), own_rig.phone
    session, token = server.open_session(own_rig.serial), server.token
    ref = session.ref_of(label="Shop")

    server.stop(how)
    eventually(lambda: not phone.automation_running)
    assert own_rig.adb.run("forward", "--list").stdout.strip() == b""
    server.start()

    session.do("action tap", ref=ref)
    assert phone.foreground.startswith(SHOP)
    assert (session.do("ui snapshot")["generation"], server.token) == (2, token)


@pytest.mark.slow
def test_a_waiting_command_is_answered_when_the_server_stops(own_rig):
    server = own_rig.server.start()
    server.open_session(own_rig.serial)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(server.cli, "wait", "text", "Never", "--timeout-ms", "600000")
        eventually(lambda: calls(own_rig.phone, "dumpWindow"))
        server.stop(signal.SIGINT)

    assert waiting.result().returncode == 3


@pytest.mark.slow
def test_a_server_whose_worker_thread_ends_exits_as_a_failure(own_rig):
    # Celery's own way to end a worker, which raises in its thread.
    program = """
import signal, sys
from celery.worker import state
from agentweb.cli.main import main
signal.signal(signal.SIGUSR1, lambda *_: setattr(state, "should_stop", 1))
sys.exit(main())
"""
    words = ["serve", "--no-browser", "--json", "--port", "0"]
    server = launch(own_rig.server, sys.executable, "-c", program, *words)

    server.process.send_signal(signal.SIGUSR1)

    assert server.process.wait(60) == 1
    assert not (server.home / "server.json").exists()


def test_the_cli_says_so_when_the_server_dies_mid_tap(own_rig):
    server = own_rig.server.start()
    server.open_session(own_rig.serial)
    own_rig.phone.faults.slow("click", after=3)
    with ThreadPoolExecutor() as threads:
        tapping = threads.submit(server.cli, "action", "tap", "text:Shop")
        eventually(lambda: own_rig.phone.inputs)
        server.stop(signal.SIGKILL)

    assert (tapping.result().returncode, tapping.result().stdout[:19]) == (3, "ERR_OUTCOME_UNKNOWN")
    assert len(own_rig.phone.inputs) == 1


@pytest.mark.slow
def test_ctrl_c_ends_the_demo_phone_and_the_adb_server_that_it_started(tmp_path):
    # Too long for a socket's path, and with a space in it.
    server = Server(tmp_path / ("long " * 25), AdbServer().env)
    try:
        server.start("--demo-if-no-device")
        serial = server.ready["demo_serial"]
        assert zipfile.is_zipfile(server.home / "demo-shop.apk")
        session = server.open_session(serial)
        children = children_of(server.process.pid)

        os.killpg(server.process.pid, signal.SIGINT)

        assert server.process.wait(timeout=30) == 0
        assert len(children) == 2
        assert not any(map(is_alive, children))
        server.stop()
        assert server.start("--demo").ready["demo_serial"] == serial
        assert server.cli("ui", "snapshot", session.id).returncode == 0
    finally:
        server.stop()


@pytest.mark.slow
def test_no_demo_phone_is_started_beside_a_device_and_the_link_is_printed(own_rig):
    command = [AGENTWEB, "serve", "--demo-if-no-device", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=own_rig.server.env, stdout=subprocess.PIPE, text=True) as serving:
        first_line = serving.stdout.readline()
        link = f"{own_rig.server.url}/?token={own_rig.server.token}"
        devices = own_rig.server.call("device list")["devices"]
        serving.terminate()

        assert link in first_line + serving.stdout.read()
    assert [device["serial"] for device in devices] == [own_rig.serial]


def test_a_second_server_on_one_home_is_refused_and_harms_nothing(server):
    ran = server.cli("serve", "--no-browser", "--port", "0")

    assert ran.returncode == 1
    assert f"already running on {server.home} at {server.url}" in ran.stdout
    assert server.cli("health").returncode == 0


@pytest.mark.parametrize("command", [["serve"], ["daemon", "start"], ["virtual", "run"]])
def test_a_taken_port_is_named(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = Server(tmp_path, AdbServer().env).cli(*command, "--port", str(port))

    assert ran.returncode == 1
    assert f"Port {port} is taken" in ran.stdout


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "home").write_text("mine")

    ran = Server(tmp_path / "home", AdbServer().env).cli("device", "list")

    assert ran.returncode == 1
    assert "AGENTWEB_HOME" in ran.stdout


@pytest.mark.slow
def test_a_database_from_elsewhere_is_refused_and_left_alone(own_rig):
    server = own_rig.server.start()
    server.stop()
    execute(server, "INSERT INTO django_migrations (app, name, applied) VALUES ('devices', '9999_later', '')")
    assert "newer release" in server.cli("serve", "--port", "0").stdout

    database = server.home / "agentweb.sqlite3"
    for sidecar in server.home.glob("agentweb.sqlite3-*"):
        sidecar.unlink()
    database.write_text("not a database" * 100)
    assert "cannot be opened" in server.cli("serve", "--port", "0").stdout
    assert database.read_text() == "not a database" * 100


@pytest.mark.slow
def test_a_session_unused_for_a_week_is_closed_at_the_next_start(own_rig):
    server = own_rig.server.start()
    server.open_session(own_rig.serial)
    execute(server, "UPDATE traces_step SET finished_at = datetime('now', '-8 days')")
    recent = server.open_session(own_rig.serial)

    server.stop()

    assert [entry["session_id"] for entry in server.start().call("session list")["sessions"]] == [recent.id]


@pytest.mark.slow
def test_service_returns_by_itself_after_adb_is_killed(own_rig):
    server = own_rig.server.start()
    session = server.open_session(own_rig.serial)

    own_rig.adb.run("kill-server")
    server.wait_for_device(own_rig.serial, None)
    assert session("ui snapshot").code == "ERR_DEVICE_OFFLINE"
    eventually(own_rig.adb._is_listening)
    own_rig.adb.client.connect(own_rig.serial)
    try:
        server.wait_for_device(own_rig.serial)
        session.do("ui snapshot")
    finally:
        # The server leaves its adb running while that holds a device from `adb connect`.
        own_rig.adb.client.disconnect(own_rig.serial)
