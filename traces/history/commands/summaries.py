"""`failure show`."""

from typing import Any

from agentweb.core.calls import Call
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done
from agentweb.core.table import Where, command
from traces.failures import inbox
from traces.failures.commands import FailureEntry, NamedInput
from traces.history import markdown
from traces.history.archive.bundle_zip import bundle_json
from traces.recording import lookup
from traces.recording.codes import TraceCode


class FailureShown(Done):
    failure: FailureEntry | None
    """Null for a bundle that was asked for or imported."""
    bundle: dict[str, Any]
    """The bundle that was named, or the failure's latest."""
    comments: list[dict[str, Any]]
    summary: str
    """All of that in short, as Markdown."""

    def lines(self) -> list[str]:
        return [self.summary.rstrip("\n")]


@command("failure show", "/failures/show", method="GET", where=Where.WEB, role=Role.VIEWER)
def show(call: Call, args: NamedInput) -> FailureShown:
    """Summarise a failure: its error, last steps, screen, log and comments."""
    named = lookup.find(args.id)
    if named.bundle is None:
        raise CommandError(
            TraceCode.TRACE_NOT_FOUND, f"{args.id!r} is a trace, not a failure.", "Use `agentweb trace show`."
        )
    comments = inbox.comments_on(named.trace, named.failure)
    return FailureShown(
        failure=FailureEntry.of(named.failure) if named.failure else None,
        bundle=bundle_json(named.bundle),
        comments=[inbox.comment_json(named.trace, comment) for comment in comments],
        summary=markdown.summary(named.bundle, comments, is_brief=call.job.as_text),
        url=named.url,
    )
