"""The adb server on this host. One that was already running is never restarted or stopped."""

import subprocess
import time
from contextlib import suppress

from adbutils import AdbError

from agentweb.core.errors import Code, CommandError
from devices.adb.internals import Client, adb_path
from devices.adb.sdk import how_to_get_adb

_START_TIMEOUT_S = 15.0


class AdbServer:
    def __init__(self) -> None:
        self.client = Client(timeout_s=5.0)
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def is_ours(self) -> bool:
        return self._child is not None

    def answers(self) -> bool:
        try:
            self.client.server_version()
        except (AdbError, OSError, ValueError):
            return False
        return True

    def ensure_running(self) -> None:
        if self.answers():
            return
        address = f"{self.client.host}:{self.client.port}"
        if self.client.host not in ("127.0.0.1", "localhost"):
            raise _unreachable(f"No adb server answers at {address}.", "Start it on that host.")
        self._stop_child()
        try:
            # Its own session keeps Ctrl-C from ending it before the devices are cleaned up.
            self._child = subprocess.Popen(
                [adb_path(), "-P", str(self.client.port), "nodaemon", "server"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except (AdbError, OSError):
            raise _unreachable("There is no adb program on this machine.", how_to_get_adb()) from None
        give_up_at = time.monotonic() + _START_TIMEOUT_S
        while not self.answers():
            if self._child.poll() is not None or time.monotonic() > give_up_at:
                raise _unreachable(
                    f"The adb server did not start on {address}.",
                    "Run `adb start-server` to see why, or set ANDROID_ADB_SERVER_PORT to a free port.",
                )
            time.sleep(0.02)

    def stop_if_ours(self) -> None:
        """It stays if it holds a device from `adb connect`, which a new server would not know."""
        with suppress(AdbError, OSError):
            if self._child and any(":" in listed.serial for listed in self.client.list()):
                return
        self._stop_child()

    def _stop_child(self) -> None:
        if self._child:
            self._child.terminate()
            try:
                self._child.wait(timeout=3)
            except subprocess.TimeoutExpired:
                self._child.kill()
                self._child.wait()
            self._child = None


def _unreachable(message: str, remediation: str) -> CommandError:
    return CommandError(Code.ADB_NOT_FOUND, message, remediation)
