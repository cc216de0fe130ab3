"""Brings the database up to this release."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from agentweb.core.errors import Code, CommandError

# Any number that nothing else in the database locks.
_MIGRATION_LOCK = 0x6167_7762
_WAIT_FOR_WEB_S = 60


def migrate() -> None:
    with _explained(), _one_at_a_time():
        if _is_behind():
            # A start runs without the collector, and migrations leave 30 MB of cycles behind.
            # Frozen, what was imported before them is not walked through again and again.
            gc.freeze()
            gc.enable()
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            gc.collect()


def await_migrations() -> None:
    """A worker never migrates, or upgrading one host would change the tables under the web processes."""
    give_up_at = time.monotonic() + _WAIT_FOR_WEB_S
    with _explained():
        while _is_behind_between_migrations():
            if time.monotonic() > give_up_at:
                raise CommandError(
                    Code.CANNOT_START,
                    f"{_name()} is not set up for this release of agentweb.",
                    "Start `agentweb serve` of this release first.",
                )
            time.sleep(0.25)


def _is_behind_between_migrations() -> bool:
    """Halfway through a web process's migrations, our own tables could pass for another program's."""
    with _one_at_a_time():
        return _is_behind()


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    applied = loader.applied_migrations.keys()
    has_ours = ("devices", "0001_initial") in applied and ("traces", "0001_initial") in applied
    if settings.TEAM and not has_ours and _foreign_tables():
        raise CommandError(
            Code.CANNOT_START,
            f"{_name()} holds another program's tables, such as {_foreign_tables()[0]}.",
            "Give agentweb a database of its own. To work alone, unset DATABASE_URL and REDIS_URL.",
        )
    if applied - loader.disk_migrations.keys():
        raise CommandError(
            Code.CANNOT_START,
            f"{_name()} was written by a newer release of agentweb.",
            "Upgrade agentweb." if settings.TEAM else "Upgrade agentweb, or set another AGENTWEB_HOME.",
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _foreign_tables() -> list[str]:
    ours = {*connection.introspection.django_table_names(), "django_migrations"}
    return sorted(set(connection.introspection.table_names()) - ours)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if not settings.TEAM:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        if settings.TEAM:
            # The pool says only that it has no connection. This says why.
            with connection.wrap_database_errors:
                connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
        yield
    except DatabaseError as fault:
        raise CommandError(
            Code.CANNOT_START,
            f"{_name()} cannot be opened: {' '.join(str(fault).split()).rstrip('.')}.",
            "Check DATABASE_URL, and that Postgres runs. To work alone, unset it and REDIS_URL."
            if settings.TEAM
            else "Free some disk space, restore the file from a backup, or move it away to start afresh.",
        ) from None


def _name() -> str:
    name = settings.DATABASES["default"]["NAME"]
    return f"The database {name}" if settings.TEAM else str(name)
