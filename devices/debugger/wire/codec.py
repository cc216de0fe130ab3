"""The fields inside a packet. How wide an id is, each VM says for itself."""

import struct
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

from devices.debugger.wire.protocol import MalformedError

Item = TypeVar("Item")

_PRIMITIVES = {tag: struct.Struct(">" + layout) for tag, layout in zip("BCDFIJSZ", "bHdfiqh?", strict=True)}
# An object, array, string, thread, thread group, class loader or class object.
_OBJECT_TAGS = "L[stglc"


class IdSizes(NamedTuple):
    field: int = 8
    method: int = 8
    object: int = 8
    type: int = 8
    frame: int = 8


class Location(NamedTuple):
    type_tag: int
    type_id: int
    method_id: int
    offset: int


class Value(NamedTuple):
    """A primitive, or the id of an object."""

    tag: str
    data: int | float

    @property
    def is_object(self) -> bool:
        return self.tag in _OBJECT_TAGS

    @property
    def is_null(self) -> bool:
        return self.is_object and not self.data

    @property
    def id(self) -> int:
        return int(self.data)


NULL = Value("L", 0)


class Writer:
    def __init__(self, sizes: IdSizes) -> None:
        self._sizes = sizes
        self.body = b""

    def raw(self, data: bytes) -> Self:
        self.body += data
        return self

    def byte(self, number: int) -> Self:
        return self.raw(number.to_bytes(1))

    def int32(self, number: int) -> Self:
        return self.raw(number.to_bytes(4, signed=True))

    def string(self, text: str) -> Self:
        encoded = text.encode(errors="replace")
        return self.int32(len(encoded)).raw(encoded)

    def object(self, object_id: int) -> Self:
        return self.raw(object_id.to_bytes(self._sizes.object))

    def type(self, type_id: int) -> Self:
        return self.raw(type_id.to_bytes(self._sizes.type))

    def method(self, method_id: int) -> Self:
        return self.raw(method_id.to_bytes(self._sizes.method))

    def field(self, field_id: int) -> Self:
        return self.raw(field_id.to_bytes(self._sizes.field))

    def frame(self, frame_id: int) -> Self:
        return self.raw(frame_id.to_bytes(self._sizes.frame))

    def location(self, at: Location) -> Self:
        self.byte(at.type_tag).type(at.type_id).method(at.method_id)
        return self.raw(at.offset.to_bytes(8, signed=True))


class Reader:
    """Raises `MalformedError`, and nothing else, on bytes that do not fit."""

    def __init__(self, body: bytes, sizes: IdSizes) -> None:
        self._body = body
        self._sizes = sizes
        self._at = 0

    def raw(self, count: int) -> bytes:
        start, self._at = self._at, self._at + count
        if count < 0 or self._at > len(self._body):
            raise MalformedError("a packet is shorter than its fields")
        return self._body[start : self._at]

    def byte(self) -> int:
        return self.raw(1)[0]

    def int32(self) -> int:
        return int.from_bytes(self.raw(4), signed=True)

    def int64(self) -> int:
        return int.from_bytes(self.raw(8), signed=True)

    def string(self) -> str:
        return _decode(self.raw(self.int32()))

    def object(self) -> int:
        return int.from_bytes(self.raw(self._sizes.object))

    def type(self) -> int:
        return int.from_bytes(self.raw(self._sizes.type))

    def method(self) -> int:
        return int.from_bytes(self.raw(self._sizes.method))

    def field(self) -> int:
        return int.from_bytes(self.raw(self._sizes.field))

    def frame(self) -> int:
        return int.from_bytes(self.raw(self._sizes.frame))

    def location(self) -> Location:
        return Location(self.byte(), self.type(), self.method(), self.int64())

    def value(self) -> Value:
        return self._untagged(chr(self.byte()))

    def repeated(self, read_one: Callable[[], Item]) -> list[Item]:
        count = self.int32()
        if not 0 <= count <= len(self._body) - self._at:
            raise MalformedError(f"a packet cannot hold the {count} entries that it announces")
        return [read_one() for _ in range(count)]

    def array_region(self) -> list[Value]:
        tag = chr(self.byte())
        return self.repeated(self.value if tag in _OBJECT_TAGS else lambda: self._untagged(tag))

    def id_sizes(self) -> IdSizes:
        sizes = IdSizes(*(self.int32() for _ in IdSizes._fields))
        if not all(1 <= size <= 8 for size in sizes):
            raise MalformedError(f"the VM gives its ids the sizes {tuple(sizes)}")
        return sizes

    def _untagged(self, tag: str) -> Value:
        if tag in _OBJECT_TAGS:
            return Value(tag, self.object())
        if tag == "V":
            return Value(tag, 0)
        if layout := _PRIMITIVES.get(tag):
            return Value(tag, layout.unpack(self.raw(layout.size))[0])
        raise MalformedError(f"a value has the tag {tag!r}")


def _decode(encoded: bytes) -> str:
    """Some VMs send Java's own UTF-8, in which NUL takes two bytes and an emoji six."""
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        try:
            halves = encoded.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return encoded.decode(errors="replace")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
