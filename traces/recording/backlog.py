"""Steps that were answered while the database took none. They wait in memory until it does."""

import logging
import threading
from collections import deque
from contextlib import suppress

from django.db import IntegrityError, InterfaceError, OperationalError

from agentweb.core.database import insert
from agentweb.core.periodic import Periodic
from traces.models import Step

logger = logging.getLogger(__name__)

_MOST_STEPS = 5000
_RETRY_EVERY_S = 1.0
_AWAY = (OperationalError, InterfaceError)

_waiting: deque[Step] = deque()
_writing = threading.Lock()


class PostponedError(Exception):
    """The step is written as soon as the database allows."""


def write(step: Step) -> None:
    """Steps that are still waiting are written first, which keeps the order."""
    try:
        if _waiting:
            _catch_up()
        insert(step)
    except _AWAY as fault:
        if len(_waiting) >= _MOST_STEPS:
            raise
        if not _waiting:
            logger.warning("The database takes no steps. They wait in memory.", exc_info=True)
        _waiting.append(step)
        _retrying.start()
        raise PostponedError from fault


def is_stuck() -> bool:
    return bool(_waiting)


def try_now() -> None:
    """For a reader that cannot wait for the next retry."""
    with suppress(*_AWAY):
        _catch_up()


def flush() -> None:
    """One last attempt, as the worker ends."""
    try:
        _catch_up()
    except _AWAY:
        logger.error("%s steps are left for the next start, since the database takes none.", len(_waiting))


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


_retrying = Periodic(_catch_up, _RETRY_EVERY_S)
