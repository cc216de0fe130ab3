"""Opening, finding and closing sessions."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from agentweb.core import events, signals
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from devices.fleet import leases
from devices.fleet.phone import announce_change
from devices.models import Control, Device, Lease
from sessions_app.models import Session
from sessions_app.session.codes import SessionCode
from traces.models import Trace, facts_of

# The channel group that hears when a session opens or closes.
SESSIONS_GROUP = "sessions"
MOST_ON_A_DEVICE = 50
ABANDONED_AFTER = timedelta(days=7)


def expired(session_id: str) -> CommandError:
    if because := Session.objects.filter(pk=session_id).values_list("lost_because", flat=True).first():
        return CommandError(
            SessionCode.LEASE_LOST,
            f"Session {session_id} is closed: {because}.",
            "Its history stays. Open another with `agentweb session start --wait`.",
            session_id=session_id,
        )
    return CommandError(
        Code.SESSION_EXPIRED,
        f"Session {session_id[:40]!r} is closed or unknown.",
        "`agentweb session list` shows the open ones, and `agentweb session start` opens one.",
        session_id=session_id[:40],
    )


def find_open(session_id: str) -> Session:
    if found := Session.objects.open().described().filter(pk=session_id).first():
        return found
    raise expired(session_id)


def only_session_of(caller: Caller) -> Session:
    candidates = list(
        Session.objects.open().described().filter(owner_id=caller.user_id).order_by("created_at")[:20]
    )
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise CommandError(Code.TARGET_REQUIRED, "You have no open session.", "Run `agentweb session start`.")
    listed = ", ".join(f"{session.id} on {session.device.address}" for session in candidates)
    raise CommandError(
        Code.TARGET_REQUIRED,
        f"Several sessions are open: {listed}.",
        "Add --session with the id that your `session start` printed. Other agents may be using the rest.",
        session_ids=[session.id for session in candidates],
    )


@transaction.atomic
def acquire(device: Device, caller: Caller, *, unshared: bool, claim: str = "") -> Lease:
    """Leases a device, and closes its lapsed sessions. With `unshared`, the caller's own count too."""
    leases.lock(device.pk)
    lapsed = leases.make_way(device.pk, caller, unshared=unshared)
    idle = leases.duration_text(timedelta(seconds=settings.LEASE_IDLE_S))
    for session_id in _end(lapsed, f"it was idle for over {idle}, and {caller.name} took the device"):
        signals.note_act(
            caller,
            "end a lapsed session",
            serial=device.serial,
            worker=device.worker.name,
            session_id=session_id,
        )
    return leases.grant(device.pk, caller, claim)


def open_session(device: Device, caller: Caller, *, claim: str = "", agent: str = "") -> Session:
    """With `claim` or `agent` it gets the device to itself. It replaces the lease that made the claim."""
    with transaction.atomic():
        if claim:
            leases.lock(device.pk)
            Lease.objects.filter(device=device, claim=claim).delete()
        lease = acquire(device, caller, unshared=bool(claim or agent))
        _require_room(device)
        session = Session(
            device=device, owner_id=caller.user_id, lease=lease, agent=agent, fingerprint=caller.fingerprint
        )
        session.trace = Trace.objects.create(
            device=device, device_facts=facts_of(device), session_key=session.id
        )
        session.save(force_insert=True)
    _announce()
    return session


def _require_room(device: Device) -> None:
    """An agent that never stops its sessions is not refused for those that it has long left."""
    sessions = Session.objects.open().filter(device=device)
    if sessions.count() < MOST_ON_A_DEVICE:
        return
    lapsed = Lease.objects.filter(session__in=sessions, expires_at__lte=Now())
    if not _end(lapsed, f"it was idle, and its device had {MOST_ON_A_DEVICE} sessions"):
        raise CommandError(
            Code.QUEUE_FULL,
            f"{device.serial} has {MOST_ON_A_DEVICE} open sessions, which is the limit.",
            "Go on in a session that you have started, or take another device with `session start --free`.",
        )


def release(device: Device, caller: Caller) -> list[str]:
    """Ends a device's leases and takeover without its worker. Returns the sessions that it closed."""
    with transaction.atomic():
        leases.lock(device.pk)
        held, control = Lease.objects.filter(device=device), Control.objects.filter(device=device)
        if caller.role < Role.ADMIN:
            holders = leases.holds_on([device.pk]).get(device.pk), leases.controller_of(device.pk)
            if any(holder and holder.user_id != caller.user_id for holder in holders):
                caller.require(Role.ADMIN, to="device release on another user's device")
            held = held.filter(holder_id=caller.user_id)
        control.delete()
        closed = _end(held, f"{caller.name} released the device")
    announce_change()
    return closed


def evict(device: Device, user_id: int, caller: Caller, because: str) -> list[str]:
    """Like `release`, but only of what one user holds."""
    with transaction.atomic():
        leases.lock(device.pk)
        Control.objects.filter(device=device, holder_id=user_id).delete()
        closed = _end(Lease.objects.filter(device=device, holder_id=user_id), because)
    announce_change()
    signals.note_act(
        caller, "device release", serial=device.serial, worker=device.worker.name, because=because
    )
    return closed


def _end(held: QuerySet[Lease], because: str) -> list[str]:
    session_ids = list(Session.objects.filter(lease__in=held).values_list("pk", flat=True))
    for session_id in session_ids:
        close_session(session_id, lost_because=because)
    held.delete()
    return session_ids


def close_session(session_id: str, lost_because: str = "") -> None:
    """Closes a session in the database. A worker that still has it finds out in `lease_keeper`."""
    with transaction.atomic():
        Lease.objects.filter(session=session_id).delete()
        now = timezone.now()
        if not Session.objects.open().filter(pk=session_id).update(closed_at=now, lost_because=lost_because):
            return
        history = Trace.objects.get(session=session_id)
        Trace.objects.filter(pk=history.pk).update(stopped_at=now, kept_since=now)
        # Only a session that was not stopped still has one.
        history.parts.filter(stopped_at=None).update(stopped_at=now)
    _announce()


def close_abandoned() -> None:
    last_used = Coalesce(Max("trace__steps__finished_at"), "created_at")
    sessions = Session.objects.open().annotate(last_used=last_used)
    for session in sessions.filter(last_used__lt=timezone.now() - ABANDONED_AFTER):
        close_session(session.id)


def _announce() -> None:
    transaction.on_commit(lambda: events.broadcast(SESSIONS_GROUP, {"type": "sessions.changed"}))
