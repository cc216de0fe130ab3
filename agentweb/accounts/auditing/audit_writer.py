"""Stores audit entries on a thread of its own, so that no command waits for one, and removes old ones."""

import atexit
import logging
import threading
from collections import Counter, deque
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db import Error
from django.db.models import F
from django.utils import timezone

from agentweb.accounts.models import AuditEntry
from agentweb.core.errors import Code
from agentweb.core.periodic import Periodic
from agentweb.core.redaction import mask_everything_known

logger = logging.getLogger(__name__)

# For each kind, so that a flood of taps cannot push out the sign-ins.
MOST_OF_A_KIND = 250_000
_FLUSH_EVERY_S = 0.5
_PRUNE_EVERY_S = 600.0
_FOLDED_WITHIN = timedelta(hours=1)
_BATCH = 500
# While the database is away.
_MOST_WAITING = 50_000

_waiting: deque[dict[str, Any]] = deque()
_writing = threading.Lock()


class Refusal(NamedTuple):
    """A call with a token that no longer works. A script that has one may try for ever."""

    user: str
    via: str
    action: str
    about: tuple[tuple[str, str], ...]


_refusals: Counter[Refusal] = Counter()
_counting = threading.Lock()


def add_refusal(refusal: Refusal) -> None:
    with _counting:
        if refusal in _refusals or len(_refusals) < _MOST_WAITING:
            _refusals[refusal] += 1
    _start()


def add(**columns: Any) -> None:
    if len(_waiting) >= _MOST_WAITING:
        logger.error("The audit log lost an entry: %s by %s", columns["action"], columns["user"])
        return
    _waiting.append({"at": timezone.now(), **columns})
    _start()


def flush() -> None:
    with _writing:
        while batch := [_waiting[at] for at in range(min(len(_waiting), _BATCH))]:
            AuditEntry.objects.bulk_create(map(_entry, batch))
            for _ in batch:
                _waiting.popleft()
        with _counting:
            counted = list(_refusals.items())
        for refusal, count in counted:
            _fold(refusal, count)
            with _counting:
                _refusals[refusal] -= count
                if not _refusals[refusal]:
                    del _refusals[refusal]


def _fold(refusal: Refusal, count: int) -> None:
    same = {"kind": AuditEntry.Kind.ACCESS, "via": refusal.via, "action": refusal.action}
    same["error_code"] = Code.UNAUTHENTICATED.wire_name
    entry = _entry(same | {"user": refusal.user, "about": dict(refusal.about), "count": count})
    recent = AuditEntry.objects.filter(**same, at__gt=entry.at - _FOLDED_WITHIN)
    if earlier := next((each for each in recent if each.about == entry.about), None):
        recent.filter(pk=earlier.pk).update(count=F("count") + count)
    else:
        entry.save()


def _entry(columns: dict[str, Any]) -> AuditEntry:
    about = {name: mask_everything_known(_storable(value)) for name, value in columns["about"].items()}
    return AuditEntry(**columns | {"about": about, "serial": _storable(columns.get("serial", ""))[:255]})


def _storable(text: str) -> str:
    """One value that Postgres refuses would hold up every entry behind it."""
    return text.replace("\0", "").encode(errors="replace").decode()


def prune() -> None:
    """A worker removes nothing, since it may not have been given the team's AGENTWEB_AUDIT_DAYS."""
    if settings.IS_WORKER:
        return
    AuditEntry.objects.filter(at__lt=timezone.now() - timedelta(days=settings.AUDIT_DAYS)).delete()
    for kind in AuditEntry.Kind:
        entries = AuditEntry.objects.filter(kind=kind)
        if last_to_go := entries.order_by("-at").values_list("at", flat=True)[MOST_OF_A_KIND:].first():
            entries.filter(at__lte=last_to_go).delete()


@cache
def _start() -> None:
    atexit.register(_flush_at_exit)
    Periodic(flush, _FLUSH_EVERY_S).start()
    Periodic(prune, _PRUNE_EVERY_S, first_after_s=_FLUSH_EVERY_S).start()


def _flush_at_exit() -> None:
    try:
        flush()
    except Error as fault:
        logger.warning("%d audit entries were not stored: %s", len(_waiting), fault)
