"""The way from a device to a proxy on its host, and which apps take it."""

import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.link import AdbLink, ServiceRefusedError, hang_up, shell_line
from devices.parsers.sockets import Connection, parse_connections
from devices.proxy.codes import ProxyCode

_CLEAN_UP_S = 2.0
_PACKAGE = re.compile(r"^package:(\S+) uid:(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Usage:
    """Who is connected at one moment."""

    # The apps that have connected to the proxy since the reading before.
    newcomers: set[str]
    # Each app's connections that go elsewhere.
    direct: dict[str, list[Connection]]


class Route:
    def __init__(self, link: AdbLink, port: int, deadline: Deadline) -> None:
        self._link, self._port = link, port
        self._transport_id = link.transport_id
        self.address = f"127.0.0.1:{port}"
        # All that were ever seen connected to the proxy.
        self.users: set[str] = set()
        self._guard: socket.socket | None = None
        self._known_ports: set[int] = set()
        self._packages: dict[int, list[str]] = {}
        self._reading = threading.Lock()
        if (said := self._reverse(f"forward:norebind:tcp:{port};tcp:{port}", deadline)) != "OKAY":
            raise CommandError(
                ProxyCode.PROXY_FAILED,
                f"`adb reverse` failed on {link.serial}: {said[8:] or 'it was refused'}.",
                "Try again. It needs Android 5, or Android 9 over Wi-Fi.",
            )

    @property
    def is_cut(self) -> bool:
        """A reversed port does not survive an unplug."""
        return self._link.state != "device" or self._link.transport_id != self._transport_id

    def guard(self, earlier: str, deadline: Deadline) -> None:
        """Leaves a shell on the device that puts its proxy back when the host is gone, as after an unplug."""
        restore = shell_line("settings", "put", "global", "http_proxy", earlier)
        is_ours = f'[ "$(settings get global http_proxy 2>/dev/null)" = {self.address} ]'
        script = f"trap '' HUP; cat >/dev/null; {is_ours} && {restore} </dev/null >/dev/null 2>&1"
        self._guard = self._link.follow(script, deadline)

    def close(self) -> None:
        if self._guard:
            hang_up(self._guard)
        with suppress(CommandError):
            if not self.is_cut:
                self._reverse(f"killforward:tcp:{self._port}", Deadline.after(_CLEAN_UP_S))

    def _reverse(self, request: str, deadline: Deadline) -> str:
        try:
            with self._link.open(f"reverse:{request}", deadline) as stream, self._link.faults_explained():
                return b"".join(iter(lambda: stream.recv(1024), b"")).decode(errors="replace")
        except ServiceRefusedError:
            return ""

    def usage(self, deadline: Deadline) -> Usage:
        """adb hides who opened a connection, but the kernel's table has each one's user."""
        with self._reading:
            table = parse_connections(self._link.shell("cat /proc/net/tcp6 /proc/net/tcp", deadline).output)
            if unknown := {each.uid for each in table} - self._packages.keys():
                self._packages = {uid: [] for uid in [*unknown, *self._packages]}
                for name, uid in _PACKAGE.findall(self._link.shell("pm list packages -U", deadline).output):
                    self._packages.setdefault(int(uid), []).append(name)
            usage, ports = Usage(set(), {}), set()
            for each in table:
                apps = self._packages[each.uid]
                if not (each.is_loopback and each.remote_port == self._port):
                    for app in apps:
                        usage.direct.setdefault(app, []).append(each)
                    continue
                ports.add(each.local_port)
                self.users.update(apps)
                usage.newcomers.update(apps if each.local_port not in self._known_ports else ())
            self._known_ports = ports
            return usage
