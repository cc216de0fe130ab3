"""A session's steps and generations, as its page lists them."""

from typing import Any

from devices.screen import Listing, diff
from sessions_app.dashboard.trees import tree_and_listing_of
from sessions_app.models import Session, Shown, Snapshot
from sessions_app.session.snapshot_replies import replies_of
from traces.models import Step
from traces.recording.recorder import step_json
from traces.recording.story import step_outcome

STEPS_AT_ONCE = 200
GENERATIONS_LISTED = 100


def latest_steps(session: Session, *, after: int = 0, before: int | None = None) -> dict[str, Any]:
    """`more` says that steps are left out between `after` and the first of these."""
    steps = Step.objects.filter(trace_id=session.trace_id, pk__gt=after)
    found = list(
        (steps if before is None else steps.filter(pk__lt=before)).order_by("-pk")[: STEPS_AT_ONCE + 1]
    )
    return {
        "steps": [_listed(step) for step in reversed(found[:STEPS_AT_ONCE])],
        "more": len(found) > STEPS_AT_ONCE,
    }


def _listed(step: Step) -> dict[str, Any]:
    # A touch is drawn on this tree, so one from after it will not do.
    tree = step.tree_files("before") or (None if step.touches else step.tree_files("after"))
    return step_json(step) | {"outcome": step_outcome(step), "tree": _tree_path(*tree or ())}


def _tree_path(*names: str) -> str:
    return "/".join(filter(None, names))


def crashed_steps(session: Session) -> list[int]:
    """Their ids. A step may be marked after it was listed."""
    return list(Step.objects.filter(trace_id=session.trace_id, crashed=True).values_list("pk", flat=True))


def latest_generations(session: Session) -> list[dict[str, Any]]:
    return [
        {
            "generation": row.generation,
            "command": row.command,
            "taken_at": row.taken_at.isoformat(),
            "tree": _tree_path(row.dump_file, row.windows_file),
        }
        for row in session.snapshots.order_by("-generation")[:GENERATIONS_LISTED]
    ]


def listing_held_by(session: Session) -> Listing | None:
    """The last screen that the agent was given whole, or as a diff."""
    snapshot = session.snapshots.exclude(shown=Shown.PART).order_by("-generation").first()
    return tree_and_listing_of(snapshot)[1] if snapshot else None


def generation_json(snapshot: Snapshot) -> dict[str, Any]:
    listing = tree_and_listing_of(snapshot)[1]
    # A session's numbers may have gaps.
    earlier = Snapshot.objects.filter(session_id=snapshot.session_id, generation__lt=snapshot.generation)
    previous = earlier.order_by("-generation").first()
    reply, later = replies_of(snapshot)
    return {
        "reply": reply,
        "later": later,
        "screen": listing.text(),
        "diff": diff(tree_and_listing_of(previous)[1], listing).as_json() if previous else None,
    }
