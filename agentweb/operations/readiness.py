"""`agentweb ready`, for a container's health check. It starts nothing, and needs no token."""

import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from agentweb import home
from agentweb.cli import printing
from agentweb.cli.local import local
from agentweb.client.table import Fields
from agentweb.core import reserve
from agentweb.core.errors import CommandError
from agentweb.operations.codes import OperationsCode

_STALE_AFTER_S = 15
_CHECK_SERVICES = (
    "Check that it can reach its database and Redis, and that the database has room. Read its log."
)


@local("ready", needs_posix=True)
def run(fields: Fields) -> int:
    """Exit with 0 if the server or worker of this home is ready to serve."""
    if not home.is_locked():
        raise _not_ready(f"No server or worker is running on {home.directory()}.", "Check AGENTWEB_HOME.")
    info = home.read_server_info()
    if not (info and info.get("team")):
        _check_reserve(has_started=bool(info) or (home.directory() / "heartbeat").exists())
    _ask_server(info["url"]) if info else _check_heartbeat()
    part = "server" if info else "worker"
    return printing.write_result(fields, {"status": "done", "process": part}, f"✓ The {part} is ready")


def _check_reserve(*, has_started: bool) -> None:
    """A process with devices gives up its reserve when the disk is full."""
    if has_started and not reserve.file_in(home.directory()).exists():
        raise _not_ready(
            f"The disk of {home.directory()} is full, so input is refused.",
            "Free some of it. `agentweb gc --keep-days N` removes older history.",
        )


def _ask_server(url: str) -> None:
    try:
        build_opener(ProxyHandler({})).open(f"{url}/readyz", timeout=5).close()
    except HTTPError:
        raise _not_ready("The server is running, and is not ready.", _CHECK_SERVICES) from None
    except OSError:
        raise _not_ready(f"The server does not answer at {url}.", "Restart it.") from None


def _check_heartbeat() -> None:
    try:
        silent_s = time.time() - (home.directory() / "heartbeat").stat().st_mtime
    except FileNotFoundError:
        raise _not_ready("It has not finished starting.", _CHECK_SERVICES) from None
    if silent_s > _STALE_AFTER_S:
        raise _not_ready(f"The worker's last heartbeat was {silent_s:.0f} s ago.", _CHECK_SERVICES)


def _not_ready(message: str, remediation: str) -> CommandError:
    return CommandError(OperationsCode.NOT_READY, message, remediation)
