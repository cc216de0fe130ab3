"""A thread holds a pooled connection only while it has a cursor or a transaction open.

Django keeps one until the request ends. A worker has no requests, and hundreds of threads that mostly wait.
So state that belongs to a connection, such as a `SET`, lasts only while a cursor stays open.
"""

import json
import select
import time
from functools import partial
from typing import Any

from django.db.backends.postgresql import base, operations
from django.db.backends.utils import CursorWrapper
from psycopg import OperationalError
from psycopg.types.json import Json
from psycopg.types.string import TextLoader
from psycopg_pool import PoolTimeout

from agentweb.core.calls import current_deadline

# How long a query waits for Postgres to come back: a command's until its deadline, within these bounds.
_USUAL_WAIT_S = 3.0
_LONGEST_WAIT_S = 30.0
_ATTEMPT_S = 0.2


class _Cursor(CursorWrapper):
    db: "DatabaseWrapper"

    def close(self) -> None:
        try:
            self.cursor.close()
        finally:
            self.db.open_cursors.discard(self)
            self.db.release_if_unused()


class _Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        return Json(value, dumps=partial(json.dumps, cls=encoder))


class DatabaseWrapper(base.DatabaseWrapper):
    # jsonb sorts an object's keys, and their order is part of a recorded request. No query looks inside one.
    data_types = base.DatabaseWrapper.data_types | {"JSONField": "json"}
    ops_class = _Operations

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.open_cursors: set[_Cursor] = set()
        self._is_connecting = False
        self._params: dict[str, Any] | None = None

    def connect(self) -> None:
        self.open_cursors.clear()
        self._is_connecting = True
        try:
            super().connect()
        finally:
            self._is_connecting = False

    def get_connection_params(self) -> dict[str, Any]:
        """Django asks at each checkout."""
        if self._params is None:
            self._params = super().get_connection_params()
            # Django decodes JSON itself.
            self._params["context"].register_loader("json", TextLoader)
        return self._params

    def get_new_connection(self, conn_params: Any) -> Any:
        deadline = current_deadline.get()
        patience_s = min(deadline.remaining_s(), _LONGEST_WAIT_S) if deadline else _USUAL_WAIT_S
        give_up_at = time.monotonic() + patience_s
        pool = self.pool  # type: ignore[attr-defined]
        pool.open()
        while True:
            try:
                connection = pool.getconn(_ATTEMPT_S)
            except PoolTimeout:
                if time.monotonic() >= give_up_at:
                    raise OperationalError("Postgres gave no connection in time") from None
                continue
            if not _was_hung_up(connection):
                return connection
            connection.close()
            pool.putconn(connection)

    def make_cursor(self, cursor: Any) -> CursorWrapper:
        wrapped = _Cursor(cursor, self)
        self.open_cursors.add(wrapped)
        return wrapped

    def set_autocommit(self, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        """Django turns it on again as a transaction ends."""
        super().set_autocommit(autocommit, *args, **kwargs)
        self.release_if_unused()

    def release_if_unused(self) -> None:
        if self.autocommit and not (self.open_cursors or self.in_atomic_block or self._is_connecting):
            self.close()


def _was_hung_up(connection: Any) -> bool:
    """An idle connection has nothing to read until its server stops. Looking costs no round trip."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
