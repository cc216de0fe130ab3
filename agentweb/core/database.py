"""Database work on the path of every command."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, TypeVarTuple

from django.db import DEFAULT_DB_ALIAS, connections, models

Result = TypeVar("Result")
Args = TypeVarTuple("Args")

# Django's own `sync_to_async` makes a thread per request, and each one reconnects: about 4 ms.
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="database")
# Every command needs one of `_threads` to be routed, so work that may take long has a pool of its own.
_slow_threads = ThreadPoolExecutor(max_workers=128, thread_name_prefix="slow")


async def in_thread(work: Callable[[*Args], Result], *args: *Args) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *args)


async def in_slow_thread(work: Callable[[*Args], Result], *args: *Args) -> Result:
    """Runs work that may take seconds, such as a handler, on a pool of its own."""
    return await asyncio.get_running_loop().run_in_executor(_slow_threads, work, *args)


def insert(row: models.Model) -> None:
    """Saves a new row with cached SQL. With `save`, a snapshot would miss the benchmark's goal."""
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.features.can_return_columns_from_insert:
        row.save(force_insert=True)
        return
    statement, fields = _insert_statement(type(row))
    with connection.cursor() as cursor:
        cursor.execute(
            statement, [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
        )
        [(row.pk,)] = cursor.fetchall()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insert_statement(model: type[models.Model]) -> tuple[str, list[Any]]:
    quoted = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [field for field in model._meta.fields if not field.primary_key]
    columns = ", ".join(quoted(str(field.column)) for field in fields)
    values = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quoted(model._meta.db_table)} ({columns}) VALUES ({values}) RETURNING id", fields
