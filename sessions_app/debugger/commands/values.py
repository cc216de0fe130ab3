"""`debug threads`, `stack`, `inspect` and `eval`."""

from typing import Annotated, Any

from pydantic import Field

from agentweb.core.schema import Done, Flags, Positional
from agentweb.core.table import Where, command
from devices.debugger import looking
from devices.debugger.errors import DebugCode
from devices.debugger.expressions import parse_expression, parse_path
from devices.debugger.show.text import bare, stack_lines, value_text
from sessions_app.debugger.calls import MAX_FRAMES, DebugCall, FrameInput, ThreadInput, require_between
from sessions_app.session.calls import SessionInput

_MAX_THREADS = 1000


class ThreadsInput(SessionInput):
    include_daemon: Annotated[bool, Flags("--all")] = False
    """List the daemon threads too."""
    max_threads: int | None = None
    """How many to list. Without it 20, or 100 with --all."""


class Threads(Done):
    threads: list[dict[str, Any]]
    total_threads: int
    shown_threads: int
    truncated: bool

    def lines(self) -> list[str]:
        rows = [
            bare(f"#{each['id']} {each['name']} {each['state']}")
            + " daemon" * each["daemon"]
            + (f" at {bare(each['location'])}" if "location" in each else "")
            for each in self.threads
        ]
        return [*rows, f"… {self.total_threads - self.shown_threads} more"] if self.truncated else rows


@command("debug threads", "/debug/threads", method="GET", where=Where.WORKER, in_history=False)
def threads(call: DebugCall, args: ThreadsInput) -> Threads:
    """List the app's threads, the stopped ones first."""
    most = (100 if args.include_daemon else 20) if args.max_threads is None else args.max_threads
    require_between(DebugCode.INVALID_MAX_THREADS, "--max-threads", most, 1, _MAX_THREADS)
    rows = looking.threads(call.debugger, call.deadline, with_daemons=args.include_daemon)
    shown = rows[:most]
    return Threads(
        threads=shown, total_threads=len(rows), shown_threads=len(shown), truncated=len(rows) > most
    )


class StackInput(ThreadInput):
    max_frames: int = 10
    """How many frames to show."""


class Stack(Done):
    thread: str
    frames: list[dict[str, Any]]
    frame_count: int
    total_frames: int
    shown_frames: int
    max_frames: int
    truncated: bool

    def lines(self) -> list[str]:
        return stack_lines(vars(self)) or ["The thread has no frames."]


@command("debug stack", "/debug/stack", where=Where.WORKER)
def stack(call: DebugCall, args: StackInput) -> Stack:
    """Show a stopped thread's stack."""
    require_between(DebugCode.INVALID_MAX_FRAMES, "--max-frames", args.max_frames, 1, MAX_FRAMES)
    return Stack(**looking.stack(call.debugger, call.deadline, args.thread, args.max_frames))


class Read(Done):
    thread: str
    frame_index: int
    token_usage_estimate: int
    truncated: bool


class InspectInput(FrameInput):
    variable_path: Annotated[str, Positional()]
    """Such as cart.items[0], this.user, prices["tea"], Config.LIMIT or obj_3."""
    depth: int = 1
    """How many levels of objects to open, up to 3."""
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Skip this many of its fields or items, to see those past the first ten."""


class Inspected(Read):
    variable_path: str
    value: Any

    def lines(self) -> list[str]:
        return [value_text(self.value)]

    def headline(self) -> str:
        return f"read {bare(self.variable_path)}"


@command("debug inspect", "/debug/inspect", where=Where.WORKER)
def inspect(call: DebugCall, args: InspectInput) -> Inspected:
    """Show a variable of a stopped thread. None of the app's code runs."""
    require_between(DebugCode.INVALID_DEPTH, "--depth", args.depth, 1, 3)
    path = parse_path(args.variable_path)
    read = looking.value_of(
        call.debugger, call.deadline, path, args.thread, args.frame, args.depth, args.offset
    )
    return Inspected(**read, variable_path=args.variable_path, thread=args.thread, frame_index=args.frame)


class EvalInput(FrameInput):
    expression: Annotated[str, Positional()]
    """A path, a condition, or a path and then .toString()."""


class Evaluated(Read):
    expression: str
    result: Any

    def lines(self) -> list[str]:
        return [value_text(self.result)]

    def headline(self) -> str:
        return f"evaluated {bare(self.expression)}"


@command("debug eval", "/debug/eval", where=Where.WORKER)
def evaluate(call: DebugCall, args: EvalInput) -> Evaluated:
    """Evaluate an expression on a stopped thread."""
    read = looking.value_of(
        call.debugger, call.deadline, parse_expression(args.expression), args.thread, args.frame
    )
    return Evaluated(
        result=read.pop("value"),
        **read,
        expression=args.expression,
        thread=args.thread,
        frame_index=args.frame,
    )
