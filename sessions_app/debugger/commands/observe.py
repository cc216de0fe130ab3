"""`debug observe`: the app, the debugger and the last snapshot in one reply."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from pydantic import PrivateAttr

from agentweb.core.errors import CommandError
from agentweb.core.schema import Done, Flags
from agentweb.core.table import Where, command
from devices.debugger import looking
from devices.debugger.errors import DebugCode
from devices.debugger.journal import KEPT, Json
from devices.debugger.show.text import bare, event_lines, folded_event_lines, stack_lines
from sessions_app.debugger.calls import MAX_FRAMES, DebugCall, ThreadInput, require_between
from sessions_app.debugger.status import status_of

_MAX_REFS = 1000


class ObserveInput(ThreadInput):
    max_frames: int = 8
    """How many frames of the stack."""
    include_stack: Annotated[bool, Flags("--stack")] = True
    """The thread's stack, if it is stopped."""
    include_events: Annotated[bool, Flags("--events")] = True
    """The events that wait."""
    drain_events: bool = False
    """Take the events that are shown, the oldest first."""
    event_limit: int = 20
    """How many events."""
    include_logpoints: Annotated[bool, Flags("--logpoints")] = True
    """What the logpoints have logged."""
    logpoint_limit: int = 20
    """How many of their hits."""
    ref_limit: int = 20
    """How many elements of the last snapshot."""


class Observed(Done):
    """A part may have the status `skipped`, with `reason`, or `unavailable`, with `error`."""

    shows_stops: ClassVar[bool] = True

    session_id: str
    device_serial: str
    app: dict[str, Any]
    debug: dict[str, Any]
    events: dict[str, Any]
    logpoints: dict[str, Any]
    stack: dict[str, Any]
    snapshot: dict[str, Any]

    _status_lines: list[str] = PrivateAttr(default_factory=list)

    def lines(self) -> list[str]:
        lines = [*self._status_lines, f"In front: {bare(self.app.get('component') or 'unknown')}"]
        hits = [each for each in self.logpoints.get("hits", ()) if each not in self.events.get("events", ())]
        parts = {
            "Stack": stack_lines(self.stack) if "frames" in self.stack else [],
            "Events": folded_event_lines(self.events.get("events", [])),
            "Logged": [line for each in hits for line in event_lines(each)],
            f"Snapshot {self.snapshot.get('generation')}": [
                bare(f"{each['ref']} {each['role']} {each['label'] or ''}").rstrip()
                for each in self.snapshot["refs"]
            ],
        }
        for title, part in parts.items():
            lines += [f"{title}:", *(f"  {line}" for line in part)] if part else []
        return lines


def _part(is_wanted: bool, why_not: str | None, read: Callable[[], Json]) -> Json:
    if not is_wanted or why_not:
        return {"status": "skipped", "reason": why_not if is_wanted else "not_requested"}
    try:
        return read()
    except CommandError as fault:
        return {"status": "unavailable", "error": fault.as_json()}


@command("debug observe", "/debug/observe", where=Where.LANE)
def observe(call: DebugCall, args: ObserveInput) -> Observed:
    """Show the debugger's state, the stack, the events and the last snapshot. It does not read the screen."""
    require_between(DebugCode.INVALID_MAX_FRAMES, "--max-frames", args.max_frames, 1, MAX_FRAMES)
    require_between(DebugCode.INVALID_LIMIT, "--event-limit", args.event_limit, 1, KEPT)
    require_between(DebugCode.INVALID_LIMIT, "--logpoint-limit", args.logpoint_limit, 1, KEPT)
    require_between(DebugCode.INVALID_LIMIT, "--ref-limit", args.ref_limit, 0, _MAX_REFS)
    status = status_of(call.session)
    unattached = "not_attached" if status.status == "not_attached" else None
    unreachable = None if status.status == "attached" else status.status
    reply = Observed(
        session_id=call.session.id,
        device_serial=call.phone.serial,
        app=_part(True, None, lambda: _app(call)),
        debug=status.model_dump(exclude={"diagnostic_id"}),
        events=_part(args.include_events, unattached, lambda: _events(call, args, status.status)),
        logpoints=_part(args.include_logpoints, unattached, lambda: _log_hits(call, args, status.status)),
        stack=_part(
            args.include_stack,
            unreachable,
            lambda: {
                "status": "done",
                **looking.stack(call.debugger, call.deadline, args.thread, args.max_frames),
            },
        ),
        snapshot=_snapshot(call, args.ref_limit),
    )
    reply._status_lines = status.lines()
    return reply


def _app(call: DebugCall) -> Json:
    windows = call.phone.windows(call.deadline)
    if not windows.package:
        raise CommandError(
            DebugCode.DEBUG_OBSERVE_APP_UNAVAILABLE,
            "The device does not say which app is in front.",
            "Unlock it.",
        )
    return {
        "status": "done",
        "package": windows.package,
        "activity": windows.activity,
        "component": windows.component,
    }


def _events(call: DebugCall, args: ObserveInput, state: str) -> Json:
    shown, held = call.attachment.debugger.journal.events(drain=args.drain_events, limit=args.event_limit)
    return {
        "status": state,
        "count": len(shown),
        "buffer_count": held,
        "drained": args.drain_events,
        "events": shown,
    }


def _log_hits(call: DebugCall, args: ObserveInput, state: str) -> Json:
    kept, _ = call.attachment.debugger.journal.log_hits()
    shown = kept[-args.logpoint_limit :]
    return {"status": state, "count": len(shown), "buffer_count": len(kept), "hits": shown}


def _snapshot(call: DebugCall, limit: int) -> Json:
    listing = call.generations.latest()
    if listing is None:
        return {"available": False, "generation": 0, "context": None, "element_count": 0, "refs": []}
    elements = listing.elements_json()
    kept = ("ref", "role", "label", "resource_id", "bounds")
    return {
        "available": True,
        "generation": listing.generation,
        "context": listing.screen.context_json(),
        "element_count": len(elements),
        "refs": [{name: element[name] for name in kept} for element in elements[:limit]],
    }
