"""Steps that were answered while the database took none. They wait in memory until it does."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

from django.db import IntegrityError, InterfaceError, OperationalError, connection

from agentweb.core.database import insert
from traces.models import Step

logger = logging.getLogger(__name__)

_MOST_STEPS = 5000
_RETRY_EVERY_S = 1.0
_AWAY = (OperationalError, InterfaceError)

_waiting: deque[Step] = deque()
_writing = threading.Lock()
_retrier: threading.Thread | None = None
_starting = threading.Lock()


class PostponedError(Exception):
    """The step is written as soon as the database allows, if this process lives that long."""


def write(step: Step) -> None:
    """After those that wait."""
    try:
        if _waiting:
            _catch_up()
        insert(step)
    except _AWAY as fault:
        if len(_waiting) >= _MOST_STEPS:
            raise
        _postpone(step)
        raise PostponedError from fault


def try_now() -> None:
    """For a reader that cannot wait for the next retry."""
    with suppress(*_AWAY):
        _catch_up()


def flush() -> None:
    """One last attempt, as the worker ends."""
    try:
        _catch_up()
    except _AWAY:
        logger.error("%s answered steps are lost, since the database still takes none.", len(_waiting))


def _postpone(step: Step) -> None:
    global _retrier
    with _starting:
        _waiting.append(step)
        if _retrier is None:
            logger.warning("The database takes no steps. They wait in memory.", exc_info=True)
            _retrier = threading.Thread(target=_retry, name="backlog", daemon=True)
            _retrier.start()


def _catch_up() -> None:
    with _writing:
        while _waiting:
            try:
                # The insert that seemed to fail may have gone through, or its trace may be gone by now.
                with suppress(IntegrityError):
                    insert(_waiting[0])
            except _AWAY:
                raise
            except Exception:
                logger.exception("Step %s was not recorded", _waiting[0].diagnostic_id)
            _waiting.popleft()


def _retry() -> None:
    global _retrier
    while True:
        time.sleep(_RETRY_EVERY_S)
        try_now()
        connection.close()
        with _starting:
            if not _waiting:
                _retrier = None
                return
