"""HTTP on a bare socket. Importing `http.client` would double the CLI's start-up."""

import os
import selectors
import socket
from collections.abc import Callable, Iterator
from io import BufferedReader

from agentweb.core.errors import Code, CommandError
from agentweb.server_info import read_server_info

_CONNECT_TIMEOUT_S = 10
_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 1 << 16

# Takes a block, the bytes so far, and how many there will be.
Sink = Callable[[bytes, int, int | None], None]


class Response:
    def __init__(self, status: int, headers: dict[str, str]) -> None:
        self.status = status
        self.headers = headers
        self.body = b""

    @property
    def is_json(self) -> bool:
        return self.headers.get("content-type") == "application/json"

    @property
    def exit_code(self) -> int:
        return int(self.headers["x-exit-code"])


class NoAnswerError(Exception):
    """No whole reply came. The server may have the request."""


class NotSentError(NoAnswerError):
    """The connection broke before the whole request was written, so the server cannot have run it."""


class Connection:
    """It closes after one exchange, unless `keep` is there to take it back."""

    def __init__(self, stream: socket.socket, prefix: str, headers: dict[str, str]) -> None:
        self.stream = stream
        self.prefix = prefix
        self.headers = headers
        self.keep: Callable[[Connection], None] | None = None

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
        headers: dict[str, str] | None = None,
    ) -> Response:
        """With `sink`, the body of a successful reply goes there as it arrives."""
        headers = {**self.headers, **(headers or {}), "Accept": accept, "Content-Type": media_type}
        lines = [f"{method} {self.prefix}{path} HTTP/1.1", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        lines += [] if self.keep else ["Connection: close"]
        try:
            self._write("\r\n".join([*lines, "", ""]).encode() + body, timeout_s)
            with self.stream.makefile("rb") as reader:
                response = _read(reader, sink)
        except BaseException:
            # The server takes this as the caller leaving, and sends no more input.
            self.stream.close()
            raise
        if self.keep and response.headers.get("connection", "").lower() != "close":
            self.keep(self)
        else:
            self.stream.close()
        return response

    def _write(self, request: bytes, timeout_s: float) -> None:
        try:
            self.stream.settimeout(timeout_s)
            self.stream.sendall(request)
        except OSError:
            raise NotSentError from None

    def has_ended(self) -> bool:
        """Between exchanges, anything to read is the other side's goodbye."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.stream, selectors.EVENT_READ)
            return bool(selector.select(0))


def _read(reader: BufferedReader, sink: Sink | None) -> Response:
    try:
        status = int(_line(reader)[9:12])
        fields = (line.partition(":") for line in iter(lambda: _line(reader), ""))
        response = Response(status, {name.lower(): value.strip() for name, _, value in fields})
        total = int(response.headers["content-length"]) if "content-length" in response.headers else None
    except (OSError, ValueError):
        raise NoAnswerError from None
    blocks = _body(reader, total, response.headers.get("transfer-encoding", "").lower() == "chunked")
    if sink and status == 200 and "x-exit-code" in response.headers:
        done = 0
        for block in blocks:
            sink(block, done := done + len(block), total)
    else:
        response.body = b"".join(blocks)
    return response


def _line(reader: BufferedReader) -> str:
    line = reader.readline(_MAX_LINE_BYTES)
    if not line.endswith(b"\n"):
        raise NoAnswerError
    return line.decode("latin-1").rstrip("\r\n")


def _body(reader: BufferedReader, total: int | None, is_chunked: bool) -> Iterator[bytes]:
    """agentweb gives a length. A proxy may send chunks instead, or close at the end."""
    try:
        if is_chunked:
            while size := int(_line(reader).partition(";")[0], 16):
                yield from _exactly(reader, size)
                _line(reader)
            while _line(reader):
                pass
        elif total is None:
            yield from iter(lambda: reader.read1(_BLOCK_BYTES), b"")
        else:
            yield from _exactly(reader, total)
    except (OSError, ValueError):
        raise NoAnswerError from None


def _exactly(reader: BufferedReader, size: int) -> Iterator[bytes]:
    while size > 0:
        if not (block := reader.read1(min(size, _BLOCK_BYTES))):
            raise NoAnswerError
        size -= len(block)
        yield block


def require_posix(what: str) -> None:
    """The server locks its home with `flock`, and listens on a Unix socket."""
    if not hasattr(socket, "AF_UNIX"):
        raise CommandError(
            Code.CANNOT_START,
            f"{what} needs Linux or macOS.",
            "On Windows, run agentweb in WSL, or point AGENTWEB_URL and AGENTWEB_TOKEN at a server.",
        )


def to_local_server() -> Connection | None:
    require_posix("The server")
    info = read_server_info()
    if info is None:
        return None
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.connect(info["socket"])
    except OSError:
        stream.close()
        return None
    return Connection(stream, "", {"Host": "localhost"})


def to_url(url: str, token: str | None = None) -> Connection:
    from urllib.parse import urlsplit

    token = (os.environ.get("AGENTWEB_TOKEN", "") if token is None else token).strip()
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
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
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
