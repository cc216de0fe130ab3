"""Runs a compiled flow, a command at a time, so that others get their turn on the device between them."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from agentweb.core import clock
from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError, code_named
from agentweb.core.table import COMMANDS
from agentweb.core.verdicts import Verdict
from devices.fleet.calls import DeviceCall
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import Flow, Request
from sessions_app.runs.driver import Driver
from sessions_app.runs.journal import Journal, journal_of
from sessions_app.runs.results import Ended, Entry, Result, entries_of
from sessions_app.session.incidents import FlowStep
from sessions_app.session.submitting import Outcome

WHOLE = ("pre", "body", "post")
_TYPING = ("action set-text", "action type")
_NOTHING_TO_DO = Outcome(0, {"status": "done"})


def play(
    driver: Driver,
    flow: Flow,
    deadline: Deadline,
    *,
    traced: bool = True,
    parts: Collection[str] = WHOLE,
    stop_on_failure: bool = True,
    run_id: str | None = None,
    attempt: int = 1,
) -> Result:
    """A step's failure is in the result. This raises only if the run could not begin."""
    for secret in flow.secrets:
        driver.session.recorder.secrets.add(secret)
    entries = [
        entry for entry in entries_of(flow) if (entry.part if entry.part in WHOLE else "body") in parts
    ]
    playing = _Playing(driver, flow, deadline, stop_on_failure)
    if not traced:
        playing.play(entries, None)
        return playing.result
    with (
        getting_ready(deadline),
        journal_of(driver, playing.result, entries, deadline, run_id, attempt) as journal,
    ):
        playing.play(entries, journal)
    return playing.result


class _Playing:
    def __init__(self, driver: Driver, flow: Flow, deadline: Deadline, stop_on_failure: bool) -> None:
        self._driver, self._flow, self._deadline = driver, flow, deadline
        self._stop_on_failure = stop_on_failure
        self.result = Result(flow)

    def play(self, entries: list[Entry], journal: Journal | None) -> None:
        began = time.monotonic()
        final = next((entry for entry in reversed(entries) if entry.step.requests), None)
        failed_step = 0
        for entry in entries:
            if entry.part == "check" and entry.owner == failed_step:
                continue
            if not self._deadline.remaining_s():
                self._conclude(entry, None)
                break
            # Nothing looks after the last action, so it waits for its own effect, which may be a crash.
            ended = self._run(entry, settles=entry is final and journal is not None)
            if self._stop_on_failure and (culprit := self._put_crash_on_its_step(ended)):
                self._conclude(culprit.entry, culprit)
                if journal:
                    journal.correct(culprit)
                break
            self.result.ended.append(ended)
            if journal:
                journal.note(ended)
            if ended.verdict is not Verdict.PASSED:
                self._conclude(entry, ended)
                failed_step = entry.index if entry.part == "step" else entry.owner
                if self._stop_on_failure or entry.part == "pre" or ended.verdict is Verdict.UNDETERMINED:
                    break
        if self.result.error is None:
            self.result.verdict = Verdict.PASSED
        self.result.elapsed_ms = round((time.monotonic() - began) * 1000, 1)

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

    def _run(self, entry: Entry, *, settles: bool) -> Ended:
        about = FlowStep(self._flow.label, entry.step.statement, entry.repeat)
        began, ended = time.monotonic(), Ended(entry, None, _NOTHING_TO_DO, 0)
        for request in entry.step.requests:
            fields = self._fields_of(request, settles=settles and request is entry.step.requests[-1])
            ended.request = request
            ended.outcome = self._driver.submit(request.command, fields, self._deadline, about)
            if ended.outcome.error_code == Code.SESSION_EXPIRED.wire_name:
                # Somebody stopped the session, which says nothing about the app.
                ended.outcome = replace(ended.outcome, exit_code=FlowCode.TASK_CANCELLED.exit_code)
            if ended.verdict is not Verdict.PASSED:
                break
        ended.elapsed_ms = round((time.monotonic() - began) * 1000, 1)
        return ended

    def _fields_of(self, request: Request, *, settles: bool) -> dict[str, object]:
        fields = dict(request.fields)
        if request.command in _TYPING and any(secret in fields["text"] for secret in self._flow.secrets):
            fields["secret"] = True
        if settles and "settle" in COMMANDS[request.command].input_type.model_fields:
            fields.setdefault("settle", True)
        return fields

    def _conclude(self, entry: Entry, ended: Ended | None) -> None:
        """The first failure decides, unless the deadline then cuts the rest short."""
        result, step = self.result, entry.step
        where = f"{entry.title}, {step.place.file}:{step.place.line}: {step.statement}"
        facts = {"part": entry.part, "index": entry.owner or entry.index, **step.place.as_json()}
        has_failed = ended is not None and ended.verdict is Verdict.FAILED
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
            remediation = _remediation(entry, cause) if has_failed else cause["remediation"]
            error = CommandError(code, f"{message}\n{ended.detail}", remediation, cause=cause.get("code"))
        error.message = self._driver.session.recorder.secrets.mask(error.message)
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
