"""Runs a compiled flow, a command at a time, so that others get their turn on the device between them."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from agentweb.core import clock
from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError, code_named
from agentweb.core.verdicts import Verdict
from devices.fleet.calls import DeviceCall
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import MAX_RUN_STEPS, Count, Flow, Step, UnmetError, walk
from sessions_app.runs.asking import Asking, Mend, StepEndedError
from sessions_app.runs.driver import Driver
from sessions_app.runs.journal import Journal, journal_of
from sessions_app.runs.results import Ended, Entry, Excuse, Result, entries_of, parts_of
from sessions_app.session.incidents import is_miss
from sessions_app.session.submitting import Outcome

# A span's measurement runs a flow one phase at a time.
_ALL_PHASES = ("pre", "body", "post")
_PHASE_OF_SECTION = {"setup": "pre", "pre": "pre", "post": "post", "teardown": "post"}
# For one step. A dialog that is still there then is not one that the handler can clear.
_MOST_HANDLINGS = 5


class _HaltError(Exception):
    """The run has its verdict, and only teardowns are left to do."""


class _MissError(Exception):
    """A step missed, and a block around it is optional or is to be tried again."""


def play(
    driver: Driver,
    flow: Flow,
    deadline: Deadline,
    *,
    traced: bool = True,
    phases: Collection[str] = _ALL_PHASES,
    stop_on_failure: bool = True,
    run_id: str | None = None,
    attempt: int = 1,
    mend: Mend | None = None,
) -> Result:
    """A step's failure is in the result. This raises only if the run could not begin."""
    all_entries = entries_of(flow)
    for secret in [*flow.secrets, *_written_secrets(all_entries)]:
        driver.secrets.add(secret)
    entries = [entry for entry in all_entries if _PHASE_OF_SECTION.get(entry.section, "body") in phases]
    playing = _Playing(driver, flow, entries, deadline, stop_on_failure, mend)
    if not traced:
        playing.play(None)
        return playing.result
    with (
        getting_ready(deadline),
        journal_of(driver, playing.result, entries, deadline, run_id, attempt) as journal,
    ):
        playing.play(journal)
    return playing.result


def _written_secrets(entries: list[Entry]) -> list[str]:
    """What a flow types with `--secret`. A program's text is known only when it runs."""
    requests = (it for each in entries if not each.step.program for it in each.step.requests)
    return [str(it.fields["text"]) for it in requests if it.fields.get("secret") and "text" in it.fields]


class _Playing:
    def __init__(
        self,
        driver: Driver,
        flow: Flow,
        entries: list[Entry],
        deadline: Deadline,
        stop_on_failure: bool,
        mend: Mend | None,
    ) -> None:
        self._driver, self._flow, self._deadline = driver, flow, deadline
        self._stop_on_failure, self._mend = stop_on_failure, mend
        self._entries = {id(entry.step): entry for entry in entries}
        self._run = Asking(driver, flow, deadline, self._handle)
        self._journal: Journal | None = None
        self._settling: set[int] = set()
        # What a miss shows as, in the innermost block that goes on from one.
        self._excuse: Excuse | None = None
        self.result = Result(flow)

    def play(self, journal: Journal | None) -> None:
        began, flow, self._journal = time.monotonic(), self._flow, journal
        *parts, teardown = (
            [step for step in steps if id(step) in self._entries] for steps in parts_of(flow).values()
        )
        steps = [step for part in parts for step in part]
        if journal:
            # No step reads the screen after the last action, so that one settles, in case it crashes the app.
            self._settling = {id(step) for part in (steps, teardown) for step in _possibly_last(part)}
        with (flow.evaluator or nullcontext)(self._run) as self._run.evaluator, suppress(_HaltError):
            self._with_teardown(steps, teardown)
        if self.result.error is None:
            self.result.verdict = Verdict.PASSED
        self.result.elapsed_ms = round((time.monotonic() - began) * 1000, 1)

    def _with_teardown(self, steps: list[Step], teardown: list[Step]) -> None:
        try:
            self._steps(steps)
        except (_HaltError, _MissError):
            if self._deadline.remaining_s():
                with suppress(_MissError):
                    self._steps(teardown)
            raise
        self._steps(teardown)

    def _steps(self, steps: list[Step]) -> None:
        for at, step in enumerate(steps, 1):
            try:
                state = "skipped"
                with self._excusing("skipped" if step.optional else None):
                    state = self._step(step)
                # A step may be optional, and what must follow if it is done is not.
                for check in step.checks:
                    if state == "skipped":
                        self._skip([check])
                    elif state == "passed" and self._step(check) == "failed":
                        break
            except _MissError:
                if self._excuse == "skipped":
                    self._skip(steps[at:])
                raise

    @contextmanager
    def _excusing(self, excuse: Excuse | None) -> Iterator[None]:
        outer, self._excuse = self._excuse, excuse or self._excuse
        try:
            with suppress(*[_MissError] if excuse else []):
                yield
        finally:
            self._excuse = outer

    def _step(self, step: Step) -> str:
        """Returns its state."""
        with self._line(step) as ended:
            is_due = not step.when or step.when(self._run)
            if not is_due:
                ended.excuse = "skipped"
            elif step.kind == "handler":
                self._run.add_handler(step)
            elif step.kind == "block":
                times, retries = (self._number(count) for count in (step.times, step.retries))
                ended.excuse = None if times > 0 and self._goes_on(step) else "skipped"
            elif step.program:
                ended.note = step.program(self._run) or ""
            else:
                for request in step.requests:
                    self._run.ask(request.command, **request.fields)
        while replacement := ended.replacement:
            with self._line(step) as ended:
                self._run.ask(replacement.command, **replacement.fields)
        if ended.state == "skipped":
            self._skip(step.inner)
            self._steps(step.otherwise)
        elif ended.state == "passed" and step.kind != "handler":
            if step.kind == "block":
                self._block(step, times, retries)
            self._skip(step.otherwise)
        return ended.state

    def _number(self, count: Count) -> int:
        return count if isinstance(count, int) else count(self._run)

    def _goes_on(self, step: Step) -> bool:
        return not step.as_long_as or step.as_long_as(self._run)

    def _block(self, step: Step, times: int, retries: int) -> None:
        """Its line has been written for the first round, and is written again for each later one."""
        for number in range(1, times + 1):
            self._round(step, retries)
            if number == times and not step.must_end:
                return
            with self._line(step) as ended:
                goes_on = self._goes_on(step)
                if goes_on and number == times:
                    raise UnmetError(f"The repeat had not reached its end after {times} rounds.")
                ended.note = f"round {number + 1}" if goes_on else f"ended after round {number}"
            if ended.verdict is not Verdict.PASSED or not goes_on:
                return

    def _round(self, step: Step, retries: int) -> None:
        for attempt in range(retries + 1):
            if attempt:
                with self._line(step) as ended:
                    ended.note = f"attempt {attempt + 1}"
            handlers = list(self._run.handlers)
            try:
                excuse: Excuse | None = "retried" if attempt < retries else None
                with self._excusing(excuse), (step.within or nullcontext)(self._run):
                    self._with_teardown(step.body, step.teardown)
                    return
            except CommandError as fault:
                self._end(Ended(self._entries[id(step)], outcome=Outcome.refused(fault)), is_miss=False)
                return
            finally:
                self._run.handlers = handlers

    def _handle(self, handler: Step, count: int) -> None:
        """Runs in the middle of another step, whose being optional does not extend to it."""
        if count > _MOST_HANDLINGS:
            message = f"`{handler.statement}` ran {_MOST_HANDLINGS} times, and its element is still there."
            raise CommandError(Code.BLOCKED_INPUT, message, "Make the handler's steps close it.")
        outer, self._excuse = self._excuse, None
        try:
            with self._line(handler) as ended:
                ended.note = "it appeared"
            self._steps(handler.body)
        finally:
            self._excuse = outer

    def _skip(self, steps: list[Step]) -> None:
        for step, _ in walk(steps):
            for each in (step, *step.checks):
                self._note(Ended(self._entries[id(each)], excuse="skipped"))

    @contextmanager
    def _line(self, step: Step) -> Iterator[Ended]:
        """One line of the run. What is asked within it is done in that step's name."""
        ended, began, missed = Ended(self._entries[id(step)]), time.monotonic(), False
        if not self._deadline.remaining_s():
            self._conclude(ended.entry, None)
            raise _HaltError
        try:
            if len(self.result.ended) >= MAX_RUN_STEPS and ended.entry.section != "teardown":
                message = f"The run has had {MAX_RUN_STEPS:,} steps, which is the most."
                raise CommandError(Code.TOO_LARGE, message, "Look for a repeat that does not end.")
            with self._run.serving(ended, may_miss=bool(self._excuse), settles=id(step) in self._settling):
                yield ended
        except StepEndedError:
            missed = is_miss(ended.outcome.output)
        except UnmetError as unmet:
            error = CommandError(Code.EXPECTATION_FAILED, str(unmet), "The run's page has the steps.")
            ended.outcome, missed = replace(Outcome.refused(error), call=ended.outcome.call), True
        except CommandError as fault:
            ended.outcome = Outcome.refused(fault)
        ended.elapsed_ms = round((time.monotonic() - began) * 1000, 1)
        self._end(ended, is_miss=missed)

    def _end(self, ended: Ended, *, is_miss: bool) -> None:
        if self._stop_on_failure and (culprit := self._put_crash_on_its_step(ended)):
            self._conclude(culprit.entry, culprit)
            if self._journal:
                self._journal.note(culprit)
            raise _HaltError
        if is_miss and self._excuse:
            ended.excuse = self._excuse
            self._note(ended)
            raise _MissError
        if self._mend and ended.verdict is Verdict.FAILED and not ended.crashes:
            ended.replacement = self._mend(ended)
            ended.excuse = "retried" if ended.replacement else None
        self._note(ended)
        if ended.verdict is not Verdict.PASSED and not ended.replacement:
            self._conclude(ended.entry, ended)
            is_basis = ended.entry.section in ("setup", "pre")
            if self._stop_on_failure or is_basis or ended.verdict is Verdict.UNDETERMINED:
                raise _HaltError

    def _note(self, ended: Ended) -> None:
        self.result.ended.append(ended)
        if self._journal:
            self._journal.note(ended)

    def _put_crash_on_its_step(self, ended: Ended) -> Ended | None:
        """A crash is often reported by the step after the one that caused it, which then does not count."""
        cause = ended.crashes[0].get("after", {}).get("diagnostic_id") if ended.crashes else None
        call = ended.outcome.call
        if not cause or (isinstance(call, DeviceCall) and call.inputs_sent):
            return None
        for earlier in self.result.ended:
            if earlier.outcome.reply.get("diagnostic_id") == cause:
                told = {"crashes": ended.crashes, "url": ended.url}
                earlier.outcome = replace(earlier.outcome, reply=earlier.outcome.reply | told)
                return earlier
        return None

    def _conclude(self, entry: Entry, ended: Ended | None) -> None:
        """The first failure decides, unless the deadline then cuts the rest short."""
        result, step = self.result, entry.step
        where = f"{entry.title}, {step.place.file}:{step.place.line}: {step.statement}"
        facts = {"part": entry.part, "index": entry.owner or entry.index, **step.place.as_json()}
        has_failed = ended is not None and ended.verdict is Verdict.FAILED
        if result.error and entry.section == "teardown":
            return
        if not has_failed and not self._deadline.remaining_s():
            error = self._interruption(where, ended)
        elif result.error or ended is None:
            return
        else:
            cause = {} if ended.crashes else ended.outcome.error or {}
            code = code_named(cause.get("code", ""))
            if has_failed or code is Code.SESSION_EXPIRED:
                code = FlowCode.TASK_FAILED if has_failed else FlowCode.TASK_CANCELLED
            message = f"{self._flow.label} {'failed' if has_failed else 'could not go on'} at {where}"
            is_told = has_failed and (ended.outcome.output or ended.crashes)
            remediation = _remediation(entry, cause) if is_told else cause["remediation"]
            error = CommandError(code, f"{message}\n{ended.detail}", remediation, cause=cause.get("code"))
        error.message = self._driver.secrets.mask(error.message)
        error.context |= facts
        result.error, result.failure = error, result.failure or ended
        result.verdict = result.failure.verdict if result.failure else Verdict.UNDETERMINED

    def _interruption(self, where: str, ended: Ended | None) -> CommandError:
        error = (ended and ended.outcome.error) or {}
        note = " That step's input may have reached the device." * bool(
            error.get("context", {}).get("input_sent")
        )
        if clock.now() < self._deadline.at:
            message = f"{self._flow.label} was cancelled at {where}"
            return CommandError(FlowCode.TASK_CANCELLED, message, f"Nothing more was sent.{note}")
        return _out_of_time(f"{self._flow.label} ran out of time at {where}", f"Nothing more was sent.{note}")


def _possibly_last(steps: list[Step]) -> Iterator[Step]:
    """The steps with which a run may end: the last one that is sure to run, and all after it."""
    for step, depth in reversed(list(walk(steps))):
        yield step.checks[-1] if step.checks else step
        if not (depth or step.when or step.optional) and (step.requests or step.program):
            return


def _out_of_time(message: str, note: str) -> CommandError:
    remediation = f"{note} Allow more, as with --timeout 5m. A plain number there is milliseconds."
    return CommandError(FlowCode.TASK_TIMEOUT, message, remediation)


@contextmanager
def getting_ready(deadline: Deadline) -> Iterator[None]:
    """A deadline that passes while a session or a trace is being started is the flow's too."""
    try:
        yield
    except CommandError as fault:
        if clock.now() < deadline.at or not fault.code.undetermined:
            raise
        raise _out_of_time("The flow ran out of time before its first step.", "No input was sent.") from None


def _remediation(entry: Entry, cause: dict[str, str]) -> str:
    if entry.part == "pre":
        return "No step was run. Begin on the screen that the flow expects."
    if cause.get("code") in (Code.BLOCKED_INPUT.wire_name, Code.PACKAGE_NOT_FOUND.wire_name):
        return cause["remediation"]
    return "The failure's page has the screen, the steps and the log."
