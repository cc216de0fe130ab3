"""What can be wrong with a flow, and with a run of one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from agentweb.core.destructive import is_destructive
from agentweb.core.errors import CommandError, ErrorCode
from agentweb.core.verdicts import ExitCode
from sessions_app.flows.model import Place

MOST_PROBLEMS = 100
_MOST_WORDS = 1000


class FlowCode(ErrorCode):
    TASK_INVALID = 400, "The JSON task is malformed."
    TASK_SCRIPT_INVALID = 400, "The script is malformed, or cannot be run on Android."
    TASK_UNSUPPORTED_STEP = 400, "The JSON task has an unknown kind, operation or type."
    TASK_FAILED = 200, "A step or a check of the flow failed, or the app crashed."
    TASK_TIMEOUT = 200, "The flow's wall-clock deadline passed. No input is sent after that.", True
    TASK_CANCELLED = 200, "The run was cancelled, or its server stopped.", True
    STEP_INTERRUPTED = 409, "In a trace: a step gave way to a handler of its flow, and was then run again."
    SCRIPT_FAILED = 200, "The JavaScript of a Maestro flow threw an error, or passed a limit."
    SCRIPT_UNAVAILABLE = 200, "The JavaScript engine is not installed on the server, or it ended.", True
    RUN_NOT_FOUND = 404, "No run has this id."

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.TIMED_OUT if self is FlowCode.TASK_TIMEOUT else super().exit_code


class MistakeError(Exception):
    """One statement's fault. `at` is a column or a field's name, where more is known than the statement."""

    def __init__(self, reason: str, suggestion: str, at: int | str = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.suggestion = suggestion
        self.at = at
        self.unsupported = False

    @classmethod
    def of(cls, error: CommandError, at: int | str = 0) -> "MistakeError":
        return cls(error.message, error.remediation, at)


def unknown(what: str, given: object, known: Iterable[str], at: int | str = 0) -> MistakeError:
    names = list(known)
    close = [
        name for name in get_close_matches(str(given)[:60].lower(), names, 1) if not is_destructive(name)
    ]
    listed = f"Use one of {', '.join(names)}." if names else "Remove it: none is taken here."
    reason = f"{str(given)[:60]!a} is not {what}."
    return MistakeError(reason, f"Did you mean {close[0]}?" if close else listed, at)


def limit_words(count: int, column: int) -> None:
    if count > _MOST_WORDS:
        raise MistakeError(f"The line has over {_MOST_WORDS} words.", "Put a long text in quotes.", column)


@dataclass(frozen=True)
class Problem:
    place: Place
    reason: str
    suggestion: str
    unsupported: bool = False

    def without(self, secrets: set[str]) -> "Problem":
        """A message may quote a value escaped, cut short or in pieces, so all of it has to go."""
        said = f"{self.reason} {self.suggestion}".casefold()
        parts = (word for secret in secrets for word in re.findall(r"[A-Za-z0-9]{4,}", secret) or [secret])
        if not any(part[:6].casefold() in said for part in parts):
            return self
        reason = "Something here does not fit, and saying what would show a secret variable."
        return replace(self, reason=reason, suggestion="Validate with a stand-in value to see why.")

    def as_json(self) -> dict[str, Any]:
        return {**self.place.as_json(), "message": self.reason, "suggestion": self.suggestion}


def invalid(problems: list[Problem], *, is_json: bool) -> CommandError:
    first, shown = problems[0], problems[:MOST_PROBLEMS]
    if not is_json:
        code = FlowCode.TASK_SCRIPT_INVALID
    else:
        code = FlowCode.TASK_UNSUPPORTED_STEP if first.unsupported else FlowCode.TASK_INVALID
    if len(problems) == 1:
        message, remediation = f"{first.place}: {first.reason}", first.suggestion
    else:
        message = "\n".join(f"{each.place}: {each.reason} {each.suggestion}" for each in shown)
        count = len(problems) if len(shown) == len(problems) else f"first {len(shown)}"
        remediation = f"Correct these {count} mistakes. Nothing was run."
    return CommandError(
        code,
        message,
        remediation,
        source=first.place.file,
        line=first.place.line,
        column=first.place.column,
        problems=[each.as_json() for each in shown],
    )
