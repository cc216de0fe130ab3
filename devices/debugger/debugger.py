"""One attachment to one process: its lock, its event thread, and letting the app stop and go."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.debugger.binding import Binder
from devices.debugger.errors import explained
from devices.debugger.holding import MAIN, Holds, Stop
from devices.debugger.journal import Journal, Json
from devices.debugger.naming import Names
from devices.debugger.reacting import Reaction
from devices.debugger.scope import Scope
from devices.debugger.show.stacks import Stack
from devices.debugger.show.stops import stop_record
from devices.debugger.source.mapping import Mapping
from devices.debugger.stepping import Step
from devices.debugger.vm.machine import Machine, Thread
from devices.debugger.wire.connection import Connection
from devices.debugger.wire.events import EventSet
from devices.debugger.wire.protocol import ClosedError, Depth, Op, SilenceError, Suspends, WireError

logger = logging.getLogger(__name__)

_ANR_RISK_S = 8.0
_GOODBYE_S = 2.0
_SIGN_OF_LIFE_S = 3.0
_LOOK_AT_DEADLINE_EVERY_S = 0.2


class Listener(Protocol):
    """Called with the debugger's lock held, so each must return at once, except `ended`."""

    def happened(self, event: Json) -> None: ...

    def changed(self) -> None: ...

    def ended(self, why: WireError) -> None: ...


class Debugger:
    def __init__(self, connection: Connection, mapping: Mapping | None, listener: Listener) -> None:
        self.connection = connection
        self.machine = Machine(connection)
        self.names = Names(self.machine, mapping)
        self.journal = Journal(listener.happened)
        self.binder = Binder(self.names, self.journal)
        self.holds = Holds(self.machine, listener.changed)
        self._listener = listener
        self._lock = threading.Lock()
        self._keeps_suspended = False
        self._has_seen_start = False
        self._is_detached = False

    def start(self, *, keep_suspended: bool) -> None:
        with self.working():
            self._keeps_suspended = keep_suspended
            threads = self.machine.threads()
            if all(each.is_suspended for each in threads):
                self._vm_started()
            elif keep_suspended:
                self._hold_if_waiting(threads)
        threading.Thread(target=self._follow_events, name="jdwp-events", daemon=True).start()

    def _vm_started(self) -> None:
        if not self._has_seen_start:
            self._has_seen_start = True
            self.holds.freeze()
            if not self._keeps_suspended:
                self.holds.release_all()

    def _hold_if_waiting(self, threads: list[Thread]) -> None:
        """`am start -D` suspends nothing: the app goes on once its debugger has been quiet for 1.3 s."""
        self.connection.ask(Op.SUSPEND_ALL)
        levels = (level for each in threads if each.name == MAIN for level in self.stack_of(each).levels())
        if any(level.position[:2] == ("android.os.Debug", "waitForDebugger") for level in levels):
            self.holds.freeze()
        else:
            self.connection.ask(Op.RESUME_ALL)

    @contextmanager
    def working(self, deadline: Deadline | None = None) -> Iterator[None]:
        """Surrounds all use of the VM."""
        while not self._lock.acquire(timeout=_LOOK_AT_DEADLINE_EVERY_S):
            if deadline:
                deadline.check()
        try:
            if deadline:
                deadline.check()
            if self.connection.ending:
                raise ClosedError(str(self.connection.ending))
            yield
        except WireError as fault:
            raise explained(fault) from None
        finally:
            self._lock.release()

    def detach(self) -> None:
        """The VM drops its breakpoints and resumes its threads when told to, and also when hung up on."""
        self._is_detached = True
        with suppress(WireError):
            self.connection.send(Op.DISPOSE).read(_GOODBYE_S)
        self.connection.close()
        with self._lock:
            self.holds.forget()

    def count_threads(self) -> int:
        """Without the lock, so that it tells a silent VM from a busy debugger."""
        try:
            return self.connection.send(Op.ALL_THREADS).read(_SIGN_OF_LIFE_S).int32()
        except WireError as fault:
            raise explained(fault) from None

    def use_mapping(self, mapping: Mapping | None) -> None:
        with self.working():
            self.names = Names(self.machine, mapping)
            self.binder.rename(self.names)

    @property
    def anr_warning(self) -> str | None:
        since = self.holds.main_held_since
        if since is None or (held_s := time.monotonic() - since) < _ANR_RISK_S:
            return None
        return f"The main thread has been held for {held_s:.0f} s, so Android may report an ANR."

    def stack_of(self, thread: Thread) -> Stack:
        return Stack(self.names, thread.id, self.holds.unentered(thread.id))

    def pause(self, thread: Thread) -> Json:
        if thread.id not in self.holds.stops:
            self.machine.suspend(thread.id)
            try:
                top = next(self.stack_of(thread).levels(), None)
                record = stop_record(
                    Scope(self.names, top.frame) if top else None, self.holds.handles, thread.name
                )
            except Exception:
                self.machine.resume(thread.id)
                raise
            self.holds.hold(thread.id, Stop(thread.name, record, by_event=False))
        return self.holds.stops[thread.id].record

    def enter_inlined(self, thread: Thread) -> Json | None:
        """A step into an inlined call that begins where the thread is, for which nothing has to run."""
        stop = self.holds.stops.get(thread.id)
        if not (stop and stop.unentered):
            return None
        self.holds.find_held(f"#{thread.id}")
        frame = self.machine.frames(thread.id, 1)[0]
        depth = min(stop.unentered, len(self.names.at(frame.location))) - 1
        record = stop_record(Scope(self.names, frame, depth), self.holds.handles, thread.name)
        self.holds.revise(thread.id, replace(stop, record=record, unentered=depth))
        return record

    def begin_step(self, thread: Thread, depth: Depth) -> Step:
        if thread.id not in self.holds.held:
            self.pause(thread)
        self.holds.find_held(f"#{thread.id}")
        step = self.holds.steps[thread.id] = Step(
            self.names, thread.id, depth, self.holds.unentered(thread.id)
        )
        self.holds.release(thread.id)
        return step

    def await_step(self, thread: Thread, step: Step, timeout_s: float, deadline: Deadline) -> Json | None:
        """None if the time ran out, and then the thread runs on freely."""
        until = time.monotonic() + timeout_s
        while (left_s := min(until - time.monotonic(), deadline.remaining_s())) > 0:
            if step.ended.wait(min(left_s, _LOOK_AT_DEADLINE_EVERY_S)):
                break
        with self.working():
            if not step.ended.is_set():
                self.holds.end_step(thread.id, None)
                self.holds.release(thread.id)
        return step.stop

    def _follow_events(self) -> None:
        while happened := self.connection.next_events():
            with suppress(CommandError), self.working():
                self._react(happened)
        with self._lock:
            self.holds.forget()
        if not self._is_detached:
            self._listener.ended(self.connection.ending or ClosedError())

    def _react(self, happened: EventSet) -> None:
        if happened.suspends == Suspends.ALL:
            return self._vm_started()
        if happened.suspends != Suspends.THREAD or not happened.thread:
            return None
        reaction = Reaction(self.names, self.binder, self.holds, self.journal, happened)
        try:
            reaction.run()
        except SilenceError as fault:
            # Going on would pass a breakpoint in silence, and staying would hang the app unseen.
            self.connection.close(fault)
        except ClosedError:
            raise
        except Exception:
            logger.exception("The debugger could not handle an event")
        if not reaction.has_stopped:
            self.machine.resume(happened.thread)
        return None
