"""Writes a backup while the server runs.

The rows come from one snapshot. A file is stored before the row that names it and `gc` is held off,
so the files that are listed afterwards include all that the snapshot names.
"""

import hashlib
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from agentweb import __version__
from agentweb.core.errors import Code, CommandError
from agentweb.core.hashing import hash_of
from agentweb.operations.backup import archive, rows
from agentweb.operations.codes import OperationsCode
from traces.store import files
from traces.store.gc_lock import collecting_lock
from traces.store.storage import DAMAGE

_WAIT_FOR_GC_S = 600
_PACKED_ALREADY = (".png", ".jpg", ".webp", ".mp4", ".zip", ".gz", ".apk")


@dataclass(frozen=True)
class Made:
    manifest: archive.Manifest
    # Files that the server has lost, or holds damaged.
    left_out: list[str]


def make(sink: IO[bytes]) -> Made:
    if not settings.TEAM and not settings.DATABASES["default"]["NAME"].is_file():
        raise _nothing_there()
    with collecting_lock(_WAIT_FOR_GC_S), zipfile.ZipFile(sink, "w") as members:
        named: set[str] = set()
        with _snapshot():
            created_at = timezone.now().isoformat(timespec="seconds")
            migrations = _applied_migrations()
            tables = {
                label: _write_table(members, label, model, named)
                for label, model in rows.models_at(migrations).items()
            }
        stored = named | {file.name for file in files.listing() if not file.name.endswith(".upload-chunk")}
        left_out = [name for name in sorted(stored) if not _write_file(members, name)]
        manifest = archive.Manifest(
            format="agentweb-backup",
            version=archive.VERSION,
            release=__version__,
            created_at=created_at,
            migrations=migrations,
            tables=tables,
            files=len(stored) - len(left_out),
        )
        with _member(members, archive.MANIFEST) as member:
            member.write(manifest.model_dump_json(indent=2).encode())
    return Made(manifest, left_out)


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if settings.TEAM:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                cursor.execute(
                    "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
                )
                yield
            return
        # Django's own transaction would take the write lock, and stop the server.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


def _applied_migrations() -> list[tuple[str, str]]:
    loader = MigrationLoader(connection)
    if ("traces", "0001_initial") not in loader.applied_migrations:
        raise _nothing_there()
    if loader.applied_migrations.keys() - loader.disk_migrations.keys():
        raise CommandError(
            OperationsCode.BACKUP_FAILED,
            "The database was written by a newer release of agentweb.",
            "Make the backup with that release.",
        )
    return sorted(loader.applied_migrations)


def _nothing_there() -> CommandError:
    where = "DATABASE_URL's database" if settings.TEAM else settings.HOME
    return CommandError(
        OperationsCode.BACKUP_FAILED,
        f"No agentweb server has used {where}, so there is nothing to back up.",
        "Give it the server's own AGENTWEB_HOME. Set DATABASE_URL and REDIS_URL only for a team's server.",
    )


def _member(members: zipfile.ZipFile, name: str) -> IO[bytes]:
    entry = zipfile.ZipInfo(name, time.gmtime()[:6])
    entry.compress_type = zipfile.ZIP_STORED if name.endswith(_PACKED_ALREADY) else zipfile.ZIP_DEFLATED
    return members.open(entry, "w", force_zip64=True)


def _write_table(members: zipfile.ZipFile, label: str, model: rows.Model, named: set[str]) -> archive.Table:
    columns = list(rows.columns_of(model))
    naming = [index for index, column in enumerate(columns) if files.is_file_column(column)]
    digest, count = hashlib.sha256(), 0
    with _member(members, archive.table_member(label)) as member:
        for row in rows.read(model):
            member.write(line := rows.as_line(row))
            digest.update(line)
            count += 1
            named.update(row[index] for index in naming if row[index])
    return archive.Table(columns=columns, rows=count, sha256=digest.hexdigest())


def _write_file(members: zipfile.ZipFile, name: str) -> bool:
    """Checks the file's hash first, since one damaged file would make the whole backup invalid."""
    with files.scratch() as copy:
        try:
            with files.opened(name) as content:
                shutil.copyfileobj(content, copy)
        except DAMAGE:
            return False
        except CommandError as fault:
            if fault.code is Code.FILE_NOT_FOUND:
                return False
            raise
        if hash_of(copy) != name.partition(".")[0]:
            return False
        copy.seek(0)
        with _member(members, archive.FILES + name) as member:
            shutil.copyfileobj(copy, member)
    return True
