"""Opening, finding and closing sessions."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from agentweb.core import events
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from devices import leases
from devices.models import Device, Lease
from sessions_app.models import Session
from traces.models import Trace, facts_of

# The channel group that hears when a session opens or closes.
SESSIONS_GROUP = "sessions"
ABANDONED_AFTER = timedelta(days=7)


def expired(session_id: str) -> CommandError:
    return CommandError(
        Code.SESSION_EXPIRED,
        f"Session {session_id[:40]!r} is closed or unknown.",
        "`agentweb session list` shows the open ones, and `agentweb session start` opens one.",
        session_id=session_id[:40],
    )


def find_open(session_id: str | None) -> Session:
    """The session with this id or, without one, the only session that is open."""
    sessions = Session.objects.open().select_related("device__worker")
    if session_id is not None:
        if found := sessions.filter(pk=session_id).first():
            return found
        raise expired(session_id)
    candidates = list(sessions.order_by("created_at")[:20])
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise CommandError(Code.TARGET_REQUIRED, "No session is open.", "Run `agentweb session start`.")
    listed = ", ".join(f"{session.id} on {session.device.serial}" for session in candidates)
    raise CommandError(
        Code.TARGET_REQUIRED,
        f"Several sessions are open: {listed}.",
        "Name one with --session, or stop the others.",
        session_ids=[session.id for session in candidates],
    )


def open_session(device: Device, caller: Caller) -> Session:
    with transaction.atomic():
        lease = leases.acquire(device.pk, caller)
        session = Session(device=device, owner_id=caller.user_id, lease=lease)
        session.trace = Trace.objects.create(
            device=device, device_facts=facts_of(device), session_key=session.id
        )
        session.save(force_insert=True)
    events.broadcast(SESSIONS_GROUP, {"type": "sessions.changed"})
    return session


def close_session(session_id: str) -> None:
    with transaction.atomic():
        Lease.objects.filter(session=session_id).delete()
        now = timezone.now()
        Session.objects.filter(pk=session_id).update(closed_at=now)
        history = Trace.objects.get(session=session_id)
        Trace.objects.filter(pk=history.pk).update(stopped_at=now, kept_since=now)
        # Only an abandoned session still has one.
        history.parts.filter(stopped_at=None).update(stopped_at=now)
    events.broadcast(SESSIONS_GROUP, {"type": "sessions.changed"})


def close_abandoned() -> None:
    last_used = Coalesce(Max("trace__steps__finished_at"), "created_at")
    sessions = Session.objects.open().annotate(last_used=last_used)
    for session in sessions.filter(last_used__lt=timezone.now() - ABANDONED_AFTER):
        close_session(session.id)
