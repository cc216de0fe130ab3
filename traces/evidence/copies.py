"""Writes an exported copy of evidence, and reads one back as a zip or as its unpacked folder."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pydantic import ValidationError

from agentweb.core.errors import CommandError
from agentweb.core.local_files import expanded, unreadable
from agentweb.core.schema import quoted

from .chain import PICTURE, RECORD, TREE, VERSION, WINDOWS, Chain, seal_of
from .codes import EvidenceCode

MAX_MEMBER_BYTES = 64 << 20
_MAX_RECORD_BYTES = 1 << 20
_LIMITS = {RECORD: _MAX_RECORD_BYTES} | dict.fromkeys((PICTURE, TREE, WINDOWS), MAX_MEMBER_BYTES)
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Copy:
    record: dict[str, Any]
    chain: Chain
    members: dict[str, bytes]


def pack(record: Mapping[str, Any], members: Mapping[str, bytes]) -> bytes:
    """The same evidence always gives the same bytes."""
    written = json.dumps({**record, "seal": seal_of(record)}, indent=2) + "\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {RECORD: written.encode(), **members}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_copy(given: str) -> Copy:
    try:
        path = expanded(given)
        folder = path if path.is_dir() else path.parent if path.suffix.lower() == ".json" else None
        members = _from_folder(folder, path) if folder else _from_zip(path)
    except OSError as fault:
        raise unreadable(quoted(given[:200]), fault) from None
    except ZIP_FAULTS:
        raise _invalid(f"{quoted(given[:200])} is not a zip, or is cut short or damaged.") from None
    if RECORD not in members:
        raise _invalid(f"{quoted(given[:200])} holds no {RECORD}.")
    return Copy(*_parse(members.pop(RECORD)), members)


def _from_folder(folder: Path, given: Path) -> dict[str, bytes]:
    paths = {name: folder / name for name in _LIMITS if (folder / name).is_file()}
    members = {}
    for name, path in (paths if given == folder else paths | {RECORD: given}).items():
        with path.open("rb") as file:
            members[name] = _within_limit(name, file)
    return members


def _from_zip(path: Path) -> dict[str, bytes]:
    members = {}
    with zipfile.ZipFile(path) as archive:
        # One that was unpacked and zipped again has its files in a folder.
        for entry in archive.infolist():
            if (name := PurePosixPath(entry.filename).name) not in _LIMITS:
                continue
            # With two of one name, a person could look at one picture while the other was checked.
            if name in members:
                raise _invalid(f"The zip holds {name} twice.")
            with archive.open(entry) as file:
                members[name] = _within_limit(name, file)
    return members


def _within_limit(name: str, file: IO[bytes]) -> bytes:
    content = file.read(_LIMITS[name] + 1)
    if len(content) > _LIMITS[name]:
        raise _invalid(f"{name} is over {_LIMITS[name] >> 20} MiB.")
    return content


def _parse(content: bytes) -> tuple[dict[str, Any], Chain]:
    try:
        record = json.loads(content)
    except json.JSONDecodeError as fault:
        raise _invalid(f"{RECORD} is not JSON: {fault.msg}, at line {fault.lineno}.") from None
    except (ValueError, RecursionError):
        raise _invalid(f"{RECORD} is not JSON in UTF-8 or UTF-16.") from None
    version = record.get("version") if isinstance(record, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise CommandError(
            EvidenceCode.EVIDENCE_INVALID,
            f"The evidence is at version {version}, and this release reads {VERSION}.",
            "Update agentweb.",
        )
    try:
        return record, Chain.model_validate(record)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = quoted(".".join(map(str, first["loc"]))[:80])
        raise _invalid(f"{RECORD} is not a chain of evidence. At {where}: {first['msg']}.") from None


def _invalid(message: str) -> CommandError:
    remediation = "Give the zip that `agentweb evidence export` wrote, or its unpacked folder."
    return CommandError(EvidenceCode.EVIDENCE_INVALID, message, remediation)
