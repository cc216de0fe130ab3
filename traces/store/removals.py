"""What a link leads to once `gc` has removed its subject."""

import re
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from agentweb.core.errors import CommandError, ErrorCode
from traces.models import Removal

_REMEMBERED_FOR = timedelta(days=2 * 366)
_KINDS = {"tr": "Trace", "s": "Session", "b": "Bundle", "f": "Failure", "r": "Run", "ev": "Capture"}
_KEY = re.compile(rf"\b({'|'.join(_KINDS)})-[0-9a-f]{{8,10}}\b")


def note(keys: Iterable[str], why: str) -> None:
    Removal.objects.bulk_create((Removal(key=key, why=why) for key in set(keys)), ignore_conflicts=True)


def forget_old() -> None:
    Removal.objects.filter(removed_at__lt=timezone.now() - _REMEMBERED_FOR).delete()


def explain(given: str, code: ErrorCode) -> CommandError | None:
    """`given` is an id, or a link with one, that names nothing. None if it never did."""
    key = _KEY.search(given[-500:].lower())
    if not key or not (removal := Removal.objects.filter(key=key[0]).first()):
        return None
    when = f"{removal.removed_at:%Y-%m-%d at %H:%M} UTC"
    return CommandError(
        code,
        f"{_KINDS[key[1]]} {key[0]} was removed on {when}, {removal.why}.",
        "An earlier backup or export may still have it. To keep history, pin it, comment on it or assign it.",
        removed_at=removal.removed_at.isoformat(),
    )
