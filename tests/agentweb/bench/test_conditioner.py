import random
import socket
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.bench.conditioner import RETRANSMIT_S, SEGMENT_BYTES, Conditioner, Direction, Network


@pytest.fixture
def reverser():
    """Reads until the client has finished, and answers with the same bytes backwards."""

    def serve():
        with listener.accept()[0] as stream:
            stream.sendall(b"".join(iter(lambda: stream.recv(65536), b""))[::-1])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()


@pytest.mark.parametrize("network", [Network(), Network(20, 100_000), Network(2, loss=0.01, seed=1)])
def test_bytes_arrive_whole_and_are_counted(reverser, network):
    sent = random.Random(1).randbytes(300_000)
    with Conditioner(reverser, network) as link, socket.create_connection(link.address) as stream:
        stream.sendall(sent)
        stream.shutdown(socket.SHUT_WR)
        assert b"".join(iter(lambda: stream.recv(65536), b"")) == sent[::-1]
        traffic = link.take_traffic()

    assert (traffic.request_bytes, traffic.response_bytes, traffic.round_trips) == (300_000, 300_000, 2)
    assert (traffic.lost_segments > 0, traffic.broken_connections) == (network.loss > 0, 0)


def test_bytes_wait_for_the_handshake_the_bandwidth_and_half_a_round_trip():
    way = Direction(Network(rtt_ms=80, bandwidth_kbps=800), "up", opens_at=0.08)
    assert way.carry(1000, now=0) == (pytest.approx(0.08 + 0.01 + 0.04), 0)
    assert way.carry(2000, now=0) == (pytest.approx(0.08 + 0.03 + 0.04), 0)
    assert way.carry(1000, now=5) == (pytest.approx(5 + 0.01 + 0.04), 0)
    assert Direction(Network(), "up").carry(10**6, now=7) == (7, 0)


def test_a_lost_segment_comes_late_and_holds_up_the_next():
    way = Direction(Network(rtt_ms=20, loss=0.05), "down")
    arrivals = [way.carry(SEGMENT_BYTES, now=0) for _ in range(200)]
    first = next(number for number, (_, lost) in enumerate(arrivals) if lost)

    assert arrivals[first - 1][0] == pytest.approx(0.01)
    assert arrivals[first] == (pytest.approx(0.02 + RETRANSMIT_S + 0.01), 1)
    assert arrivals[first + 1] == (arrivals[first][0], 0)
    assert Direction(Network(loss=1), "down").carry(1, now=0) == (None, 4)


def losses(sizes, seed):
    way = Direction(Network(loss=0.1, seed=seed), "down")
    return [way.carry(size, now=0)[1] for size in sizes]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 5000), max_size=30))
def test_a_seed_loses_the_same_however_the_reads_are_cut(sizes):
    assert sum(losses(sizes, seed=3)) == sum(losses([sum(sizes)], seed=3))


def test_another_seed_loses_others():
    assert losses([SEGMENT_BYTES] * 100, seed=1) != losses([SEGMENT_BYTES] * 100, seed=2)
