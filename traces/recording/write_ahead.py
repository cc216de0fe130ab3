"""Keeps a session's steps that the database does not have yet in the worker's home, to outlast a kill.

A row for each intent would double a tap's work in the database, and could not be written when that is full.
The file is written in place, so it needs no more room on the disk than it began with.
"""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from agentweb.core.errors import Code, CommandError
from agentweb.core.verdicts import ExitCode
from traces.models import Step, Trace

logger = logging.getLogger(__name__)

# The command of a step that stands for what was not recorded.
GAP = "gap"
_FILE_BYTES = 64 << 10
_LONGEST_REQUEST = 4000
_COLUMNS = [field.attname for field in Step._meta.fields if field.name not in ("id", "trace")]

Columns = dict[str, Any]


def _folder() -> Path:
    return Path(settings.HOME) / "pending"


class WriteAhead:
    """Its recorder's lock guards it."""

    def __init__(self, trace: Trace) -> None:
        self._path = _folder() / trace.key
        # By diagnostic id: the commands that may have sent input, and have no step yet.
        self.intents: dict[str, Columns] = {}
        self._postponed: list[tuple[Step, str]] = []

    def intend(self, columns: Columns) -> None:
        if len(json.dumps(columns["request"])) > _LONGEST_REQUEST:
            columns["request"] = {}
        self.intents[columns["diagnostic_id"]] = columns | {"finished_at": timezone.now().isoformat()}

    def hold(self, step: Step) -> None:
        self._postponed.append((step, json.dumps({c: getattr(step, c) for c in _COLUMNS}, default=str)))

    def save(self, last_number: int) -> None:
        """Raises OSError. What does not fit is left out, and its numbers then come back as a gap."""
        self._postponed = [(step, line) for step, line in self._postponed if not step.pk]
        content = f"{json.dumps([last_number, list(self.intents.values())])}\n"
        for _, line in self._postponed:
            if len(content) + len(line) + 2 <= _FILE_BYTES:
                content += f"{line}\n"
        # An empty line ends it.
        encoded = f"{content}\n".encode()
        try:
            with self._path.open("r+b") as file:
                file.write(encoded)
        except FileNotFoundError:
            _folder().mkdir(mode=0o700, exist_ok=True)
            self._path.write_bytes(encoded.ljust(_FILE_BYTES))

    def discard(self) -> None:
        if not self.intents and all(step.pk for step, _ in self._postponed):
            with suppress(OSError):
                self._path.unlink()


def recover(trace: Trace) -> int:
    """Writes the steps that an earlier process left unwritten. Returns the last number that was given out."""
    given_out, intents, postponed = _read(_folder() / trace.key)
    last: int = trace.steps.aggregate(last=Max("number"))["last"] or 0
    is_traced = trace.parts.filter(stopped_at=None).exists()
    if not (intents or postponed or is_traced or given_out > last):
        return last
    with transaction.atomic():
        Step.objects.bulk_create([Step(trace=trace, **each) for each in postponed], ignore_conflicts=True)
        written = max([last, *(each["number"] for each in postponed)])
        last = max(written, given_out)
        found = [
            unknown_outcome(each, "The server stopped before this command ended.")
            for each in intents
            if not trace.steps.filter(diagnostic_id=each["diagnostic_id"]).exists()
        ]
        # An orderly shutdown stops each trace. This one has missed the log, and any crash, since.
        is_marked = trace.steps.filter(number=last, command=GAP).exists()
        if given_out > written or (is_traced and (found or not is_marked)):
            headline = "The server stopped unexpectedly, so something may be missing here"
            found.append(Step(command=GAP, headline=headline, reply={}, exit_code=ExitCode.UNDETERMINED))
        for step in found:
            last += 1
            step.trace, step.number = trace, last
            step.save()
    return last


def recover_all() -> None:
    """As the worker starts. What fails here is tried again at its session's next command."""
    for path in _folder().glob("tr-*"):
        try:
            if trace := Trace.objects.filter(key=path.name).first():
                recover(trace)
            if not trace or trace.stopped_at:
                path.unlink()
        except Exception:
            logger.exception("The unwritten steps of %s were not recovered", path.name)


def unknown_outcome(columns: Columns, why: str) -> Step:
    error = CommandError(
        Code.OUTCOME_UNKNOWN,
        f"{why} Its input may or may not have reached the device.",
        "Take a snapshot to see what happened before you send it again.",
    )
    return Step(
        **columns,
        headline=f"Outcome unknown. {why}",
        reply=error.as_reply(),
        error_code=error.code.wire_name,
        http_status=error.code.http_status,
        exit_code=ExitCode.UNDETERMINED,
    )


def _read(path: Path) -> tuple[int, list[Columns], list[Columns]]:
    try:
        first, *steps = path.read_bytes().partition(b"\n\n")[0].splitlines()
        last_number, intents = json.loads(first)
        return last_number, intents, [json.loads(line) for line in steps]
    except FileNotFoundError:
        return 0, [], []
    except (ValueError, TypeError):
        logger.warning("%s is damaged, and the steps in it are lost", path)
        return 0, [], []
