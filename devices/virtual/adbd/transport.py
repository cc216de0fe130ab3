"""adb's transport: one TCP connection that carries many streams."""

from __future__ import annotations

import contextlib
import itertools
import os
import socket
import struct
import threading
from collections.abc import Callable

from ..faults import Faults
from ..pipes import Hangup, Pipe

HEADER = struct.Struct("<4s5I")
VERSION = 0x01000001
MAX_PAYLOAD = 1024 * 1024
AUTH_TOKEN, AUTH_SIGNATURE = 1, 2

Service = Callable[["Stream"], None]
# Returns None to refuse, as for an unknown service or a port on which nothing listens.
ServiceFinder = Callable[[str], Service | None]


class Stream:
    def __init__(self, connection: Connection, local_id: int, remote_id: int) -> None:
        self.incoming = Pipe()
        self.closed = threading.Event()
        self.connection = connection
        self._ids = local_id, remote_id
        # One that the phone opens has no remote id, and may not be written to, until the host accepts it.
        self._may_write = threading.Semaphore(bool(remote_id))
        self._on_close: list[Callable[[], None]] = []

    def send(self, data: bytes) -> None:
        step = self.connection.max_payload
        for start in range(0, len(data), step):
            self._may_write.acquire()
            if self.closed.is_set():
                self._may_write.release()
                raise Hangup
            self.connection.send(b"WRTE", *self._ids, data[start : start + step])

    def receive(self, data: bytes) -> None:
        self.connection.send(b"OKAY", *self._ids)
        with contextlib.suppress(Hangup):
            self.incoming.write(data)

    def acknowledge(self, remote_id: int) -> None:
        self._ids = self._ids[0], remote_id
        self._may_write.release()

    def wait_until_accepted(self) -> bool:
        with self._may_write:
            return bool(self._ids[1])

    def on_close(self, callback: Callable[[], None]) -> None:
        self._on_close.append(callback)
        if self.closed.is_set():
            callback()

    def close(self) -> None:
        if self.connection.streams.pop(self._ids[0], None):
            self.closed.set()
            self.incoming.close()
            self._may_write.release()
            for callback in self._on_close:
                callback()
            self.connection.send(b"CLSE", *self._ids)


class Connection:
    def __init__(self, peer: socket.socket, daemon: Daemon) -> None:
        self.streams: dict[int, Stream] = {}
        self.max_payload = MAX_PAYLOAD
        self.online = False
        self.on_end: Callable[[], None] = lambda: None
        self._has_ended = False
        self._peer = peer
        self._daemon = daemon
        self._send_lock = threading.Lock()
        self._greeting_lock = threading.Lock()
        self._greeted = False
        self._stream_ids = itertools.count(1)

    def serve(self) -> None:
        with self._peer, self._peer.makefile("rb") as reader, contextlib.suppress(OSError):
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while len(header := reader.read(HEADER.size)) == HEADER.size:
                command, arg0, arg1, length, _checksum, magic = HEADER.unpack(header)
                if magic != _magic(command) or length > MAX_PAYLOAD:
                    break
                self._handle(command, arg0, arg1, reader.read(length))
        self._has_ended = True
        self.on_end()
        for stream in list(self.streams.values()):
            stream.close()

    def open_to_host(self, target: str) -> Stream | None:
        local_id = next(self._stream_ids)
        stream = self.streams[local_id] = Stream(self, local_id, 0)
        self.send(b"OPEN", local_id, 0, f"{target}\0".encode())
        return stream if not self._has_ended and stream.wait_until_accepted() else None

    def send(self, command: bytes, arg0: int, arg1: int, payload: bytes = b"") -> None:
        # The host checks sums only until it has learnt our version.
        checksum = sum(payload) if command in (b"CNXN", b"AUTH") else 0
        packet = HEADER.pack(command, arg0, arg1, len(payload), checksum, _magic(command)) + payload
        # A failed send ends the read loop too, which cleans up.
        with self._send_lock, contextlib.suppress(OSError):
            self._peer.sendall(packet)

    def drop(self) -> None:
        with contextlib.suppress(OSError):
            self._peer.shutdown(socket.SHUT_RDWR)

    def answer_greeting(self) -> None:
        """An unanswered greeting is what adb lists as `offline`."""
        with self._greeting_lock:
            if not self._greeted or self.online or self._daemon.faults.offline:
                return
            if self._daemon.faults.unauthorized:
                self.send(b"AUTH", AUTH_TOKEN, 0, os.urandom(20))
            else:
                self.online = True
                self.send(b"CNXN", VERSION, self.max_payload, self._daemon.banner.encode())

    def _handle(self, command: bytes, arg0: int, arg1: int, payload: bytes) -> None:
        if command == b"CNXN":
            self._greeted, self.online = True, False
            self.max_payload = max(1, min(arg1, MAX_PAYLOAD))
            self.answer_greeting()
        elif command == b"AUTH" and arg0 == AUTH_SIGNATURE:
            # Rejecting every key makes the host offer its public key, and wait for a person to accept it.
            self.answer_greeting()
        elif command == b"OPEN" and self.online:
            self._open(arg0, payload.rstrip(b"\0").decode(errors="replace"))
        elif stream := self.streams.get(arg1):
            if command == b"WRTE":
                stream.receive(payload)
            elif command == b"OKAY":
                stream.acknowledge(arg0)
            elif command == b"CLSE":
                stream.close()

    def _open(self, remote_id: int, name: str) -> None:
        service = self._daemon.find_service(name)
        if service is None:
            self.send(b"CLSE", 0, remote_id)
            return
        local_id = next(self._stream_ids)
        stream = self.streams[local_id] = Stream(self, local_id, remote_id)
        self.send(b"OKAY", local_id, remote_id)
        threading.Thread(target=_run, args=(service, stream), name="virtual-stream", daemon=True).start()


def _run(service: Service, stream: Stream) -> None:
    with contextlib.closing(stream), contextlib.suppress(Hangup):
        service(stream)


def _magic(command: bytes) -> int:
    return int.from_bytes(command, "little") ^ 0xFFFFFFFF


class Daemon:
    """Accepts adb servers on a loopback port."""

    def __init__(self, banner: str, find_service: ServiceFinder, faults: Faults) -> None:
        self.banner = banner
        self.find_service = find_service
        self.faults = faults
        self._connections: set[Connection] = set()
        self._listening: tuple[socket.socket, threading.Thread] | None = None

    def listen(self, port: int) -> int:
        if self._listening:
            raise RuntimeError("The phone is already listening.")
        listener = socket.create_server(("127.0.0.1", port))
        thread = threading.Thread(target=self._accept, args=(listener,), name="virtual-adbd", daemon=True)
        self._listening = listener, thread
        thread.start()
        return int(listener.getsockname()[1])

    def close(self) -> None:
        if self._listening:
            (listener, thread), self._listening = self._listening, None
            # Closing a socket does not wake a blocked accept() on every platform; a connection does.
            with contextlib.suppress(OSError):
                socket.create_connection(listener.getsockname(), timeout=1).close()
            thread.join(timeout=2)
            listener.close()
        for connection in list(self._connections):
            connection.drop()

    def apply_faults(self) -> None:
        for connection in list(self._connections):
            if connection.online and (self.faults.offline or self.faults.unauthorized):
                connection.drop()
            else:
                connection.answer_greeting()

    def _accept(self, listener: socket.socket) -> None:
        while self._listening:
            try:
                peer, _ = listener.accept()
            except ConnectionError:
                continue
            connection = Connection(peer, self)
            self._connections.add(connection)
            threading.Thread(target=self._serve, args=(connection,), name="virtual-adb", daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        try:
            connection.serve()
        finally:
            self._connections.discard(connection)
