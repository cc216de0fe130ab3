"""`debug events` and `debug break hits`."""

import re
import time
from datetime import datetime
from typing import Annotated, Any, ClassVar

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Output, Problem, quoted, when_present
from agentweb.core.table import Where, command
from devices.debugger.errors import DebugCode
from devices.debugger.journal import KEPT
from devices.debugger.show.text import event_lines, folded_event_lines
from sessions_app.debugger.attachment import attachment_of
from sessions_app.debugger.calls import DebugCall, connected_debugger, require_between
from sessions_app.debugger.status import State, state_of
from sessions_app.session.calls import SessionInput
from sessions_app.ui.actions import Milliseconds

_LOOK_UP_EVERY_S = 0.2
_AGE = re.compile(r"([0-9]{1,9}) *([smhd]|(?:sec|second|min|minute|hour|day)s?)(?: +ago)?")
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class EventsInput(SessionInput):
    wait: bool = False
    """If nothing has been hit or has ended yet, wait for that."""
    timeout_ms: Milliseconds = 10_000
    """How long to wait."""

    def patience_s(self) -> float:
        return self.timeout_ms / 1000 if self.wait else 0.0


class Events(Output):
    shows_stops: ClassVar[bool] = True

    status: State
    count: int
    buffer_count: int
    """How many there were before this command."""
    drained: bool = True
    dropped: int | None = when_present("How many were lost since attaching, because 2000 were waiting.")
    events: list[dict[str, Any]]

    def lines(self) -> list[str]:
        return folded_event_lines(self.events) or [
            "No events." if self.status == "attached" else f"No events: {self.status}."
        ]

    def text(self) -> str:
        earlier = folded_event_lines(self.events) if self.error else []
        return "".join(f"{line}\n" for line in earlier) + super().text()


@command("debug events", "/debug/events", method="GET", where=Where.WORKER, in_history=False)
def events(call: DebugCall, args: EventsInput) -> Events:
    """Take what has happened since the last time: hits, resolved breakpoints, the app's end."""
    if not args.wait and not attachment_of(call.session):
        return Events(status="not_attached", count=0, buffer_count=0, events=[])
    has_news = not args.wait or _await_news(call, args.timeout_ms / 1000)
    # A caller who has left must not take the events with them.
    call.deadline.check()
    state, journal = state_of(call.attachment), call.attachment.debugger.journal
    taken, held = journal.events(drain=True)
    reply = Events(
        status=state, count=len(taken), buffer_count=held, dropped=journal.dropped or None, events=taken
    )
    if not has_news:
        stopped = ", ".join(map(quoted, call.attachment.debugger.holds.held.values()))
        hint = (
            f"Still held: {stopped[:200]}. Run `agentweb debug resume`."
            if stopped
            else "See `agentweb debug break list`."
        )
        reply.error = Problem.of(
            CommandError(Code.TIMEOUT, f"Nothing was hit within {args.timeout_ms / 1000:g} s.", hint)
        )
    return reply


def _await_news(call: DebugCall, timeout_s: float) -> bool:
    until = time.monotonic() + timeout_s
    while not call.attachment.debugger.journal.await_news(
        max(0.0, min(_LOOK_UP_EVERY_S, until - time.monotonic()))
    ):
        call.deadline.check()
        if call.attachment.ending and not call.attachment.debugger.journal.await_news(0):
            connected_debugger(call.session)
        if time.monotonic() >= until:
            return False
    return True


class HitsInput(SessionInput):
    breakpoint_id: int | None = None
    """Only those of this logpoint."""
    limit: int = 100
    """How many of the newest."""
    since_timestamp_ms: Annotated[str | int | None, Flags("--since", "--since-timestamp-ms")] = None
    """Only those after this: epoch milliseconds, ISO 8601, or such as '5m ago'."""


class Hits(Output):
    status: State
    count: int
    buffer_count: int
    hits: list[dict[str, Any]]

    def lines(self) -> list[str]:
        return [line for each in self.hits for line in event_lines(each)] or ["No hits."]


@command("debug break hits", "/debug/logpoint_hits", method="GET", where=Where.WORKER, in_history=False)
def hits(call: DebugCall, args: HitsInput) -> Hits:
    """Show what the logpoints have logged. It is not used up."""
    require_between(DebugCode.INVALID_LIMIT, "--limit", args.limit, 1, KEPT)
    if args.breakpoint_id is not None:
        require_between(DebugCode.INVALID_BREAKPOINT_ID, "The id", args.breakpoint_id, 1, 2**31 - 1)
    since_ms = -1 if args.since_timestamp_ms is None else _epoch_ms(str(args.since_timestamp_ms).strip())
    debugger = call.attachment.debugger
    if args.breakpoint_id is not None:
        debugger.binder.require_given_out(args.breakpoint_id)
    kept, _ = debugger.journal.log_hits()
    wanted = [
        e for e in kept if e["timestamp_ms"] > since_ms and args.breakpoint_id in (None, e["breakpoint_id"])
    ]
    shown = wanted[-args.limit :]
    return Hits(status=state_of(call.attachment), count=len(shown), buffer_count=len(kept), hits=shown)


def _epoch_ms(text: str) -> float:
    if re.fullmatch(r"-?[0-9]{1,30}", text):
        require_between(DebugCode.INVALID_SINCE_TIMESTAMP, "--since", int(text), 0, 2**53)
        return int(text)
    if age := _AGE.fullmatch(text.lower()):
        return (time.time() - int(age[1]) * _SECONDS_IN[age[2][0]]) * 1000
    try:
        return datetime.fromisoformat(text).timestamp() * 1000
    except (ValueError, OverflowError, OSError):
        raise CommandError(
            DebugCode.INVALID_DATETIME_FORMAT,
            f"{quoted(text[:60])} is not a time.",
            "Give epoch milliseconds, a time in ISO 8601, or such as '5m ago'.",
        ) from None
