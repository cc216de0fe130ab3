"""Brings the database up to this release."""

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from agentweb.core.errors import Code, CommandError


def migrate() -> None:
    name = settings.DATABASES["default"]["NAME"]
    try:
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if loader.applied_migrations.keys() - loader.disk_migrations.keys():
            raise CommandError(
                Code.CANNOT_START,
                f"{name} was written by a newer release of agentweb.",
                "Upgrade agentweb, or set another AGENTWEB_HOME.",
            )
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    except DatabaseError as fault:
        raise CommandError(
            Code.CANNOT_START,
            f"{name} cannot be opened: {fault}.",
            "Free some disk space, restore the file from a backup, or move it away to start afresh.",
        ) from None
