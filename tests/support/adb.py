"""A private adb server, so that tests never meet the developer's own or its phones."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import adbutils

TIMEOUT_SECONDS = 20


def bundled_adb() -> str:
    """The adb that comes with adbutils, which is usually newer than the system's."""
    return str(Path(adbutils.__file__).parent / "binaries" / ("adb.exe" if os.name == "nt" else "adb"))


def free_port() -> int:
    """From below the range of outgoing connections, any of which could take it before its server starts."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class AdbServer:
    """Use as a context manager. Add `env` to the environment of whatever should talk to this server."""

    def __init__(self, executable: str | None = None) -> None:
        self.executable = executable or shutil.which("adb") or bundled_adb()
        self.port = free_port()
        self.env = {
            "ANDROID_ADB_SERVER_PORT": str(self.port),
            "ADB_MDNS": "0",
            "ADB_USB": "0",
            # Otherwise adb probes the emulator ports, and would adopt a developer's emulator.
            "ADB_LOCAL_TRANSPORT_MAX_PORT": "0",
        }
        self.client = adbutils.AdbClient("127.0.0.1", self.port)

    def __enter__(self) -> Self:
        # adb writes its key and its log under these.
        self._home = tempfile.TemporaryDirectory(prefix="adb-")
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("ADB_", "ANDROID_"))
        }
        self._environment = inherited | self.env | {"HOME": self._home.name, "TMPDIR": self._home.name}
        self._process = subprocess.Popen(
            [self.executable, "-P", str(self.port), "nodaemon", "server"],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self._is_listening():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"{self.executable} did not start a server on port {self.port}.")
            time.sleep(0.01)
        return self

    def __exit__(self, *_exception: object) -> None:
        self._process.kill()
        self._process.wait()
        self._home.cleanup()

    def restart(self) -> None:
        """Kills it, and starts another on its port."""
        self.__exit__()
        self.__enter__()

    def run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run the adb client against this server. A non-zero status is returned, not raised."""
        # With no server there, the client would start one that nobody ends.
        if self._process.poll() is not None:
            raise RuntimeError("The adb server has ended.")
        command = [self.executable, "-P", str(self.port), *args]
        return subprocess.run(
            command, input=stdin, env=self._environment, capture_output=True, timeout=TIMEOUT_SECONDS
        )

    def connect(self, phone_port: int) -> str:
        serial = f"127.0.0.1:{phone_port}"
        self.run("connect", serial)
        self.wait_for(serial, "device")
        return serial

    def disconnect(self, serial: str) -> None:
        self.run("disconnect", serial)
        # adb answers first and forgets the device later. A `connect` in between would be forgotten with it.
        self.wait_for(serial, None)

    def state(self, serial: str) -> str | None:
        """As `adb devices` lists it, or None when it is not listed."""
        return next((device.state for device in self.client.list() if device.serial == serial), None)

    def wait_for(self, serial: str, state: str | None) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (current := self.state(serial)) != state:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{serial} is {current}, not {state}.")
            time.sleep(0.01)

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
