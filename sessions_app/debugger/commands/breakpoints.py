"""`debug break` and `debug break-exception`."""

import re
from typing import Annotated, Any, Literal

from agentweb.core.errors import CommandError
from agentweb.core.schema import Flags, Output, Positional, quoted, when_present
from agentweb.core.table import Where, command
from devices.debugger.breakpoints import Breakpoint, ExceptionBreakpoint, LineBreakpoint
from devices.debugger.errors import DebugCode
from devices.debugger.patterns import Pattern
from devices.debugger.show.text import bare
from sessions_app.debugger.calls import DebugCall, require_between
from sessions_app.debugger.status import State, state_of
from sessions_app.session.calls import SessionInput

_WITH_LINE = re.compile(r"(.*\S)(?::| +)([0-9]{1,12})")
_MAX_INT = 2**31 - 1
_MAX_CAPTURED_FRAMES = 64


def _described(entry: dict[str, Any]) -> str:
    """A breakpoint of either kind, from its JSON."""
    if "line" in entry:
        kind = "Logpoint" if "log_message" in entry else "Breakpoint"
        where = ", ".join(
            entry.get("locations") or [entry.get("location") or "{class_pattern}:{line}".format(**entry)]
        )
        what = f"at {bare(where)}"
    else:
        kind = "Breakpoint"
        what = f"on {entry['class_pattern']} ({' or '.join(k for k in ('caught', 'uncaught') if entry[k])})"
    state = {"set": "is set", "pending": "waits for its class", "invalid": "cannot be set"}[entry["status"]]
    parts = [f"{kind} {entry['breakpoint_id']} {state} {what}"]
    parts += [
        f"{word} {quoted(entry[key])}"
        for word, key in (
            ("if", "condition"),
            ("which failed with", "condition_error"),
            ("logs", "log_message"),
        )
        if key in entry
    ]
    return ", ".join([*parts, *([f"{entry['hit_count']} hits"] if entry.get("hit_count") else [])])


class Added(Output):
    status: Literal["set", "pending"]
    breakpoint_id: int
    class_pattern: str
    reason: str | None = when_present("When pending: `class_not_loaded`.")

    def lines(self) -> list[str]:
        return [f"✓ {_described(self.model_dump())}"]

    def headline(self) -> str:
        return f"breakpoint {self.breakpoint_id} is {self.status}"


class BreakInput(SessionInput):
    class_pattern: Annotated[str, Positional()]
    """A class, a pattern with *, or a source file. It may end in the line, as Cart.kt:42."""
    line: Annotated[int | None, Positional()] = None
    """The line in the source file."""
    condition: str | None = None
    """Act only when this holds, such as 'total > 100 && user != null'."""
    log_message: str | None = None
    """Do not stop, and log this. {path} and {hitCount} are filled in."""
    capture_stack: bool = False
    """Log the stack too."""
    stack_max_frames: int = 8
    """How many frames of it."""


class BreakAdded(Added):
    line: int
    location: str | None = when_present("When set: the class and line.")
    locations: list[str] | None = when_present("All of them, when it is set in several classes.")
    condition: str | None = when_present("As given.")
    log_message: str | None = when_present("As given.")
    capture_stack: bool | None = when_present("As given.")
    stack_max_frames: int | None = when_present("As given.")


@command("debug break set", "/debug/breakpoint/set", where=Where.WORKER, changes_device=True)
def set_breakpoint(call: DebugCall, args: BreakInput) -> BreakAdded:
    """Stop or log at a line. A class that is not loaded yet gets the breakpoint when it loads."""
    pattern, line = args.class_pattern.strip(), args.line
    if both := _WITH_LINE.fullmatch(pattern):
        pattern, line = both[1], int(both[2])
    if line is None or args.line not in (None, line):
        raise CommandError(
            DebugCode.INVALID_LINE, "One line is needed.", "Give Cart.kt:42, or a class and then 42."
        )
    require_between(DebugCode.INVALID_LINE, "The line", line, 1, _MAX_INT)
    frames = args.stack_max_frames
    require_between(DebugCode.INVALID_STACK_MAX_FRAMES, "--stack-max-frames", frames, 1, _MAX_CAPTURED_FRAMES)
    if args.capture_stack and args.log_message is None:
        raise CommandError(
            DebugCode.INVALID_STACK_CAPTURE,
            "--capture-stack needs --log-message.",
            "Add one. At a breakpoint that stops, use `agentweb debug stack`.",
        )
    wanted = LineBreakpoint(
        Pattern(pattern), line, args.condition, args.log_message, frames * args.capture_stack
    )
    with call.changing() as debugger:
        debugger.binder.add(wanted)
        return BreakAdded(**wanted.as_json(), warning=wanted.binding.note)


class ExceptionInput(SessionInput):
    class_pattern: Annotated[str, Flags("--class")] = "*"
    """An exception, with its subclasses, or a pattern with *."""
    caught: bool = True
    """Stop for one that the app will catch."""
    uncaught: bool = True
    """Stop for one that will crash the app."""


class ExceptionAdded(Added):
    caught: bool
    uncaught: bool


@command(
    "debug break-exception set", "/debug/exception_breakpoint/set", where=Where.WORKER, changes_device=True
)
def set_exception_breakpoint(call: DebugCall, args: ExceptionInput) -> ExceptionAdded:
    """Stop where an exception is thrown."""
    pattern = Pattern(args.class_pattern.strip() or "*")
    if pattern.file or not (args.caught or args.uncaught):
        raise CommandError(
            DebugCode.INVALID_EXCEPTION_BREAKPOINT,
            "A file is no exception." if pattern.file else "Every exception is either caught or uncaught.",
            "Name a class, and leave out --no-caught or --no-uncaught.",
        )
    wanted = ExceptionBreakpoint(pattern, args.caught, args.uncaught)
    with call.changing() as debugger:
        debugger.binder.add(wanted)
        return ExceptionAdded(
            **wanted.as_json(), reason="class_not_loaded" if wanted.status == "pending" else None
        )


class RemoveInput(SessionInput):
    breakpoint_id: Annotated[int, Positional()]
    """Its number."""


class Removed(Output):
    status: Literal["removed"] = "removed"
    breakpoint_id: int

    def lines(self) -> list[str]:
        return [f"✓ Removed breakpoint {self.breakpoint_id}"]


def _remove(call: DebugCall, kind: type[Breakpoint], number: int) -> Removed:
    require_between(DebugCode.INVALID_BREAKPOINT_ID, "The id", number, 1, _MAX_INT)
    with call.changing() as debugger:
        debugger.binder.remove(kind, number)
    return Removed(breakpoint_id=number)


@command("debug break remove", "/debug/breakpoint/remove", where=Where.WORKER, changes_device=True)
def remove_breakpoint(call: DebugCall, args: RemoveInput) -> Removed:
    """Remove a breakpoint or logpoint. A thread that it has stopped stays so."""
    return _remove(call, LineBreakpoint, args.breakpoint_id)


@command(
    "debug break-exception remove",
    "/debug/exception_breakpoint/remove",
    where=Where.WORKER,
    changes_device=True,
)
def remove_exception_breakpoint(call: DebugCall, args: RemoveInput) -> Removed:
    """Remove an exception breakpoint."""
    return _remove(call, ExceptionBreakpoint, args.breakpoint_id)


class Listed(Output):
    status: State
    count: int


def _lines_of(entries: list[dict[str, Any]]) -> list[str]:
    lines = [_described(each) + (f". {bare(each['note'])}" if "note" in each else "") for each in entries]
    return lines or ["None."]


class BreakList(Listed):
    breakpoints: list[dict[str, Any]]

    def lines(self) -> list[str]:
        return _lines_of(self.breakpoints)


class ExceptionList(Listed):
    exception_breakpoints: list[dict[str, Any]]

    def lines(self) -> list[str]:
        return _lines_of(self.exception_breakpoints)


@command("debug break list", "/debug/breakpoints", method="GET", where=Where.WORKER, in_history=False)
def list_breakpoints(call: DebugCall, args: SessionInput) -> BreakList:
    """List the breakpoints and logpoints."""
    entries = [each.as_json() for each in call.attachment.debugger.binder.of_kind(LineBreakpoint)]
    return BreakList(status=state_of(call.attachment), count=len(entries), breakpoints=entries)


@command(
    "debug break-exception list",
    "/debug/exception_breakpoints",
    method="GET",
    where=Where.WORKER,
    in_history=False,
)
def list_exception_breakpoints(call: DebugCall, args: SessionInput) -> ExceptionList:
    """List the exception breakpoints."""
    entries = [each.as_json() for each in call.attachment.debugger.binder.of_kind(ExceptionBreakpoint)]
    return ExceptionList(status=state_of(call.attachment), count=len(entries), exception_breakpoints=entries)
