"""Removes old history. What is open, pinned or commented on stays, and so does all that it needs."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agentweb.core.errors import CommandError
from traces.failures.bundles import announce
from traces.models import Artifact, Bundle, Comment, EvidenceCapture, Failure, Step, Trace
from traces.store import files, named_copies
from traces.store.batches import rows_of
from traces.store.gc_lock import UpkeepCode, collecting_lock
from traces.store.storage import Stored

logger = logging.getLogger(__name__)

# A file is stored just before the row that names it, and an upload well before the command that reads it.
UNNAMED_FILES_LAST = timedelta(days=1)
_LOCK_PATIENCE_S = 2
_FIRST_RUN_S, _EVERY_S = 600, 6 * 3600
# About what a step takes in the database.
_ROW_BYTES = 1000

# A session's history or an imported trace, a capture of evidence, a file that belongs to no trace,
# or a named copy.
Unit = tuple[str, Any]


@dataclass
class Collected:
    traces: int = 0
    files: int = 0
    bytes_freed: int = 0
    bytes_kept: int = 0


@dataclass
class _Ledger:
    """Which files each unit names, and how many units name each file."""

    sizes: dict[str, int]
    held_by: dict[Unit | None, set[str]] = field(default_factory=dict)
    holders: Counter[str] = field(default_factory=Counter)

    def note(self, unit: Unit | None, name: str) -> None:
        if name and name not in (held := self.held_by.setdefault(unit, set())):
            held.add(name)
            self.holders[name] += 1

    def release(self, unit: Unit) -> list[str]:
        """Returns the files that nothing names any more."""
        names = self.held_by.pop(unit, set())
        self.holders.subtract(names)
        return [name for name in names if not self.holders[name] and name in self.sizes]


def collect(keep_days: float, keep_bytes: int, *, dry_run: bool = False) -> Collected:
    """First what is too old. Then the oldest of the rest, until the size fits."""
    with collecting_lock(_LOCK_PATIENCE_S):
        began = timezone.now()
        stored = list(files.listing())
        ledger = _Ledger({file.name: file.size_on_disk for file in stored})
        for unit, name in _named_files():
            ledger.note(unit, name)
        doomed = [
            f.name
            for f in stored
            if not ledger.holders[f.name] and f.modified_at < began - UNNAMED_FILES_LAST
        ]
        result = Collected(bytes_freed=sum(ledger.sizes[name] for name in doomed))
        copies = {copy.name: copy for copy in named_copies.listing()}
        total = (
            sum(file.size_on_disk for file in (*stored, *copies.values())) + Step.objects.count() * _ROW_BYTES
        )
        for since, unit in _removable_oldest_first(copies.values()):
            if since >= began - timedelta(days=keep_days) and total - result.bytes_freed <= keep_bytes:
                break
            kind, key = unit
            own_bytes = Step.objects.filter(trace_id=key).count() * _ROW_BYTES if kind == "trace" else 0
            own_bytes += copies[key].size_on_disk if kind == "copy" else 0
            if dry_run or _remove(unit):
                doomed += (freed := ledger.release(unit))
                result.bytes_freed += sum(ledger.sizes[name] for name in freed) + own_bytes
                result.traces += kind == "trace"
                result.files += kind == "copy"
        result.files += len(doomed)
        result.bytes_kept = total - result.bytes_freed
        if not dry_run:
            _delete_unless_in_use_again(set(doomed), stored)
            announce()
        return result


def _removable() -> QuerySet[Trace]:
    commented = Comment.objects.filter(step__trace=OuterRef("pk"))
    pinned = Trace.objects.filter(Q(pk=OuterRef("pk")) | Q(parent=OuterRef("pk")), pinned=True)
    return Trace.objects.filter(~Exists(commented), ~Exists(pinned), parent=None).exclude(kept_since=None)


def _removable_oldest_first(copies: Iterable[Stored]) -> list[tuple[datetime, Unit]]:
    traces = [(since, ("trace", pk)) for pk, since in _removable().values_list("pk", "kept_since") if since]
    loose = Artifact.objects.filter(trace=None).values_list("pk", "created_at")
    captures = EvidenceCapture.objects.filter(pinned=False).values_list("pk", "created_at")
    others = (("evidence", loose), ("capture", captures), ("copy", [(c.name, c.modified_at) for c in copies]))
    return sorted([*traces, *((since, (kind, pk)) for kind, rows in others for pk, since in rows)])


def _remove(unit: Unit) -> bool:
    if unit[0] == "copy":
        return named_copies.remove(unit[1])
    if unit[0] == "evidence":
        return bool(Artifact.objects.filter(pk=unit[1]).delete()[0])
    if unit[0] == "capture":
        return bool(EvidenceCapture.objects.filter(pk=unit[1], pinned=False).delete()[0])
    with transaction.atomic():
        # Somebody may have pinned it or commented on it since it was chosen.
        if not _removable().filter(pk=unit[1]).exists():
            return False
        failures = set(Bundle.objects.filter(step__trace_id=unit[1]).values_list("failure_id", flat=True))
        apps.get_model("sessions_app", "Session")._default_manager.filter(trace_id=unit[1]).delete()
        Trace.objects.filter(pk=unit[1]).delete()
        Failure.objects.filter(pk__in=failures - {None}, bundles=None, comments=None).delete()
    return True


def _named_files() -> Iterator[tuple[Unit | None, str]]:
    """From every column of every app that holds a file's name. An unknown model's files always stay."""
    way_to_trace = {
        "Step": "trace",
        "Bundle": "step__trace",
        "Evidence": "trace",
        "Snapshot": "session__trace",
    }
    for model in apps.get_models():
        columns = [f.name for f in model._meta.fields if files.is_file_column(f.name)]
        way = "parent" if model is Trace else way_to_trace.get(model.__name__)
        rows = rows_of(model._default_manager.all(), "pk", way or "pk", *columns) if columns else ()
        for pk, trace_id, *names in rows:
            own = ("trace" if model is Trace else "evidence", pk)
            unit = None if way is None else ("trace", trace_id) if trace_id else own
            yield from ((("capture", pk) if model is EvidenceCapture else unit, name) for name in names)
    imported = Step.objects.filter(trace__kind=Trace.Kind.IMPORTED)
    for trace_id, origins in rows_of(imported, "trace", "origins"):
        yield from ((("trace", trace_id), name) for origin in origins.values() for name in origin[:2])


def _delete_unless_in_use_again(doomed: set[str], stored: list[Stored]) -> None:
    """A session that is open may have met the same screen meanwhile."""
    if doomed:
        doomed.difference_update(name for _, name in _named_files())
    for file in stored:
        if file.name in doomed:
            files.delete_unless_stored_again(file)


def collect_now_and_then(stopping: threading.Event) -> None:
    pause_s = _FIRST_RUN_S
    while not stopping.wait(pause_s):
        pause_s = _EVERY_S
        try:
            collect(settings.KEEP_DAYS, settings.KEEP_MB << 20)
        except Exception as fault:
            if not (isinstance(fault, CommandError) and fault.code is UpkeepCode.UPKEEP_RUNNING):
                logger.exception("Old history was not removed")
        connection.close()
