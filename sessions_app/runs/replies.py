"""A run's reply, in android-emu-agent's shape and with more."""

from collections.abc import Iterator
from typing import Any, Literal

from agentweb.core.schema import CrashReport, ErrorReply, Output, Problem, when_present
from agentweb.core.table import Command
from agentweb.core.verdicts import Verdict
from sessions_app.flows import reports
from sessions_app.flows.model import Step
from sessions_app.runs.results import Ended, Result
from traces.masking import Secrets
from traces.models import Bundle

Json = dict[str, Any]

_READS = ("ui get", "ui find", "app current", "action keyboard status")
_MOST_WARNINGS = 10
_KEY_OF_PART = {part: part for part in ("setup", "pre", "post", "teardown")} | {
    "step": "steps",
    "final": "verifiers",
}


class Ran(Output):
    status: Literal["done", "failed"]
    passed: bool
    verdict: Verdict
    flaky: bool
    """It passed, but only on a retry."""
    task: Json
    label: str
    """What its runs, traces and failures are filed under."""
    source_name: str
    run_id: str
    trace_id: str
    session_id: str
    serial: str
    elapsed_ms: float
    stop_on_failure: bool
    step_count: int
    """How many steps were attempted."""
    setup: list[Json] | None = when_present("The steps of its setup.")
    pre: list[Json]
    steps: list[Json]
    """In the order in which they ran. A `verdict` here may also be skipped or retried."""
    verifiers: list[Json]
    post: list[Json]
    teardown: list[Json] | None = when_present("The steps of its teardown.")
    failure: Json | None
    """The first step or check that did not pass, with the link to its bundle."""
    repairs: list[Json] | None = when_present("Selectors that would match. None has been applied.")
    comparison: Json | None = when_present("Where this run left the flow's last pass.")
    earlier_attempts: list[Json] | None = when_present("How each attempt before this one failed.")
    mended: list[Json] | None = when_present(
        "With `repair`: each selector that it went on past, and its place."
    )
    build: Json | None = when_present("With `apk`: its package, version and SHA-256.")
    compiled_task: Json | None = when_present("For a script: the JSON task that it stands for.")

    def text(self) -> str:
        return "\n".join(reports.run_lines(self.model_dump(mode="json"))) + "\n"

    def http_status(self) -> int:
        return 200


def reply_to(attempts: list[Result], secrets: Secrets, *, stop_on_failure: bool, notes: list[str]) -> Ran:
    *earlier, result = attempts
    flow, run = result.flow, result.run
    assert run is not None
    parts = _parts(result)
    compared, bundle = run.findings.get("comparison"), run.findings.get("bundle")
    link = Bundle(key=bundle).url if bundle else result.url
    warnings = [*flow.notes, *notes, *filter(None, [result.warning]), *dict.fromkeys(_warnings(result))]
    # What a run prints ends up in a CI log, so unlike a single command it shows its caller no secret.
    shown = _masked(
        {
            "task": flow.plan()["task"],
            "failure": result.failure and _failure(result.failure, result) | {"url": link},
            "compiled_task": None if flow.dialect == "json" else flow.as_task(),
            "warning": " ".join(warnings[:_MOST_WARNINGS]) or None,
            **parts,
        },
        secrets,
    )
    if link and not result.failure:
        shown["failure"] = {"kind": "crash", "url": link}
    return Ran(
        **shown,
        status="done" if result.verdict is Verdict.PASSED else "failed",
        passed=result.verdict is Verdict.PASSED,
        verdict=result.verdict,
        flaky=run.outcome == "flaky",
        label=run.label,
        source_name=flow.file,
        run_id=run.key,
        trace_id=run.trace.key,
        session_id=run.trace.session_key,
        serial=run.trace.device_facts["serial"],
        elapsed_ms=result.elapsed_ms,
        stop_on_failure=stop_on_failure,
        step_count=sum(step["verdict"] != "skipped" for step in parts["steps"]),
        repairs=run.findings.get("repairs"),
        comparison=compared and compared | {"url": f"{run.trace.url}compare/{compared['baseline']}/"},
        earlier_attempts=[
            {"run_id": each.run.key, "code": each.run.error_code, "message": each.run.message}
            | {"url": each.url or each.run.url}
            for each in earlier
            if each.run
        ],
        error=Problem.of(result.error) if result.error else None,
        crashes=[
            CrashReport(**secrets.past.mask_json(crash)) for ended in result.ended for crash in ended.crashes
        ],
        url=run.url,
    )


def _parts(result: Result) -> dict[str, list[Json]]:
    parts: dict[str, list[Json]] = {key: [] for key in _KEY_OF_PART.values()}
    for ended in result.ended:
        entry, told = ended.entry, _told(ended)
        listed = parts[_KEY_OF_PART[entry.section]]
        if entry.part == "check":
            step = next(step for step in reversed(listed) if step["index"] == entry.owner)
            step["verifiers"].append(check := told | {"scope": "step"})
            if not (check["passed"] or ended.excuse):
                step |= {"passed": False, "verdict": check["verdict"], "failed_verifier": check}
        elif entry.part in ("pre", "final", "post"):
            listed.append(told | {"scope": "task" if entry.part == "final" else entry.part})
        else:
            listed.append(told | {"kind": entry.step.kind, "verifiers": [], "failed_verifier": None})
    return parts


def _told(ended: Ended) -> Json:
    step, call, output = ended.entry.step, ended.outcome.call, ended.outcome.output
    told: Json = {
        "index": ended.entry.index,
        "name": step.name,
        "operation": step.operation,
        "statement": step.statement,
        "depth": ended.entry.depth,
        "passed": ended.state == "passed",
        "verdict": ended.state,
        "detail": ended.detail,
        "elapsed_ms": ended.elapsed_ms,
        **step.place.as_json(),
        "response": ended.outcome.reply,
    }
    if ended.save_as:
        told["save_as"] = ended.save_as
    if call and output and not isinstance(output, ErrorReply) and _is_asked_for(step, call.job.command):
        told["output"] = output.lines()
    return told


def _is_asked_for(step: Step, command: Command) -> bool:
    """What a command that only reads answers is why it is in the flow, so the text of a run shows it."""
    if step.kind != "command":
        return command.name in _READS and not step.program
    return not (command.changes_device or command.is_check or command.name == "wait time")


def _failure(ended: Ended, result: Result) -> Json:
    told, entry = _told(ended), ended.entry
    if entry.part != "check":
        return told | {"kind": {"final": "verifier"}.get(entry.part, entry.part)}
    entries = (each.entry for each in result.ended)
    step = next(each.step for each in entries if (each.part, each.index) == (entry.section, entry.owner))
    named = {"index": entry.owner, "name": step.name, "operation": step.operation}
    return told | named | {"kind": "verifier", "verifier": told | {"scope": "step"}}


def _warnings(result: Result) -> Iterator[str]:
    for ended in result.ended:
        place, reply = ended.entry.step.place, ended.outcome.reply
        where = f"{place.file}:{place.line}:"
        # That a password cannot be read back is so in every run, and is left to the step's own reply.
        if reply.get("warning") and reply.get("text_result") != "unverifiable":
            yield f"{where} {reply['warning']}"
        if ended.excuse == "skipped" and reply.get("error", {}).get("context", {}).get("input_sent"):
            yield f"{where} This optional step sent input, and then failed. {ended.detail}"
        elif ended.entry.section == "teardown" and ended.state == "failed" and ended is not result.failure:
            yield f"{where} The teardown failed too. {ended.detail}"


def _masked(value: Any, secrets: Secrets) -> Any:
    if not secrets:
        return value
    if isinstance(value, dict):
        ours = ("status", "verdict", "kind", "operation", "scope", "code", "file", "url")
        return {key: item if key in ours else _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    return secrets.without_secrets(value) if isinstance(value, str) else value
