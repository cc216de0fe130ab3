"""Streams to one device through the adb server, each bounded by a deadline."""

import shlex
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from adbutils import AdbConnection, AdbError, AdbTimeout

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.link.internals import Client
from devices.states import offline

# The shell stream has no exit status and no sign of being cut. This line supplies both.
_EXIT_MARK = "agentweb-exit:"
MAX_OUTPUT_BYTES = 64 * 1024 * 1024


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

    def follow(self, line: str, deadline: Deadline) -> socket.socket:
        """Starts a command that keeps printing. It ends when the socket is hung up."""
        try:
            stream = self.open(f"shell:{line}", deadline)
        except ServiceRefusedError:
            raise self.lost() from None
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

    def push(self, content: bytes, path: str, deadline: Deadline) -> None:
        with self.faults_explained():
            Client(deadline.check()).attached(self.transport_id).sync.push(content, path, mode=0o644)

    def _read_all(self, started: AdbConnection, deadline: Deadline) -> bytes:
        received = bytearray()
        with started, self.faults_explained():
            started.conn.settimeout(deadline.check())
            started.check_okay()
            while chunk := started.conn.recv(256 * 1024):
                received += chunk
                started.conn.settimeout(deadline.check())
                if len(received) > MAX_OUTPUT_BYTES:
                    raise CommandError(
                        Code.ADB_COMMAND,
                        f"A command on {self.serial} printed more than {MAX_OUTPUT_BYTES >> 20} MiB.",
                        "Reboot the device if this keeps happening.",
                    )
        return bytes(received)
