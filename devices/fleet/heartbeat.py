"""A team's worker holds its name for a short term, and renews that for as long as it runs."""

import logging
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from agentweb.core import clock
from agentweb.core.calls import Term
from agentweb.core.errors import Code, CommandError
from agentweb.core.sealing import key_id
from agentweb.core.tasks import Runner
from devices.fleet.phone import announce_change
from devices.models import Device, Worker

logger = logging.getLogger(__name__)

# The worker stops acting this much of a lapse before anybody may take it for lost.
_MARGIN = 0.1


class Heartbeat:
    def __init__(self, name: str, home_id: str, version: str, runner: Runner) -> None:
        self._name, self._home_id, self._version = name, home_id, version
        self._runner = runner
        self._term = Term(ends_at=0.0)
        self._has_ended = False
        self._changing = threading.Lock()

    @property
    def _own_row(self) -> QuerySet[Worker]:
        return Worker.objects.filter(name=self._name, began_at=self._term.began_at)

    @property
    def is_current(self) -> bool:
        return clock.now() < self._term.ends_at

    def begin(self) -> None:
        """Waits for the lapse of a process elsewhere that had this name, as when a container is replaced."""
        Worker.objects.get_or_create(name=self._name, defaults={"is_alive": False})
        row = Worker.objects.filter(name=self._name)
        held_until = row.get().alive_until
        while not self._begin_term():
            if row.get().alive_until != held_until:
                raise self._name_taken()
            time.sleep(0.2)

    def beat(self) -> None:
        with self._changing:
            if not self._has_ended:
                self._renew()

    def _renew(self) -> None:
        asked_at = clock.now()
        renewable = self._own_row.filter(is_alive=True)
        is_renewed = self.is_current and renewable.update(alive_until=_lapse())
        if is_renewed and self.is_current:
            self._term.ends_at = _end_of_term(asked_at)
            return
        logger.warning("The heartbeat was late, so every running command was cancelled")
        self._term.ends_at = 0.0
        if not self._begin_term():
            raise self._name_taken()

    def end(self) -> None:
        with self._changing:
            self._has_ended, self._term.ends_at = True, 0.0
        if self._own_row.update(is_alive=False):
            Device.objects.filter(worker__name=self._name).update(state=Device.ABSENT, changed_at=Now())
            announce_change()

    def _begin_term(self) -> bool:
        """Claims the name, unless a live worker with another home has it."""
        lapsed = Q(is_alive=False) | Q(alive_until=None) | Q(alive_until__lt=Now())
        row = Worker.objects.filter(lapsed | Q(home_id=self._home_id), name=self._name)
        term = Term(clock.latest_shared_now(), _end_of_term(clock.now()))
        facts = {"home_id": self._home_id, "key_id": key_id(), "version": self._version}
        # First, or a command that is sent as soon as the row says so would meet the term that has ended.
        self._runner.begin_term(term)
        try:
            has_begun = bool(row.update(is_alive=True, alive_until=_lapse(), began_at=term.began_at, **facts))
        except BaseException:
            term.ends_at = 0.0
            raise
        if has_begun:
            self._term = term
        else:
            term.ends_at = 0.0
        return has_begun

    def _name_taken(self) -> CommandError:
        return CommandError(
            Code.CANNOT_START,
            f"Another worker named {self._name} is running.",
            "Give each host its own, with --name.",
        )


def _lapse() -> object:
    return Now() + timedelta(seconds=settings.WORKER_LAPSE_S)


def _end_of_term(asked_at: float) -> float:
    return asked_at + float(settings.WORKER_LAPSE_S) * (1 - _MARGIN)
