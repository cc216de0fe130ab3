"""`adb reverse` and the global proxy, through the real adb."""

import socket

import pytest

from tests.support.server import eventually

SHOP = "dev.agentweb.shop"


def test_a_reversed_port_leads_to_the_host_until_it_is_removed_or_unplugged(own_driver, private_adb):
    network, serial = own_driver.phone.android.network, own_driver.serial

    def reverse(*words):
        return private_adb.run("-s", serial, "reverse", *words)

    with socket.create_server(("127.0.0.1", 0)) as host:
        target = f"tcp:{host.getsockname()[1]}"
        assert reverse("tcp:8081", target).returncode == 0
        assert reverse("--list").stdout.split() == [b"host", b"tcp:8081", target.encode()]
        assert b"cannot rebind" in reverse("--no-rebind", "tcp:8081", target).stderr
        with network.connect(SHOP, ("127.0.0.1", 8081)) as app, host.accept()[0] as accepted:
            app.sendall(b"ping")
            assert accepted.recv(4) == b"ping"
            assert b":1F91 01 " in private_adb.run("-s", serial, "shell", "cat /proc/net/tcp6").stdout
            accepted.sendall(b"pong")
            accepted.close()
            assert app.makefile("rb").read() == b"pong"

        assert reverse("--remove", "tcp:8081").returncode == 0
        assert b"not found" in reverse("--remove", "tcp:8081").stderr
        with pytest.raises(ConnectionRefusedError):
            network.connect(SHOP, ("127.0.0.1", 8081))
        reverse("tcp:8081", target)
        own_driver.phone.faults.offline = True
        eventually(lambda: not network.listeners)


def test_deleting_the_proxys_key_leaves_it_on(driver, private_adb):
    def after(line):
        private_adb.run("-s", driver.serial, "shell", f"settings {line}")
        return driver.phone.android.network.proxy

    assert after("put global http_proxy 127.0.0.1:8888") == ("127.0.0.1", 8888)
    assert after("delete global http_proxy") == ("127.0.0.1", 8888)
    assert after("put global http_proxy :0") is None
