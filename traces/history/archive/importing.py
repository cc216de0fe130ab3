"""From an archive that has been read to rows."""

import json
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest, Least
from django.utils import timezone

from agentweb.core.verdicts import Verdict
from traces.failures import inbox
from traces.failures.bundles import announce
from traces.failures.regrouping import signature_here
from traces.history.archive import exchanges
from traces.history.archive.masking import mask_archive
from traces.history.archive.reading import Archive
from traces.history.archive.records import CommentRecord, FailureRecord
from traces.history.verdicts import verdict_of
from traces.models import Bundle, Comment, Failure, Step, Trace
from traces.recording.recorder import LARGEST_REPLY_IN_A_ROW
from traces.store import files
from traces.store.batches import in_turns


@dataclass
class Saved:
    trace: Trace
    # The one that a bundle's zip is of.
    bundle: Bundle | None = None
    notes: list[str] = field(default_factory=list)


def save(archive: Archive) -> Saved:
    """All of it or nothing. The trace gets an id of its own, since the one that it had may be in use here."""
    silent = mask_archive(archive)
    bundle = archive.bundles[0] if archive.review else None
    same = Bundle.objects.filter(key=bundle.key, created_at=bundle.created_at).first() if bundle else None
    if same:
        saved = Saved(same.trace, same, ["This bundle was here already, and has gained only new comments."])
    else:
        saved = Saved(archive.trace, bundle)
        _store_files(archive)
        _store_steps(archive)
        exchanges.save(archive.exchanges or [], archive.trace)
    with transaction.atomic():
        if not same:
            if bundle and Bundle.objects.filter(key=bundle.key).exists():
                bundle.key = Bundle().key
            if bundle and archive.review and archive.review.failure:
                bundle.failure = _file_failure(bundle, archive.review.failure, saved.notes)
            _publish(archive)
        if saved.bundle and archive.review:
            _add_comments(saved.bundle, archive.review.comments, len(archive.steps))
    if silent:
        saved.notes.append(
            f"It is not masked with the secrets of {', '.join(sorted(silent))}, which did not answer."
        )
    announce()
    return saved


def _store_files(archive: Archive) -> None:
    for name in sorted({name for row in archive.rows for name in row.file_names()}):
        files.put(archive.read(name), name.partition(".")[2])
    for step in archive.steps:
        if len(reply := json.dumps(step.reply)) > LARGEST_REPLY_IN_A_ROW:
            step.reply, step.reply_file = None, files.put(reply.encode(), "txt")


def _store_steps(archive: Archive) -> None:
    unlisted = Trace.objects.create(**Trace.unlisted(), kept_since=timezone.now())
    trace = archive.trace
    trace.pk, trace.key, trace.kept_since = unlisted.pk, unlisted.key, unlisted.kept_since
    for row in archive.rows:
        row.trace = trace
    for steps in in_turns(archive.steps):
        Step.objects.bulk_create(steps)


def _publish(archive: Archive) -> None:
    trace, steps = archive.trace, archive.steps
    Bundle.objects.bulk_create(archive.bundles, batch_size=500)
    found = verdict_of(trace)
    # The steps that are not in the archive may have failed, or may never have been recorded.
    is_part = archive.steps_left_out or trace.verdict not in ("", Verdict.PASSED)
    trace.verdict = Verdict.UNDETERMINED if is_part and found is Verdict.PASSED else found
    # Only now, since the verdict depends on whether it had been stopped.
    trace.stopped_at = trace.stopped_at or (steps[-1].finished_at if steps else trace.started_at)
    trace.save(force_update=True)


def _file_failure(bundle: Bundle, record: FailureRecord, notes: list[str]) -> Failure:
    """What this team has decided about a failure stands."""
    failure, is_new = Failure.objects.get_or_create(
        signature=signature_here(bundle, record.signature),
        defaults={
            "kind": bundle.kind,
            "app": bundle.app,
            "title": record.title,
            "first_seen": record.first_seen,
            "last_seen": bundle.created_at,
        },
    )
    same = Failure.objects.filter(pk=failure.pk)
    same.update(
        count=record.count if is_new else F("count") + 1,
        first_seen=Least("first_seen", record.first_seen),
        last_seen=Greatest("last_seen", bundle.created_at),
    )
    same.filter(status=Failure.Status.NEW, reopened_at=None).update(status=record.status)
    if record.assignee and not failure.assignee_id:
        assignee = User.objects.filter(username=record.assignee, is_active=True).first()
        same.update(assignee=assignee)
        notes += [] if assignee else [f"It was assigned to {record.assignee!r}, who has no account here."]
    failure.refresh_from_db()
    if failure.status != record.status:
        notes.append(f"It is {record.status} in the zip, and stays {failure.status} here.")
    return failure


def _add_comments(bundle: Bundle, comments: list[CommentRecord], own_place: int) -> None:
    """One on a step that is not in the zip goes on the bundle's own."""

    def identity(writer: str, comment: Comment | CommentRecord) -> tuple[str, ...]:
        # The oldest zips give only the minute.
        return writer, f"{comment.created_at:%F %R}", comment.text

    known = {identity(each.writer, each) for each in inbox.comments_on(bundle.trace, bundle.failure)}
    for comment in comments:
        if identity(comment.author, comment) not in known:
            number = bundle.step.number - own_place + (comment.place or own_place)
            Comment.objects.create(
                step=bundle.trace.all_steps().filter(number=number).first() or bundle.step,
                trace=bundle.trace,
                failure=bundle.failure if comment.on_failure else None,
                author_name=comment.author,
                text=comment.text,
                created_at=comment.created_at,
            )
