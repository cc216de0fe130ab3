"""One JDWP connection. Requests may overlap, so that many of them cost one round trip."""

import itertools
import queue
import socket
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress

from devices.adb.link import hang_up, read_exactly
from devices.debugger.wire.codec import IdSizes, Reader, Writer
from devices.debugger.wire.events import EventSet, read_events
from devices.debugger.wire.packets import Packet, Splitter, command_packet
from devices.debugger.wire.protocol import (
    HANDSHAKE,
    ClosedError,
    Fault,
    MalformedError,
    Op,
    OversizeError,
    RefusedError,
    SilenceError,
    WireError,
)

ANSWER_TIMEOUT_S = 10.0


def acknowledge(stream: socket.socket) -> None:
    """adb holds bytes back until the ones before are acknowledged, which Linux delays by 40 ms."""
    if sys.platform == "linux":
        with suppress(OSError):
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class Answer:
    """The reply to a request that is on its way."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self.arrival: Future[bytes] = Future()

    def read(self, timeout_s: float = ANSWER_TIMEOUT_S) -> Reader:
        try:
            return Reader(self.arrival.result(timeout_s), self._connection.sizes)
        except TimeoutError:
            raise SilenceError(f"no answer came within {timeout_s:g} s") from None

    def read_if_known(self) -> Reader | None:
        """None where the VM declines, as for a class that was compiled without that information."""
        try:
            return self.read()
        except RefusedError:
            return None


class Connection:
    def __init__(self, stream: socket.socket, timeout_s: float = ANSWER_TIMEOUT_S) -> None:
        self.sizes = IdSizes()
        # Why it has ended, once it has.
        self.ending: WireError | None = None
        self._stream = stream
        self._ids = itertools.count(1)
        self._awaited: dict[int, Answer] = {}
        self._awaited_lock = threading.Lock()
        self._write_lock = threading.Lock()
        # Each event that is asked for suspends its thread, so at most one for each thread waits here.
        self._events: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        try:
            self._shake_hands(timeout_s)
            threading.Thread(target=self._receive, name="jdwp-reader", daemon=True).start()
            self.sizes = self.send(Op.ID_SIZES).read(timeout_s).id_sizes()
        except WireError:
            self.close()
            raise

    def writer(self) -> Writer:
        return Writer(self.sizes)

    def send(self, op: Op, fields: Writer | None = None) -> Answer:
        answer = Answer(self)
        with self._awaited_lock:
            if self.ending:
                raise ClosedError(str(self.ending))
            packet_id = next(self._ids) % 2**32
            self._awaited[packet_id] = answer
        try:
            # In one write: ART looks at the first packet's header before it loads its agent.
            with self._write_lock:
                self._stream.sendall(command_packet(packet_id, op, fields.body if fields else b""))
        except OSError:
            self.close()
        return answer

    def ask(self, op: Op, fields: Writer | None = None) -> Reader:
        return self.send(op, fields).read()

    def next_events(self) -> EventSet | None:
        """Waits for them. None says that the connection has ended."""
        body = self._events.get()
        try:
            return None if body is None else read_events(Reader(body, self.sizes))
        except MalformedError as fault:
            # A thread may be suspended for it. Only hanging up lets that one go on.
            self.close(fault)
            return None

    def close(self, why: WireError | None = None) -> None:
        with self._awaited_lock:
            self.ending = self.ending or why or ClosedError("the connection was closed")
            unanswered, self._awaited = self._awaited, {}
        hang_up(self._stream)
        for answer in unanswered.values():
            answer.arrival.set_exception(ClosedError(str(self.ending)))
        self._events.put(None)

    def _shake_hands(self, timeout_s: float) -> None:
        try:
            self._stream.settimeout(timeout_s)
            # ART hangs up unless all of it arrives at once.
            self._stream.sendall(HANDSHAKE)
            echo = read_exactly(self._stream, len(HANDSHAKE))
        except TimeoutError:
            raise SilenceError(f"no handshake came within {timeout_s:g} s") from None
        except OSError:
            raise ClosedError("the VM hung up") from None
        if echo != HANDSHAKE:
            raise MalformedError(f"the handshake was answered with {echo!r}")
        # It bounds writes to a VM that has stopped reading.
        self._stream.settimeout(ANSWER_TIMEOUT_S)

    def _receive(self) -> None:
        splitter = Splitter()
        try:
            while chunk := self._next_chunk():
                for packet in splitter.feed(chunk):
                    self._deliver(packet)
            splitter.end()
        except MalformedError as fault:
            self.close(fault)
        else:
            self.close(ClosedError("the VM hung up"))

    def _next_chunk(self) -> bytes:
        while True:
            try:
                chunk = self._stream.recv(65536)
            except TimeoutError:
                continue
            except OSError:
                return b""
            acknowledge(self._stream)
            return chunk

    def _deliver(self, packet: Packet) -> None:
        """Skips what nobody asked for, such as the DDM packets of ART."""
        if packet.is_command(Op.EVENTS) and packet.body is not None:
            self._events.put(packet.body)
        with self._awaited_lock:
            answer = self._awaited.pop(packet.id, None) if packet.is_reply else None
        if answer is None:
            return
        if packet.code == Fault.VM_DEAD:
            answer.arrival.set_exception(ClosedError("the VM is ending"))
        elif packet.code:
            answer.arrival.set_exception(RefusedError(packet.code))
        elif packet.body is None:
            answer.arrival.set_exception(OversizeError())
        else:
            answer.arrival.set_result(packet.body)
