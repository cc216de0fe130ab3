"""A phone whose proxy leads nowhere is offline, so every ending must give it its own proxy back."""

import signal

import psutil
import pytest

from tests.sessions_app.network.support import fill_checkout, proxies_of
from tests.support import needs
from tests.support.mcp import Agent
from tests.support.scenes import tapped
from tests.support.server import eventually

OFFICE = ("proxy.office.test", 3128)


@pytest.fixture(autouse=True)
def _needs_mitmdump():
    needs.mitmdump()


def set_proxy(phone, host, port):
    phone.android.settings["global"]["http_proxy"] = f"{host}:{port}"
    phone.android.network.follow_proxy_setting()


@pytest.mark.slow
def test_a_models_batch_captures_until_its_session_is_stopped(rig, phone, server):
    commands = [
        {"command": "network start"},
        {"command": "network stub", "url": "/api/products/*", "status": 502},
        {"command": "app deeplink", "uri": "shop://product/5"},
        {"command": "expect request", "url": "/api/products/5", "status": 502, "timeout_ms": 60_000},
    ]
    with Agent.over_http(server.url, server.token) as agent:
        told = agent("batch", commands=commands, device=rig.serial)
        assert not told.is_error, told.text
        assert "/api/products/5 -> 502 (stub)" in told.text

        server.close_sessions()

    assert (phone.android.network.proxy, phone.android.network.listeners, proxies_of(rig)) == (None, {}, [])


@pytest.mark.slow
def test_an_unplug_and_a_crash_of_the_proxy(rig, session, phone, server):
    network = phone.android.network
    set_proxy(phone, *OFFICE)
    # The proxy stays in force without its key.
    del phone.android.settings["global"]["http_proxy"]
    assert "proxy.office.test:3128" in session.do("network start")["warning"]
    ours = network.proxy

    phone.faults.offline = True
    eventually(lambda: network.proxy == OFFICE)
    server.wait_for_device(rig.serial, "offline")
    # As if its battery had died first, and with it the shell that puts the proxy back.
    set_proxy(phone, *ours)
    phone.faults.clear()
    rig.adb.disconnect(rig.serial)
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))
    eventually(lambda: network.proxy == OFFICE)
    server.wait_for_device(rig.serial)
    assert session("expect request", url="/api/orders", count=0, timeout_ms=1)["verdict"] == "undetermined"

    session.do("network start")
    session.do("network stub", url="/api/orders", status=500)
    fill_checkout(session, phone)
    [process] = proxies_of(rig)
    process.kill()
    eventually(lambda: network.proxy == OFFICE)
    refused = session("action tap", ref="id:place_order")
    assert (refused.code, tapped(phone)) == ("ERR_NETWORK_OFF", [])
    assert "mitmdump stopped" in refused["warning"]


@pytest.mark.slow
@pytest.mark.alone
def test_a_lapsed_lease_and_a_killed_server_leave_neither_the_setting_nor_the_process(own_rig):
    network = own_rig.phone.android.network
    # Leases are looked at ten times in this.
    own_rig.server.env["AGENTWEB_LEASE_SECONDS"] = "30"
    own_rig.server.start().wait_for_device(own_rig.serial)
    own_rig.server.open_session(own_rig.serial).do("network start")
    assert network.proxy

    own_rig.server.rows("UPDATE devices_lease SET expires_at = '2001-01-01 00:00:00'")

    eventually(lambda: not (network.proxy or network.listeners or proxies_of(own_rig)), timeout_s=60)
    own_rig.server.open_session(own_rig.serial).do("network start")
    [process] = proxies_of(own_rig)
    assert network.proxy

    own_rig.server.stop(signal.SIGKILL)

    eventually(lambda: network.proxy is None)
    eventually(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)
