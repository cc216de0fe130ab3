"""The inbox, and what a team does in it: comments, statuses, assignees and pins."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from traces.failures.bundles import announce
from traces.failures.comment_masking import masked_comment
from traces.models import Bundle, Comment, Failure, Trace
from traces.recording.codes import TraceCode
from traces.recording.lookup import Named

NOBODY = "none"
_MOST_SEARCH_WORDS = 8
_MOST_COMMENTS = 500


@dataclass(frozen=True)
class Filters:
    """`status` is one of a failure's, `open` for all but fixed, or `all`."""

    search: str = ""
    status: str = "open"
    app: str = ""
    kind: str = ""
    assignee: str = ""

    def without_status(self) -> QuerySet[Failure]:
        failures = Failure.objects.filter(
            **{name: value for name in ("app", "kind") if (value := getattr(self, name))}
        )
        if self.assignee:
            failures = failures.filter(
                Q(assignee=None) if self.assignee == NOBODY else Q(assignee__username=self.assignee)
            )
        for word in self.search.split()[:_MOST_SEARCH_WORDS]:
            in_comments = Comment.objects.filter(failure=OuterRef("pk"), text__icontains=word)
            failures = failures.filter(
                Q(title__icontains=word) | Q(app__icontains=word) | Q(key=word) | Exists(in_comments)
            )
        return failures

    def counts(self) -> dict[str, int]:
        """How many there are under each status, with the other filters applied."""
        counts = dict.fromkeys(Failure.Status.values, 0)
        counts.update(self.without_status().order_by().values_list("status").annotate(Count("pk")))
        total = sum(counts.values())
        return {"open": total - counts[Failure.Status.FIXED], **counts, "all": total}

    def page(self, start: int, size: int) -> list[Any]:
        """Each failure has `comment_count`."""
        failures = self.without_status()
        if self.status == "open":
            failures = failures.exclude(status=Failure.Status.FIXED)
        elif self.status != "all":
            failures = failures.filter(status=self.status)
        comments = Comment.objects.filter(failure=OuterRef("pk")).values("failure").annotate(n=Count("pk"))
        chosen = list(
            failures.order_by("-last_seen", "-pk").values_list("pk", flat=True)[start : start + size]
        )
        return list(
            Failure.objects.filter(pk__in=chosen)
            .select_related("assignee")
            .annotate(comment_count=Coalesce(Subquery(comments.values("n")), 0))
            .order_by("-last_seen", "-pk")
        )


def status_named(given: str, *also: str) -> str:
    status = "-".join(given.lower().replace("_", " ").split())
    if status not in (known := [*Failure.Status.values, *also]):
        raise CommandError(
            Code.INVALID_REQUEST, f"There is no status {given[:40]!r}.", f"Use one of {', '.join(known)}."
        )
    return status


def require_failure(named: Named) -> Failure:
    if named.failure is None:
        raise CommandError(
            TraceCode.TRACE_NOT_FOUND,
            f"{(named.bundle or named.trace).key} is not a failure in the inbox.",
            "Give an id from `agentweb failure list`.",
        )
    return named.failure


def update(failure: Failure, caller: Caller, *, status: str | None, assignee: str | None) -> None:
    changes: dict[str, Any] = {}
    if status is not None:
        changes |= {"status": status_named(status), "reopened_at": None}
    if assignee is not None:
        changes["assignee"] = (
            None if assignee in ("", NOBODY) else _user(caller.name if assignee == "me" else assignee)
        )
    # Only these columns, since the worker may be raising its count at the same time.
    Failure.objects.filter(pk=failure.pk).update(**changes)
    failure.refresh_from_db()
    announce()


def people() -> list[str]:
    return list(User.objects.filter(is_active=True).order_by("username").values_list("username", flat=True))


def _user(name: str) -> User:
    if user := User.objects.filter(username=name, is_active=True).first():
        return user
    raise CommandError(
        Code.INVALID_REQUEST,
        f"Nobody is named {name[:40]!r}.",
        f"Use me, {NOBODY}, or one of {', '.join(people()[:20])}.",
    )


def add_comment(named: Named, place: int | None, caller: Caller, text: str) -> Comment:
    step = named.step(place)
    if step is None:
        raise CommandError(Code.INVALID_REQUEST, "A comment is on a step.", "Name one with --step.")
    if not text.strip():
        raise CommandError(Code.INVALID_REQUEST, "The comment is empty.", "Write something.")
    # One failure's page also lists the steps of others.
    on_step = Bundle.objects.filter(step=step).exclude(failure=None)
    bundle = on_step.filter(failure=named.failure).first() or on_step.first()
    comment = Comment.objects.create(
        step=step,
        trace=named.trace,
        failure=bundle.failure if bundle else named.failure,
        author_id=caller.user_id,
        text=masked_comment(text.strip(), named.trace, caller).replace("\0", ""),
    )
    announce()
    return comment


def comments_on(trace: Trace, failure: Failure | None = None) -> list[Comment]:
    """Those on the trace's steps, and those on the failure's other occurrences. The oldest is first."""
    wanted = Q(step__trace_id=trace.root_id, step__number__gte=trace.first_number)
    if trace.last_number is not None:
        wanted &= Q(step__number__lte=trace.last_number)
    comments = Comment.objects.filter(wanted | Q(failure=failure) if failure else wanted)
    return list(comments.select_related("author", "step", "trace").order_by("-pk")[:_MOST_COMMENTS])[::-1]


def place_in(trace: Trace, comment: Comment) -> int | None:
    """Its step's place in this trace, or None if it is on another."""
    number = comment.step.number
    is_within = trace.first_number <= number <= (trace.last_number or number)
    return trace.place_of(number) if comment.step.trace_id == trace.root_id and is_within else None


def comment_json(trace: Trace, comment: Comment) -> dict[str, Any]:
    return {
        "id": comment.pk,
        "author": comment.writer,
        "imported": comment.author_id is None,
        "text": comment.text,
        "created_at": comment.created_at.isoformat(),
        "step": place_in(trace, comment),
        "url": f"{comment.trace.url}{comment.trace.place_of(comment.step.number)}/",
    }
