"""Everything that depends on the private parts of adbutils and uiautomator2.

Used as published, the two cost 55 ms a call, ignore timeouts, and send a tap again after an error.
tests/devices/adb/test_internals.py fails when a release changes what is relied on here.
"""

import socket
from importlib.resources import files
from typing import Any

from adbutils import AdbClient, AdbConnection, AdbDevice
from adbutils._utils import adb_path
from uiautomator2 import core
from uiautomator2._selector import Selector

__all__ = ["AUTOMATION_PORT", "JAR_PATH", "LAUNCH_COMMAND", "Client", "adb_path"]

AUTOMATION_PORT: int = core.DEFAULT_SERVER_PORT
JAR_PATH = "/data/local/tmp/u2.jar"
LAUNCH_COMMAND = f"CLASSPATH={JAR_PATH} app_process / com.wetest.uia2.Main -p {AUTOMATION_PORT}"
# The server prints this when it hears a toast.
TOAST_LOG_LINE = b"detect toast:"


class _Connection(AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> socket.socket:
        # The original starts an adb server as a side effect, and leaves Nagle's delay on (43 ms).
        connected: socket.socket = self._create_socket()
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connected

    def close(self) -> None:
        # The original sleeps for 10 ms.
        self.conn.close()


class Client(AdbClient):  # type: ignore[misc]
    """An adb client whose every socket has the given timeout."""

    def __init__(self, timeout_s: float) -> None:
        super().__init__()
        self._timeout_s = timeout_s

    def make_connection(self, timeout: float | None = None) -> AdbConnection:
        # `timeout` is ignored because adbutils passes its own 600 s, or none.
        connection = _Connection(self.host, self.port)
        connection.conn.settimeout(self._timeout_s)
        return connection

    def attached(self, transport_id: int) -> AdbDevice:
        # By serial, adbutils would ask for the server's version before every stream.
        return AdbDevice(self, transport_id=transport_id)


class _Opened:
    """Stands in for a device, to hand uiautomator2 a socket that is already connected."""

    def __init__(self, connected: socket.socket) -> None:
        self._connected = connected

    def create_connection(self, *_: object) -> socket.socket:
        return self._connected


def call_once(connected: socket.socket, method: str, params: list[Any]) -> Any:
    """One JSON-RPC exchange, below the layer that restarts the server and calls again."""
    return core._jsonrpc_call(_Opened(connected), AUTOMATION_PORT, method, params, 0, False)


def get_once(connected: socket.socket, path: str) -> bytes:
    return bytes(core._http_request(_Opened(connected), AUTOMATION_PORT, "GET", path).content)


def automation_jar() -> bytes:
    return files("uiautomator2").joinpath("assets/u2.jar").read_bytes()


def wire_selector(**fields: object) -> dict[str, Any]:
    return dict(Selector(**fields))
