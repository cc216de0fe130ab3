"""Reads APKs, and archives of them."""

import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

from apkInspector.axml import get_manifest
from lxml import etree

from agentweb.core.errors import CommandError
from agentweb.core.local_files import MAX_FILE_BYTES
from agentweb.core.schema import quoted
from devices.installing.codes import InstallCode
from devices.installing.splits import DeviceSpec, fitting_splits, variant_paths

MAX_APKS = 1000
_MAX_MANIFEST_BYTES = 8 << 20
MANIFEST = "AndroidManifest.xml"
_BINARY_XML = b"\x03\x00\x08\x00"


@dataclass(frozen=True)
class Apk:
    name: str
    file: IO[bytes]
    package: str
    version_code: int
    # Empty for the base.
    split: str
    test_only: bool


def read_app(given: Sequence[tuple[str, IO[bytes]]], device: DeviceSpec, cleanup: ExitStack) -> list[Apk]:
    """The APKs to install, the base first. From an archive, only those that fit the device."""
    apks = []
    for name, file in given:
        with _opened(name, file) as archive:
            if MANIFEST in archive.namelist():
                apks.append(_read_apk(name, file))
            else:
                apks += _unpack(name, archive, device, cleanup)
    _require_one_app(apks)
    return sorted(apks, key=lambda apk: apk.split)


@contextmanager
def _opened(name: str, file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        RuntimeError,
        ValueError,
        OSError,
    ) as fault:
        file.seek(0)
        start = file.read(2)
        why = "is empty" if not start else "is cut short or damaged" if start == b"PK" else "is not an APK"
        raise _invalid(f"{quoted(name)} {why}.", "Build or download it again.") from fault


def _read_apk(name: str, file: IO[bytes]) -> Apk:
    with _opened(name, file) as archive, archive.open(MANIFEST) as entry:
        binary = entry.read(_MAX_MANIFEST_BYTES)
    try:
        root = parse_manifest(binary)
        manifest, application = attributes_of(root), attributes_of(root.find("application"))
        code, major = (int(manifest.get(key, "0"), 0) for key in ("versionCode", "versionCodeMajor"))
        test_only = application.get("testOnly") == "true"
        return Apk(name, file, manifest["package"], major << 32 | code, manifest.get("split", ""), test_only)
    except (ValueError, KeyError) as fault:
        message = f"The manifest of {quoted(name)} cannot be read."
        raise _invalid(message, "Give an APK from the build, not a library or a zip of sources.") from fault


def parse_manifest(binary: bytes) -> etree._Element:
    """Raises `ValueError` unless it is binary XML."""
    try:
        text = get_manifest(io.BytesIO(binary)) if binary.startswith(_BINARY_XML) else ""
        parser = etree.XMLParser(recover=True, resolve_entities=False)
        return etree.fromstring(text.encode(errors="replace"), parser).getroottree().getroot()
    except Exception as fault:  # The library raises whatever a damaged file leads it into.
        raise ValueError("The manifest is damaged.") from fault


def attributes_of(element: etree._Element | None) -> dict[str, str]:
    items = () if element is None else element.items()
    return {key.rpartition("}")[2].rpartition(":")[2]: value for key, value in items}


def _unpack(name: str, archive: zipfile.ZipFile, device: DeviceSpec, cleanup: ExitStack) -> list[Apk]:
    names = archive.namelist()
    if "BundleConfig.pb" in names:
        raise _invalid(
            f"{quoted(name)} is an app bundle, which no device can install.",
            "Make APKs of it: bundletool build-apks --bundle=app.aab --output=app.apks",
        )
    if "toc.pb" in names:
        with archive.open("toc.pb") as contents:
            paths = variant_paths(contents.read(_MAX_MANIFEST_BYTES), device)
    else:
        paths = [path for path in names if path.lower().endswith(".apk") and not path.startswith("__MACOSX/")]
    if not paths:
        raise _invalid(
            f"{quoted(name)} holds no APK for this device.", "Give an .apk, or an .apks made for it."
        )
    if len(paths) > MAX_APKS or sum(archive.getinfo(path).file_size for path in paths) > MAX_FILE_BYTES:
        limits = f"{MAX_APKS} APKs or {MAX_FILE_BYTES >> 30} GiB"
        raise _invalid(
            f"{quoted(name)} holds over {limits}.", "Build it with bundletool's --connected-device."
        )
    apks = []
    for path in paths:
        copy = cleanup.enter_context(tempfile.SpooledTemporaryFile(1 << 20))  # noqa: SIM115
        with archive.open(path) as packed:
            shutil.copyfileobj(packed, copy)
        apks.append(_read_apk(path, copy))
    wanted = fitting_splits([apk.split for apk in apks], device)
    return [apk for apk in apks if apk.split in wanted]


def _require_one_app(apks: list[Apk]) -> None:
    apps = sorted({f"{quoted(apk.package)} version {apk.version_code}" for apk in apks})
    if len(apps) > 1:
        raise _invalid(
            f"The files are of {' and '.join(apps[:3])}.", "Install one build of one app at a time."
        )
    splits = [apk.split for apk in apks]
    if "" not in splits:
        raise _invalid(f"{quoted(apks[0].name)} is only a split of its app.", "Name the base APK as well.")
    if same := [quoted(apk.name) for apk in apks if splits.count(apk.split) > 1]:
        raise _invalid(f"{' and '.join(same[:2])} are the same part of the app.", "Name only one of them.")


def _invalid(message: str, remediation: str) -> CommandError:
    return CommandError(InstallCode.INVALID_APK, message, remediation)
