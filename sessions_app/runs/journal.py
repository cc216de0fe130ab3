"""Keeps a run: its trace, and its rows as each step ends, for whoever is watching."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db.models import Max
from django.utils import timezone

from agentweb.core import events, tasks
from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.verdicts import Verdict
from sessions_app.flows.errors import FlowCode
from sessions_app.models import Run, RunStep, new_run_id
from sessions_app.runs.driver import TIDYING_S, Driver
from sessions_app.runs.findings import findings_of
from sessions_app.runs.results import Ended, Entry, Result
from sessions_app.session import lifecycle, restoring
from traces.failures import bundles
from traces.history import tracing, verdicts
from traces.models import Step, Trace

# The channel group that hears of every run's start, steps and end.
RUNS_GROUP = "runs"


def announce() -> None:
    events.broadcast(RUNS_GROUP, {"type": "runs.changed"})


def _storable(driver: Driver, text: str) -> str:
    return driver.secrets.mask(text).replace("\0", "")


def _plan_of(driver: Driver, entries: list[Entry]) -> list[dict[str, object]]:
    mask = partial(_storable, driver)
    return [
        {"part": each.part, "index": each.index, "statement": mask(each.step.statement)}
        | {"source": mask(each.step.place.file), "line": each.step.place.line}
        | {"depth": each.depth, "section": each.section, "kind": each.step.kind}
        for each in entries
    ]


class Journal:
    def __init__(self, driver: Driver, run: Run, entries: list[Entry]) -> None:
        self._driver, self._run, self._entries = driver, run, entries
        self._masked_at = driver.secrets.version

    def note(self, ended: Ended) -> None:
        """Noting a step again corrects it, as when its crash comes later."""
        # Text becomes a secret as it enters a password field, and other statements may repeat it.
        if self._masked_at != self._driver.secrets.version:
            self._masked_at = self._driver.secrets.version
            Run.objects.filter(pk=self._run.pk).update(plan=_plan_of(self._driver, self._entries))
        row = RunStep(
            pk=ended.row,
            run=self._run,
            position=ended.entry.position,
            verdict=ended.state,
            elapsed_ms=ended.elapsed_ms,
            detail=_storable(self._driver, ended.detail)[:2000],
            place=self._run.trace.place_of(ended.recorded.number) if ended.recorded else None,
        )
        row.save()
        ended.row = row.pk
        announce()


@contextmanager
def journal_of(
    driver: Driver, result: Result, entries: list[Entry], deadline: Deadline, key: str | None, attempt: int
) -> Iterator[Journal]:
    if key and Run.objects.filter(key=key).exists():
        raise CommandError(Code.INVALID_REQUEST, f"There is already a run {key}.", "Leave out run_id.")
    recorder = driver.session.recorder

    def warn(warning: str) -> None:
        result.warning = f"{result.warning or ''} {warning}".lstrip()

    try:
        with restoring.after_flow(driver.phone, driver.session.id, warn), tracing.set_aside(recorder):
            started = driver.require("trace start", {"label": result.flow.label}, deadline)
            trace = Trace.objects.get(key=started["trace_id"])
            result.warning = started.get("warning")
            try:
                result.run = _open(driver, result, entries, trace, key or new_run_id(), attempt)
                yield Journal(driver, result.run, entries)
            finally:
                _stop_trace(driver, trace, result)
                if result.run:
                    _close(driver, result.run, result)
    finally:
        with suppress(CommandError):
            tracing.ensure_following(recorder, driver.phone, Deadline.after(TIDYING_S))


def _open(driver: Driver, result: Result, entries: list[Entry], trace: Trace, key: str, attempt: int) -> Run:
    mask = partial(_storable, driver)
    run = Run.objects.create(
        key=key,
        trace=trace,
        label=trace.label,
        source_name=mask(result.flow.file),
        description=mask(result.flow.description)[:2000],
        actor_id=driver.job.caller.user_id,
        diagnostic_id=driver.job.diagnostic_id,
        attempt=attempt,
        owns_session=driver.owns_session,
        plan=_plan_of(driver, entries),
    )
    announce()
    return run


def _stop_trace(driver: Driver, trace: Trace, result: Result) -> None:
    recorder = driver.session.recorder
    if recorder.started == trace:
        driver.submit("trace stop", {}, Deadline.after(TIDYING_S))
    if recorder.started == trace:
        tracing.stop(recorder)
    trace.refresh_from_db()
    crash = trace.all_steps().filter(crashed=True).first()
    if crash and result.verdict is Verdict.PASSED:
        message = f"{trace.label} failed: the app crashed during the run.\n{crash.headline}"
        result.verdict = Verdict.FAILED
        result.error = CommandError(FlowCode.TASK_FAILED, message, "The failure's page has the stack.")
        driver.unheard = [seen for seen in driver.unheard if seen.step != crash]
    if result.verdict is Verdict.PASSED and verdicts.lacks_steps(trace):
        message = f"{trace.label} ran to its end, but some of its steps are not recorded."
        result.verdict = Verdict.UNDETERMINED
        result.error = CommandError(Code.SERVICE_UNAVAILABLE, message, "Run it again when `health` is ok.")
    # Its steps may all have worked although the flow was cut short.
    trace.verdict = result.verdict
    trace.save(update_fields=["verdict"])
    bundles.announce()


def _close(driver: Driver, run: Run, result: Result) -> None:
    run.verdict, run.elapsed_ms = result.verdict, result.elapsed_ms
    try:
        if result.error:
            run.error_code, run.message = result.error.code.wire_name, _storable(driver, result.error.message)
        if result.verdict is Verdict.FAILED:
            run.findings = findings_of(run.trace, result, driver.secrets)
    finally:
        run.save(update_fields=["verdict", "elapsed_ms", "error_code", "message", "findings"])
        announce()


def finish_interrupted(worker_name: str) -> None:
    """Its runs that no command of this process is playing, as after a restart or a database outage."""
    unfinished = Run.objects.filter(verdict="", trace__device__worker__name=worker_name)
    for run in unfinished.select_related("trace"):
        # Asked again, since it may have ended in order after it was listed.
        if (
            tasks.runner.is_running(run.diagnostic_id)
            or Run.objects.filter(pk=run.pk).exclude(verdict="").exists()
        ):
            continue
        last = Step.objects.filter(trace_id=run.trace.root_id).aggregate(last=Max("number"))["last"] or 0
        same_trace = Trace.objects.filter(pk=run.trace_id)
        same_trace.filter(stopped_at=None).update(stopped_at=timezone.now(), last_number=last)
        same_trace.update(verdict=Verdict.UNDETERMINED)
        run.verdict, run.error_code = Verdict.UNDETERMINED, FlowCode.TASK_CANCELLED.wire_name
        run.message = "The server stopped during this run."
        run.save(update_fields=["verdict", "error_code", "message"])
        if run.owns_session:
            lifecycle.close_session(run.trace.session_key)
