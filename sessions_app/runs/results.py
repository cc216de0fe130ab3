"""How a flow's steps ended, and what that makes of the flow."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode, Verdict
from sessions_app.flows.model import Flow, Request, Step, walk
from sessions_app.models import Run
from sessions_app.session.submitting import Outcome
from traces.models import Step as TraceStep

# `check` follows its step, and `final` all of them.
Part = Literal["setup", "pre", "step", "check", "final", "post", "teardown"]
# What a step shows in place of a verdict if it was not run, or if the flow went on from its miss.
Excuse = Literal["skipped", "retried"]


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
    # How many blocks it is in.
    depth: int = 0
    # The same as `part`, but for a check that of its step.
    section: Part = "step"

    @property
    def title(self) -> str:
        titles = {
            "step": f"step {self.index}",
            "check": f"a check of step {self.owner}",
            "final": "a final check",
            "setup": f"step {self.index} of its setup",
            "teardown": f"step {self.index} of its teardown",
        }
        return titles.get(self.part, f"a {self.part}condition")


def entries_of(flow: Flow) -> list[Entry]:
    entries: list[Entry] = []
    seen: Counter[str] = Counter()

    def add(part: Part, index: int, step: Step, depth: int, section: Part, owner: int = 0) -> None:
        entries.append(Entry(len(entries), part, index, step, owner, seen[step.statement], depth, section))
        seen[step.statement] += 1

    for part, steps in parts_of(flow).items():
        for index, (step, depth) in enumerate(walk(steps), 1):
            add(part, index, step, depth, part)
            for number, check in enumerate(step.checks, 1):
                add("check", number, check, depth, part, index)
    return entries


def parts_of(flow: Flow) -> dict[Part, list[Step]]:
    return {
        "setup": flow.setup,
        "pre": flow.pre,
        "step": flow.steps,
        "final": flow.final_checks,
        "post": flow.post,
        "teardown": flow.teardown,
    }


@dataclass
class Ended:
    entry: Entry
    # The last of its commands that was submitted, if it has any.
    request: Request | None = None
    outcome: Outcome = field(default_factory=lambda: Outcome(0, {"status": "done"}))
    elapsed_ms: float = 0
    excuse: Excuse | None = None
    # What it did, where that is more than its last command says.
    note: str = ""
    # Where the caller is to save the file of its reply.
    save_as: str = ""
    # What was run in its place after it missed.
    replacement: Request | None = None
    # The key of its `RunStep`.
    row: int | None = None

    @property
    def state(self) -> str:
        return self.excuse if self.excuse and not self.crashes else self.verdict.value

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
        return self.note or str(self.outcome.reply.get("did") or "")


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
