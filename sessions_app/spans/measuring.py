"""A warm-up and the measured replays. Each gives one sample, or stops the measurement."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from agentweb.core.dispatch import WORK_BUDGET_S
from agentweb.core.errors import CommandError
from agentweb.core.schema import Model
from devices.fleet.calls import DeviceCall
from devices.parsers.processes import parse_processes
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import Flow
from sessions_app.runs.driver import Driver, as_error
from sessions_app.runs.playing import play
from sessions_app.spans.lines import SpanLine, SpanPattern, own_line
from sessions_app.spans.watching import SpanLog
from traces.spans.codes import SpanCode
from traces.spans.statistics import ms_text

# How long a line whose span began before the replay waits for one that began in it.
_BETTER_LINE_S = 1.0
_MOST_EXTRA_LINES = 1000


class ExtraLine(Model):
    run: int
    """From 1, or 0 for the warm-up."""
    ms: float
    why: str
    """Why it is no sample."""


@dataclass(frozen=True)
class Plan:
    span: str
    package: str
    flow: Flow
    reset: Flow | None
    pattern: SpanPattern
    runs: int
    replay_timeout_s: float
    line_timeout_s: float


class Measuring:
    def __init__(
        self, driver: Driver, device: DeviceCall, plan: Plan, report: Callable[[str, float | None], None]
    ) -> None:
        self.samples: list[float] = []
        self.extra_lines: list[ExtraLine] = []
        # The runs whose sample is of a span that began before the replay did.
        self.early_runs: list[int] = []
        # The page of the step that failed, if one did.
        self.failure_url: str | None = None
        self._driver = driver
        self._device = device
        self._plan = plan
        self._report = report
        self._last_sample_at = float("-inf")
        self._other_apps: dict[int, str] = {}

    def run(self) -> None:
        plan, stage, number = self._plan, "Before the warm-up", 0
        with closing(SpanLog(self._device, plan.pattern)) as log:
            try:
                if plan.reset and self._device.phone.windows(self._device.deadline).package != plan.package:
                    self._submit("app launch")
                self._reset()
                for number in range(plan.runs + 1):
                    stage = f"Run {number} of {plan.runs}" if number else "Warm-up"
                    so_far = f", after {ms_text(self.samples[-1])}" if self.samples else ""
                    self._report(stage + so_far, number / (plan.runs + 1))
                    self._replay(log, number)
                    stage += ", resetting"
                    self._reset()
                self._leave_out(log.mark("measured")[0], plan.runs, "logged after the replay")
            except CommandError as fault:
                context = fault.context | {"run": number}
                raise CommandError(
                    fault.code, f"{stage}: {fault.message}", fault.remediation, **context
                ) from None

    def _replay(self, log: SpanLog, number: int) -> None:
        self._play(self._plan.flow, "pre")
        before, began_at = log.mark(f"replay {number} begins")
        # What the very first reset logs is no duplicate of anything.
        self._leave_out(before if number else [], number - 1, "logged after the replay")
        self._play(self._plan.flow, "body", "post")
        lines = self._await_line(log, began_at)
        lines += log.mark(f"replay {number} ends")[0]
        own = own_line(self._of_this_app(lines), began_at, self._last_sample_at)
        for line in lines:
            if line is not own:
                self._leave_out([line], number, self._why_not(line, began_at))
        if own is None:
            raise self._no_line(number)
        self._last_sample_at = own.logged_at
        if number:
            self.samples.append(own.ms)
            self.early_runs += [number] * own.began_before(began_at)

    def _await_line(self, log: SpanLog, began_at: float) -> list[SpanLine]:
        """A span may end after `@post` holds."""
        lines: list[SpanLine] = []
        until = time.monotonic() + self._plan.line_timeout_s
        while len(lines) < _MOST_EXTRA_LINES and (line := log.next_line(until - time.monotonic())):
            lines.append(line)
            if own_line(self._of_this_app([line]), began_at, self._last_sample_at):
                if not line.began_before(began_at):
                    break
                until = min(until, time.monotonic() + _BETTER_LINE_S)
        return lines

    def _of_this_app(self, lines: list[SpanLine]) -> list[SpanLine]:
        """A second variant of the app logs the same names. The system's own lines count."""
        if any(line.pid not in self._other_apps for line in lines):
            printed = self._device.shell(self._device.phone.process_query).output
            apps = {pid: name.partition(":")[0] for pid, name in parse_processes(printed).items()}
            for line in lines:
                app = apps.get(line.pid, "")
                self._other_apps.setdefault(line.pid, app if "." in app and app != self._plan.package else "")
        return [line for line in lines if not self._other_apps[line.pid]]

    def _why_not(self, line: SpanLine, began_at: float) -> str:
        if other := self._other_apps[line.pid]:
            return f"logged by {other}"
        return "began before the replay" if line.began_before(began_at) else "a duplicate"

    def _leave_out(self, lines: list[SpanLine], run: int, why: str) -> None:
        room = _MOST_EXTRA_LINES - len(self.extra_lines)
        self.extra_lines += [ExtraLine(run=run, ms=line.ms, why=why) for line in lines[:room]]

    def _no_line(self, number: int) -> CommandError:
        plan = self._plan
        others = [f"{ms_text(line.ms)} ({line.why})" for line in self.extra_lines if line.run == number]
        seen = f" Not its own: {', '.join(others[:5])}." if others else ""
        return CommandError(
            SpanCode.NO_SPAN_LINE,
            f"The flow passed, but {plan.package} logged no new line for {plan.span!r} "
            f"within {plan.line_timeout_s:g} s.{seen}",
            "Check that the flow ends the span, and that this build logs it: `agentweb artifact logs`. "
            "Another wording needs --pattern, and a slow span --line-timeout-ms.",
        )

    def _reset(self) -> None:
        if self._plan.reset:
            self._play(self._plan.reset, "body")
        else:
            self._submit("app force-stop")
            self._submit("app launch")

    def _play(self, flow: Flow, *phases: str) -> None:
        deadline = self._device.deadline.sooner(self._plan.replay_timeout_s)
        result = play(self._driver, flow, deadline, traced=False, phases=phases)
        if result.error:
            self.failure_url = result.url
            if result.error.code is FlowCode.TASK_TIMEOUT:
                result.error.remediation = "Nothing more was sent. Allow more with REPLAY_TIMEOUT_MS."
            raise result.error

    def _submit(self, command: str) -> None:
        deadline = self._device.deadline.sooner(WORK_BUDGET_S)
        outcome = self._driver.submit(command, {"package": self._plan.package}, deadline)
        if error := outcome.error:
            self.failure_url = outcome.reply.get("url")
            raise as_error(error)
