"""The two listening sockets. They are bound before anything slow, so a taken port is told at once."""

import errno
import hashlib
import os
import socket
import stat
import tempfile
from pathlib import Path

from agentweb.core.errors import Code, CommandError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642
# The shortest limit on a Unix socket's path is macOS's.
_MAX_SOCKET_PATH = 103


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port it takes the default one or, if that is taken, any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, DEFAULT_PORT if port is None else port), family=family, backlog=512
        )
    except (OSError, TypeError) as fault:
        if not isinstance(fault, OSError) or fault.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CommandError(
                Code.CANNOT_START,
                f"{host[:100]!r} is not an address of this machine.",
                "Give --host 127.0.0.1, one of its addresses, or 0.0.0.0 for all of them.",
            ) from None
        if port is None:
            return listen(host, 0)
        raise port_refused(port, fault) from None


def url_of(listener: socket.socket) -> str:
    """As a program on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def port_refused(port: int, fault: OSError) -> CommandError:
    cause = (
        "is taken by another program"
        if fault.errno == errno.EADDRINUSE
        else f"cannot be used: {fault.strerror}"
    )
    return CommandError(
        Code.CANNOT_START, f"Port {port} {cause}.", "Choose another with --port, or 0 for any."
    )


def unix_socket_path(home: Path) -> Path:
    path = home / "agentweb.sock"
    if len(bytes(path)) <= _MAX_SOCKET_PATH:
        return path
    name = f"agentweb-{os.getuid()}-{hashlib.sha256(bytes(home)).hexdigest()[:12]}"
    folder = Path(tempfile.gettempdir(), name)
    if len(bytes(folder / path.name)) > _MAX_SOCKET_PATH:
        folder = Path("/tmp", name)
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or stat.S_IMODE(found.st_mode) != 0o700 or not stat.S_ISDIR(found.st_mode):
        raise CommandError(
            Code.CANNOT_START,
            f"{folder} is not private to you.",
            "Remove it, or use a shorter AGENTWEB_HOME.",
        )
    return folder / path.name


def listen_on_unix_socket(path: Path) -> socket.socket:
    # The caller holds the home's lock, so a socket that is there was left by a crash.
    path.unlink(missing_ok=True)
    return socket.create_server(str(path), family=socket.AF_UNIX, backlog=512)
