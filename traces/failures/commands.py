"""`failure …`, and comments."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional, Typed, quoted
from agentweb.core.table import Where, command
from agentweb.core.wording import one_line
from traces.failures import inbox
from traces.models import Failure
from traces.recording import lookup
from traces.recording.lookup import Id, Offset, Place

Word = Annotated[str, Field(max_length=255, pattern=r"^[^\x00]*$")]


class FailureEntry(Model):
    failure_id: str
    kind: str
    app: str | None
    title: str
    failure_status: str
    reopened: bool
    assignee: str | None
    count: int
    first_seen: datetime
    last_seen: datetime
    url: str

    @classmethod
    def of(cls, failure: Failure) -> "FailureEntry":
        return cls(
            failure_id=failure.key,
            kind=failure.kind,
            app=failure.app or None,
            title=failure.title,
            failure_status=failure.status,
            reopened=failure.reopened_at is not None,
            assignee=failure.assignee.username if failure.assignee else None,
            count=failure.count,
            first_seen=failure.first_seen,
            last_seen=failure.last_seen,
            url=failure.url,
        )

    def line(self) -> str:
        status = "reopened" if self.reopened else self.failure_status
        who = f" @{self.assignee}" if self.assignee else ""
        when = f"{self.last_seen:%Y-%m-%d %H:%M}"
        return one_line(
            f"{self.failure_id}  {status}{who} {self.count}x, last {when}, {self.app or '?'}: {self.title}"
        )


class ListInput(Input):
    search: Word = ""
    """Words that must all be in its title, its app or its comments."""
    status: Word = "open"
    """new, investigating, app-bug, test-bug, flaky, fixed, all, or open for all but fixed."""
    app: Word = ""
    """Only this package's."""
    kind: Literal["", "check", "crash", "anr"] = ""
    """check, crash or anr."""
    assignee: Word = ""
    """A user's name, me, or none."""
    offset: Offset = 0
    """How many to pass over."""
    limit: Annotated[int, Field(ge=1, le=500)] = 20
    """How many to list."""

    def filters(self, own_name: str) -> inbox.Filters:
        assignee = own_name if self.assignee == "me" else self.assignee
        status = inbox.status_named(self.status, "open", "all")
        return inbox.Filters(self.search, status, self.app, self.kind, assignee)


class Failures(Done):
    total: int
    failures: list[FailureEntry]

    def lines(self) -> list[str]:
        rest = [f"{len(self.failures)} of {self.total} are shown."] * (self.total > len(self.failures))
        return [*(failure.line() for failure in self.failures), *rest] or ["No failure matches."]


@command("failure list", "/failures", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_failures(call: Call, args: ListInput) -> Failures:
    """List the inbox: failures grouped by signature, the last seen first."""
    filters = args.filters(call.caller.name)
    page = filters.page(args.offset, args.limit)
    return Failures(total=filters.counts()[filters.status], failures=[FailureEntry.of(each) for each in page])


class NamedInput(Input):
    id: Id
    """A failure or a bundle: its id, or the link from a reply."""


class SetInput(NamedInput):
    status: Word | None = None
    """new, investigating, app-bug, test-bug, flaky or fixed. A fixed one that returns is reopened."""
    assignee: Word | None = None
    """A user's name, me, or none."""


class Updated(Done):
    failure: FailureEntry

    def lines(self) -> list[str]:
        return [self.failure.line()]


@command("failure set", "/failures/set", where=Where.WEB)
def update(call: Call, args: SetInput) -> Updated:
    """Set a failure's status or assignee."""
    if args.status is None and args.assignee is None:
        raise CommandError(Code.INVALID_REQUEST, "Nothing is to be set.", "Give --status or --assignee.")
    failure = inbox.require_failure(lookup.find(args.id))
    inbox.update(failure, call.caller, status=args.status, assignee=args.assignee)
    return Updated(failure=FailureEntry.of(failure))


class CommentInput(Input):
    id: Id
    """A failure, bundle, trace or session: its id, or a link to it or to one of its steps."""
    text: Annotated[str, Field(max_length=10_000), Positional(), Typed()]
    """Plain text."""
    step: Place | None = None
    """The step that it is about. Without it, the one that failed."""


class Commented(Done):
    comment: dict[str, Any]

    def lines(self) -> list[str]:
        return [f"✓ Commented on step {self.comment['step']}: {quoted(self.comment['text'][:80])}"]


@command("failure comment", "/failures/comment", where=Where.WEB, role=Role.VIEWER)
def comment(call: Call, args: CommentInput) -> Commented:
    """Comment on a step of a failure, or of any trace. That keeps the trace from being collected."""
    named = lookup.find(args.id)
    added = inbox.comment_json(named.trace, inbox.add_comment(named, args.step, call.caller, args.text))
    return Commented(comment=added, url=f"{named.url}{added['step']}/")
