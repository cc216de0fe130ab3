"""The layout of a backup, and the checks that one must pass before anything is restored from it."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Literal

from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel, ValidationError

from agentweb.core.errors import CommandError
from agentweb.core.hashing import hash_of
from agentweb.operations.codes import OperationsCode
from traces.store import files

VERSION = 1
MANIFEST = "backup.json"
FILES = "files/"

_TABLES = "tables/"
_LARGEST_MANIFEST = 4 << 20
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


class Table(BaseModel):
    """One table of a backup. Its file in the zip has a JSON array for each row."""

    columns: list[str]
    rows: int
    sha256: str


class Label(BaseModel):
    """The fields that every version of the manifest has."""

    format: Literal["agentweb-backup"]
    version: int
    release: str


class Manifest(Label):
    created_at: str
    # The schema that the rows fit, as an app and a name for each migration.
    migrations: list[tuple[str, str]]
    # By the model's label.
    tables: dict[str, Table]
    # Each file's name is its own checksum.
    files: int

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def table_member(label: str) -> str:
    return f"{_TABLES}{label}.jsonl"


def file_names(archive: zipfile.ZipFile) -> list[str]:
    return [member.removeprefix(FILES) for member in archive.namelist() if member.startswith(FILES)]


def damaged(why: str) -> CommandError:
    return CommandError(
        OperationsCode.INVALID_BACKUP,
        f"The backup is damaged: {why}. Nothing was restored.",
        "Copy it again, byte for byte, or use another one.",
    )


@contextmanager
def opened_and_checked(source: IO[bytes]) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    try:
        archive = zipfile.ZipFile(source)
    except _ZIP_FAULTS:
        raise _not_a_zip(source) from None
    with archive:
        manifest = _manifest_of(archive)
        names = file_names(archive)
        if len(set(names)) != manifest.files or not all(map(files.NAME.fullmatch, names)):
            raise damaged(f"it does not hold the {manifest.files} files that it lists")
        for label, table in manifest.tables.items():
            _require_hash(archive, table_member(label), table.sha256)
        for name in names:
            _require_hash(archive, FILES + name, name.partition(".")[0])
        yield archive, manifest


def _manifest_of(archive: zipfile.ZipFile) -> Manifest:
    try:
        with archive.open(MANIFEST) as member:
            content = member.read(_LARGEST_MANIFEST)
    except KeyError:
        was_begun = any(name.startswith(_TABLES) for name in archive.namelist())
        raise (damaged("it was never finished") if was_begun else _not_a_backup()) from None
    except _ZIP_FAULTS:
        raise damaged(f"{MANIFEST} cannot be read") from None
    try:
        label = Label.model_validate_json(content)
        manifest = Manifest.model_validate_json(content) if label.version <= VERSION else None
    except ValidationError:
        raise damaged(f"{MANIFEST} is not a backup's manifest") from None
    if manifest is None or set(manifest.migrations) - MigrationLoader(None).graph.nodes.keys():
        raise CommandError(
            OperationsCode.INVALID_BACKUP,
            f"The backup comes from a newer agentweb ({label.release[:20]!r}). Nothing was restored.",
            "Upgrade agentweb, then restore it.",
        )
    return manifest


def _require_hash(archive: zipfile.ZipFile, member: str, sha256: str) -> None:
    try:
        with archive.open(member) as content:
            is_whole = hash_of(content) == sha256
    except (KeyError, *_ZIP_FAULTS):
        is_whole = False
    if not is_whole:
        raise damaged(f"{member[:100]!r} does not have its checksum")


def _not_a_zip(source: IO[bytes]) -> CommandError:
    source.seek(0)
    start = source.read(8)
    if start.startswith((b"\xff\xfeP\0K\0", b"\xef\xbb\xbfPK")):
        return damaged("it was saved as text, as by `>` in Windows PowerShell")
    return damaged("its end is missing") if start.startswith(b"PK\3\4") else _not_a_backup()


def _not_a_backup() -> CommandError:
    return CommandError(
        OperationsCode.INVALID_BACKUP,
        "The file is not an agentweb backup.",
        "Give the zip that `agentweb backup` wrote. For a trace, use `agentweb trace import`.",
    )
