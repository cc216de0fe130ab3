"""Upkeep that is repeated for as long as the process runs."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from django.db import connection

logger = logging.getLogger(__name__)


class Periodic:
    """Runs a job on a thread of its own. It goes on after a fault, and logs only the first of a series."""

    def __init__(self, job: Callable[[], object], every_s: float, first_after_s: float | None = None) -> None:
        self._job = job
        self._every_s = every_s
        self._pause_s = every_s if first_after_s is None else first_after_s
        self._started = threading.Lock()
        self._woken = threading.Event()
        self._is_stopped = False

    def start(self) -> Self:
        """A second call does nothing."""
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._run, name=self._job.__name__, daemon=True).start()
        return self

    def wake(self) -> None:
        """Runs the job without waiting for the end of its pause."""
        self._woken.set()

    def stop(self) -> None:
        self._is_stopped = True
        self.wake()

    def _run(self) -> None:
        was_failing = False
        while True:
            self._woken.wait(self._pause_s)
            self._woken.clear()
            self._pause_s = self._every_s
            if self._is_stopped:
                return
            try:
                self._job()
                was_failing = False
            except Exception as fault:
                if not was_failing:
                    logger.warning("%s failed, and is tried again", self._job.__qualname__, exc_info=fault)
                was_failing = True
                with suppress(Exception):
                    connection.close()
