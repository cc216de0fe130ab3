"""Removes old history. What `spared` names stays, and so do all the files that it needs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from traces.failures.bundles import announce
from traces.history.spared import removable
from traces.models import Artifact, Bundle, EvidenceCapture, Exchange, Failure, Step, Trace
from traces.store import files, named_copies, removals
from traces.store.batches import in_turns, rows_of, shrink_database
from traces.store.gc_lock import collecting_lock
from traces.store.storage import Stored

# A file is stored just before the row that names it, and an upload well before the command that reads it.
UNNAMED_FILES_LAST = timedelta(days=1)
_LOCK_PATIENCE_S = 2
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
    # Files that were not stored for this database. They count neither as freed nor as kept.
    unknown_files: int = 0
    unknown_bytes: int = 0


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

    def size_of(self, names: Iterable[str]) -> int:
        return sum(self.sizes.get(name, 0) for name in names)

    def held_only_by(self, units: Iterable[Unit]) -> set[str]:
        among_them = Counter(name for unit in units for name in self.held_by.get(unit, ()))
        return {name for name, count in among_them.items() if count == self.holders[name]}

    def release(self, unit: Unit) -> list[str]:
        """Returns the files that nothing names any more."""
        names = self.held_by.pop(unit, set())
        self.holders.subtract(names)
        return [name for name in names if not self.holders[name] and name in self.sizes]


def collect(keep_days: float, keep_bytes: int, *, dry_run: bool = False, unknown: bool = False) -> Collected:
    """First what is too old. Then the oldest of the rest, until the size fits."""
    with collecting_lock(_LOCK_PATIENCE_S):
        began = timezone.now()
        listed = list(files.listing())
        ledger = _Ledger({file.name: file.size_on_disk for file in listed})
        for unit, name in _named_files():
            ledger.note(unit, name)
        left_alone = (
            set() if unknown else files.unknown_among(n for n in ledger.sizes if not ledger.holders[n])
        )
        stored = [file for file in listed if file.name not in left_alone]
        doomed = [
            f.name
            for f in stored
            if not ledger.holders[f.name] and f.modified_at < began - UNNAMED_FILES_LAST
        ]
        result = Collected(bytes_freed=ledger.size_of(doomed))
        result.unknown_files, result.unknown_bytes = len(left_alone), ledger.size_of(left_alone)

        copies = list(named_copies.listing())
        step_counts = Step.objects.values_list("trace").annotate(Count("pk"))
        own_bytes: Counter[Unit] = Counter({("trace", pk): count * _ROW_BYTES for pk, count in step_counts})
        for pk, count in Exchange.objects.values_list("trace").annotate(Count("pk")):
            own_bytes["trace", pk] += count * _ROW_BYTES
        own_bytes.update({("copy", copy.name): copy.size_on_disk for copy in copies})
        total = sum(file.size_on_disk for file in stored) + own_bytes.total()
        candidates = _removable_oldest_first(copies)
        freeable = ledger.held_only_by(unit for _, unit in candidates)
        freeable_bytes = ledger.size_of(freeable) + sum(own_bytes[unit] for _, unit in candidates)
        staying = total - result.bytes_freed - freeable_bytes
        # If what must stay is over the limit by itself, the limit applies only to what may be removed.
        limit = keep_bytes + (staying if staying > keep_bytes else 0)

        for since, unit in candidates:
            is_old = since < began - timedelta(days=keep_days)
            if not is_old and total - result.bytes_freed <= limit:
                break
            helps = own_bytes[unit] or not freeable.isdisjoint(ledger.held_by.get(unit, ()))
            why = (
                f"as history is kept for {keep_days:g} days"
                if is_old
                else f"to keep history within {keep_bytes >> 20:,} MiB"
            )
            if (is_old or helps) and (dry_run or _remove(unit, why)):
                doomed += (freed := ledger.release(unit))
                result.bytes_freed += ledger.size_of(freed) + own_bytes[unit]
                result.traces += unit[0] == "trace"
                result.files += unit[0] == "copy"
        result.files += len(doomed)
        result.bytes_kept = total - result.bytes_freed
        if not dry_run:
            _delete_unless_in_use_again(set(doomed), stored)
            removals.forget_old()
            shrink_database()
            announce()
        return result


def _removable_oldest_first(copies: Iterable[Stored]) -> list[tuple[datetime, Unit]]:
    traces = [(since, ("trace", pk)) for pk, since in removable().values_list("pk", "kept_since") if since]
    loose = Artifact.objects.filter(trace=None).values_list("pk", "created_at")
    captures = EvidenceCapture.objects.filter(pinned=False).values_list("pk", "created_at")
    others = (("artifact", loose), ("capture", captures), ("copy", [(c.name, c.modified_at) for c in copies]))
    return sorted([*traces, *((since, (kind, pk)) for kind, rows in others for pk, since in rows)])


def _remove(unit: Unit, why: str) -> bool:
    kind, pk = unit
    if kind == "copy":
        return named_copies.remove(pk)
    if kind == "artifact":
        return bool(Artifact.objects.filter(pk=pk).delete()[0])
    # Somebody may have pinned it, or taken it up, since it was chosen.
    with transaction.atomic():
        if kind == "capture":
            capture = EvidenceCapture.objects.filter(pk=pk, pinned=False)
            removals.note(capture.values_list("key", flat=True), why)
            return bool(capture.delete()[0])
        if not (trace := removable().filter(pk=pk).first()):
            return False
        removals.note(_unlist(trace), why)
    for steps in in_turns(list(Step.objects.filter(trace=trace).values_list("pk", flat=True))):
        Step.objects.filter(pk__in=steps).only("pk").delete()
    for rows in in_turns(list(Exchange.objects.filter(trace=trace).values_list("pk", flat=True))):
        Exchange.objects.filter(pk__in=rows).delete()
    trace.delete()
    return True


def _unlist(trace: Trace) -> list[str]:
    """Removes all that leads to its steps, and returns the ids of that."""
    sessions = apps.get_model("sessions_app", "Session")._default_manager.filter(trace=trace)
    traces = Trace.objects.filter(Q(pk=trace.pk) | Q(parent=trace))
    runs = apps.get_model("sessions_app", "Run")._default_manager.filter(trace__in=traces)
    bundles = Bundle.objects.filter(step__trace=trace)
    keys = [key for rows in (traces, runs, bundles) for key in rows.values_list("key", flat=True)]
    keys += sessions.values_list("pk", flat=True)
    failures = set(bundles.values_list("failure_id", flat=True)) - {None}
    sessions.delete()
    bundles.delete()
    trace.parts.all().delete()
    traces.update(**Trace.unlisted())
    emptied = Failure.objects.filter(pk__in=failures, bundles=None, comments=None)
    keys += emptied.values_list("key", flat=True)
    emptied.delete()
    return keys


def _named_files() -> Iterator[tuple[Unit | None, str]]:
    """From every column of every app that holds a file's name. An unknown model's files always stay."""
    way_to_trace = {
        "Step": "trace",
        "Exchange": "trace",
        "Bundle": "step__trace",
        "Artifact": "trace",
        "Snapshot": "session__trace",
    }
    for model in apps.get_models():
        columns = [f.name for f in model._meta.fields if files.is_file_column(f.name)]
        way = "parent" if model is Trace else way_to_trace.get(model.__name__)
        rows = rows_of(model._default_manager.all(), "pk", way or "pk", *columns) if columns else ()
        for pk, trace_id, *names in rows:
            own = ("trace" if model is Trace else "artifact", pk)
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
