"""Decides, for each thing that the VM reports, whether its thread stops or goes on."""

from typing import Any

from agentweb.core.errors import CommandError
from devices.debugger.binding import Binder
from devices.debugger.breakpoints import ExceptionBreakpoint, LineBreakpoint
from devices.debugger.errors import message_of
from devices.debugger.evaluating import Evaluator, is_truthy
from devices.debugger.expressions import Expression
from devices.debugger.holding import Holds, Stop
from devices.debugger.journal import Journal, Json
from devices.debugger.naming import Names
from devices.debugger.patterns import LIBRARIES
from devices.debugger.scope import Scope
from devices.debugger.show.messages import filled_in
from devices.debugger.show.stacks import Stack
from devices.debugger.show.stops import stop_record
from devices.debugger.show.values import MAX_STRING_CHARS
from devices.debugger.vm.machine import Request
from devices.debugger.wire.events import Event, EventSet
from devices.debugger.wire.protocol import Kind, OversizeError, RefusedError

# These catch what will crash the app, only to throw it again.
_RETHROWERS = (
    "android.os.Looper",
    "com.android.internal.os.RuntimeInit",
    "com.android.internal.os.ZygoteInit",
)
# This does so with what the app's callbacks throw.
_CALLS_THE_APP = "android.app.ActivityThread"


class Reaction:
    """To one set of events, whose thread the VM has suspended once."""

    def __init__(
        self, names: Names, binder: Binder, holds: Holds, journal: Journal, happened: EventSet
    ) -> None:
        self._names, self._binder, self._holds, self._journal = names, binder, holds, journal
        self._machine = names.machine
        self._events, self._thread = happened.events, happened.thread
        self._name = self._machine.ask_name(self._thread)
        self._scope: Scope | None = None
        self._stopped_in: Scope | None = None
        self.has_stopped = False

    def run(self) -> None:
        hits: list[tuple[str, Json]] = []
        arrival: int | None = None
        for event in self._events:
            request = Request(event.kind, event.request_id)
            asker, step = self._binder.asking(request), self._holds.steps.get(self._thread)
            if asker and event.kind == Kind.CLASS_PREPARE:
                self._binder.class_loaded(
                    asker, self._machine.types.get(event.type_tag, event.type_id, event.signature)
                )
            elif self._holds.is_calling(self._thread):
                continue  # Stopping inside a toString() would leave its caller waiting.
            elif isinstance(asker, LineBreakpoint) and (hit := self._reached(asker)):
                hits.append(("breakpoint_hit", hit))
                self._stopped_in = self._stopped_in or self._scope_of(asker)
            elif isinstance(asker, ExceptionBreakpoint) and (hit := self._thrown(asker, event)):
                hits.append(("exception_hit", hit))
            elif step and step.request == request and (arrival := step.arrival(event.location)) is None:
                self._machine.cancel(request)
                step.ask_vm()
        if hits or arrival is not None:
            self._stop(hits, self._stopped_in or Scope(self._names, self._top().frame, arrival or 0))

    def _stop(self, hits: list[tuple[str, Json]], scope: Scope) -> None:
        name = self._name.read().string()
        record = stop_record(scope, self._holds.handles, name)
        self.has_stopped = True
        # Held first, so that whoever hears of the hit finds the thread stopped.
        cause = hits[0][1] if hits else {}
        stop = Stop(name, record | cause, True, scope.inline_depth)
        self._holds.hold(self._thread, stop)
        stop.events.extend(
            self._journal.add(kind, **fields, **record, resumed=False) for kind, fields in hits
        )

    def _top(self) -> Scope:
        self._scope = self._scope or Scope(self._names, self._machine.frames(self._thread, 1)[0])
        return self._scope

    def _scope_of(self, breakpoint: LineBreakpoint) -> Scope:
        """R8 may begin the breakpoint's line with code that it inlined from elsewhere."""
        top = self._top()
        lines = [position.line for position in self._names.at(top.frame.location)]
        depth = lines.index(breakpoint.line) if breakpoint.line in lines else 0
        return Scope(self._names, top.frame, depth) if depth else top

    def _reached(self, breakpoint: LineBreakpoint) -> Json | None:
        scope = self._scope_of(breakpoint)
        if breakpoint.test and not self._holds_true(breakpoint, breakpoint.test, scope):
            return None
        breakpoint.hit_count += 1
        if breakpoint.message is None:
            return {"breakpoint_id": breakpoint.id} | (
                {"condition": breakpoint.condition} if breakpoint.test else {}
            )
        frames = breakpoint.stack_frames
        self._journal.add(
            "logpoint_hit",
            breakpoint_id=breakpoint.id,
            message=filled_in(breakpoint.message, scope, self._holds.handles, breakpoint.hit_count),
            hit_count=breakpoint.hit_count,
            location=scope.position.place,
            thread=self._name.read().string(),
            **(
                {"stack": Stack(self._names, self._thread, scope.inline_depth).as_json(frames)}
                if frames
                else {}
            ),
        )
        return None

    def _holds_true(self, breakpoint: LineBreakpoint, test: Expression, scope: Scope) -> bool:
        try:
            return is_truthy(Evaluator(scope, self._holds.handles).evaluate(test))
        except (CommandError, RefusedError, OversizeError) as fault:
            breakpoint.error_count += 1
            breakpoint.condition_error = message_of(fault)
            self._journal.add(
                "breakpoint_condition_error",
                breakpoint_id=breakpoint.id,
                condition=breakpoint.condition,
                error=breakpoint.condition_error,
                error_count=breakpoint.error_count,
                location=scope.position.place,
            )
            return False

    def _thrown(self, breakpoint: ExceptionBreakpoint, event: Event) -> Json | None:
        heap, pattern = self._machine.heap, breakpoint.pattern
        thrown_at = self._names.at(event.location)[0]
        # Where nothing catches it, the location has no class, though it may have a tag.
        caught_at = self._names.at(event.catch_location)[0] if event.catch_location.type_id else None
        is_from_library = thrown_at.class_name.startswith(LIBRARIES)
        catcher = caught_at.class_name if caught_at else ""
        if catcher.startswith(_RETHROWERS) or (catcher == _CALLS_THE_APP and not is_from_library):
            caught_at = None
        if not (breakpoint.caught if caught_at else breakpoint.uncaught):
            return None
        # Libraries throw and catch among themselves all the time, as when a class is looked for.
        if pattern.text == "*" and caught_at and is_from_library and catcher.startswith(LIBRARIES):
            return None
        of = heap.type_of(event.exception)
        is_meant = pattern.is_full_name or any(
            pattern.names(self._names.of_class(each)) for each in of.lineage()
        )
        if not is_meant or event.exception.id == breakpoint.last_uncaught:
            return None
        breakpoint.last_uncaught = 0 if caught_at else event.exception.id
        breakpoint.hit_count += 1
        hit: dict[str, Any] = {"breakpoint_id": breakpoint.id, "exception_class": self._names.of_class(of)}
        message = heap.inherited(event.exception, "java.lang.Throwable", "detailMessage")
        if message and not message.is_null:
            hit["exception_message"] = heap.string(message)[: 5 * MAX_STRING_CHARS]
        return hit | {
            "exception_id": self._holds.handles.name(event.exception, self._thread),
            "throw_location": thrown_at.place,
            "catch_location": caught_at.place if caught_at else None,
        }
