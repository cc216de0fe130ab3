"""A tool's server as a black box. agentweb and android-emu-agent have the same commands, routes and log."""

import http.client
import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any

import psutil

from agentweb.bench import machine
from agentweb.bench.readings import Reading
from agentweb.bench.waiting import comes_true

OURS = "agentweb"
PEER = "android-emu-agent"
_LOG_TAIL_BYTES = 32 * 1024
_STOP_S = 30


class Daemon:
    timeout_s = 120.0

    def __init__(self, name: str, program: list[str], environment: dict[str, str], home: Path) -> None:
        self.name = name
        self.home = home
        self.environment = environment
        self.process: psutil.Process | None = None
        self.session = ""
        self._program = program
        self._connection: http.client.HTTPConnection | None = None

    def another_caller(self) -> "Daemon":
        """Returns a second handle on this server, with its own session and connection."""
        another_caller = Daemon(self.name, self._program, self.environment, self.home)
        another_caller.process = self.process
        return another_caller

    def info(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads((self.home / "server.json").read_bytes()))
        return {"socket": self.environment.get("ANDROID_EMU_AGENT_SOCKET", "")}

    def start(self) -> Reading:
        reading, printed = self._run(["daemon", "start", *(["--port", "0"] if self.name == OURS else [])], {})
        self.process = None
        if started := re.match(rb"Daemon started \(pid (\d+)\)", printed):
            with suppress(psutil.Error):
                self.process = psutil.Process(int(started[1]))
        if self.process is None:
            reading.sample.fail("worker_failure", printed.partition(b"\n")[0].decode(errors="replace"))
        return reading

    def open_session(self, serial: str) -> Reading:
        reading = self.cli("session", "start", "--device", serial, "--json")
        self.session = reading.reply.get("session_id", "")
        return reading

    def stop(self) -> None:
        if self.session:
            self.reconnect()
            self.post("/sessions/stop")
        self.session = ""
        if process := self.process:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                if not comes_true(lambda: process.status() == psutil.STATUS_ZOMBIE, _STOP_S):
                    process.kill()
        self.process = None
        # A CLI that found no server has started another.
        if self.health():
            self._run(["daemon", "stop"], {})

    def health(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, http.client.HTTPException), closing(self._connect()) as asking:
            asking.request("GET", "/health")
            return dict(json.loads(asking.getresponse().read()))
        return None

    def cli(self, *words: str, environment: dict[str, str] | None = None) -> Reading:
        """Runs a command that prints JSON, in a fresh process."""
        reading, printed = self._run(list(words), environment or {})
        return self.completed(reading, printed)

    def reconnect(self) -> None:
        """Call this outside the timed part. A server closes a connection while the other tools run."""
        if self._connection:
            self._connection.close()
        self._connection = None
        with suppress(OSError):
            self._connection = self._connect()

    def post(self, route: str, **fields: object) -> Reading:
        """Sends a command on the kept connection. A field that is None is left out."""
        began = time.perf_counter()
        fields = {"session_id": self.session, **fields}
        body = json.dumps({name: value for name, value in fields.items() if value is not None})
        try:
            self._connection = self._connection or self._connect()
            self._connection.request("POST", route, body, {"Content-Type": "application/json"})
            answer = self._connection.getresponse().read()
        except (OSError, http.client.HTTPException) as fault:
            reading = Reading.of_fault(began, route, fault)
            self.reconnect()
            return reading
        return self.completed(Reading.since(began, route, len(answer)), answer)

    def completed(self, reading: Reading, answer: bytes) -> Reading:
        """Reads the answer, and adds the time that the server logged for it."""
        if not reading.sample.failure:
            reading.read(answer)
        if diagnostic_id := reading.reply.get("diagnostic_id"):

            def is_logged() -> bool:
                reading.sample.server_ms = self._logged_ms(diagnostic_id.encode())
                return reading.sample.server_ms is not None

            comes_true(is_logged, 0.2)
        return reading

    def _logged_ms(self, diagnostic_id: bytes) -> float | None:
        for name in ("requests.ndjson", "requests.ndjson.1"):
            with suppress(OSError, ValueError), (self.home / "diagnostics" / name).open("rb") as log:
                log.seek(max(0, log.seek(0, 2) - _LOG_TAIL_BYTES))
                tail = log.read()
                start = tail.rfind(b"\n", 0, tail.rindex(diagnostic_id)) + 1
                return float(json.loads(tail[start:].partition(b"\n")[0])["elapsed_ms"])
        return None

    def _connect(self) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("localhost")
        # Or it would dial port 80 once the server has closed the socket.
        connection.auto_open = 0
        connection.sock = socket.socket(socket.AF_UNIX)
        try:
            connection.sock.settimeout(self.timeout_s)
            connection.sock.connect(self.info()["socket"])
        except OSError:
            connection.close()
            raise
        return connection

    def _run(self, words: list[str], environment: dict[str, str]) -> tuple[Reading, bytes]:
        step, began = " ".join(words[:2]), time.perf_counter()
        with subprocess.Popen(
            [*self._program, *words],
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            # A timeout given to `communicate` would make it poll for the exit, in steps of up to 50 ms.
            patience = Timer(self.timeout_s, process.kill)
            patience.start()
            try:
                printed, complaint = process.communicate()
            except KeyboardInterrupt:
                # It may be starting a server, which can be stopped only once it is up.
                process.communicate()
                raise
            finally:
                patience.cancel()
        reading = Reading.since(began, step, len(printed))
        if reading.sample.wall_ms >= self.timeout_s * 1000:
            reading.sample.fail("timeout", f"`{step}` did not end within {self.timeout_s:g} s.")
        return reading, printed or complaint


@contextmanager
def ours(home: Path, environment: dict[str, str]) -> Iterator[Daemon]:
    daemon = Daemon(OURS, machine.agentweb_program(), environment | {"AGENTWEB_HOME": str(home)}, home)
    try:
        yield daemon
    finally:
        daemon.stop()


@contextmanager
def peer(program: Path, home: Path, environment: dict[str, str]) -> Iterator[Daemon]:
    home.mkdir(parents=True, exist_ok=True)
    # A socket's path must be short.
    with TemporaryDirectory(prefix="peer-") as brief:
        own = {"HOME": str(home), "ANDROID_EMU_AGENT_SOCKET": f"{brief}/peer.sock"}
        daemon = Daemon(PEER, [str(program)], environment | own, home / ".android-emu-agent")
        try:
            yield daemon
        finally:
            daemon.stop()
