"""Reads who an APK is from its manifest."""

import io
import re
import struct
import zipfile
from typing import NamedTuple

STRING_POOL, START_ELEMENT = 0x0001, 0x0102
UTF8_POOL, STRING_VALUE = 0x100, 0x03


class Manifest(NamedTuple):
    package: str
    version_code: int
    version_name: str
    split: str
    needs_splits: bool


def read_manifest(apk: bytes) -> Manifest:
    """From binary XML as the build tools write it, or from plain XML as a test does. ValueError otherwise."""
    try:
        with zipfile.ZipFile(io.BytesIO(apk)) as archive:
            data = archive.read("AndroidManifest.xml")
        values = _plain_attributes(data) if data.lstrip().startswith(b"<") else _binary_attributes(data)
        return Manifest(
            values["package"],
            int(values.get("versionCode", "1")),
            values.get("versionName", ""),
            values.get("split", ""),
            bool(values.get("requiredSplitTypes")),
        )
    except (zipfile.BadZipFile, LookupError, struct.error) as error:
        raise ValueError("not an APK") from error


def _plain_attributes(data: bytes) -> dict[str, str]:
    tag = re.findall(r"<manifest\b[^>]*", data.decode())[0]
    return dict(re.findall(r'(\w+)="([^"]*)"', tag))


def _binary_attributes(data: bytes) -> dict[str, str]:
    """The attributes of the first element."""
    strings: list[str] = []
    at = 8
    while True:
        kind, header_size, size = struct.unpack_from("<HHI", data, at)
        if kind == STRING_POOL:
            strings = _strings(data[at : at + size], header_size)
        elif kind == START_ELEMENT:
            first, stride, count = struct.unpack_from("<3H", data, at + header_size + 8)
            starts = (at + header_size + first + index * stride for index in range(count))
            attributes = (struct.unpack_from("<4xI7xBI", data, start) for start in starts)
            return {
                strings[name]: strings[value] if value_type == STRING_VALUE else str(value)
                for name, value_type, value in attributes
            }
        at += max(size, 8)


def _strings(pool: bytes, header_size: int) -> list[str]:
    count, _styles, flags, start = struct.unpack_from("<4I", pool, 8)
    strings = []
    for offset in struct.unpack_from(f"<{count}I", pool, header_size):
        at = start + offset
        if flags & UTF8_POOL:
            # Two lengths come first, each one byte, or two if its top bit is set.
            for _ in range(2):
                at += 2 if pool[at] & 0x80 else 1
            strings.append(pool[at : pool.index(0, at)].decode(errors="replace"))
        else:
            (length,) = struct.unpack_from("<H", pool, at)
            strings.append(pool[at + 2 : at + 2 + 2 * length].decode("utf-16-le", "replace"))
    return strings
