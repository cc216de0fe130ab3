"""APKs and archives of them, made for a test, and the two real ones."""

import io
import zipfile

from devices.virtual.system.apk import binary_xml
from tests.support import needs

NOTES = "org.sample.notes"


def real_apk(name):
    path = needs.ROOT / ".tools" / "apks" / name
    return path if path.exists() else needs.missing(name, "scripts/fetch-apks gets it.")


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
