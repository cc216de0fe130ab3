"""Checks that a database is empty and unused, so that a restore overwrites nothing."""

from django.conf import settings
from django.db import connection

from agentweb.core.errors import CommandError
from agentweb.operations.codes import OperationsCode

# What merely starting a server or a worker writes, and how many rows of it.
_WRITTEN_AT_START = {
    "django_migrations": None,
    "django_content_type": None,
    "django_session": None,
    "auth_permission": None,
    "auth_user": 1,
    "accounts_member": 1,
    "accounts_signinattempt": None,
    "server_teamsetting": None,
    "devices_worker": None,
    "devices_device": None,
}


def still_running(what: str) -> CommandError:
    return CommandError(
        OperationsCode.RESTORE_REFUSED,
        f"{what} Nothing was restored.",
        "Stop every web process and worker first." if settings.TEAM else "Run `agentweb daemon stop` first.",
    )


def require_no_other_clients() -> None:
    """Refuses if another process is connected. Ours are recognised by their application name."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND usename = session_user AND backend_type = 'client backend'
            AND application_name <> current_setting('application_name')"""
        )
        if cursor.fetchone()[0]:
            raise still_running("Another program is connected to the database.")


def unused_tables() -> list[str]:
    """Returns all of the database's tables, or refuses if one holds a user's data."""
    ours = {*connection.introspection.django_table_names(), "django_migrations"}
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table in tables:
            if (allowed := _WRITTEN_AT_START.get(table, 0)) is not None:
                cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1 OFFSET {allowed}")
                if cursor.fetchone() or table not in ours:
                    raise _occupied(table)
    return tables


def _occupied(table: str) -> CommandError:
    where = "The database" if settings.TEAM else settings.HOME
    return CommandError(
        OperationsCode.RESTORE_REFUSED,
        f"{where} already holds data (in {table}). Nothing was restored.",
        "Point DATABASE_URL at a new, empty database."
        if settings.TEAM
        else "Set AGENTWEB_HOME to a new folder.",
    )
