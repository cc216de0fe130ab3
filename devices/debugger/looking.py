"""Reading a stopped app. Each function takes the debugger's lock itself."""

from itertools import islice
from typing import Any

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.debugger.debugger import Debugger
from devices.debugger.errors import DebugCode, explained
from devices.debugger.evaluating import Evaluator, Result
from devices.debugger.expressions import Expression, Path
from devices.debugger.holding import MAIN
from devices.debugger.journal import Json
from devices.debugger.scope import Scope
from devices.debugger.show.values import MAX_CHARS, Renderer, tokens_in
from devices.debugger.wire.codec import Value
from devices.debugger.wire.connection import Answer
from devices.debugger.wire.protocol import SilenceError, WireError

TO_STRING_TIMEOUT_S = 5.0


def threads(debugger: Debugger, deadline: Deadline, *, with_daemons: bool) -> list[Json]:
    """Those that are held come first, and are listed even if they are daemons."""
    with debugger.working(deadline):
        listed, held, stops = debugger.machine.threads(), debugger.holds.held, debugger.holds.stops
        debugger.machine.heap.prefetch(Value("t", each.id) for each in listed)
        rows = []
        for each in sorted(listed, key=lambda each: (each.id not in stops, each.name != MAIN)):
            state = "SUSPENDED" if each.id in held else "RUNNING" if each.is_running else "WAITING"
            row = {
                "name": each.name,
                "state": state,
                "daemon": debugger.machine.is_daemon(each.id),
                "id": each.id,
            }
            if each.id in stops:
                rows.append(row | {"location": stops[each.id].record["location"]})
            elif with_daemons or not row["daemon"]:
                rows.append(row)
        return rows


def stack(debugger: Debugger, deadline: Deadline, thread: str, max_frames: int) -> Json:
    with debugger.working(deadline):
        found = debugger.holds.find_held(thread)
        return {"thread": found.name, **debugger.stack_of(found).as_json(max_frames)}


def _scope(debugger: Debugger, thread: str, frame: int) -> Scope:
    levels = debugger.stack_of(debugger.holds.find_held(thread)).levels()
    found = list(islice(levels, min(frame, 2**31) + 1)) if frame >= 0 else []
    if not 0 <= frame < len(found):
        raise CommandError(
            DebugCode.INVALID_FRAME_INDEX,
            f"The stack has no frame {frame}.",
            "`agentweb debug stack` numbers them.",
        )
    return Scope(debugger.names, found[-1].frame, found[-1].inline_depth)


def variables(debugger: Debugger, deadline: Deadline, thread: str, frame: int) -> list[Json]:
    with debugger.working(deadline):
        scope = _scope(debugger, thread, frame)
        return Renderer(debugger.names, debugger.holds.handles, scope.frame.thread).locals(scope, depth=0)


def value_of(
    debugger: Debugger,
    deadline: Deadline,
    expression: Expression,
    thread: str,
    frame: int,
    depth: int = 1,
    offset: int = 0,
) -> Json:
    with debugger.working(deadline):
        scope = _scope(debugger, thread, frame)
        evaluator = Evaluator(scope, debugger.holds.handles)
        renderer = Renderer(debugger.names, debugger.holds.handles, scope.frame.thread)
        if not isinstance(expression, Path):
            return _reply(renderer, renderer.render(evaluator.evaluate(expression), depth))
        result = evaluator.follow(expression)
        if not expression.to_string:
            return _reply(renderer, renderer.render(result, depth, offset))
        if not (isinstance(result, Value) and result.is_object and not result.is_null and result.tag != "s"):
            return _reply(renderer, renderer.render(result, 0, string_chars=MAX_CHARS))
        called = _start_to_string(debugger, result, scope.frame.thread)
    returned = _await_to_string(debugger, called)
    with debugger.working():
        return _reply(renderer, renderer.render(returned, 0, string_chars=MAX_CHARS))


def _reply(renderer: Renderer, shown: Any) -> Json:
    return {"value": shown, "truncated": renderer.truncated, "token_usage_estimate": tokens_in(shown)}


def _start_to_string(debugger: Debugger, target: Value, thread: int) -> Answer:
    stop = debugger.holds.stops.get(thread)
    if not (stop and stop.by_event) or thread in (debugger.holds.frozen or ()):
        raise CommandError(
            DebugCode.EVAL_UNSUPPORTED,
            "The VM runs toString() only on a thread that a breakpoint or a step has stopped.",
            "Step once, or read the fields with `agentweb debug inspect`.",
        )
    debugger.holds.calls[thread] = debugger.machine.heap.start_to_string(target, thread)
    return debugger.holds.calls[thread]


def _await_to_string(debugger: Debugger, called: Answer) -> Result:
    """Without the lock, since the app's code may load a class or pass a breakpoint."""
    try:
        reader = called.read(TO_STRING_TIMEOUT_S)
        returned, thrown = reader.value(), reader.value()
    except SilenceError:
        raise CommandError(
            DebugCode.EVAL_FAILED,
            f"toString() has not returned after {TO_STRING_TIMEOUT_S:g} s.",
            "It may want a lock that a stopped thread has. `agentweb debug resume` lets both go on.",
        ) from None
    except WireError as fault:
        raise explained(fault) from None
    if thrown.is_null:
        return returned
    with debugger.working():
        name = debugger.names.of_class(debugger.machine.heap.type_of(thrown))
    raise CommandError(DebugCode.EVAL_FAILED, f"toString() threw {name}.", "Use `agentweb debug inspect`.")
