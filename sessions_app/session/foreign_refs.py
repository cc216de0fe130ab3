"""Keeps a ref from being resolved in a session that did not issue it.

Every session counts its snapshots from 1. A caller who names no session may have had theirs end, and
be given another agent's, in which the same ref is another element.
"""

from datetime import timedelta

from django.db.models import Max, Q

from agentweb.core.calls import Job
from agentweb.core.errors import Code, CommandError
from agentweb.core.session_ids import FOUND_SESSION
from sessions_app.models import Session, Snapshot
from sessions_app.session import incidents

# A session that ended this long before another began may have been ended to make way for it.
_MADE_WAY = timedelta(minutes=5)


def last_generation_in_doubt(job: Job) -> int:
    """Up to this generation, a ref may be from another session that the caller could have meant."""
    named: str | None = getattr(job.args, "session_id", None)
    if job.is_step or (named and not named.startswith(FOUND_SESSION)):
        return 0
    current = Session.objects.open().filter(pk=job.route.session_id).values_list("created_at", "fingerprint")
    if not current:
        return 0
    began, starter = current[0]
    # `session stop` says that its user is done, unless agents share a session that is found for them.
    unasked = Q() if named else ~Q(lost_because="")
    caller = job.caller.fingerprint
    if not named and caller and starter and caller != starter:
        # Somebody else has started this session, and may have stopped the caller's.
        unasked |= Q(fingerprint=caller)
    ended_unasked = Q(closed_at__gte=began - _MADE_WAY) & unasked
    others = Session.objects.filter(Q(closed_at__gte=began) | ended_unasked, owner_id=job.caller.user_id)
    # The refs of a flow's own session never left it.
    others = others.exclude(trace__parts__run__owns_session=True)
    return Snapshot.objects.filter(session__in=others).aggregate(last=Max("generation"))["last"] or 0


def refuse_up_to(generation: int, job: Job) -> None:
    for ref in incidents.refs_in(job) if generation else ():
        if int(ref[1]) <= generation:
            name = f"^g{ref[1]}a{ref[2]}"
            raise CommandError(
                Code.STALE_REF,
                f"{name} may be from another of your sessions, which has ended, and not from "
                f"{job.route.session_id}.",
                "Take a new snapshot, and use its refs. If you started this session, you can name it "
                "with --session instead. If not, start your own with `agentweb session start --wait`.",
                ref=name,
                session_id=job.route.session_id,
            )
