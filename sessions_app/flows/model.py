"""A flow as it is run: steps, each of which is some commands of the table."""

import posixpath
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sessions_app.flows.headers import Headers

Dialect = Literal["aea", "json", "ad"]
Fields = dict[str, Any]

MAX_STEPS = 2000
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


@dataclass
class Step:
    """A check is a step too, of the kind `wait`."""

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


@dataclass
class Flow:
    file: str
    dialect: Dialect
    own_name: str = ""
    description: str = ""
    session_id: str = ""
    headers: Headers = field(default_factory=Headers)
    pre: list[Step] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    final_checks: list[Step] = field(default_factory=list)
    post: list[Step] = field(default_factory=list)
    timeout_ms: int | None = None
    retries: int = 0
    ends_session: bool = False
    # The values of its secret variables.
    secrets: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.own_name or _UNNAMED[self.dialect]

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
        """The first app that it starts, if it starts any."""
        starts = (
            r for step in self.steps for r in step.requests if r.command in ("app launch", "app deeplink")
        )
        return next((request.fields["package"] for request in starts if request.fields.get("package")), "")

    def plan(self) -> Fields:
        steps, checks = enumerate(self.steps, 1), enumerate(self.final_checks, 1)
        return {
            "task": {"name": self.name, "description": self.description or None},
            "step_count": len(self.steps),
            "verifier_count": len(self.final_checks) + sum(len(step.checks) for step in self.steps),
            "steps": [
                {"index": at, "name": step.name, "kind": step.kind, "operation": step.operation}
                | {"verifier_count": len(step.checks)}
                for at, step in steps
            ],
            "verifiers": [
                {"index": at, "name": each.name, "operation": each.operation} for at, each in checks
            ],
        }

    def as_task(self) -> Fields:
        """As a JSON task. A step of an .ad flow has its commands in place of fields."""
        about = {"name": self.name, "description": self.description, "session_id": self.session_id}
        return {
            **{key: value for key, value in about.items() if value},
            "steps": [self._entry(step, step.kind) for step in self.steps],
            "verifiers": [self._entry(check, "type") for check in self.final_checks],
        }

    def _entry(self, step: Step, key: str) -> Fields:
        entry: Fields = {"name": step.name, key: step.operation}
        if self.dialect == "ad":
            entry["commands"] = [{"command": command, **fields} for command, fields in step.requests]
        else:
            entry |= step.requests[0].fields if step.requests else {}
        if step.checks:
            entry["verify"] = [self._entry(check, "type") for check in step.checks]
        return entry
