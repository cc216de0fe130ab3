"""A flow as it is run: steps, each of which is some commands of the table."""

import json
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple, Protocol

from agentweb.core.wording import MASK
from sessions_app.flows.headers import Headers

Dialect = Literal["aea", "json", "ad", "maestro"]
Fields = dict[str, Any]

# The fields of a request that may hold a ref or a selector.
SELECTOR_FIELDS = ("ref", "container", "scope", "crop", "start", "end")
LAUNCHES = ("app launch", "app restart")
MAX_STEPS = 2000
# In one run, counting each round of a repeat.
MAX_RUN_STEPS = 10_000
# In `Step.save_as`, a part of a file's name that is known only during the run.
ANY = "\0"
LONGEST_TIMEOUT_MS = 6 * 3600 * 1000
_UNNAMED = {"aea": "unnamed script task", "ad": "unnamed script task", "json": "unnamed task"}


class Place(NamedTuple):
    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def as_json(self) -> dict[str, Any]:
        return {"source": self.file, "line": self.line, "column": self.column}


class Request(NamedTuple):
    command: str
    fields: Fields


class UnmetError(Exception):
    """What a step's program checks is not so. Like a command's miss, it may be skipped or retried."""


class Running(Protocol):
    """A run, as it is seen by the parts of a flow that are computed during it."""

    # What the flow's `evaluator` opened.
    evaluator: Any
    # What has been read from the screen, by the variable's name.
    values: dict[str, str]
    serial: str
    # What the server can open, for each of the caller's files that was sent.
    files: Mapping[str, str]
    # Those that a script may reach. None allows any.
    script_hosts: Sequence[str] | None

    def ask(self, command: str, /, **fields: Any) -> Fields:
        """Runs a command, and returns its reply. If it does not pass, the step ends here."""

    def holds(self, command: str, /, **fields: Any) -> bool:
        """Like `ask`, but a miss is False. What is undetermined still ends the step."""

    def glance(self, command: str, /, **fields: Any) -> Fields:
        """For what proves nothing: the reply, with any error. Only a crash or a lost device ends the step."""

    def remaining_s(self) -> float: ...

    def keep_secret(self, value: str) -> None: ...


Condition = Callable[[Running], bool]
Count = int | Callable[[Running], int]


@dataclass
class Step:
    """A check is a step too, of the kind `wait`. One of the kind `block` or `handler` holds others."""

    kind: str
    operation: str
    requests: list[Request]
    name: str = ""
    place: Place = Place("", 0)  # noqa: RUF009
    # As it was written, with its variables unexpanded and without any text that it types.
    statement: str = ""
    checks: list["Step"] = field(default_factory=list)
    # Where the caller wants the file of its reply.
    save_as: str = ""
    # In place of `requests`, if those are known only during the run. It may return what it did.
    program: Callable[[Running], str | None] | None = None
    # Unless this holds, the step is skipped and `otherwise` runs.
    when: Condition | None = None
    otherwise: list["Step"] = field(default_factory=list)
    optional: bool = False

    body: list["Step"] = field(default_factory=list)
    # The body has this many rounds at most, and `as_long_as` is asked before each.
    times: Count = 1
    as_long_as: Condition | None = None
    # Whether it fails if `as_long_as` still holds after the last round.
    must_end: bool = False
    retries: Count = 0
    # Runs after the body, also if that failed.
    teardown: list["Step"] = field(default_factory=list)
    # Entered around the body and the teardown, as for a subflow's variables.
    within: Callable[[Running], AbstractContextManager[Any]] | None = None
    # For a handler: the selector of what makes its body run.
    trigger: Callable[[Running], str] | None = None

    @property
    def inner(self) -> list["Step"]:
        return [*self.body, *self.teardown]


def walk(steps: list[Step], depth: int = 0) -> Iterator[tuple[Step, int]]:
    """Each step, without its checks, in the order in which they are written."""
    for step in steps:
        yield step, depth
        yield from walk(step.inner, depth + 1)
        yield from walk(step.otherwise, depth)


@dataclass
class Flow:
    file: str
    dialect: Dialect
    own_name: str = ""
    description: str = ""
    session_id: str = ""
    headers: Headers = field(default_factory=Headers)
    # These run in this order.
    setup: list[Step] = field(default_factory=list)
    pre: list[Step] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    final_checks: list[Step] = field(default_factory=list)
    post: list[Step] = field(default_factory=list)
    teardown: list[Step] = field(default_factory=list)
    # Opened for each attempt, for the steps' programs to compute with.
    evaluator: Callable[[Running], AbstractContextManager[Any]] | None = None
    # The caller's files that its commands name.
    files: set[str] = field(default_factory=set)
    # Those that are sent only if they exist. ANY may stand in their names.
    possible_files: set[str] = field(default_factory=set)
    package: str = ""
    timeout_ms: int | None = None
    retries: int = 0
    ends_session: bool = False
    # The values of its secret variables.
    secrets: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.own_name or _UNNAMED.get(self.dialect) or PurePosixPath(self.file).stem

    @property
    def label(self) -> str:
        """What its runs, traces and failures are filed under."""
        file = "" if self.file in ("<script>", "<task>") else posixpath.basename(self.file)
        return " ".join((self.own_name or file).replace("\0", "").split())[:200] or self.name

    @property
    def budget_ms(self) -> int:
        """The wall-clock limit, where the caller sets none."""
        return self.timeout_ms or (60_000 if self.dialect == "ad" else 1_800_000)

    @property
    def app(self) -> str:
        """The app that it names, or else the first that it starts."""
        requests = (request for step, _ in walk([*self.setup, *self.steps]) for request in step.requests)
        starts = (fields for command, fields in requests if command in (*LAUNCHES, "app deeplink"))
        return self.package or next((fields["package"] for fields in starts if fields.get("package")), "")

    def every_step(self) -> Iterator[Step]:
        parts = (self.setup, self.pre, self.steps, self.final_checks, self.post, self.teardown)
        return (each for part in parts for step, _ in walk(part) for each in (step, *step.checks))

    def plan(self) -> Fields:
        steps, checks = [step for step, _ in walk(self.steps)], enumerate(self.final_checks, 1)
        return {
            "task": {"name": self.name, "description": self.description or None},
            "step_count": len(steps),
            "verifier_count": len(self.final_checks)
            + sum(len(s.checks) + asserts(s.kind, s.operation) for s in steps),
            "steps": [
                {"index": at, "name": step.name, "kind": step.kind, "operation": step.operation}
                | {"verifier_count": len(step.checks)}
                for at, step in enumerate(steps, 1)
            ],
            "verifiers": [
                {"index": at, "name": each.name, "operation": each.operation} for at, each in checks
            ],
        }

    def as_task(self) -> Fields:
        """As a JSON task. What JSON cannot say, such as a block, is given by its statement."""
        about = {"name": self.name, "description": self.description, "session_id": self.session_id}
        return {
            **{key: value for key, value in about.items() if value},
            "steps": [self._entry(step, step.kind) for step in self.steps],
            "verifiers": [self._entry(check, "type") for check in self.final_checks],
            **self._entries(setup=self.setup, teardown=self.teardown),
        }

    def _entries(self, **lists: list[Step]) -> Fields:
        return {
            key: [self._entry(step, step.kind) for step in steps] for key, steps in lists.items() if steps
        }

    def _entry(self, step: Step, key: str) -> Fields:
        entry: Fields = {"name": step.name, key: step.operation}
        if step.program or step.optional or step.kind in ("block", "handler"):
            inner = self._entries(steps=step.body, teardown=step.teardown, otherwise=step.otherwise)
            entry |= {"statement": step.statement, **inner}
        elif self.dialect == "ad":
            entry["commands"] = [{"command": each.command, **self._shown(each)} for each in step.requests]
        else:
            entry = {"command": step.operation} if step.kind == "command" else entry
            entry |= self._shown(step.requests[0]) if step.requests else {}
        if step.checks:
            entry["verify"] = [self._entry(check, "type") for check in step.checks]
        return entry

    def _shown(self, request: Request) -> Fields:
        """Its fields, without those that hold a secret variable."""

        def unescaped(value: object) -> str:
            return json.dumps(value).replace("\\", "")

        secrets = [unescaped(secret)[1:-1] for secret in self.secrets]
        return {
            name: MASK if any(secret in unescaped(value) for secret in secrets) else value
            for name, value in request.fields.items()
        }


def asserts(kind: str, operation: str) -> bool:
    """Whether a step counts as a check too, as `expect screenshot` does."""
    return kind == "check" or operation.startswith("expect ")
