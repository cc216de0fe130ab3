"""Turns breakpoints into requests to the VM, now and as classes load."""

from typing import TypeVar

from agentweb.core.errors import CommandError
from devices.debugger.breakpoints import Binding, Breakpoint, ExceptionBreakpoint, LineBreakpoint
from devices.debugger.errors import DebugCode
from devices.debugger.journal import Journal
from devices.debugger.naming import Names
from devices.debugger.patterns import LIBRARIES
from devices.debugger.sites import LineSearch
from devices.debugger.vm.machine import Request
from devices.debugger.vm.types import Type
from devices.debugger.wire.protocol import Op

Kind = TypeVar("Kind", bound=Breakpoint)

MAX_BREAKPOINTS = 200
# Past this many, every class of the app is looked at as it loads, not each one asked for by name.
_MAX_AWAITED_BY_NAME = 100
_MAX_CLASSES_SEARCHED = 3000


class Binder:
    def __init__(self, names: Names, journal: Journal) -> None:
        self._names = names
        self._machine = names.machine
        self._journal = journal
        self._last_id = 0
        self._all: dict[int, Breakpoint] = {}
        self._by_request: dict[Request, Breakpoint] = {}

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [each for each in list(self._all.values()) if isinstance(each, kind)]

    def asking(self, request: Request) -> Breakpoint | None:
        return self._by_request.get(request)

    @property
    def can_stop_the_app(self) -> bool:
        return any(getattr(each, "log_message", None) is None for each in list(self._all.values()))

    def add(self, breakpoint: Breakpoint) -> None:
        if len(self._all) >= MAX_BREAKPOINTS:
            raise CommandError(
                DebugCode.INVALID_LIMIT, f"There are {MAX_BREAKPOINTS} breakpoints.", "Remove some."
            )
        try:
            self._bind(breakpoint)
            if breakpoint.binding.is_invalid:
                raise _invalid(breakpoint)
        except Exception:
            self._unbind(breakpoint)
            raise
        breakpoint.id = self._last_id = self._last_id + 1
        self._all[breakpoint.id] = breakpoint

    def remove(self, kind: type[Breakpoint], number: int) -> None:
        if not isinstance(found := self._all.get(number), kind):
            ids = [each.id for each in self.of_kind(kind)]
            other = "break-exception" if kind is LineBreakpoint else "break"
            raise CommandError(
                DebugCode.UNKNOWN_BREAKPOINT,
                f"There is no {'line' if kind is LineBreakpoint else 'exception'} breakpoint {number}.",
                f"Use `agentweb debug {other} remove`."
                if found
                else f"There are: {', '.join(map(str, ids)) or 'none'}.",
                breakpoint_ids=ids,
            )
        self._unbind(self._all.pop(number))

    def require_given_out(self, number: int) -> None:
        """A logpoint's hits outlast it, so one that was removed counts."""
        if number > self._last_id:
            raise CommandError(
                DebugCode.UNKNOWN_BREAKPOINT,
                f"There is no breakpoint {number}.",
                "See `agentweb debug break list`.",
            )

    def rename(self, names: Names) -> None:
        """Binds everything anew, after a mapping was loaded or cleared."""
        self._names = names
        for breakpoint in self._all.values():
            before = breakpoint.status, breakpoint.binding.note
            self._unbind(breakpoint)
            self._bind(breakpoint)
            self._announce(breakpoint, before)

    def class_loaded(self, breakpoint: Breakpoint, loaded: Type) -> None:
        before = breakpoint.status, breakpoint.binding.note
        self._examine(breakpoint, [loaded])
        self._announce(breakpoint, before)

    def _announce(self, breakpoint: Breakpoint, before: tuple[str, str | None]) -> None:
        binding = breakpoint.binding
        about = {"breakpoint_id": breakpoint.id, "class_pattern": breakpoint.pattern.text}
        if breakpoint.status == "set" and before[0] != "set":
            kind = "breakpoint" if isinstance(breakpoint, LineBreakpoint) else "exception_breakpoint"
            self._journal.add(f"{kind}_resolved", **about, location=binding.places[0])
        elif (
            breakpoint.status != "set" and binding.note and (breakpoint.status != before[0] or not before[1])
        ):
            line = getattr(breakpoint, "line", None)
            self._journal.add(f"breakpoint_{breakpoint.status}", **about, line=line, reason=binding.note)

    def _keep(self, breakpoint: Breakpoint, request: Request) -> None:
        breakpoint.binding.requests.append(request)
        self._by_request[request] = breakpoint

    def _unbind(self, breakpoint: Breakpoint) -> None:
        requests, breakpoint.binding = breakpoint.binding.requests, Binding()
        for request in requests:
            del self._by_request[request]
        self._machine.cancel(*requests)

    def _bind(self, breakpoint: Breakpoint) -> None:
        """Asks to hear of new classes before it lists the old ones, so that none loads in between."""
        pattern, mapping = breakpoint.pattern, self._names.mapping
        if isinstance(breakpoint, LineBreakpoint):
            LineSearch(self._names, breakpoint).consult_mapping()
            self._await_classes(breakpoint)
        elif pattern.is_full_name:
            if mapping:
                breakpoint.binding.holders = set(
                    map(mapping.compiled, filter(pattern.names, mapping.original_names()))
                )
            self._await_classes(breakpoint)
        else:
            # The VM has no filter by an exception's name, so each is looked at when it is thrown.
            self._break_on(breakpoint, 0, pattern.text)
            return
        self._examine(breakpoint, self._machine.types.loaded())

    def _await_classes(self, breakpoint: Breakpoint) -> None:
        machine, pattern, holders = self._machine, breakpoint.pattern, breakpoint.binding.holders
        narrow = machine.await_source(pattern.file, LIBRARIES) if pattern.file else None
        if pattern.start:
            narrow = machine.await_class(f"{pattern.start}*")
        else:
            # In a library, a class is found only by how its name ends.
            for ending in pattern.endings:
                self._keep(breakpoint, machine.await_class(f"*{ending}"))
        if narrow:
            self._keep(breakpoint, narrow)
        if not narrow or len(holders) > _MAX_AWAITED_BY_NAME:
            self._keep(breakpoint, machine.await_classes_outside(LIBRARIES))
        for name in sorted(holders)[:_MAX_AWAITED_BY_NAME]:
            self._keep(breakpoint, machine.await_class(name))

    def _examine(self, breakpoint: Breakpoint, loaded: list[Type]) -> None:
        binding = breakpoint.binding
        fresh = [each for each in loaded if each.id not in binding.examined]
        if isinstance(breakpoint, LineBreakpoint):
            search = LineSearch(self._names, breakpoint)
            candidates = search.candidates(fresh)
            if len(candidates) > _MAX_CLASSES_SEARCHED:
                binding.is_invalid = True
                binding.note = f"It would be looked for in {len(candidates)} classes, so name fewer."
                return
            for each in candidates:
                each.prefetch(Op.METHODS)
            for each in candidates:
                binding.examined.add(each.id)
                for location, place in search.sites_in(each):
                    self._keep(breakpoint, self._machine.break_at(location))
                    binding.places.append(place)
            search.explain(loaded)
            return
        for each in fresh:
            name = self._names.of_class(each)
            if breakpoint.pattern.names(name) or breakpoint.pattern.names(each.name):
                binding.examined.add(each.id)
                if any(parent.name == "java.lang.Throwable" for parent in each.lineage()):
                    self._break_on(breakpoint, each.id, name)
                else:
                    binding.is_invalid, binding.note = True, f"{name} is not an exception."

    def _break_on(self, breakpoint: Breakpoint, type_id: int, name: str) -> None:
        assert isinstance(breakpoint, ExceptionBreakpoint)
        # Android's main loop catches what will crash the app, to throw it again, so the VM calls that caught.
        caught = breakpoint.caught or bool(self._machine.types.named("android.os.Looper"))
        self._keep(
            breakpoint, self._machine.break_on_exception(type_id, caught=caught, uncaught=breakpoint.uncaught)
        )
        breakpoint.binding.places.append(name)


def _invalid(breakpoint: Breakpoint) -> CommandError:
    note = breakpoint.binding.note or ""
    if isinstance(breakpoint, ExceptionBreakpoint):
        return CommandError(
            DebugCode.INVALID_EXCEPTION_BREAKPOINT, note, "Name a subclass of Throwable, or *."
        )
    return CommandError(
        DebugCode.BREAKPOINT_INVALID_LINE,
        note,
        "Choose a line with a statement, and check that the installed build is of this source.",
    )
