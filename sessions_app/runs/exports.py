"""Gathers what a report shows of a run: its statements, each with what its commands recorded."""

from typing import Any

from sessions_app.models import Run
from sessions_app.runs import history
from traces.history import markdown
from traces.history.exports import Gatherer, builds_of
from traces.recording.story import Story
from traces.report.model import Failure, Journey, Step, outcome_of


def journey_of(run: Run) -> Journey:
    story = Story.of(run.trace)
    gatherer, steps, failures, done = Gatherer(story), [], [], 0
    bundles = {bundle.step_id: bundle for bundle in story.bundles[::-1] if bundle.kind != "requested"}
    for index, line in enumerate(history.progress_of(run)):
        last = line.get("place") or 0
        recorded = [step for step in story.steps if done < story.place_of(step) <= last]
        done, shown = max(done, last), _line(line)
        steps.append(gatherer.fill(shown, recorded, in_full=shown.went_wrong))
        if shown.went_wrong and run.verdict != "passed" and line["kind"] != "block":
            cause = next(
                (step for step in recorded if step.pk in bundles), recorded[-1] if recorded else None
            )
            failure = gatherer.failure(cause, bundles.get(cause.pk)) if cause else Failure(title="")
            failure.title, failure.cause, failure.step = f"{shown.source}: {shown.title}", shown.detail, index
            failures.append(failure)
    if run.message and not failures:
        bundle = next(iter(bundles.values()), None)
        failures = [gatherer.failure(bundle.step, bundle) if bundle else Failure(title="")]
    if failures:
        _add_findings(failures[0], run)
    return Journey(
        name=run.label,
        outcome=outcome_of(run.verdict),
        source=run.source_name,
        device=markdown.device_line(run.trace.device_facts),
        builds=builds_of(story),
        elapsed_ms=run.elapsed_ms,
        steps=steps,
        failures=failures,
    )


def _line(line: dict[str, Any]) -> Step:
    return Step(
        number=str(line["index"]) if line["part"] == line["section"] == "step" else "",
        title=line["statement"],
        state=line["state"],
        detail=line.get("detail", ""),
        source=f"{line['source']}:{line['line']}",
        depth=line["depth"] + (line["part"] == "check"),
        elapsed_ms=line.get("elapsed_ms"),
    )


def _add_findings(failure: Failure, run: Run) -> None:
    title, cause = run.stopping_point, run.message.partition("\n")[2]
    failure.title, failure.cause = title[:1].upper() + title[1:], cause or failure.cause
    failure.code = run.error_code
    failure.notes += [
        f"Repair, not applied: {repair['selector']} is {repair['element']}; {repair['why']}."
        for repair in run.findings.get("repairs", ())
    ]
    if compared := run.findings.get("comparison"):
        where = f" at `{compared['statement']}`" if compared["statement"] else ""
        failure.notes.append(f"It left the last pass{where}. {compared['why']}")
        failure.changes = compared["screen_diff"]
