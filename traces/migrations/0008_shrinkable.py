from contextlib import suppress

from django.db import OperationalError, migrations


def let_sqlite_shrink(apps, schema_editor):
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
