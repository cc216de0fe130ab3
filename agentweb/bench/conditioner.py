"""A TCP relay that behaves like a network: it delays bytes, and never changes, drops or reorders them."""

import math
import random
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Self

from agentweb.bench.results import Traffic
from agentweb.bench.wire import Address
from devices.adb.link import hang_up

SEGMENT_BYTES = 1460
# Linux waits this much longer than a round trip before it sends a segment again.
RETRANSMIT_S = 0.2
LOSSES_THAT_BREAK = 4


@dataclass(frozen=True)
class Network:
    rtt_ms: int = 0
    bandwidth_kbps: int | None = None
    loss: float = 0.0
    seed: int = 0


class Direction:
    """Computes when bytes arrive in one direction. A lost segment comes late, and delays those after it."""

    def __init__(self, network: Network, name: str, opens_at: float = 0.0) -> None:
        self._network = network
        self._random = random.Random(f"{network.seed} {name}")
        self._sent_until = opens_at
        self._last_arrival = 0.0
        self._room = 0

    def begin_message(self) -> None:
        self._room = 0

    def carry(self, size: int, now: float) -> tuple[float | None, int]:
        """Returns the time of arrival, or None if the connection breaks, and the number of lost segments."""
        network, rtt_s = self._network, self._network.rtt_ms / 1000
        # Segments are counted by the message, so that a seed's losses do not depend on how reads are cut.
        segments = math.ceil(max(0, size - self._room) / SEGMENT_BYTES)
        self._room += segments * SEGMENT_BYTES - size
        losses = [self._losses() for _ in range(segments if network.loss else 0)]
        worst = max(losses, default=0)
        if worst == LOSSES_THAT_BREAK:
            return None, sum(losses)
        sending_s = size * 8 / 1000 / network.bandwidth_kbps if network.bandwidth_kbps else 0
        self._sent_until = max(now, self._sent_until) + sending_s
        waiting_s = (rtt_s + RETRANSMIT_S) * (2**worst - 1)
        self._last_arrival = max(self._last_arrival, self._sent_until + waiting_s + rtt_s / 2)
        return self._last_arrival, sum(losses)

    def _losses(self) -> int:
        losses = 0
        while losses < LOSSES_THAT_BREAK and self._random.random() < self._network.loss:
            losses += 1
        return losses


class Conditioner:
    """Listens on loopback, and calls `on_sent` with every block that a client sends."""

    def __init__(
        self, server: Address, network: Network, on_sent: Callable[[bytes], None] = lambda sent: None
    ) -> None:
        self.server = server
        self.network = network
        self.on_sent = on_sent
        self.lock = threading.Lock()
        self.traffic = Traffic()
        self.connections: set[_Connection] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address: Address = self._listener.getsockname()

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        hang_up(self._listener)
        for connection in list(self.connections):
            connection.close()

    def take_traffic(self) -> Traffic:
        """Returns the traffic since the last call, and resets the counts."""
        with self.lock:
            traffic, self.traffic = self.traffic, Traffic()
        return traffic

    def _accept(self) -> None:
        number = 0
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                try:
                    _Connection(self, client, socket.create_connection(self.server), number := number + 1)
                except OSError:
                    client.close()


class _Connection:
    def __init__(self, relay: Conditioner, client: socket.socket, server: socket.socket, number: int) -> None:
        self._relay = relay
        self._ends = client, server
        self._last_used: Direction | None = None
        self._open_directions = 2
        after_handshake = time.monotonic() + relay.network.rtt_ms / 1000
        self._up = Direction(relay.network, f"{number} up", after_handshake)
        down = Direction(relay.network, f"{number} down")
        with relay.lock:
            relay.connections.add(self)
            relay.traffic.round_trips += 1
        for source, sink, direction in ((client, server, self._up), (server, client, down)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            under_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
            threading.Thread(target=self._read, args=[source, direction, under_way], daemon=True).start()
            threading.Thread(target=self._deliver, args=[sink, under_way], daemon=True).start()

    def close(self) -> None:
        self._relay.connections.discard(self)
        for end in self._ends:
            hang_up(end)

    def _read(
        self, source: socket.socket, direction: Direction, under_way: SimpleQueue[tuple[float, bytes]]
    ) -> None:
        with suppress(OSError):
            while block := source.recv(256 * 1024):
                if (arrival := self._carry(direction, block)) is None:
                    self.close()
                    break
                under_way.put((arrival, block))
        under_way.put((direction.carry(0, time.monotonic())[0] or 0, b""))

    def _carry(self, direction: Direction, block: bytes) -> float | None:
        with self._relay.lock:
            traffic, is_request = self._relay.traffic, direction is self._up
            if direction is not self._last_used:
                self._last_used = direction
                direction.begin_message()
                traffic.round_trips += is_request
            if is_request:
                traffic.request_bytes += len(block)
                self._relay.on_sent(block)
            else:
                traffic.response_bytes += len(block)
            arrival, lost = direction.carry(len(block), time.monotonic())
            traffic.lost_segments += lost
            traffic.broken_connections += arrival is None
        return arrival

    def _deliver(self, sink: socket.socket, under_way: SimpleQueue[tuple[float, bytes]]) -> None:
        try:
            while True:
                arrival, block = under_way.get()
                if (left_s := arrival - time.monotonic()) > 0:
                    time.sleep(left_s)
                if not block:
                    break
                sink.sendall(block)
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            self.close()
        with self._relay.lock:
            self._open_directions -= 1
        if not self._open_directions:
            self.close()
