"""Looks one string up in an APK's `resources.arsc`, by the layouts of Android's `ResourceTypes.h`.

The table can be tens of megabytes and is read from a device, so this seeks where a library would read it all.
"""

import struct
from collections.abc import Iterator
from typing import IO

_POOL, _PACKAGE, _TYPE = 0x0001, 0x0200, 0x0201
_REFERENCE, _STRING = 1, 3
_UTF8 = 0x100
_SPARSE, _SHORT_OFFSETS = 1, 2
_COMPACT = 8
_MOST_REFERENCES = 8


def string_resource(table: IO[bytes], resource_id: int) -> str | None:
    """In the app's default language. A damaged table raises `struct.error` or `ValueError`."""
    top = list(_chunks(table, 0))
    for _ in range(_MOST_REFERENCES):
        package = (
            at for kind, at in top if kind == _PACKAGE and _read(table, at + 8, "I")[0] == resource_id >> 24
        )
        kind, value = next((found for at in package if (found := _value(table, at, resource_id))), (0, 0))
        if kind != _REFERENCE:
            pools = [at for chunk, at in top if chunk == _POOL]
            return _string(table, pools[0], value) if kind == _STRING and pools else None
        resource_id = value
    return None


def _read(table: IO[bytes], at: int, layout: str) -> tuple[int, ...]:
    table.seek(at)
    return struct.unpack(f"<{layout}", table.read(struct.calcsize(f"<{layout}")))


def _chunks(table: IO[bytes], parent: int) -> Iterator[tuple[int, int]]:
    """The kind and the place of each chunk inside that one."""
    _, header, size = _read(table, parent, "HHI")
    at, end = parent + header, parent + size
    while at < end:
        kind, _, size = _read(table, at, "HHI")
        if size < 8:
            raise ValueError("A chunk is shorter than its header.")
        yield kind, at
        at += size


def _value(table: IO[bytes], package: int, resource_id: int) -> tuple[int, int] | None:
    """Its type and data. The default configuration is the first of a type."""
    for kind, at in _chunks(table, package):
        if kind != _TYPE:
            continue
        header, type_id, flags, count, entries = _read(table, at, "2xH4xBB2xII")
        if type_id != resource_id >> 16 & 0xFF:
            continue
        if (offset := _offset(table, at + header, flags, count, resource_id & 0xFFFF)) is not None:
            size, entry_flags, data = _read(table, entry := at + entries + offset, "HHI")
            value = (entry_flags >> 8, data) if entry_flags & _COMPACT else _read(table, entry + size, "3xBI")
            return value[0], value[1]
    return None


def _offset(table: IO[bytes], at: int, flags: int, count: int, index: int) -> int | None:
    if flags & _SPARSE:
        pairs = _read(table, at, f"{2 * min(count, 0x10000)}H")
        return next(
            (4 * offset for key, offset in zip(pairs[::2], pairs[1::2], strict=True) if key == index), None
        )
    if index >= count:
        return None
    if flags & _SHORT_OFFSETS:
        (offset,) = _read(table, at + 2 * index, "H")
        return None if offset == 0xFFFF else 4 * offset
    (offset,) = _read(table, at + 4 * index, "I")
    return None if offset == 0xFFFFFFFF else offset


def _string(table: IO[bytes], pool: int, index: int) -> str:
    header, flags, strings = _read(table, pool, "2xH12xII")
    at = pool + strings + _read(table, pool + header + 4 * index, "I")[0]
    if not flags & _UTF8:
        length = _read(table, at, "H")[0] & 0x7FFF
        return table.read(2 * length).decode("utf-16-le", "replace")
    # Its length in characters comes first, then in bytes. Each takes a second byte if its top bit is set.
    at += 2 if _read(table, at, "B")[0] & 0x80 else 1
    (length,) = _read(table, at, "B")
    length = (length & 0x7F) << 8 | _read(table, at + 1, "B")[0] if length & 0x80 else length
    return table.read(length).decode(errors="replace")
