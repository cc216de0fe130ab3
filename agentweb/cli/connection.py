"""One HTTP exchange on a bare socket. Importing `http.client` would double the CLI's start-up."""

import os
import socket
from collections.abc import Callable
from typing import NamedTuple

from agentweb import home
from agentweb.core.errors import Code, CommandError

_CONNECT_TIMEOUT_S = 10

# Takes a block, the bytes so far, and how many there will be.
Sink = Callable[[bytes, int, int | None], None]


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class NoAnswerError(Exception):
    """The request was sent, and no whole reply came."""


class Connection(NamedTuple):
    stream: socket.socket
    prefix: str
    headers: dict[str, str]

    def request(
        self,
        method: str,
        path: str,
        body: bytes,
        accept: str,
        timeout_s: float,
        *,
        media_type: str = "application/json",
        sink: Sink | None = None,
    ) -> Response:
        """With `sink`, the body of a successful reply goes there as it arrives."""
        headers = {**self.headers, "Accept": accept, "Content-Type": media_type}
        lines = [f"{method} {self.prefix}{path} HTTP/1.0", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        with self.stream:
            try:
                self.stream.settimeout(timeout_s)
                self.stream.sendall("\r\n".join([*lines, "", ""]).encode() + body)
            except OSError:
                raise NoAnswerError from None
            received = b""
            while b"\r\n\r\n" not in received and (block := self._receive()):
                received += block
            return self._read_body(_parse(received), sink)

    def _receive(self) -> bytes:
        try:
            return self.stream.recv(1 << 20)
        except OSError:
            raise NoAnswerError from None

    def _read_body(self, begun: Response, sink: Sink | None) -> Response:
        length = begun.headers.get("content-length", "")
        total, done, kept = int(length) if length.isdecimal() else None, 0, bytearray()
        block = begun.body or self._receive()
        while block:
            done += len(block)
            if sink and begun.status == 200 and "x-exit-code" in begun.headers:
                sink(block, done, total)
            else:
                kept += block
            block = self._receive()
        if total not in (None, done):
            raise NoAnswerError
        return begun._replace(body=bytes(kept))


def _parse(received: bytes) -> Response:
    head, separator, body = received.partition(b"\r\n\r\n")
    status_line, *lines = head.decode("latin-1").split("\r\n")
    status = status_line[9:12]
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if not separator or not status.isdecimal():
        raise NoAnswerError
    return Response(int(status), headers, body)


def to_local_server() -> Connection | None:
    info = home.read_server_info()
    if info is None:
        return None
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.connect(info["socket"])
    except OSError:
        stream.close()
        return None
    return Connection(stream, "", {"Host": "localhost"})


def to_url(url: str) -> Connection:
    from urllib.parse import urlsplit

    token = os.environ.get("AGENTWEB_TOKEN", "").strip()
    try:
        parts = urlsplit(url.strip())
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        if parts.scheme not in ("http", "https") or not parts.hostname or not token.isprintable():
            raise ValueError
    except ValueError:
        raise CommandError(
            Code.INVALID_REQUEST,
            "AGENTWEB_URL is not an http or https address, or AGENTWEB_TOKEN is not one line.",
            "Set it like http://127.0.0.1:8642, or unset it to use this machine's server.",
        ) from None
    host = parts.netloc.rpartition("@")[2]
    try:
        stream = socket.create_connection((parts.hostname, port), _CONNECT_TIMEOUT_S)
        if parts.scheme == "https":
            import ssl

            stream = ssl.create_default_context().wrap_socket(stream, server_hostname=parts.hostname)
    except (OSError, UnicodeError) as fault:
        raise CommandError(
            Code.SERVER_UNREACHABLE,
            f"No server answers at {host}: {fault}.",
            "Check AGENTWEB_URL, or unset it to use this machine's server.",
        ) from None
    prefix = parts.path.rstrip("/").removesuffix("/api/v1") + "/api/v1"
    return Connection(stream, prefix, {"Host": host, "Authorization": f"Bearer {token}"})
