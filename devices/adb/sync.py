"""adb's file service, streamed. adbutils's own has no deadline, and loses the reason for a refused push."""

import socket
import struct
import time
from typing import IO

from agentweb.core.calls import Deadline
from devices.adb.link import AdbLink, Progress, unwatched

_PACKET = struct.Struct("<4sI")
_LARGEST_DATA = 64 * 1024
_REGULAR_FILE = 0o100000


class SyncRefusedError(Exception):
    """adbd's own words, such as `open failed: Permission denied`."""


def push(
    link: AdbLink,
    source: IO[bytes],
    path: str,
    deadline: Deadline,
    progress: Progress = unwatched,
    mode: int = 0o644,
) -> int:
    """Returns the size once the device has confirmed the file."""
    done = 0
    with link.open_built_in("sync:", deadline) as stream:
        listening = link.offer(stream, _packet(b"SEND", f"{path},{_REGULAR_FILE | mode}".encode()), deadline)
        while listening and (block := source.read(_LARGEST_DATA)):
            listening = link.offer(stream, _packet(b"DATA", block), deadline)
            progress(done := done + len(block))
        link.offer(stream, _PACKET.pack(b"DONE", int(time.time())), deadline)
        if _next_packet(link, stream, deadline)[0] != b"OKAY":
            raise link.lost()
    return done


def pull(
    link: AdbLink, path: str, sink: IO[bytes], deadline: Deadline, progress: Progress = unwatched
) -> int:
    """Returns the size once all of the file has come."""
    done = 0
    with link.open_built_in("sync:", deadline) as stream:
        link.offer(stream, _packet(b"RECV", path.encode()), deadline)
        while (packet := _next_packet(link, stream, deadline))[0] == b"DATA":
            sink.write(packet[1])
            progress(done := done + len(packet[1]))
        if packet[0] != b"DONE":
            raise link.lost()
    return done


def _packet(verb: bytes, data: bytes) -> bytes:
    return _PACKET.pack(verb, len(data)) + data


def _next_packet(link: AdbLink, stream: socket.socket, deadline: Deadline) -> tuple[bytes, bytes]:
    def read(count: int) -> bytes:
        data = b""
        while len(data) < count <= _LARGEST_DATA and (
            more := link.receive(stream, count - len(data), deadline)
        ):
            data += more
        if len(data) < count:
            raise link.lost()
        return data

    verb, length = _PACKET.unpack(read(_PACKET.size))
    if verb == b"FAIL":
        raise SyncRefusedError(read(length).decode(errors="replace"))
    return verb, read(length) if verb == b"DATA" else b""
