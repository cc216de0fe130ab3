"""APKs and archives of them, made for a test, and the two real ones."""

import io
import struct
import zipfile

from tests.support import needs

NOTES = "org.sample.notes"


def real_apk(name):
    path = needs.ROOT / ".tools" / "apks" / name
    return path if path.exists() else needs.missing(name, "scripts/fetch-apks gets it.")


def binary_xml(elements):
    """The first element holds the others. Each is a tag and its attributes."""
    strings = []

    def index(text):
        strings.extend([] if text in strings else [text])
        return strings.index(text)

    def attribute(name, value):
        kind = {str: 3, int: 16, bool: 18}[type(value)]
        data = index(value) if kind == 3 else value
        return struct.pack("<iIiHxBI", -1, index(name), data if kind == 3 else -1, 8, kind, data)

    def start(tag, attributes):
        packed = b"".join(attribute(*item) for item in attributes.items())
        shape = (20, 20, len(attributes), 0, 0, 0)
        return struct.pack("<HHIIiiI6H", 0x102, 16, 36 + len(packed), 1, -1, -1, index(tag), *shape) + packed

    def end(tag):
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


def zipped(entries):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packing:
        for name, content in entries.items():
            packing.writestr(name, content)
    return archive.getvalue()


def apk(package=NOTES, version=1, *, min_sdk=21, application=None, permissions=(), entries=None, **manifest):
    elements = [
        ("manifest", {"package": package, "versionCode": version, "versionName": f"{version}.0", **manifest}),
        ("uses-sdk", {"minSdkVersion": min_sdk}),
        *(("uses-permission", {"name": f"android.permission.{name}"}) for name in permissions),
        ("application", application or {}),
    ]
    return zipped({"AndroidManifest.xml": binary_xml(elements), **(entries or {})})


def message(*fields):
    """Protocol Buffers, from pairs of a number and a value."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def variant(number, min_sdk, *modules):
    """Of bundletool's toc.pb. A module is its delivery type and its APKs' paths."""
    targeting = min_sdk
    for _ in range(4):
        targeting = message((1, targeting))
    sets = [
        message((1, message((6, delivery))), *((2, message((2, path.encode()), (3, b""))) for path in paths))
        for delivery, paths in modules
    ]
    return 1, message((1, targeting), *((2, each) for each in sets), (3, number))
