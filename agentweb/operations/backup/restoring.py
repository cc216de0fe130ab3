"""Restores a backup into an empty server, completely or not at all."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from agentweb.accounts.access import suspension
from agentweb.accounts.webhook import outbox
from agentweb.operations.backup import archive, emptiness, rows
from devices.models import Device, Worker
from traces.store import files


def restore(members: zipfile.ZipFile, manifest: archive.Manifest) -> list[str]:
    """Returns what an admin has to see to."""
    with _new_postgres() if settings.TEAM else _new_sqlite():
        _migrate_to(manifest.migrations)
        _load_rows(members, manifest)
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        # Each worker announces itself and its devices as it starts.
        Worker.objects.update(is_alive=False, alive_until=None)
        Device.objects.update(state=Device.ABSENT, probed=False)
        for name in archive.file_names(members):
            with members.open(archive.FILES + name) as content, files.scratch() as copy:
                shutil.copyfileobj(content, copy)
                files.put_stream(copy, name.partition(".")[2])
        return _suspend_access()


def _suspend_access() -> list[str]:
    notes = []
    if count := suspension.suspend_everything():
        notes.append(
            f"{count} passwords, tokens and shared links are suspended, as some may have been revoked after "
            "the backup. Start the server, then see `agentweb access list` and `agentweb access resume`."
        )
    if (webhook := outbox.current()) and not outbox.target_of(webhook):
        notes.append("The webhook was encrypted with another secret key. Run `agentweb webhook set` again.")
    return notes


@contextmanager
def _new_postgres() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
        emptiness.require_no_other_clients()
        for table in emptiness.unused_tables():
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        yield


@contextmanager
def _new_sqlite() -> Iterator[None]:
    """SQLite cannot migrate in a transaction, so this builds a temporary file and renames it."""
    final: Path = connection.settings_dict["NAME"]
    if final.exists():
        emptiness.unused_tables()
        connection.close()
    partial = connection.settings_dict["NAME"] = final.with_suffix(".restoring")
    _remove_sqlite(partial)
    try:
        yield
        connection.close()
        _remove_sqlite(final)
        partial.replace(final)
    finally:
        connection.close()
        connection.settings_dict["NAME"] = final
        _remove_sqlite(partial)


def _remove_sqlite(database: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def _migrate_to(migrations: list[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], [step for step in whole_plan if (step[0].app_label, step[0].name) in migrations])


def _load_rows(members: zipfile.ZipFile, manifest: archive.Manifest) -> None:
    models = rows.models_at(manifest.migrations)
    if models.keys() != manifest.tables.keys():
        raise archive.damaged("its tables are not those of its release")
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            if settings.TEAM:
                # A migration that adds a foreign key makes it immediate for the rest of the transaction.
                cursor.execute("SET CONSTRAINTS ALL DEFERRED")
            for label, model in models.items():
                # A migration may have made rows that the backup has too.
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
                with members.open(archive.table_member(label)) as lines:
                    rows.load(model, manifest.tables[label].columns, lines)
            # Postgres alters no table that has checks pending.
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
    except (DataError, IntegrityError, ValidationError, ValueError, TypeError, KeyError) as fault:
        raise archive.damaged(f"its rows do not fit their tables ({type(fault).__name__})") from fault
