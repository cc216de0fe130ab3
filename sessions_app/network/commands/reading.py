"""`network list`, `network show` and `network export`."""

from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import SaveAs
from agentweb.core.schema import Done, Flags, Model, Positional, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import counted
from sessions_app.network.commands.capturing import capture_of
from sessions_app.network.listing import Entry
from sessions_app.session.calls import SessionCall, SessionInput
from traces.models import Exchange
from traces.network import har, stored
from traces.network.messages import PREVIEW_CHARS, Messages
from traces.recording.story import Story
from traces.store.downloads import save_copy


class ListInput(SessionInput):
    containing: Annotated[str | None, Field(max_length=2000), Positional()] = None
    """Only those whose URL contains this."""
    failed: bool = False
    """Only those with a status of 400 or more, or without an answer."""
    limit: Annotated[int, Field(ge=1, le=1000), Flags("--limit", "-n")] = 20
    """How many of the latest."""


class StubEntry(Model):
    stub_id: str
    description: str
    hits: int


class Listed(Done):
    is_capturing: bool
    total: int
    """How many match, of which `requests` has the latest."""
    requests: list[Entry]
    stubs: list[StubEntry]

    def lines(self) -> list[str]:
        shown = f", the last {len(self.requests)}" * (self.total > len(self.requests))
        state = "" if self.is_capturing else ". Not capturing: run `agentweb network start`"
        return [
            f"{counted(self.total, 'request')}{shown}{state}",
            *(entry.line() for entry in self.requests),
            *(f"{each.stub_id}: {each.description}; {counted(each.hits, 'hit')}" for each in self.stubs),
        ]


@command("network list", "/network/list", where=Where.WORKER, in_history=False)
def list_requests(call: SessionCall, args: ListInput) -> Listed:
    """List the session's latest requests, a line each, and its stubs."""
    trace, capture = call.session.recorder.trace, capture_of(call)
    matching = stored.of_trace(trace).defer("preview")
    matching = matching.filter(url__icontains=args.containing) if args.containing else matching
    matching = matching.filter(Exchange.FAILED) if args.failed else matching
    rows = list(matching.reverse()[: args.limit])[::-1]
    places = stored.places_of(trace, rows)
    stubs = capture.stubs if capture and capture.is_on else []
    reply = Listed(
        is_capturing=bool(capture and capture.is_on),
        total=matching.count(),
        requests=[Entry.of(row, places.get(row.cause)) for row in rows],
        stubs=[StubEntry(stub_id=each.key, description=each.description, hits=each.hits) for each in stubs],
    )
    if capture and capture.traffic.lost:
        reply.warn(f"{counted(capture.traffic.lost, 'request')} could not be stored. See daemon.log.")
    return reply


class ShowInput(SessionInput):
    request_id: Annotated[str, Field(pattern=r"^r?[0-9]{1,9}$"), Positional()]
    """A request, such as r3."""
    full: bool = False
    """All that is kept of each body, and not only its first 2,000 characters."""


class Shown(Messages, Done):
    entry: Entry
    hint: str | None = when_present("How to see more.")

    def lines(self) -> list[str]:
        return [self.entry.line(len(self.entry.url)), *super().lines(), *filter(None, [self.hint])]


@command("network show", "/network/show", where=Where.WORKER, in_history=False)
def show(call: SessionCall, args: ShowInput) -> Shown:
    """Show a request's headers and body, and its response's. Credentials are masked."""
    trace = call.session.recorder.trace
    if not (row := stored.of_trace(trace).filter(number=int(args.request_id.lstrip("r"))).first()):
        raise CommandError(
            Code.NOT_FOUND, f"The session has no request {args.request_id}.", "See `agentweb network list`."
        )
    messages = stored.messages_of(row) if args.full else stored.preview_of(row)
    has_more = row.messages_file and not args.full
    return Shown(
        entry=Entry.of(row, stored.places_of(trace, [row]).get(row.cause)),
        hint=f"--full shows more than {PREVIEW_CHARS:,} characters of a body." if has_more else None,
        **dict(messages),
    )


class ExportInput(SessionInput):
    output_path: Annotated[str | None, SaveAs(always=True), Flags("--output", "-o")] = None
    """Save it as this file, or in this folder."""

    def patience_s(self) -> float:
        return 60.0


class Exported(Done):
    file: str
    """Its name, for `artifact get`."""
    file_name: str
    output_path: str | None = when_present("Where it was saved.")

    def lines(self) -> list[str]:
        return [f"✓ Done -> {self.output_path or self.file}"]


@command("network export", "/network/export", where=Where.WORKER, in_history=False)
def export(call: SessionCall, args: ExportInput) -> Exported:
    """Save the session's requests as HAR. For a closed session, use `trace export --format har`."""
    file, name = har.store_har(Story.of(call.session.recorder.trace)), call.session.id + har.SUFFIX
    call.keep_artifact(file, name)
    saved = save_copy(call.caller, file, args.output_path, name) if args.output_path else None
    return Exported(file=file, file_name=name, output_path=saved)
