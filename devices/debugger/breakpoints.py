"""What the caller has asked to stop or log at."""

from dataclasses import dataclass, field
from typing import Any

from devices.debugger.expressions import Expression, parse_condition, parse_message
from devices.debugger.patterns import Pattern
from devices.debugger.vm.machine import Request
from devices.debugger.vm.types import Type


@dataclass(eq=False)
class Binding:
    """What a breakpoint has become in the VM. A new mapping starts it afresh."""

    requests: list[Request] = field(default_factory=list)
    examined: set[int] = field(default_factory=set)
    places: list[str] = field(default_factory=list)
    # The compiled classes that a mapping says may hold the line.
    holders: set[str] = field(default_factory=set)
    # The loaded classes that the pattern covers, and which of their lines have code.
    own_classes: list[Type] = field(default_factory=list)
    lines_with_code: set[int] = field(default_factory=set)
    is_invalid: bool = False
    # Why it is not set or, once it is, the advice that goes with it.
    note: str | None = None
    advice: str | None = None


@dataclass(eq=False)
class Breakpoint:
    pattern: Pattern
    id: int = field(default=0, init=False)
    hit_count: int = field(default=0, init=False)
    binding: Binding = field(default_factory=Binding, init=False)

    @property
    def status(self) -> str:
        return "set" if self.binding.places else "invalid" if self.binding.is_invalid else "pending"

    def as_json(self) -> dict[str, Any]:
        return {
            "breakpoint_id": self.id,
            "class_pattern": self.pattern.text,
            "status": self.status,
            "hit_count": self.hit_count,
        }


@dataclass(eq=False)
class LineBreakpoint(Breakpoint):
    line: int
    condition: str | None = None
    log_message: str | None = None
    # How many frames a logpoint captures. With 0 it captures no stack.
    stack_frames: int = 0

    def __post_init__(self) -> None:
        self.test: Expression | None = None if self.condition is None else parse_condition(self.condition)
        self.message = None if self.log_message is None else parse_message(self.log_message)
        self.error_count = 0
        self.condition_error: str | None = None

    def as_json(self) -> dict[str, Any]:
        places = list(dict.fromkeys(self.binding.places))
        optional = {
            "location": next(iter(places), None),
            "locations": places[:20] if len(places) > 1 else None,
            "reason": "class_not_loaded" if self.status == "pending" else None,
            "note": self.binding.note,
            "condition": self.condition,
            "condition_error": self.condition_error,
            "log_message": self.log_message,
            "capture_stack": bool(self.stack_frames) or None,
            "stack_max_frames": self.stack_frames or None,
        }
        return super().as_json() | {"line": self.line} | {k: v for k, v in optional.items() if v is not None}


@dataclass(eq=False)
class ExceptionBreakpoint(Breakpoint):
    caught: bool
    uncaught: bool
    # The id of the exception that it last stopped for on its way out, which may be thrown again.
    last_uncaught: int = 0

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"caught": self.caught, "uncaught": self.uncaught}
