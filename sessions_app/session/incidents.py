"""What deserves a bundle: a crash, an ANR, a failed expectation or a flow's failed step."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agentweb.core.calls import Job
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import CrashReport, Output, quoted
from devices.screen import Listing, Screen, Target, presence
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import SELECTOR_FIELDS
from traces.failures import signatures
from traces.masking import Secrets
from traces.models import Bundle

REF = re.compile(r"(?:^|(?<=\|\|))\s*\^?g(\d{1,9})a(\d{1,9})\s*(?=$|\|\|)")
_MISSES = (
    Code.NOT_FOUND,
    Code.BLOCKED_INPUT,
    Code.ACTION_FAILED,
    Code.TIMEOUT,
    Code.EXPECTATION_FAILED,
    Code.LAUNCH_FAILED,
    Code.PACKAGE_NOT_FOUND,
)


@dataclass(frozen=True)
class Incident:
    bundle: Bundle
    # A bundle that was only asked for has none, and stays out of the inbox.
    signature: str | None


def refs_in(job: Job) -> list[re.Match[str]]:
    return [ref for name in SELECTOR_FIELDS for ref in REF.finditer(str(getattr(job.args, name, "")))]


def of_crash(report: CrashReport, secrets: Secrets) -> Incident:
    crash = report.model_dump(mode="json")
    is_anr = report.kind == "anr"
    bundle = Bundle(
        kind=Bundle.Kind.ANR if is_anr else Bundle.Kind.CRASH,
        title=f"Not responding: {report.summary}" if is_anr else report.summary,
        app=report.package or "",
        crashes=[crash],
    )
    return Incident(bundle, signatures.of_crash(secrets.for_signature(crash)))


@dataclass(frozen=True)
class FlowStep:
    flow: str
    # As it is written, so that neither a variable's value nor a line added above makes a new failure.
    statement: str
    # How many equal statements come before it.
    repeat: int
    # Whether the flow goes on from a miss, as in a condition or an optional step.
    may_miss: bool = False
    # What the flow's handlers wait for.
    triggers: tuple[Target, ...] = ()

    def excuses(self, output: Output) -> bool:
        is_interrupted = output.error is not None and output.error.kind is FlowCode.STEP_INTERRUPTED
        return is_interrupted or (self.may_miss and is_miss(output))

    def give_way(self, screen: Screen) -> None:
        """Raises if one of the flow's handlers is to run first."""
        for number, trigger in enumerate(self.triggers):
            if presence(screen, trigger, {}, ()).found:
                message = f"The step gave way to the flow's handler for {trigger.source}."
                raise CommandError(FlowCode.STEP_INTERRUPTED, message, "It runs again.", handler=number)


def is_miss(output: Output | None) -> bool:
    """Whether the device was not as the command needs it. A crash or a faulty request is no miss."""
    return bool(output and output.error and output.error.kind in _MISSES and not output.crashes)


def of_flow_step(step: FlowStep, app: str) -> Incident:
    bundle = Bundle(kind=Bundle.Kind.CHECK, title=f"{step.flow}: {step.statement}", app=app)
    return Incident(bundle, signatures.of_flow_step(step.flow, step.statement, step.repeat))


def is_failed_expectation(output: Output | None) -> bool:
    return bool(output and output.error and output.error.kind is Code.EXPECTATION_FAILED)


def with_refs_described(target: str, generations: Mapping[int, Listing]) -> str:
    def describe(ref: re.Match[str]) -> str:
        listing = generations.get(int(ref[1]))
        node = listing.node_at(int(ref[2])) if listing else None
        return node.describe() if node else ref[0]

    return REF.sub(describe, target)


def of_check(
    job: Job, output: Output, app: str, generations: Mapping[int, Listing], secrets: Secrets
) -> Incident:
    """Named so that the same check in another session, with other refs, is the same failure."""
    fields = job.args.model_dump(
        exclude={"session_id", "timeout_ms", "files", "baselines"}, exclude_defaults=True
    )
    kept = output.request_as_kept()
    fields = {name: kept.get(name, value) for name, value in fields.items() if value is not False}
    if ref := fields.get("ref"):
        wanted = with_refs_described(ref, generations)
    else:
        named = fields.get("selector") or fields
        is_plain = "selector" not in fields and len(named) == 1
        wanted = " ".join(f"{f'{key}:' * (not is_plain)}{quoted(str(named[key]))}" for key in sorted(named))
    check = secrets.mask(f"{job.command.name} {wanted}".strip())
    signature = signatures.of_check(app, check, Code.EXPECTATION_FAILED.wire_name)
    return Incident(Bundle(kind=Bundle.Kind.CHECK, title=check, app=app), signature)
