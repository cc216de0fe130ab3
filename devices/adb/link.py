"""Streams to one device through the adb server, each bounded by a deadline."""

import shlex
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from adbutils import AdbConnection, AdbError, AdbTimeout

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.internals import Client
from devices.states import offline

# The shell stream has no exit status and no sign of being cut. This line supplies both.
_EXIT_MARK = "agentweb-exit:"
MAX_OUTPUT_BYTES = 64 * 1024 * 1024
BLOCK = 256 * 1024
_CANCEL_CHECK_S = 0.5

# Told how many bytes have been moved so far.
Progress = Callable[[int], object]


def unwatched(done: int) -> None:
    pass


class ServiceRefusedError(Exception):
    """The device is there, and nothing on it listens."""


@dataclass(frozen=True)
class ShellResult:
    output: str
    status: int


def shell_line(*words: str | int) -> str:
    """The one place where arguments are quoted for a device's shell."""
    return shlex.join(map(str, words))


def outcome_unknown(serial: str) -> CommandError:
    return CommandError(
        Code.OUTCOME_UNKNOWN,
        f"The input was sent to {serial}, but no answer came back. It may or may not have happened.",
        "Take a snapshot to see what happened before you send it again.",
        serial=serial,
    )


def hang_up(stream: socket.socket) -> None:
    """Closes a socket, and wakes any thread that is reading it."""
    with suppress(OSError):
        stream.shutdown(socket.SHUT_RDWR)
    stream.close()


def read_exactly(stream: socket.socket, count: int) -> bytes:
    received = bytearray()
    while len(received) < count:
        if not (chunk := stream.recv(count - len(received))):
            raise ConnectionError("The stream ended.")
        received += chunk
    return bytes(received)


class AdbLink:
    def __init__(self, serial: str) -> None:
        self.serial = serial
        # The fleet keeps these current. A replugged device has a new transport.
        self.state = "absent"
        self.transport_id = 0

    @contextmanager
    def faults_explained(self) -> Iterator[None]:
        try:
            yield
        except (AdbTimeout, TimeoutError):
            raise CommandError(
                Code.DEADLINE,
                f"{self.serial} did not answer before the deadline.",
                "Check that the device is awake and responsive, then try again.",
                serial=self.serial,
            ) from None
        except (AdbError, OSError, EOFError):
            raise self.lost() from None

    def lost(self) -> CommandError:
        return offline(self.serial, "offline" if self.state == "device" else self.state)

    def require_online(self) -> None:
        if self.state != "device":
            raise self.lost()

    def request(self, service: str, deadline: Deadline) -> AdbConnection:
        """Asks for a service without waiting for the device, so that other calls can overlap it."""
        self.require_online()
        with self.faults_explained():
            connection = Client(deadline.check()).attached(self.transport_id).open_transport()
            try:
                deadline.check()
                connection.send_command(service)
            except BaseException:
                connection.close()
                raise
        return connection

    def open(self, service: str, deadline: Deadline) -> socket.socket:
        connection = self.request(service, deadline)
        with self.faults_explained():
            try:
                accepted = connection.read(4) == b"OKAY"
            except BaseException:
                connection.close()
                raise
        if not accepted:
            connection.close()
            raise ServiceRefusedError(service)
        stream: socket.socket = connection.conn
        return stream

    def open_built_in(self, service: str, deadline: Deadline) -> socket.socket:
        """For a service that every adbd has, so that a refusal means that the device has gone."""
        try:
            return self.open(service, deadline)
        except ServiceRefusedError:
            raise self.lost() from None

    def follow(self, line: str, deadline: Deadline) -> socket.socket:
        """Starts a command that keeps printing. It ends when the socket is hung up."""
        stream = self.open_built_in(f"shell:{line}", deadline)
        stream.settimeout(None)
        return stream

    def start_shell(self, line: str, deadline: Deadline) -> AdbConnection:
        return self.request(f"shell:{line}; echo {_EXIT_MARK}$?", deadline)

    def finish_shell(self, started: AdbConnection, deadline: Deadline) -> ShellResult:
        # Before Android 7 the shell turns every line end into CRLF.
        printed = self._read_all(started, deadline).decode(errors="replace").replace("\r\n", "\n")
        output, mark, status = printed.rpartition(_EXIT_MARK)
        if not mark or not status.strip().isdecimal():
            raise self.lost()
        return ShellResult(output, int(status))

    def shell(self, line: str, deadline: Deadline) -> ShellResult:
        return self.finish_shell(self.start_shell(line, deadline), deadline)

    def read_bytes(self, line: str, deadline: Deadline) -> bytes:
        """The unchanged output of a command. The caller must notice if it is cut short."""
        return self._read_all(self.request(f"exec:{line}", deadline), deadline)

    def copy_output(
        self, line: str, sink: IO[bytes], deadline: Deadline, progress: Progress = unwatched
    ) -> int:
        """Streams a command's unchanged output, and returns its size. The caller must notice a cut."""
        done = 0
        with self.open_built_in(f"exec:{line}", deadline) as stream:
            while block := self.receive(stream, BLOCK, deadline):
                sink.write(block)
                progress(done := done + len(block))
        return done

    def feed(self, line: str, source: IO[bytes], deadline: Deadline) -> str:
        """Runs a command that knows how many bytes to read from its input, and returns what it printed."""
        printed = b""
        with self.open_built_in(f"exec:{line}", deadline) as stream:
            while block := source.read(BLOCK):
                if not self.offer(stream, block, deadline):
                    break
            while len(printed) < BLOCK and (block := self.receive(stream, BLOCK, deadline)):
                printed += block
        return printed.decode(errors="replace")

    def receive(self, stream: socket.socket, limit: int, deadline: Deadline) -> bytes:
        """The next bytes, or none at the end. It notices a cancellation while it waits."""
        with self.faults_explained():
            while True:
                stream.settimeout(min(deadline.check(), _CANCEL_CHECK_S))
                try:
                    return stream.recv(limit)
                except TimeoutError:
                    continue
                except ConnectionResetError:
                    return b""

    def offer(self, stream: socket.socket, data: bytes, deadline: Deadline) -> bool:
        """Sends all of it, or returns False if the other end has hung up, perhaps with a reason to read."""
        rest = memoryview(data)
        with self.faults_explained():
            while rest:
                stream.settimeout(min(deadline.check(), _CANCEL_CHECK_S))
                try:
                    rest = rest[stream.send(rest) :]
                except TimeoutError:
                    continue
                except ConnectionError:
                    return False
        return True

    def push(self, content: bytes, path: str, deadline: Deadline) -> None:
        with self.faults_explained():
            Client(deadline.check()).attached(self.transport_id).sync.push(content, path, mode=0o644)

    def _read_all(self, started: AdbConnection, deadline: Deadline) -> bytes:
        received = bytearray()
        with started, self.faults_explained():
            started.conn.settimeout(deadline.check())
            started.check_okay()
            while chunk := started.conn.recv(BLOCK):
                received += chunk
                started.conn.settimeout(deadline.check())
                if len(received) > MAX_OUTPUT_BYTES:
                    raise CommandError(
                        Code.ADB_COMMAND,
                        f"A command on {self.serial} printed more than {MAX_OUTPUT_BYTES >> 20} MiB.",
                        "Reboot the device if this keeps happening.",
                    )
        return bytes(received)
