"""One mitmdump on loopback, and the channel to its addon."""

import itertools
import json
import os
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.link import hang_up
from devices.proxy import program
from devices.proxy.codes import ProxyCode

Message = dict[str, Any]

START_S = 60
_OPTIONS = (
    # So that a stub needs no server behind it.
    "connection_strategy=lazy",
    "upstream_cert=false",
    # Any app on the device can use the proxy. It must not get a raw line to the host's adb server.
    "rawtcp=false",
    "onboarding=false",
)
# Two first starts at once would each make a CA.
_making_ca = threading.Lock()


def certificate_in(home: Path) -> Path:
    return home / "mitmproxy" / "ca" / "mitmproxy-ca-cert.pem"


class Proxy:
    # The ports of all the proxies that this process runs.
    ports: ClassVar[set[int]] = set()

    def __init__(self, mitmdump: Path, home: Path, deadline: Deadline, *, for_emulator: bool = False) -> None:
        self._channel, theirs = socket.socketpair()
        self._lines = self._channel.makefile("rb")
        self._sending = threading.Lock()
        self._pings = itertools.count(1)
        self._ponged = threading.Condition()
        self._last_pong: float = 0
        self.port = 0
        folder = certificate_in(home).parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        words = [str(mitmdump), "--quiet", "--mode", "regular", "--listen-host", "127.0.0.1"]
        words += ["--listen-port", "0", "--scripts", str(Path(__file__).with_name("addon.py"))]
        words += [word for option in (*_OPTIONS, f"confdir={folder}") for word in ("--set", option)]
        variables = {"AGENTWEB_CHANNEL": str(theirs.fileno()), "AGENTWEB_EMULATOR": "1" * for_emulator}
        turn = threading.Lock() if certificate_in(home).exists() else _making_ca
        with turn, tempfile.TemporaryFile() as printed:
            try:
                with theirs:
                    self._process = subprocess.Popen(
                        words,
                        env={**os.environ, **variables},
                        stdin=subprocess.DEVNULL,
                        stdout=printed,
                        stderr=printed,
                        pass_fds=[theirs.fileno()],
                        # Ctrl-C is for the server, which must first put the device's proxy back.
                        start_new_session=True,
                    )
            except OSError as fault:
                hang_up(self._channel)
                raise _not_started(mitmdump, str(fault)) from None
            try:
                self._channel.settimeout(min(START_S, deadline.remaining_s()))
                self.port = json.loads(self._lines.readline())["port"]
                self.ports.add(self.port)
                self._channel.settimeout(None)
            except (OSError, ValueError):
                self.close()
                printed.seek(0)
                raise _not_started(mitmdump, program.last_words(printed.read())) from None

    def messages(self) -> Iterator[Message]:
        """Until the process ends. One thread must keep reading these, and answer each question."""
        try:
            with self._lines, suppress(OSError, json.JSONDecodeError):
                for message in map(json.loads, self._lines):
                    if message["type"] == "pong":
                        self._note_pong(message["ping"])
                    else:
                        yield message
        finally:
            self._note_pong(float("inf"))

    def _note_pong(self, number: float) -> None:
        with self._ponged:
            self._last_pong = max(self._last_pong, number)
            self._ponged.notify_all()

    def send(self, **message: Any) -> None:
        with self._sending, suppress(OSError):
            self._channel.sendall(json.dumps(message).encode() + b"\n")

    def catch_up(self, timeout_s: float) -> bool:
        """Waits until all that has happened in the proxy so far has been read from `messages`."""
        self.send(ping=(number := next(self._pings)))
        with self._ponged:
            return self._ponged.wait_for(lambda: self._last_pong >= number, timeout_s)

    def close(self) -> None:
        hang_up(self._channel)
        self._process.kill()
        self._process.wait()
        self.ports.discard(self.port)


def _not_started(mitmdump: Path, said: str) -> CommandError:
    return CommandError(
        ProxyCode.PROXY_FAILED, f"{mitmdump} did not start. {said or 'It gave no reason.'}", program.BY_HAND
    )
