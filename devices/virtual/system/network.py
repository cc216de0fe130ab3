"""The phone's network. It has only its loopback, where `adb reverse` listens, and the global proxy."""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ..pipes import Hangup

if TYPE_CHECKING:
    from ..adbd.transport import Stream
    from .android import Android

_HEADING = (
    "  sl  local_address                         remote_address                        "
    "st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode"
)


class Socket(NamedTuple):
    uid: int
    local_port: int
    remote: tuple[str, int]


class Network:
    def __init__(self, android: Android) -> None:
        self._android = android
        # By port: what opens a stream to the host, or gives None if the host refuses it.
        self.listeners: dict[int, Callable[[], Stream | None]] = {}
        self._sockets: list[Socket] = []
        self._local_ports = itertools.cycle(range(40_000, 60_000))

    def boot(self) -> None:
        self._sockets.clear()
        self._publish()

    @property
    def proxy(self) -> tuple[str, int] | None:
        settings = self._android.settings["global"]
        host, port = settings.get("global_http_proxy_host"), settings.get("global_http_proxy_port", "")
        return (host, int(port)) if host and port.isdecimal() else None

    def follow_proxy_setting(self) -> None:
        """As ProxyTracker does. It ignores an empty value, so deleting the key leaves the proxy on."""
        settings = self._android.settings["global"]
        host, colon, port = settings.get("http_proxy", "").partition(":")
        if (host or colon) and (port := port or "8080").isdecimal():
            settings.update(global_http_proxy_host=host, global_http_proxy_port=port if host else "0")

    def connect(self, package: str, address: tuple[str, int]) -> socket.socket:
        """A connection of an app's."""
        open_stream = self.listeners.get(address[1]) if address[0] in ("127.0.0.1", "localhost") else None
        if open_stream is None:
            raise ConnectionRefusedError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))
        apps_end, adbds_end = socket.socketpair()
        listed = self.list_socket(package, ("127.0.0.1", address[1]))
        relay = threading.Thread(target=self._relay, args=(open_stream, adbds_end, listed), daemon=True)
        relay.start()
        return apps_end

    def list_socket(self, package: str, remote: tuple[str, int]) -> Socket:
        """Adds a connection to the kernel's table."""
        with self._android.lock:
            listed = Socket(self._android.packages[package].uid, next(self._local_ports), remote)
            self._sockets.append(listed)
            self._publish()
        return listed

    def _relay(self, open_stream: Callable[[], Stream | None], peer: socket.socket, listed: Socket) -> None:
        with peer:
            if stream := open_stream():
                downstream = threading.Thread(target=_pass_down, args=(stream, peer), daemon=True)
                downstream.start()
                with contextlib.closing(stream), contextlib.suppress(OSError, Hangup):
                    while data := peer.recv(65536):
                        stream.send(data)
                downstream.join()
        with self._android.lock, contextlib.suppress(ValueError):
            self._sockets.remove(listed)
            self._publish()

    def _publish(self) -> None:
        """Java's sockets are IPv6 ones, with mapped addresses."""
        rows = [
            f"{number:4}: {_address('127.0.0.1', each.local_port)} {_address(*each.remote)} 01 "
            f"00000000:00000000 00:00000000 00000000 {each.uid:5}        0 {each.local_port + 50_000} 1 "
            "0000000000000000 20 4 30 10 -1"
            for number, each in enumerate(self._sockets)
        ]
        files = self._android.files
        files.place("/proc/net/tcp6", "\n".join([_HEADING, *rows, ""]).encode())
        files.place("/proc/net/tcp", f"{_HEADING.replace(' ' * 25, ' ').replace('remote', 'rem')}\n".encode())


def _address(host: str, port: int) -> str:
    return f"0000000000000000FFFF0000{socket.inet_aton(host)[::-1].hex().upper()}:{port:04X}"


def _pass_down(stream: Stream, peer: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in stream.incoming:
            peer.sendall(data)
    with contextlib.suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)
