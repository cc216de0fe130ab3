"""The device under measurement: a virtual phone that the benchmark owns, or one that the user named."""

import json
import os
import re
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentweb.bench import machine
from agentweb.bench.codes import BenchCode
from agentweb.bench.conditioner import Conditioner, Network
from agentweb.bench.results import DeviceFacts
from agentweb.bench.screens import Screen
from agentweb.bench.waiting import comes_true
from agentweb.bench.wire import Address, Wire
from agentweb.core.errors import CommandError
from devices.adb.internals import JAR_PATH, adb_path
from devices.adb.link import shell_line

_START_S = 60
_REBOOT_S = 300
_DEVICE_CALL = re.compile(rb"^[0-9a-f]{4}(?:shell|exec)[:,]|^POST /jsonrpc/")


@dataclass(frozen=True)
class Latency:
    description: str
    options: tuple[str, ...] = ()


INSTANT = Latency("instant")


class Call(NamedTuple):
    name: str
    began: float
    ended: float | None


class Record(NamedTuple):
    """What a virtual phone received and did. Times are those of `time.monotonic`."""

    calls: list[Call]
    # The id of the element that took each tap, or "" for none.
    taps: list[str]
    # From each start, slide or loading to the last change that followed from it.
    busy: list[tuple[float, float]]
    orders: list[dict[str, object]]


def wrong_state(message: str) -> CommandError:
    remedy = (
        "Check `adb devices`, unlock the device, and close every other tool or session that automates it."
    )
    return CommandError(BenchCode.BENCH_DEVICE_STATE, message, remedy)


class Device(ABC):
    # The harness's own way to it.
    wire: Wire
    # The way of the tools that are measured.
    adb: Address
    latency: Latency | None = None

    @abstractmethod
    def take_round_trips(self) -> int:
        """Returns the number of shell commands and automation calls since the last call."""

    @abstractmethod
    def switch_off(self) -> None: ...

    @abstractmethod
    def switch_on(self) -> None: ...

    @property
    def serial(self) -> str:
        return self.wire.serial

    @property
    def environment(self) -> dict[str, str]:
        return _pointing_at(self.adb)

    def facts(self) -> DeviceFacts:
        model, sdk, virtual = (
            self.shell("getprop", name)
            for name in ("ro.product.model", "ro.build.version.sdk", "ro.agentweb.virtual")
        )
        latency = self.latency.description if self.latency else None
        return DeviceFacts(serial=self.serial, model=model, sdk=sdk, virtual=virtual == "1", latency=latency)

    def shell(self, *words: str) -> str:
        try:
            return self.wire.shell(shell_line(*words))
        except OSError as fault:
            raise wrong_state(f"{self.serial} did not answer: {fault}.") from None

    def has_booted(self) -> bool:
        with suppress(OSError):
            return self.wire.shell("getprop sys.boot_completed") == "1"
        return False

    def is_automated(self) -> bool:
        with suppress(OSError):
            return self.wire.http("GET /ping") == b"pong"
        return False

    def process_of(self, package: str) -> str:
        """Returns the app's pid, which is empty if it is not running."""
        return self.shell("pidof", package)

    def stop_app(self, package: str) -> None:
        self.shell("am", "force-stop", package)

    def open(self, screen: Screen) -> None:
        """Opens the screen in a new process of its app."""
        self.stop_app(screen.package)
        if screen.activity:
            link = ("-d", screen.link) if screen.link else ()
            self.shell("am", "start", "-W", "-n", f"{screen.package}/{screen.activity}", *link)
        else:
            self.shell("monkey", "-p", screen.package, "-c", "android.intent.category.LAUNCHER", "1")


class VirtualDevice(Device):
    """`agentweb virtual run` in its own process. It counts the calls that it receives."""

    latency: Latency

    def __init__(self, adb: Address, latency: Latency) -> None:
        self.adb = adb
        self.latency = latency
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        command = ["virtual", "run", "--json", "--as-child", "--bench-app", *self.latency.options]
        self._process = subprocess.Popen(
            [*machine.agentweb_program(), *command],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        return self

    def __exit__(self, *_exception: object) -> None:
        self.switch_off()

    def switch_on(self) -> None:
        if self._process is None:
            self.__enter__()
        try:
            self.wire = Wire(self.adb, json.loads(self._read_line())["serial"])
        except ValueError:
            raise wrong_state("The virtual phone did not start.") from None
        comes_true(self.has_booted, _START_S)

    def switch_off(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()

    def take_round_trips(self) -> int:
        return int(self._ask("calls"))

    def pace(self, seed: int | None, start_ms: int | None = None, **reads_ms: int) -> None:
        """With a seed, apps take time. Each call that is named reads the screen halfway through its time."""
        self._ask("pace", seed=seed, start_ms=start_ms, reads_ms=reads_ms)

    def take_record(self) -> Record:
        told = self._ask("record")
        return Record(**told | {"calls": [Call(*call) for call in told["calls"]]})

    def _ask(self, ask: str, **given: object) -> Any:
        assert self._process
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"ask": ask, **given}).encode() + b"\n")
            return json.loads(self._read_line())
        except (OSError, ValueError):
            raise wrong_state("The virtual phone has ended.") from None

    def _read_line(self) -> bytes:
        assert self._process
        assert self._process.stdout
        return self._process.stdout.readline()


class AttachedDevice(Device):
    """A device on the user's adb server. The tools reach it through a relay, which counts their calls."""

    def __init__(self, adb: Address, serial: str) -> None:
        self.wire = Wire(adb, serial)
        self._calls = 0
        self._relay = Conditioner(adb, Network(), self._count)
        self.adb = self._relay.address

    def __enter__(self) -> Self:
        self._relay.__enter__()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._relay.__exit__()

    def _count(self, sent: bytes) -> None:
        self._calls += bool(_DEVICE_CALL.match(sent))

    def take_round_trips(self) -> int:
        with self._relay.lock:
            calls, self._calls = self._calls, 0
        return calls

    def switch_off(self) -> None:
        """Reboots it, since adb could not switch it on again."""
        self.shell("rm", "-f", JAR_PATH)
        try:
            self.wire.finish(self.wire.begin("reboot:"))
        except ConnectionRefusedError as fault:
            raise wrong_state(f"{self.serial} refused to reboot: {fault}.") from None
        except OSError:
            pass  # It may go down before it has answered.

    def switch_on(self) -> None:
        comes_true(self.has_booted, _REBOOT_S)


def users_adb() -> Address:
    port = os.environ.get("ANDROID_ADB_SERVER_PORT", "")
    return os.environ.get("ANDROID_ADB_SERVER_HOST", "127.0.0.1"), int(port) if port.isdecimal() else 5037


@contextmanager
def private_adb(home: Path) -> Iterator[Address]:
    """An adb server that meets no USB device or emulator, and keeps its key and log in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address: Address = spare.getsockname()
    alone = {"ADB_MDNS": "0", "ADB_USB": "0", "ADB_LOCAL_TRANSPORT_MAX_PORT": "0"}
    with subprocess.Popen(
        [adb_path(), "-P", str(address[1]), "nodaemon", "server"],
        env=_pointing_at(address) | alone | {"HOME": str(home), "TMPDIR": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as server:
        try:
            if (
                not comes_true(lambda: server.poll() is not None or _listens(address), _START_S)
                or server.poll()
            ):
                raise wrong_state("The benchmark's own adb server did not start.")
            yield address
        finally:
            server.kill()


def _listens(address: Address) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def _pointing_at(adb: Address) -> dict[str, str]:
    inherited = {
        name: value for name, value in machine.clean_environment().items() if not name.startswith("ADB_")
    }
    return inherited | {"ANDROID_ADB_SERVER_HOST": adb[0], "ANDROID_ADB_SERVER_PORT": str(adb[1])}
