"""Which threads the debugger holds. The VM counts suspensions, so each must be undone exactly once."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.debugger.errors import DebugCode
from devices.debugger.handles import Handles
from devices.debugger.stepping import Step
from devices.debugger.vm.machine import Machine, Thread
from devices.debugger.wire.connection import Answer
from devices.debugger.wire.protocol import Op, WireError

MAIN = "main"


@dataclass(frozen=True)
class Stop:
    name: str
    record: dict[str, Any]
    # Only a thread that an event has stopped can run a method.
    by_event: bool
    # Inlined calls that begin at this very instruction. They are no frames until a step goes into them.
    unentered: int = 0
    # The journal's events for this stop. They may be read long after it, so its end marks them `resumed`.
    events: list[dict[str, Any]] = field(default_factory=list)


class Holds:
    def __init__(self, machine: Machine, on_change: Callable[[], None]) -> None:
        self.handles = Handles()
        self.stops: dict[int, Stop] = {}
        self.steps: dict[int, Step] = {}
        self.calls: dict[int, Answer] = {}
        # While the whole VM is suspended: those of its threads that still are, with their names.
        self.frozen: dict[int, str] | None = None
        self.main_held_since: float | None = None
        self._machine = machine
        self._on_change = on_change

    @property
    def held(self) -> dict[int, str]:
        return (self.frozen or {}) | {thread: stop.name for thread, stop in list(self.stops.items())}

    @property
    def main_place(self) -> str | None:
        """Where the main thread is held, if it is."""
        places = (stop.record["location"] for stop in list(self.stops.values()) if stop.name == MAIN)
        return next(places, "the app's start" if MAIN in self.held.values() else None)

    def unentered(self, thread: int) -> int:
        return self.stops[thread].unentered if thread in self.stops else 0

    def is_calling(self, thread: int) -> bool:
        return thread in self.calls and not self.calls[thread].arrival.done()

    def find(self, wanted: str) -> Thread:
        """By name, or by `#` and its id. Of several with one name, the one that is held."""
        if not wanted.strip():
            raise CommandError(
                DebugCode.INVALID_THREAD, "The thread's name is empty.", "Give one, such as main."
            )
        held = [Thread(each, name, False, True) for each, name in self.held.items()]
        found = [each for each in held if wanted in (each.name, f"#{each.id}")]
        everyone = held if found else self._machine.threads()
        found = found or [each for each in everyone if wanted in (each.name, f"#{each.id}")]
        if len(found) == 1:
            return found[0]
        names = [f"#{each.id}" for each in found] or sorted({each.name for each in everyone})
        raise CommandError(
            DebugCode.UNKNOWN_THREAD,
            f"{len(found) or 'No'} threads are called {quoted(wanted[:80])}.",
            f"Give --thread one of: {', '.join(map(quoted, names[:20]))}.",
            threads=names[:100],
        )

    def find_held(self, wanted: str) -> Thread:
        thread = self.find(wanted)
        if thread.id in self.held and not self.is_calling(thread.id):
            return thread
        others = [stop.name for each, stop in self.stops.items() if each != thread.id]
        doing = "still running toString()" if self.is_calling(thread.id) else "running"
        raise CommandError(
            DebugCode.NOT_SUSPENDED,
            f"The thread {quoted(thread.name)} is {doing}.",
            f"Give --thread {' or '.join(map(quoted, others))}, which is stopped."
            if others
            else "Wait for a breakpoint with `agentweb debug events --wait`, or run `agentweb debug pause`.",
            suspended_threads=others,
        )

    def freeze(self) -> None:
        """Takes note that the whole VM has been suspended once."""
        self.frozen = {each.id: each.name for each in self._machine.threads()}
        self._changed()

    def hold(self, thread: int, stop: Stop) -> None:
        """Takes over one suspension of the thread."""
        if thread in self.stops:
            self._machine.resume(thread)
        self.revise(thread, stop)
        self.end_step(thread, stop.record)

    def revise(self, thread: int, stop: Stop) -> None:
        self.stops[thread] = stop
        self._changed()

    def end_step(self, thread: int, stop: dict[str, Any] | None) -> None:
        if step := self.steps.pop(thread, None):
            step.end(stop)
            self._machine.cancel(step.request)

    def release(self, thread: int) -> None:
        suspensions = [self._end_stop(thread), (self.frozen or {}).pop(thread, None)]
        self.handles.expire(thread)
        self._changed()
        for _ in (each for each in suspensions if each is not None):
            if self.is_calling(thread):
                # The VM suspends it again when the call returns.
                self.calls[thread].arrival.add_done_callback(lambda _: self._resume_quietly(thread))
            else:
                self._machine.resume(thread).read_if_known()

    def release_all(self) -> None:
        if self.frozen is not None:
            # This undoes one suspension of every thread, which for some is the stop's.
            for thread in self.stops.keys() - self.frozen.keys():
                self._end_stop(thread)
                self.handles.expire(thread)
            for thread in self.frozen:
                self.handles.expire(thread)
            self.frozen = None
            self._changed()
            self._machine.connection.ask(Op.RESUME_ALL)
        for thread in list(self.stops):
            self.release(thread)

    def forget(self) -> None:
        """The connection has ended, and with it every suspension."""
        steps, self.steps, self.frozen = self.steps, {}, None
        for thread in list(self.stops):
            self._end_stop(thread)
        self._changed()
        for step in steps.values():
            step.end(None)

    def _end_stop(self, thread: int) -> Stop | None:
        stop = self.stops.pop(thread, None)
        for event in stop.events if stop else ():
            event["resumed"] = True
        return stop

    def _resume_quietly(self, thread: int) -> None:
        with suppress(WireError):
            self._machine.resume(thread)

    def _changed(self) -> None:
        if self.main_place:
            self.main_held_since = self.main_held_since or time.monotonic()
        elif not self.steps:
            # Between two steps, the main thread answers nobody either.
            self.main_held_since = None
        self._on_change()
