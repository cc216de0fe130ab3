"""Cuts a stream of bytes into packets."""

import struct
from dataclasses import dataclass

from devices.debugger.wire.protocol import MalformedError, Op

# The last two bytes are a reply's error code, or a command's set and number.
_HEADER = struct.Struct(">IIBH")
_REPLY = 0x80
# The longest ordinary answer is the list of loaded classes, at about 80 bytes a class.
MAX_PACKET_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Packet:
    id: int
    is_reply: bool
    code: int
    # None if it was over the limit, and has been skipped.
    body: bytes | None

    def is_command(self, op: Op) -> bool:
        return not self.is_reply and divmod(self.code, 256) == op.value


def command_packet(packet_id: int, op: Op, body: bytes) -> bytes:
    command_set, command = op.value
    return _HEADER.pack(_HEADER.size + len(body), packet_id, 0, command_set << 8 | command) + body


class Splitter:
    """Never holds much more than `limit` bytes, whatever length a header claims."""

    def __init__(self, limit: int = MAX_PACKET_BYTES) -> None:
        self._limit = limit
        self._held = bytearray()
        self._to_skip = 0

    def feed(self, data: bytes) -> list[Packet]:
        self._held += data
        packets = []
        while self._skip() and len(self._held) >= _HEADER.size:
            length, packet_id, flags, code = _HEADER.unpack_from(self._held)
            if length < _HEADER.size or flags not in (0, _REPLY):
                raise MalformedError(f"a packet has the length {length} and the flags {flags:#x}")
            if len(self._held) < length <= self._limit:
                break
            body = bytes(self._held[_HEADER.size : length]) if length <= self._limit else None
            packets.append(Packet(packet_id, flags == _REPLY, code, body))
            self._to_skip = length
        return packets

    def end(self) -> None:
        if self._held or self._to_skip:
            raise MalformedError("the stream ended inside a packet")

    def _skip(self) -> bool:
        skipped = min(self._to_skip, len(self._held))
        del self._held[:skipped]
        self._to_skip -= skipped
        return not self._to_skip
