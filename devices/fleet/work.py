"""Long work: it says how far it has come, can be cancelled, and leaves nothing on the device."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import IntegrityError
from django.db.models.functions import Now

from agentweb.core import clock
from agentweb.core.calls import Deadline, Job
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from devices.adb.link import Progress
from devices.fleet.codes import WorkCode
from devices.fleet.phone import Phone
from devices.models import Work, Worker

CLEAN_UP_S = 10.0
_REPORT_EVERY_S = 0.4
_ROWS_LAST = timedelta(days=7)


class Running:
    def __init__(self, row: Work, deadline: Deadline, phone: Phone | None) -> None:
        self.row = row
        self.deadline = deadline
        self.ended = threading.Event()
        self._phone = phone
        self._reported_at = 0.0

    @property
    def was_cancelled(self) -> bool:
        return not self.deadline.remaining_s() and clock.now() < self.deadline.at

    def report(self, stage: str, fraction: float | None = None) -> None:
        if stage != self.row.stage or time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            self._update(stage=stage, fraction=None if fraction is None else round(min(1.0, fraction), 3))

    def copying(self, total_bytes: int) -> Progress:
        return lambda done: self.report("copying", done / total_bytes if total_bytes else None)

    def clean_up_with(self, line: str) -> None:
        """Sets a shell line to run when the work ends, or as soon afterwards as the device allows."""
        self._update(clean_up=line)

    def cancel(self) -> bool:
        """Returns whether it has ended."""
        self.deadline.cancel()
        return self.ended.wait(3 * CLEAN_UP_S)

    def finish(self, state: str, stage: str = "") -> None:
        if self._phone:
            _clean_up(self.row, self._phone)
        self._update(state=state, stage=stage, fraction=None, finished_at=Now())

    def _update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self.row, name, value)
        self.row.save(update_fields=list(fields))


_running: dict[str, Running] = {}
_starting = threading.Lock()


@contextmanager
def tracked(job: Job, subject: str, deadline: Deadline, phone: Phone | None = None) -> Iterator[Running]:
    """Tracks long work in the database. A device runs each such command only once at a time."""
    work = _begin(job, subject, deadline, phone)
    hooks = phone.before_shut_down if phone else []
    hooks.append(work.cancel)
    try:
        yield work
    except Exception as fault:
        if isinstance(fault, CommandError) and work.was_cancelled:
            work.finish(Work.State.CANCELLED)
            raise CommandError(
                WorkCode.CANCELLED,
                f"`{job.command.name}` was cancelled, so nothing was kept.",
                "Run it again if you still need it.",
                work_id=work.row.key,
            ) from None
        work.finish(
            Work.State.FAILED, fault.message if isinstance(fault, CommandError) else "See daemon.log."
        )
        raise
    else:
        work.finish(Work.State.DONE)
    finally:
        hooks.remove(work.cancel)
        del _running[work.row.key]
        work.ended.set()


def _begin(job: Job, subject: str, deadline: Deadline, phone: Phone | None) -> Running:
    key = getattr(job.args, "work_id", None) or f"w-{secrets.token_hex(4)}"
    name = job.command.name
    with _starting:
        for other in list(_running.values()):
            if phone and (other.row.command, other.row.subject) == (name, subject):
                raise CommandError(
                    WorkCode.WORK_ACTIVE,
                    f"`{name}` is already running on {subject}.",
                    f"Wait for it. If you started it, `agentweb work cancel {other.row.key}` ends it.",
                    work_id=other.row.key,
                )
        Work.objects.filter(finished_at__lt=Now() - _ROWS_LAST).delete()
        try:
            row = Work.objects.create(
                key=key,
                worker=Worker.objects.get(name=job.route.worker),
                device=phone.device if phone else None,
                owner_id=job.caller.user_id,
                command=name,
                subject=subject,
                stage="starting",
                started_at=Now(),
            )
        except IntegrityError:
            raise CommandError(
                Code.INVALID_REQUEST, f"{key} has been used.", "Choose a new work_id."
            ) from None
        _running[key] = Running(row, deadline, phone)
        return _running[key]


def require_own(key: str, caller: Caller) -> Running:
    """Only an admin may end somebody else's work."""
    if not (work := _running.get(key)):
        raise CommandError(WorkCode.WORK_NOT_ACTIVE, f"{key} has just ended.", "See `agentweb work list`.")
    if work.row.owner_id != caller.user_id and caller.role < Role.ADMIN:
        raise CommandError(Code.FORBIDDEN, f"{key} is another user's.", "Ask them or an admin to end it.")
    return work


def close_interrupted(worker_name: str) -> None:
    """Marks as failed a worker's work that nothing here runs any more, as after a restart."""
    with _starting:
        abandoned = Work.objects.filter(worker__name=worker_name, state=Work.State.RUNNING)
        abandoned.exclude(key__in=list(_running)).update(
            state=Work.State.FAILED, stage="The server stopped.", fraction=None, finished_at=Now()
        )


def clean_up_after_interrupted(phone: Phone) -> None:
    """Removes what interrupted work has left on a device, once that is ready again."""
    for row in phone.device.work.exclude(state=Work.State.RUNNING).exclude(clean_up=""):
        _clean_up(row, phone)


def _clean_up(row: Work, phone: Phone) -> None:
    if row.clean_up:
        with suppress(CommandError):
            phone.link.shell(row.clean_up, Deadline.after(CLEAN_UP_S))
            row.clean_up = ""
            row.save(update_fields=["clean_up"])
