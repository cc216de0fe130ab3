from contextlib import suppress

from django.apps.registry import Apps
from django.db import OperationalError, migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def let_sqlite_shrink(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "sqlite":
        # It needs room for a copy. A server that has none must still start, or nobody could run `gc`.
        with suppress(OperationalError), schema_editor.connection.cursor() as cursor:
            cursor.execute("PRAGMA auto_vacuum = INCREMENTAL")
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("traces", "0007_small_files"),
    ]

    operations = [
        migrations.RunPython(let_sqlite_shrink, migrations.RunPython.noop),
    ]
