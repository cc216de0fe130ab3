"""The history that `gc` leaves alone, since somebody still needs it."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from traces.models import Bundle, Comment, Failure, Trace

Status = Failure.Status


def removable() -> QuerySet[Trace]:
    """The histories of closed sessions, and imports, of which no part is needed."""
    commented = Comment.objects.filter(step__trace=OuterRef("pk"))
    pinned = Trace.objects.filter(Q(pk=OuterRef("pk")) | Q(parent=OuterRef("pk")), pinned=True)
    ended = Trace.objects.filter(parent=None).exclude(kept_since=None)
    return ended.filter(~Exists(commented), ~Exists(pinned), ~Exists(_needed_bundles()))


def _needed_bundles() -> QuerySet[Bundle]:
    unfixed = ~Q(failure__status=Status.FIXED)
    worked_on = Q(failure__status=Status.INVESTIGATING) | (Q(failure__assignee__isnull=False) & unfixed)
    # A known bug may come again on every run, so only its latest occurrence stays.
    is_latest = ~Exists(Bundle.objects.filter(failure=OuterRef("failure"), pk__gt=OuterRef("pk")))
    known = Q(failure__status__in=[Status.APP_BUG, Status.TEST_BUG, Status.FLAKY]) & is_latest
    shared = Q(shares__revoked_at=None, shares__expires_at__gt=timezone.now())
    return Bundle.objects.filter(worked_on | known | shared, step__trace=OuterRef("pk"))
