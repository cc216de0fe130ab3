"""Joins `jdwp:PID` to a JVM's debug port, behaving as ART's `adbconnection` does on the way."""

import contextlib
import socket
import struct
import threading
import time

from ..adbd.transport import Stream
from ..pipes import Hangup
from .runtime import Jvm

HANDSHAKE = b"JDWP-Handshake"
_HEADER = struct.Struct(">IIBBB")
_CAPABILITIES, _DISPOSE = (1, 17), (1, 6)
_CAN_GET_CONSTANT_POOL = 19
# `Debug.waitForDebugger` returns once the debugger has been quiet for this long.
_SETTLE_S = 1.3
_DYING_S = 10.0


def _ddm_packet(name: str) -> bytes:
    """The app's name, as ART tells it to whoever is connected."""
    data = struct.pack(">I", len(name)) + name.encode("utf-16-be")
    chunk = b"APNM" + struct.pack(">I", len(data)) + data
    return _HEADER.pack(_HEADER.size + len(chunk), 0x80000001, 0, 199, 1) + chunk


class Relay:
    def __init__(self, jvm: Jvm, process_name: str, stream: Stream) -> None:
        self._jvm = jvm
        self._name = process_name
        self._stream = stream
        self._capabilities_id: bytes | None = None
        self._is_leaving = False
        self._last_heard_at = time.monotonic()

    def serve(self) -> None:
        # A second debugger is accepted and dropped, and so is a handshake that comes in pieces.
        if not self._jvm.debugger_slot.acquire(blocking=False):
            return
        try:
            if self._stream.incoming.read() == HANDSHAKE and (port := self._jvm.take_port()):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as agent:
                    self._join(agent)
        finally:
            self._jvm.debugger_slot.release()

    def _join(self, agent: socket.socket) -> None:
        agent.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        agent.sendall(HANDSHAKE)
        self._stream.send(agent.recv(len(HANDSHAKE), socket.MSG_WAITALL) + _ddm_packet(self._name))
        threading.Thread(target=self._to_agent, args=[agent], name="jdwp-relay", daemon=True).start()
        if self._jvm.waits_for_debugger:
            threading.Thread(target=self._await_settling, name="jdwp-settling", daemon=True).start()
        held = b""
        with contextlib.suppress(OSError, Hangup):
            while chunk := agent.recv(65536):
                held, whole = held + chunk, b""
                while len(held) >= _HEADER.size and len(held) >= (length := int.from_bytes(held[:4])):
                    whole, held = whole + self._as_on_art(held[:length]), held[length:]
                self._stream.send(whole)
        # On Android the socket closes when the process is gone, by which time its crash is in the log.
        if not self._is_leaving:
            self._jvm.ended.wait(_DYING_S)

    def _as_on_art(self, packet: bytes) -> bytes:
        if not (self._jvm.program.as_art and packet[8] and packet[4:8] == self._capabilities_id):
            return packet
        at = _HEADER.size + _CAN_GET_CONSTANT_POOL
        return packet[:at] + b"\0" + packet[at + 1 :]

    def _to_agent(self, agent: socket.socket) -> None:
        with contextlib.suppress(OSError, Hangup):
            while True:
                header = self._stream.incoming.read_exactly(_HEADER.size)
                length, _, _, *command = _HEADER.unpack(header)
                if tuple(command) == _CAPABILITIES:
                    self._capabilities_id = header[4:8]
                self._is_leaving |= tuple(command) == _DISPOSE
                self._last_heard_at = time.monotonic()
                agent.sendall(header + self._stream.incoming.read_exactly(length - _HEADER.size))
        self._is_leaving = True
        with contextlib.suppress(OSError):
            agent.shutdown(socket.SHUT_RDWR)

    def _await_settling(self) -> None:
        while (left_s := self._last_heard_at + _SETTLE_S - time.monotonic()) > 0:
            time.sleep(left_s)
        self._jvm.waits_for_debugger = False
        self._jvm.post("settled")
