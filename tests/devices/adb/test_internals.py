"""Fails when adbutils or uiautomator2 change something that devices/adb/internals.py relies on."""

import inspect
import socket
import time

import pytest
from adbutils import AdbClient, AdbConnection
from uiautomator2 import core

from agentweb.core.calls import Deadline
from devices.adb import internals
from devices.adb.automation import Automation, Status
from devices.adb.link import AdbLink
from devices.parsers.device_list import parse_device_list
from tests.support.adb import free_port


@pytest.fixture
def link(rig, monkeypatch):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(rig.adb.port))
    (listed,) = parse_device_list(rig.adb.run("devices", "-l").stdout.decode())
    link = AdbLink(listed.serial)
    link.state, link.transport_id = listed.state, listed.transport_id
    return link


@pytest.mark.parametrize(
    ("function", "parameters"),
    [
        (core._jsonrpc_call, "dev device_port method params timeout print_request"),
        (core._http_request, "dev device_port method path data timeout print_request"),
        (AdbConnection._safe_connect, "self"),
        (AdbConnection._create_socket, "self"),
        (AdbClient.make_connection, "self timeout"),
    ],
)
def test_signatures(function, parameters):
    assert list(inspect.signature(function).parameters) == parameters.split()


def test_the_server_is_launched_as_uiautomator2_launches_it():
    source = inspect.getsource(core.launch_uiautomator).replace("{port}", str(core.DEFAULT_SERVER_PORT))

    assert f'"{internals.LAUNCH_COMMAND}"' in source


def test_a_stream_has_no_nagle_delay_and_has_our_timeout(link):
    with link.request("shell:echo", Deadline.after(7)) as connection:
        assert connection.conn.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        assert 0 < connection.conn.gettimeout() <= 7


def test_calls_neither_sleep_nor_ask_for_the_version(link, monkeypatch):
    automation = Automation(link, Status(), lambda _: None)
    automation.ensure_started(Deadline.after(20))
    hidden = []
    with monkeypatch.context() as patch:
        patch.setattr("adbutils._adb.time", type("Clock", (), {"sleep": hidden.append, "time": time.time}))
        patch.setattr(AdbClient, "server_version", lambda _: hidden.append("version"))
        sdk = automation.read("deviceInfo", [], Deadline.after(20))["sdkInt"]
        printed = link.shell("echo hi", Deadline.after(20)).output
    automation.stop()

    assert (sdk, printed, hidden) == (34, "hi\n", [])


def test_a_closed_port_starts_no_adb_server(monkeypatch, tmp_path):
    started = tmp_path / "started"
    (tmp_path / "adb").write_text(f"#!/bin/sh\ntouch {started}\n")
    (tmp_path / "adb").chmod(0o755)
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(tmp_path / "adb"))
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(free_port()))

    with pytest.raises(Exception, match="connect to adb server failed"):
        internals.Client(1).server_version()
    assert not started.exists()
