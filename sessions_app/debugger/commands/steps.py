"""`debug pause`, the steps, and `debug resume`."""

from typing import Any, ClassVar, Literal

from pydantic import ConfigDict

from agentweb.core.errors import CommandError
from agentweb.core.schema import Output, Problem, quoted, when_present
from agentweb.core.table import Where, command
from devices.debugger.errors import DebugCode
from devices.debugger.show.text import bare, stop_lines
from devices.debugger.wire.protocol import Depth
from sessions_app.debugger.calls import DebugCall, ThreadInput, require_between
from sessions_app.session.calls import SessionInput

_MAX_STEP_S = 180


class Stopped(Output):
    """If a breakpoint comes first, it has that event's fields too."""

    model_config = ConfigDict(extra="allow")
    shows_stops: ClassVar[bool] = True

    status: Literal["stopped", "timeout"]
    thread: str
    location: str | None = when_present("The class and line.")
    method: str | None = when_present("The method there.")
    source: str | None = when_present("Its file, if known.")
    locals: list[dict[str, Any]] = []
    token_usage_estimate: int = 0
    truncated: bool = False
    frame_filters: list[dict[str, Any]] | None = when_present(
        "The coroutine plumbing near the top of the stack."
    )
    reason: str | None = when_present("After a timeout: what happened.")
    remediation: str | None = when_present("After a timeout: what to do.")

    def lines(self) -> list[str]:
        return stop_lines(vars(self) | (self.model_extra or {}))


@command("debug pause", "/debug/pause", where=Where.WORKER, changes_device=True)
def pause(call: DebugCall, args: ThreadInput) -> Stopped:
    """Stop a thread where it is, as to see what a frozen app is doing."""
    with call.changing() as debugger:
        return Stopped(**debugger.pause(debugger.holds.find(args.thread)))


class StepInput(ThreadInput):
    timeout_seconds: float = 10.0
    """How long the step may take. After that the thread runs on."""

    def patience_s(self) -> float:
        return min(max(self.timeout_seconds, 0), _MAX_STEP_S)


def _step(call: DebugCall, args: StepInput, depth: Depth) -> Stopped:
    require_between(
        DebugCode.INVALID_STEP_TIMEOUT, "--timeout-seconds", args.timeout_seconds, 0.001, _MAX_STEP_S
    )
    with call.changing() as debugger:
        thread = debugger.holds.find(args.thread)
        if depth is Depth.INTO and (stop := debugger.enter_inlined(thread)):
            return Stopped(**stop)
        step = debugger.begin_step(thread, depth)
    if stop := debugger.await_step(thread, step, args.timeout_seconds, call.deadline):
        return Stopped(**stop)
    late = CommandError(
        DebugCode.STEP_TIMEOUT,
        f"{quoted(thread.name)} reached no next line within {args.timeout_seconds:g} s, and runs on.",
        "It may be waiting, or have ended. Set a breakpoint, or run `agentweb debug pause`.",
    )
    return Stopped(
        status="timeout",
        thread=thread.name,
        reason=late.message,
        remediation=late.remediation,
        error=Problem.of(late),
    )


@command("debug step-over", "/debug/step_over", where=Where.WORKER, changes_device=True)
def step_over(call: DebugCall, args: StepInput) -> Stopped:
    """Run a thread to its next line."""
    return _step(call, args, Depth.OVER)


@command("debug step-into", "/debug/step_into", where=Where.WORKER, changes_device=True)
def step_into(call: DebugCall, args: StepInput) -> Stopped:
    """Run a thread to its next line, or into a call of the app's own code."""
    return _step(call, args, Depth.INTO)


@command("debug step-out", "/debug/step_out", where=Where.WORKER, changes_device=True)
def step_out(call: DebugCall, args: StepInput) -> Stopped:
    """Run a thread until its method has returned."""
    return _step(call, args, Depth.OUT)


class ResumeInput(SessionInput):
    thread: str | None = None
    """Only this thread. Without it, all."""


class Resumed(Output):
    status: Literal["resumed"] = "resumed"
    scope: Literal["all", "thread"]
    thread: str | None = when_present("As given.")
    resumed: list[str]
    """The threads that were being held."""

    def lines(self) -> list[str]:
        names = bare(", ".join(self.resumed)) if len(self.resumed) <= 3 else f"{len(self.resumed)} threads"
        return [f"✓ Resumed {names}" if self.resumed else "✓ Nothing was stopped"]


@command("debug resume", "/debug/resume", where=Where.WORKER, changes_device=True)
def resume(call: DebugCall, args: ResumeInput) -> Resumed:
    """Let the stopped threads run."""
    with call.changing() as debugger:
        holds, held = debugger.holds, debugger.holds.held
        if args.thread is None:
            holds.release_all()
            return Resumed(scope="all", resumed=list(held.values()))
        thread = holds.find(args.thread)
        holds.release(thread.id)
        return Resumed(scope="thread", thread=thread.name, resumed=[thread.name] if thread.id in held else [])
