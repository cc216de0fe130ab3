from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet


def rows_of(table: "QuerySet[Any]", *columns: str, at_once: int = 2000) -> Iterator[tuple[Any, ...]]:
    """In the order of their keys. `iterator` would hold a whole table, for want of a server-side cursor."""
    ordered = table.order_by("pk").values_list("pk", *columns)
    batch = list(ordered[:at_once])
    while batch:
        yield from (row[1:] for row in batch)
        batch = list(ordered.filter(pk__gt=batch[-1][0])[:at_once]) if len(batch) == at_once else []
