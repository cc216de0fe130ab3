"""Fills an empty database from the models. Replaying every migration takes a second and 30 MB longer."""

from django.apps import apps
from django.db import connection
from django.db.migrations import RunPython, RunSQL, SeparateDatabaseAndState
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_if_empty() -> bool:
    """False if it has left the work to the migrations."""
    if connection.introspection.table_names():
        return False
    migrations = MigrationLoader(None).disk_migrations
    # Such a step may do what no model says. Django's own, and elidable ones, only change rows.
    if any(
        isinstance(step, RunPython | RunSQL | SeparateDatabaseAndState) and not step.elidable
        for migration in migrations.values()
        if not migration.__module__.startswith("django.")
        for step in migration.operations
    ):
        return False
    applied = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        editor.create_model(applied)
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        applied._default_manager.bulk_create(applied(app=app, name=name) for app, name in sorted(migrations))
    return True
