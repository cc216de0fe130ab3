"""A connection to a server: this machine's over its Unix socket, or any other over TCP."""

import json
import os
import selectors
import socket
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, cast

from agentweb.client.errors import servers_error
from agentweb.core.errors import Code, CommandError
from agentweb.server_info import read_server_info

if TYPE_CHECKING:
    from http.client import HTTPResponse

_CONNECT_TIMEOUT_S = 10
_BLOCK_BYTES = 1 << 20

# Takes a block, and the length of the whole body if that is known.
Sink = Callable[[bytes, int | None], None]


class Response:
    def __init__(self, exit_code: int, is_json: bool, body: bytes) -> None:
        self.exit_code, self.is_json, self.body = exit_code, is_json, body

    def json(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self.body))

    def error(self) -> CommandError:
        return servers_error(self.json()["error"], self.exit_code)


class NoAnswerError(CommandError):
    """No whole reply came. The server may have run the request."""

    def __init__(self) -> None:
        hint = "Try again, and look at `agentweb daemon status`."
        super().__init__(Code.SERVER_UNREACHABLE, "The server stopped before it answered.", hint)


class _LocalReply:
    """Stands in for `HTTPResponse`, whose import would add over half to the start of each CLI call.

    No proxy is in between, and our server always sends Content-Length.
    """

    def __init__(self, stream: socket.socket) -> None:
        self._reader = stream.makefile("rb")
        self.close = self._reader.close

    def begin(self) -> None:
        first, *lines = iter(lambda: self._reader.readline().decode("latin-1").rstrip().lower(), "")
        self.status = first[9:12]
        self.headers = dict(line.partition(": ")[::2] for line in lines)
        self.length = int(self.headers.get("content-length", ""))

    def read1(self, most: int) -> bytes:
        block = self._reader.read1(min(most, self.length))
        self.length -= len(block)
        return block


class Connection:
    """It closes after one exchange, unless `keep` is set to take it back for another."""

    def __init__(
        self, stream: socket.socket, prefix: str, headers: dict[str, str], *, is_local: bool
    ) -> None:
        self.stream, self._prefix, self._headers, self._is_local = stream, prefix, headers, is_local
        self.keep: Callable[[Connection], None] | None = None

    def request(
        self,
        method: str,
        path: str,
        body: bytes,
        timeout_s: float,
        headers: dict[str, str] | None = None,
        sink: Sink | None = None,
    ) -> Response:
        """Sends the request once. With `sink`, the body of a successful reply goes there as it arrives."""
        usual = {"Accept": "application/json", "Content-Type": "application/json", **self._headers}
        lines = [f"{method} {self._prefix}{path} HTTP/1.1", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {value}" for name, value in (usual | (headers or {})).items()]
        lines += [] if self.keep else ["Connection: close"]
        stays_open = False
        try:
            self._write("\r\n".join([*lines, "", ""]).encode() + body, timeout_s)
            response, stays_open = self._read(sink)
            return response
        finally:
            if self.keep and stays_open:
                self.keep(self)
            else:
                # If the command is still running, the server cancels it.
                self.stream.close()

    def get(self, path: str, timeout_s: float = 10) -> dict[str, Any]:
        """The reply's JSON, which is empty if agentweb did not answer."""
        try:
            return self.request("GET", path, b"", timeout_s).json()
        except (CommandError, ValueError):
            return {}

    def has_ended(self) -> bool:
        """Between exchanges, the socket is readable only if the other side has closed it."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.stream, selectors.EVENT_READ)
            return bool(selector.select(0))

    def _write(self, request: bytes, timeout_s: float) -> None:
        try:
            self.stream.settimeout(timeout_s)
            self.stream.sendall(request)
        except OSError:
            message = "The connection broke before the request was sent."
            raise CommandError(Code.SERVER_UNREACHABLE, message, "Send it again.", input_sent=False) from None

    def _read(self, sink: Sink | None) -> tuple[Response, bool]:
        """The response, and whether the server keeps the connection open."""
        faults: tuple[type[Exception], ...] = (OSError, ValueError)
        if self._is_local:
            reply = cast("HTTPResponse", _LocalReply(self.stream))
        else:
            from http import client

            reply, faults = client.HTTPResponse(self.stream), (*faults, client.HTTPException)

        def guarded(read: Callable[..., Any], *arguments: int) -> Any:
            # Not around the sink, whose OSError is about the caller's disk.
            try:
                return read(*arguments)
            except faults:
                raise NoAnswerError from None

        with closing(reply):
            guarded(reply.begin)
            total, exit_code, blocks, is_empty = reply.length, reply.headers.get("x-exit-code", ""), [], True
            while block := guarded(reply.read1, _BLOCK_BYTES):
                is_empty = False
                sink(block, total) if sink and exit_code == "0" else blocks.append(block)
        # http.client raises neither for a body that is too short nor for headers that are cut off.
        if reply.length or (is_empty and total is None):
            raise NoAnswerError
        if not exit_code.isdecimal():
            raise CommandError(
                Code.SERVER_UNREACHABLE,
                f"The answer (HTTP {reply.status}) did not come from agentweb.",
                "Check AGENTWEB_URL and any proxy in between. Take a snapshot before you repeat an action.",
            )
        is_json = reply.headers.get("content-type") == "application/json"
        stays_open = reply.headers.get("connection", "").lower() != "close"
        return Response(int(exit_code), is_json, b"".join(blocks)), stays_open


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
    stream = None
    try:
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(info["socket"])
    except (OSError, ValueError) as fault:
        if stream:
            stream.close()
        _raise_if_denied(fault)
        return None
    return Connection(stream, "", {"Host": "localhost"}, is_local=True)


def _raise_if_denied(fault: Exception) -> None:
    from agentweb.client import sandbox

    if isinstance(fault, PermissionError):
        raise sandbox.sockets_denied() from None
    # A sandbox also shows as a name that does not resolve.
    sandbox.require_sockets()


def local_health() -> dict[str, Any]:
    """The reply to `health` from this machine's server, or nothing. It never starts one."""
    connected = to_local_server()
    return connected.get("/health") if connected else {}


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
        _raise_if_denied(fault)
        raise CommandError(
            Code.SERVER_UNREACHABLE,
            f"No server answers at {host}: {fault}.",
            "Check AGENTWEB_URL, or unset it to use this machine's server.",
        ) from None
    prefix = parts.path.rstrip("/").removesuffix("/api/v1") + "/api/v1"
    return Connection(stream, prefix, {"Host": host, "Authorization": f"Bearer {token}"}, is_local=False)
