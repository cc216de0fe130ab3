"""Which server to talk to, and the connections that are kept open to it."""

import os
import time

from agentweb.client import connection
from agentweb.client.connection import Connection
from agentweb.server_info import is_outdated, read_server_info

# Load balancers drop an idle connection after a minute, and not all of them say so.
_MAX_IDLE_S = 50

_has_checked = False

# `agentweb mcp` fills this in, and its process may then name files only in these.
open_folders: list[str] = []


class Endpoint:
    """The server at `url`, else at AGENTWEB_URL, else this machine's, which is started if none runs."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        configured = os.environ.get("AGENTWEB_URL")
        self.url = url or configured
        # AGENTWEB_TOKEN belongs to AGENTWEB_URL, and must not be sent to another server.
        is_another = url and configured and url.rstrip("/") != configured.rstrip("/")
        self._token = "" if token is None and is_another else token
        # Each with the process that used it last, and when.
        self._idle: list[tuple[Connection, int, float]] = []

    def connect(self) -> Connection:
        """A new connection, for one exchange."""
        if self.url:
            return connection.to_url(self.url, self._token)
        if connected := to_current_server():
            return connected
        from agentweb.client.launching import launch

        return launch([])

    def borrow(self) -> Connection:
        """A pooled connection, which returns to the pool after its exchange. Each thread gets its own."""
        while kept := self._take_idle():
            connected, pid, since = kept
            is_recent = not self.url or 0 <= time.time() - since < _MAX_IDLE_S
            if pid == os.getpid() and is_recent and not connected.has_ended():
                return connected
            connected.stream.close()
        connected = self.connect()
        # The wall clock, because the monotonic one stands still while a laptop sleeps.
        connected.keep = lambda used: self._idle.append((used, os.getpid(), time.time()))
        return connected

    def close(self) -> None:
        while kept := self._take_idle():
            kept[0].stream.close()

    def _take_idle(self) -> tuple[Connection, int, float] | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def reads_our_disk(self) -> bool:
        """Whether files can be named instead of uploaded. A team's workers are on other hosts."""
        return not self.url and not local_server_is_a_teams()


def to_current_server() -> Connection | None:
    """To this machine's server, once that has caught up with any upgrade."""
    global _has_checked
    connected = connection.to_local_server()
    # Only at first, so that an upgrade does not break off a run that is under way.
    if connected and not _has_checked and (info := read_server_info()) and is_outdated(info):
        from agentweb.client.upgrading import restart

        connected.stream.close()
        restart()
        connected = connection.to_local_server()
    _has_checked = True
    return connected


def local_server_is_a_teams() -> bool:
    info = read_server_info()
    return bool(info and info.get("team"))
