"""The server's two sockets. They are bound before anything slow, so that a taken port is told at once.

They listen only when it is ready: a tap that waited in the backlog would be sent after its caller's deadline.
"""

import errno
import hashlib
import os
import socket
import stat
import tempfile
from contextlib import ExitStack
from pathlib import Path

from agentweb.core.errors import Code, CommandError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642
# The shortest limit on a Unix socket's path is macOS's.
_MAX_SOCKET_PATH = 103

# Until a TCP socket listens, Linux lets another bind its port. The same UDP port settles who has it.
_reservations: dict[socket.socket, socket.socket] = {}


def bind(host: str, port: int | None) -> socket.socket:
    """Without a port it takes the default one or, if that is taken, any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return _reserved(family, host, DEFAULT_PORT if port is None else port)
    except (OSError, TypeError) as fault:
        if not isinstance(fault, OSError) or fault.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CommandError(
                Code.CANNOT_START,
                f"{host[:100]!r} is not an address of this machine.",
                "Give --host 127.0.0.1, one of its addresses, or 0.0.0.0 for all of them.",
            ) from None
        if port is None:
            return bind(host, 0)
        raise port_refused(port, fault) from None


def _reserved(family: socket.AddressFamily, host: str, port: int) -> socket.socket:
    if not port:
        return _bound(family, (host, 0))
    with ExitStack() as on_failure:
        reservation = on_failure.enter_context(socket.socket(family, socket.SOCK_DGRAM))
        reservation.bind((host, port))
        # A restart must not wait for the last server's connections to time out.
        _reservations[made := _bound(family, (host, port), reuses=True)] = reservation
        on_failure.pop_all()
    return made


def url_of(listener: socket.socket) -> str:
    """The socket's URL, as a program on this machine reaches it."""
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


def bind_unix_socket(path: Path) -> socket.socket:
    # The caller holds the home's lock, so a socket that is there was left by a crash.
    path.unlink(missing_ok=True)
    return _bound(socket.AF_UNIX, str(path))


def listen(bound: socket.socket) -> None:
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.listen(512)
    if reservation := _reservations.pop(bound, None):
        reservation.close()


def _bound(
    family: socket.AddressFamily, address: tuple[str, int] | str, *, reuses: bool = False
) -> socket.socket:
    made = socket.socket(family)
    try:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, reuses)
        made.bind(address)
    except BaseException:
        made.close()
        raise
    return made
