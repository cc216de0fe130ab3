"""Reads who an APK is from its manifest, and writes one."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

STRING_POOL, START_ELEMENT = 0x0001, 0x0102
UTF8_POOL, STRING_VALUE = 0x100, 0x03


class Manifest(NamedTuple):
    package: str
    version_code: int
    version_name: str
    split: str
    needs_splits: bool
    min_sdk: int
    debuggable: bool
    test_only: bool
    permissions: tuple[str, ...]
    abis: frozenset[str]


Element = tuple[str, dict[str, str]]


def read_manifest(apk: bytes) -> Manifest:
    """From binary XML as the build tools write it, or from plain XML as a test does. ValueError otherwise."""
    try:
        with zipfile.ZipFile(io.BytesIO(apk)) as archive:
            data = archive.read("AndroidManifest.xml")
            libraries = [name for name in archive.namelist() if re.fullmatch(r"lib/[^/]+/.+\.so", name)]
        elements = _plain_elements(data) if data.lstrip().startswith(b"<") else list(_binary_elements(data))
        values, by_tag = elements[0][1], dict(elements)
        application = by_tag.get("application", {})
        return Manifest(
            values["package"],
            int(values.get("versionCode", "1")),
            values.get("versionName", ""),
            values.get("split", ""),
            bool(values.get("requiredSplitTypes")),
            int(by_tag.get("uses-sdk", {}).get("minSdkVersion", "1")),
            application.get("debuggable", "0") not in ("0", "false"),
            application.get("testOnly", "0") not in ("0", "false"),
            tuple(dict.fromkeys(each["name"] for tag, each in elements if tag == "uses-permission")),
            frozenset(name.split("/")[1] for name in libraries),
        )
    except (zipfile.BadZipFile, LookupError, struct.error) as error:
        raise ValueError("not an APK") from error


def _plain_elements(data: bytes) -> list[Element]:
    tags = re.findall(r"<([\w-]+)([^>]*)", data.decode())
    return [(tag, dict(re.findall(r'(\w+)="([^"]*)"', attributes))) for tag, attributes in tags]


def _binary_elements(data: bytes) -> Iterator[Element]:
    strings: list[str] = []
    at = 8
    while at < len(data):
        kind, header_size, size = struct.unpack_from("<HHI", data, at)
        if kind == STRING_POOL:
            strings = _strings(data[at : at + size], header_size)
        elif kind == START_ELEMENT:
            tag, first, stride, count = struct.unpack_from("<I3H", data, at + header_size + 4)
            starts = (at + header_size + first + index * stride for index in range(count))
            attributes = (struct.unpack_from("<4xI7xBI", data, start) for start in starts)
            values = {
                strings[name]: strings[value] if value_type == STRING_VALUE else str(value)
                for name, value_type, value in attributes
            }
            yield strings[tag], values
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


def binary_xml(elements: Sequence[tuple[str, Mapping[str, str | int]]]) -> bytes:
    """The first element holds the others. Each is a tag and its attributes."""
    strings: list[str] = []

    def index(text: str) -> int:
        strings.extend([] if text in strings else [text])
        return strings.index(text)

    def attribute(name: str, value: str | int) -> bytes:
        kind = {str: 3, int: 16, bool: 18}[type(value)]
        data = index(value) if isinstance(value, str) else value
        return struct.pack("<iIiHxBI", -1, index(name), data if kind == 3 else -1, 8, kind, data)

    def start(tag: str, attributes: Mapping[str, str | int]) -> bytes:
        packed = b"".join(attribute(*item) for item in attributes.items())
        shape = (20, 20, len(attributes), 0, 0, 0)
        return struct.pack("<HHIIiiI6H", 0x102, 16, 36 + len(packed), 1, -1, -1, index(tag), *shape) + packed

    def end(tag: str) -> bytes:
        return struct.pack("<HHIIiiI", 0x103, 16, 24, 1, -1, -1, index(tag))

    (root, attributes), *children = elements
    tree = start(root, attributes) + b"".join(start(*child) + end(child[0]) for child in children) + end(root)
    pooled = [struct.pack("<H", len(text)) + f"{text}\0".encode("utf-16-le") for text in strings]
    offsets = [sum(map(len, pooled[:number])) for number in range(len(pooled))]
    body = struct.pack(f"<{len(offsets)}I", *offsets) + b"".join(pooled)
    body += bytes(-len(body) % 4)
    pool = struct.pack("<HH6I", 1, 28, 28 + len(body), len(pooled), 0, 0, 28 + 4 * len(pooled), 0) + body
    resource_map = struct.pack("<HHI", 0x180, 8, 8)
    return struct.pack("<HHI", 3, 8, 16 + len(pool) + len(tree)) + pool + resource_map + tree


def apk_of(package: str, label: str, version_code: int, version_name: str) -> bytes:
    """For a preinstalled app. It has only a manifest."""
    version: dict[str, str | int] = {
        "package": package,
        "versionCode": version_code,
        "versionName": version_name,
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as apk:
        manifest = binary_xml([("manifest", version), ("application", {"label": label})])
        apk.writestr(zipfile.ZipInfo("AndroidManifest.xml"), manifest)
    return archive.getvalue()
