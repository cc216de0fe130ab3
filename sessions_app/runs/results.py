"""How a flow's steps ended, and what that makes of the flow."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode, Verdict
from sessions_app.flows.model import Flow, Request, Step
from sessions_app.models import Run
from sessions_app.session.submitting import Outcome
from traces.models import Step as TraceStep

# `check` follows its step, and `final` all of them.
Part = Literal["pre", "step", "check", "final", "post"]


@dataclass(frozen=True)
class Entry:
    position: int
    part: Part
    # Counted from 1 within its part, or for a check within its step.
    index: int
    step: Step
    # The index of a check's step.
    owner: int
    # How many equal statements come before it.
    repeat: int

    @property
    def title(self) -> str:
        titles = {
            "step": f"step {self.index}",
            "check": f"a check of step {self.owner}",
            "final": "a final check",
        }
        return titles.get(self.part, f"a {self.part}condition")


def entries_of(flow: Flow) -> list[Entry]:
    entries: list[Entry] = []
    seen: Counter[str] = Counter()

    def add(part: Part, steps: list[Step], owner: int = 0) -> None:
        for index, step in enumerate(steps, 1):
            entries.append(Entry(len(entries), part, index, step, owner, seen[step.statement]))
            seen[step.statement] += 1
            add("check", step.checks, index)

    add("pre", flow.pre)
    add("step", flow.steps)
    add("final", flow.final_checks)
    add("post", flow.post)
    return entries


@dataclass
class Ended:
    entry: Entry
    # The last of its commands that was submitted, if it has any.
    request: Request | None
    outcome: Outcome
    elapsed_ms: float

    @property
    def crashes(self) -> list[dict[str, Any]]:
        return list(self.outcome.reply.get("crashes", ()))

    @property
    def verdict(self) -> Verdict:
        if self.outcome.exit_code == ExitCode.UNDETERMINED and not self.crashes:
            return Verdict.UNDETERMINED
        return Verdict.of(not self.outcome.exit_code and not self.crashes)

    @property
    def recorded(self) -> TraceStep | None:
        return getattr(self.outcome.call, "step", None)

    @property
    def url(self) -> str | None:
        return self.outcome.reply.get("url")

    @property
    def detail(self) -> str:
        if self.crashes:
            crash = self.crashes[0]
            what = "is not responding" if crash["kind"] == "anr" else "crashed"
            return f"{crash['package']} {what}: {crash['summary']}"
        if error := self.outcome.error:
            return str(error["message"])
        return str(self.outcome.reply.get("did") or "")


@dataclass
class Result:
    flow: Flow
    ended: list[Ended] = field(default_factory=list)
    verdict: Verdict = Verdict.UNDETERMINED
    # The step that decided it, unless it passed or a deadline came between two steps.
    failure: Ended | None = None
    error: CommandError | None = None
    elapsed_ms: float = 0
    run: Run | None = None
    # What the run had to do without.
    warning: str | None = None

    @property
    def timed_out(self) -> bool:
        return bool(self.error and self.error.code.exit_code == ExitCode.TIMED_OUT)

    @property
    def url(self) -> str | None:
        return self.failure.url if self.failure else None
