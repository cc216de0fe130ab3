"""What a trace's steps make of it."""

from django.db.models import Q

from agentweb.core.table import COMMANDS
from agentweb.core.verdicts import ExitCode, Verdict
from agentweb.core.wording import counted
from traces.models import Step, Trace
from traces.recording.story import step_outcome

FAILED_STEP = Q(crashed=True) | Q(exit_code__in=[ExitCode.FAILED, ExitCode.USAGE])


def is_refusal(step: Step) -> bool:
    """It was turned down before anything reached the device, so it says nothing about the app."""
    if step.crashed or step.exit_code not in (ExitCode.FAILED, ExitCode.USAGE) or step.is_check:
        return False
    if step.command in COMMANDS and not step.changes_device:
        return True
    error = step.reply.get("error") if isinstance(step.reply, dict) else None
    context = error.get("context") if isinstance(error, dict) else None
    return isinstance(context, dict) and context.get("input_sent") is False


def state_of(step: Step) -> str:
    return "refused" if is_refusal(step) else step_outcome(step)


def verdict_of(trace: Trace) -> Verdict:
    """A refusal does not count against it if a check passed afterwards."""
    steps = trace.all_steps()
    # A flow can fail or be cut short between its commands, and then no step says so.
    runs = Trace.objects.filter(parent_id=trace.root_id, pk__gt=trace.pk, run__isnull=False)
    of_runs = set(runs.values_list("verdict", flat=True))
    if Verdict.FAILED in of_runs:
        return Verdict.FAILED
    if failed := list(steps.filter(FAILED_STEP)):
        later = steps.filter(number__gt=failed[-1].number, exit_code=ExitCode.DONE, error_code="").exclude(
            command="wait idle"
        )
        if not all(map(is_refusal, failed)) or not any(step.is_check for step in later.only("command")):
            return Verdict.FAILED
    is_unsure = Verdict.UNDETERMINED in of_runs or steps.filter(exit_code=ExitCode.UNDETERMINED).exists()
    # One that is still active may yet fail, or have crashed the app with its last step.
    is_whole = trace.stopped_at and steps.exists() and not lacks_steps(trace)
    return Verdict.UNDETERMINED if is_unsure or not is_whole else Verdict.PASSED


def lacks_steps(trace: Trace) -> bool:
    return trace.last_number is not None and trace.all_steps().count() < trace.place_of(trace.last_number)


def refusals_of(trace: Trace) -> list[int]:
    """The places of its refused steps."""
    return [trace.place_of(step.number) for step in trace.all_steps().filter(FAILED_STEP) if is_refusal(step)]


def with_refusals(verdict: str, count: int) -> str:
    return f"{verdict}, with {counted(count, 'refusal')}" if verdict and count else verdict
