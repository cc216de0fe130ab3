"""Makes the database take any text or number that a user or a device may bring.

Postgres refuses NUL, long strings and large integers where SQLite takes them, and neither takes half a
surrogate pair. A step must not be lost to that, so every connection is adjusted here and nowhere else.
"""

import re
from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_INTEGER = 2**63 - 1
# As in SQLite, text has no length and every integer has 64 bits.
_ROOMY_TYPES = {"CharField": "varchar"} | dict.fromkeys(
    ["IntegerField", "PositiveIntegerField", "SmallIntegerField", "PositiveSmallIntegerField"], "bigint"
)


def make_tolerant(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Receives Django's `connection_created`, which is sent again at each reconnection."""
    if _with_storable_values in connection.execute_wrappers:
        return
    # First, because `execute_wrapper` removes its own from the end.
    connection.execute_wrappers.insert(0, _with_storable_values)
    if connection.vendor == "postgresql":
        connection.data_types = connection.data_types | _ROOMY_TYPES
        adapt_json = connection.ops.adapt_json_value
        connection.ops.adapt_json_value = lambda value, encoder: adapt_json(_storable_json(value), encoder)  # type: ignore[method-assign]


def _with_storable_values(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    if isinstance(params, list | tuple):
        params = _storable(params, keeps_nul=context["connection"].vendor == "sqlite")
    return execute(sql, params, many, context)


def _storable(value: Any, *, keeps_nul: bool = False) -> Any:
    """Replaces what the database would refuse. Lookups are changed alike, so they still match."""
    if isinstance(value, str):
        text = value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        return text if keeps_nul or "\0" not in text else text.replace("\0", "\ufffd")
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        return _LARGEST_INTEGER if value > 0 else -_LARGEST_INTEGER
    if isinstance(value, list | tuple):
        return [_storable(each, keeps_nul=keeps_nul) for each in value]
    return value


def _storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable_json(key): _storable_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_storable_json(each) for each in value]
    return _storable(value) if isinstance(value, str) else value
