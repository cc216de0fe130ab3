"""The services that a host can open on the phone."""

import contextlib
import struct
import threading
from functools import partial

from ..automation.server import AutomationSlot
from ..pipes import Hangup, Pipe
from ..records import Request
from ..shell.call import Call
from ..shell.interpreter import run_script
from ..system.android import Android
from ..system.properties import PROPERTIES
from .reverse import serve_reverse
from .sync import serve_sync
from .transport import Service, Stream

BANNER = "device::{};features=shell_v2,fixed_push_mkdir".format(
    ";".join(f"ro.product.{key}={PROPERTIES[f'ro.product.{key}']}" for key in ("name", "model", "device"))
)
FRAME = struct.Struct("<BI")
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)


def find_service(android: Android, automation: AutomationSlot, name: str) -> Service | None:
    kind, _, argument = name.partition(":")
    kind, *options = kind.split(",")
    if kind in ("shell", "exec"):
        return partial(_serve_shell, android, automation, argument, "v2" in options)
    if kind == "sync":
        return partial(serve_sync, android)
    if kind == "reverse":
        return partial(serve_reverse, android.network, argument)
    if kind == "tcp":
        return automation.service_on(argument)
    if kind == "localabstract":
        return android.abstract_sockets.get(argument)
    if find := android.adb_services.get(kind):
        return find(argument)
    if kind != "jdwp":
        android.records.unknown_commands.add(name)
    return None


class _Output:
    """Collects output until the command waits or ends, so that a short one costs a single packet."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pending: list[bytes] = []
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            self._pending.append(data)

    def flush(self) -> None:
        if self._stream.closed.is_set():
            raise Hangup
        with self._lock:
            data, self._pending = b"".join(self._pending), []
            self._stream.send(data)


class _Channel:
    """One of the numbered channels of shell protocol v2."""

    # adb's client reads a frame into a buffer of this size.
    LARGEST_FRAME = 1024 * 1024 - FRAME.size

    def __init__(self, output: _Output, number: int) -> None:
        self._output = output
        self._number = number

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), self.LARGEST_FRAME):
            part = data[start : start + self.LARGEST_FRAME]
            self._output.write(FRAME.pack(self._number, len(part)) + part)

    def flush(self) -> None:
        self._output.flush()


class _FramedInput(Pipe):
    """Standard input, unpacked from v2 frames only if a command reads it."""

    def __init__(self, frames: Pipe) -> None:
        super().__init__()
        self._frames = frames

    def read(self, timeout: float | None = None) -> bytes:
        while True:
            with contextlib.suppress(TimeoutError):
                return super().read(0)
            number, length = FRAME.unpack(self._frames.read_exactly(FRAME.size, timeout))
            data = self._frames.read_exactly(length)
            if number == STDIN:
                self.write(data)
            elif number == CLOSE_STDIN:
                self.close()


def _serve_shell(android: Android, automation: AutomationSlot, script: str, v2: bool, stream: Stream) -> None:
    output = _Output(stream)
    call = Call(android, automation, stream, stream.incoming, output, output, uid=android.adbd_uid)
    if v2:
        call.stdin = _FramedInput(stream.incoming)
        call.stdout, call.stderr = _Channel(output, STDOUT), _Channel(output, STDERR)
    with android.records.serving(Request("shell", script)):
        status = run_script(script or "sh", call)
    if v2:
        _Channel(output, EXIT).write(bytes([status & 0xFF]))
    output.flush()
