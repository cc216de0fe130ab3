"""Device calls on bare sockets, for the benchmark's own readings of the device."""

import json
import socket
from typing import Any

from devices.adb.internals import AUTOMATION_PORT
from devices.screen import DUMP_DEPTH

Address = tuple[str, int]

_TIMEOUT_S = 60
_JSON = "Content-Type: application/json"
_BLOCK = 256 * 1024


class Wire:
    """Every failure is an `OSError`."""

    def __init__(self, adb: Address, serial: str) -> None:
        self.adb = adb
        self.serial = serial

    def state(self) -> str:
        """Returns `device` when it is ready, and otherwise adb's reason."""
        try:
            with self._ask(f"host-serial:{self.serial}:get-state") as stream:
                return _drain(stream)[4:].decode()
        except OSError as fault:
            return str(fault).partition("\n")[0]

    def begin(self, service: str) -> socket.socket:
        stream = self._ask(f"host:transport:{self.serial}")
        _send(stream, service)
        return stream

    def finish(self, stream: socket.socket) -> bytes:
        with stream:
            _expect_okay(stream)
            return _drain(stream)

    def shell(self, line: str) -> str:
        return self.finish(self.begin(f"shell:{line}")).decode(errors="replace").strip()

    def http(self, request_line: str, body: bytes = b"") -> bytes:
        head = f"{request_line} HTTP/1.1\r\n{_JSON}\r\nContent-Length: {len(body)}\r\n\r\n"
        with self.begin(f"tcp:{AUTOMATION_PORT}") as stream, stream.makefile("rb", _BLOCK) as answer:
            _expect_okay(stream)
            stream.sendall(head.encode() + body)
            length = -1
            while (line := answer.readline()).strip():
                if line.lower().startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
            if length < 0 or len(content := answer.read(length)) < length:
                raise ConnectionError("the automation server's answer was cut short")
            return content

    def call(self, method: str, *params: object) -> bytes:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.http("POST /jsonrpc/0", json.dumps(request).encode())

    def dump(self, depth: int = DUMP_DEPTH) -> bytes:
        return self.call("dumpWindowHierarchy", False, depth)

    def _ask(self, service: str) -> socket.socket:
        stream = socket.create_connection(self.adb, _TIMEOUT_S)
        try:
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _send(stream, service)
            _expect_okay(stream)
        except OSError:
            stream.close()
            raise
        return stream


def result_of(answer: bytes) -> Any:
    reply = json.loads(answer)
    if "error" in reply:
        raise ConnectionError(f"the automation server answered {reply['error'].get('message')}")
    return reply["result"]


def _send(stream: socket.socket, service: str) -> None:
    stream.sendall(b"%04x%b" % (len(service.encode()), service.encode()))


def _expect_okay(stream: socket.socket) -> None:
    if stream.recv(4, socket.MSG_WAITALL) != b"OKAY":
        raise ConnectionRefusedError(f"adb said: {_drain(stream)[4:].decode(errors='replace') or 'closed'}")


def _drain(stream: socket.socket) -> bytes:
    return b"".join(iter(lambda: stream.recv(_BLOCK), b""))
