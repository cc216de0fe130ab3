"""What helps with a failed run: its bundle, where it left the last pass, and selectors that match."""

from contextlib import suppress
from typing import Any

from agentweb.core.errors import Code, CommandError
from devices.screen import Screen, Target, parse_target, selector_from_filters
from sessions_app.flows import repairs
from sessions_app.runs.results import Ended, Result
from traces.history import comparison
from traces.masking import Secrets
from traces.models import Step, Trace
from traces.recording.story import last_screen_of, screen_of

_MISSES = (Code.NOT_FOUND.wire_name, Code.AMBIGUOUS_SELECTOR.wire_name)
_LOOKS_FOR_AN_ELEMENT = ("wait exists", "expect exists", "expect state")
_MOST_DIFF_LINES = 20


def findings_of(trace: Trace, result: Result, secrets: Secrets) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if bundle := trace.bundles.order_by("pk").first():
        found["bundle"] = bundle.key
    baseline = comparison.last_passing(trace)
    if baseline and (difference := comparison.first_difference(trace, baseline)):
        found["comparison"] = {
            "baseline": baseline.key,
            "why": difference.why,
            "statement": _statement_of(difference.step, result, secrets),
            "screen_diff": difference.tree_diff()[:_MOST_DIFF_LINES],
        }
    if result.failure:
        # A pattern that was too slow to match is too slow to repair.
        with suppress(CommandError):
            suggested = _repairs(result.failure, result.flow.dialect, baseline)
            found["repairs"] = secrets.mask_json([repair._asdict() for repair in suggested])
    return found


def _statement_of(step: Step | None, result: Result, secrets: Secrets) -> str | None:
    """A statement may be several commands, and its record is that of the last."""
    reached = (
        each for each in result.ended if step and each.recorded and each.recorded.number >= step.number
    )
    return next((secrets.mask(each.entry.step.statement) for each in reached), None)


def _repairs(ended: Ended, dialect: str, baseline: Trace | None) -> list[repairs.Repair]:
    miss = miss_of(ended, baseline)
    return repairs.suggest(ended.entry.step, dialect, *miss) if miss else []


def miss_of(ended: Ended, baseline: Trace | None) -> tuple[Target, Screen, Screen | None] | None:
    """What a step looked for in vain, its screen, and its screen in the last pass."""
    request, recorded = ended.request, ended.recorded
    if not (request and recorded) or ended.crashes or not request.fields.keys() & {"ref", "selector"}:
        return None
    screen = last_screen_of(recorded)
    if not screen or not (ended.outcome.error_code in _MISSES or request.command in _LOOKS_FOR_AN_ELEMENT):
        return None
    ref = request.fields.get("ref")
    target = parse_target(ref) if ref else Target.of(selector_from_filters(request.fields["selector"]))
    alike = [
        step
        for step in (baseline.all_steps().filter(command=recorded.command, error_code="") if baseline else ())
        if all(step.request.get(name) == recorded.request.get(name) for name in ("ref", "selector"))
    ]
    then = alike[min(ended.entry.repeat, len(alike) - 1)] if alike else None
    return target, screen, screen_of(then.tree_files("before") or then.tree_files("after")) if then else None
