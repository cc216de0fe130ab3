"""The codec, and a connection to a VM that misbehaves."""

import contextlib
import itertools
import socket
import struct
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.debugger.wire.codec import IdSizes, Location, Reader, Value, Writer
from devices.debugger.wire.connection import Connection
from devices.debugger.wire.events import read_events
from devices.debugger.wire.packets import MAX_PACKET_BYTES, Packet, Splitter
from devices.debugger.wire.protocol import (
    HANDSHAKE,
    ClosedError,
    MalformedError,
    Op,
    OversizeError,
    RefusedError,
    SilenceError,
)

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
sizes = st.builds(IdSizes, *[st.integers(1, 8)] * 5)
packets = st.builds(
    Packet, st.integers(0, 2**32 - 1), st.booleans(), st.integers(0, 65535), st.binary(max_size=60)
)
LIMIT = 40


def encoded(packet):
    return (
        struct.pack(">IIBH", 11 + len(packet.body), packet.id, 0x80 * packet.is_reply, packet.code)
        + packet.body
    )


def reply(packet_id, body=b"", code=0):
    return encoded(Packet(packet_id, True, code, body))


def in_pieces(stream, cuts):
    edges = sorted({0, len(stream), *(cut % (len(stream) + 1) for cut in cuts)})
    return [stream[start:end] for start, end in itertools.pairwise(edges)]


@quick
@given(st.lists(packets, max_size=6), st.lists(st.integers(0, 999)))
def test_packets_come_out_whole_however_they_arrive_and_an_oversize_one_is_skipped(sent, cuts):
    splitter = Splitter(LIMIT)

    received = [
        each for piece in in_pieces(b"".join(map(encoded, sent)), cuts) for each in splitter.feed(piece)
    ]

    splitter.end()
    assert received == [
        Packet(p.id, p.is_reply, p.code, p.body if 11 + len(p.body) <= LIMIT else None) for p in sent
    ]


@quick
@given(packets, st.integers(0, 999))
def test_a_cut_packet_is_an_error_and_never_a_packet(packet, cut):
    whole, splitter = encoded(packet), Splitter()
    assert splitter.feed(whole[: 1 + cut % (len(whole) - 1)]) == []
    with pytest.raises(MalformedError):
        splitter.end()


@quick
@given(st.binary(max_size=80), sizes)
def test_any_bytes_are_read_or_refused_cleanly(junk, id_sizes):
    readers = [
        read_events,
        Reader.array_region,
        Reader.string,
        Reader.value,
        Reader.location,
        Reader.id_sizes,
    ]
    for read in readers:
        for start in (b"", b"\1\0\0\0\1\4", b"I\0\0\0\2"):
            with contextlib.suppress(MalformedError):
                read(Reader(start + junk, id_sizes))
    with contextlib.suppress(MalformedError):
        assert sum(len(packet.body or b"") for packet in Splitter().feed(junk)) <= len(junk)


@quick
@given(sizes, st.data())
def test_an_event_is_read_at_any_id_size_and_refused_when_cut(id_sizes, data):
    def an_id(size):
        return data.draw(st.integers(0, 256**size - 1))

    thread, thrown = an_id(id_sizes.object), an_id(id_sizes.object)
    at = Location(1, an_id(id_sizes.type), an_id(id_sizes.method), data.draw(st.integers(-1, 2**63 - 1)))
    writer = Writer(id_sizes).byte(1).int32(1).byte(4).int32(9).object(thread).location(at)
    body = writer.byte(ord("L")).object(thrown).location(at).body

    [event] = read_events(Reader(body, id_sizes)).events

    assert (event.thread, event.location, event.exception, event.catch_location) == (
        thread,
        at,
        Value("L", thrown),
        at,
    )
    with pytest.raises(MalformedError):
        read_events(Reader(body[: data.draw(st.integers(0, len(body) - 1))], id_sizes))


@quick
@given(st.text())
def test_text_is_read_in_utf8_and_in_javas_own_form_of_it(text):
    halves = "".join(chr(unit) for (unit,) in struct.iter_unpack(">H", text.encode("utf-16-be")))
    javas = halves.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80")
    for form in (text.encode(), javas):
        assert Reader(len(form).to_bytes(4) + form, IdSizes()).string() == text


@pytest.fixture
def linked():
    """A connection, and the VM's end of it."""
    ours, vm = socket.socketpair()

    def greet():
        vm.sendall(vm.recv(14))
        vm.recv(11)
        vm.sendall(reply(1, struct.pack(">5i", 4, 4, 8, 8, 4)))

    threading.Thread(target=greet).start()
    connection = Connection(ours)
    yield connection, vm
    connection.close()
    vm.close()


def test_unasked_packets_are_skipped_and_answers_may_come_in_any_order(linked):
    connection, vm = linked
    first, second = connection.send(Op.VERSION), connection.send(Op.VERSION)
    ddm_with_the_same_id = encoded(Packet(2, False, 199 << 8 | 1, b"APNM"))

    vm.sendall(
        ddm_with_the_same_id + reply(77, b"?") + reply(3, code=20) + reply(2, b"\7") + reply(2, b"\10")
    )

    assert connection.sizes == (4, 4, 8, 8, 4)
    assert first.read().byte() == 7
    with pytest.raises(RefusedError, match="INVALID_OBJECT"):
        second.read()


def test_an_oversize_answer_fails_alone(linked):
    connection, vm = linked
    large, small = connection.send(Op.VERSION), connection.send(Op.VERSION)

    vm.sendall(reply(2, bytes(MAX_PACKET_BYTES)) + reply(3, b"\1"))

    with pytest.raises(OversizeError):
        large.read()
    assert small.read().byte() == 1


@pytest.mark.parametrize(
    "last_words",
    [reply(2, b"12345678")[:-3], b"\0\0\0\3" + bytes(7), b"HTTP/1.1 400 Bad Request\r\n"],
    ids=["cut", "too short", "not JDWP"],
)
def test_a_broken_stream_fails_what_waits_and_what_follows(linked, last_words):
    connection, vm = linked
    waiting = connection.send(Op.VERSION)
    with pytest.raises(SilenceError):
        waiting.read(0.01)

    vm.sendall(last_words)
    vm.shutdown(socket.SHUT_WR)

    with pytest.raises(ClosedError):
        waiting.read()
    assert connection.next_events() is None
    assert isinstance(connection.ending, MalformedError)
    with pytest.raises(ClosedError):
        connection.send(Op.VERSION)


@pytest.mark.parametrize(
    ("said", "fault"), [(HANDSHAKE[:5], ClosedError), (b"SSH-2.0-OpenSSH", MalformedError)]
)
def test_a_wrong_handshake_is_refused(said, fault):
    ours, vm = socket.socketpair()
    with vm:
        vm.sendall(said)
        vm.shutdown(socket.SHUT_WR)
        with pytest.raises(fault):
            Connection(ours)
