"""Rows as JSON lines. They use the models of the backup's migrations, so any later release can load them."""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from itertools import islice
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.utils.duration import duration_iso_string

from traces.store.batches import rows_of

Model = type[models.Model]

# Stored files are backed up as files. The secret key is in no backup, nor are the sign-ins that it signed.
_LEFT_OUT = (
    *("operations.storedfile", "operations.block", "traces.ownfile", "traces.smallfile"),
    *("server.teamsetting", "sessions.session"),
)
_BATCH = 500


def models_at(migrations: Iterable[tuple[str, str]]) -> dict[str, Model]:
    """The models as they were after these migrations, by label."""
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    found = {model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)}
    return {label: model for label, model in found.items() if label not in _LEFT_OUT}


def columns_of(model: Model) -> dict[str, "models.Field[Any, Any]"]:
    return {field.attname: field for field in model._meta.fields}


def read(model: Model) -> Iterator[tuple[Any, ...]]:
    return rows_of(model._base_manager.all(), *columns_of(model))


def as_line(row: tuple[Any, ...]) -> bytes:
    return json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"


def _as_text(value: object) -> str:
    """The form that the field's `to_python` reads. Django's own encoder drops microseconds."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load(model: Model, columns: list[str], lines: Iterable[bytes]) -> None:
    """Inserts rows as they were. Saving them would renew each `auto_now_add`."""
    fields = list(map(columns_of(model).__getitem__, columns))
    quoted = connection.ops.quote_name
    names = ", ".join(quoted(str(field.column)) for field in fields)
    statement = (
        f"INSERT INTO {quoted(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    rows = ([_prepared(*pair) for pair in zip(fields, json.loads(line), strict=True)] for line in lines)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _BATCH)):
            cursor.executemany(statement, batch)


def _prepared(field: "models.Field[Any, Any]", value: Any) -> Any:
    if value is None and isinstance(field, models.JSONField) and not field.null:
        return "null"
    return None if value is None else field.get_db_prep_save(field.to_python(value), connection)
