"""`measure span`."""

import json
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from agentweb.core.calls import Call, Job, Route
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Output, Positional, Problem, RestOnly, Typed, when_present
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from agentweb.core.wording import counted, printable
from devices.control import packages
from devices.fleet import work
from devices.fleet.calls import DeviceCall
from devices.installing.hashes import installed_hashes, installed_paths
from sessions_app.device_setup.boot_on_demand import BOOT_TIMEOUT_MS, boot_for, device_or_worker
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.model import LONGEST_TIMEOUT_MS, Flow
from sessions_app.flows.variables import Variables, pairs
from sessions_app.runs.driver import Driver, driving
from sessions_app.session.artifacts import WorkInput
from sessions_app.session.device_calls import TargetInput
from sessions_app.spans.lines import DEFAULT_PATTERN, SpanPattern
from sessions_app.spans.measuring import ExtraLine, Measuring, Plan
from traces.evidence.chain import build_hash, sha256
from traces.failures.bundles import announce
from traces.models import Measurement, facts_of
from traces.spans.codes import SpanCode
from traces.spans.commands import COLUMNS, MeasurementEntry, Name, markdown_table
from traces.spans.statistics import ms_text

_EXTRA_LINES_SHOWN = 5
_BUNDLE_S = 30.0


class MeasureInput(TargetInput, WorkInput):
    span: Annotated[Name, Positional()]
    """The span's name. Case matters."""
    flows: str | None = None
    """The folder in which the CLI looks for its flow. Without it, the working directory."""
    flow_name: Annotated[str, Field(max_length=1000), RestOnly()] = "flow.ad"
    """Its suffix gives the dialect."""
    flow_text: Annotated[str, RestOnly(), Typed()] = ""
    """The flow that owns the span."""
    reset_name: Annotated[str, Field(max_length=1000), RestOnly()] = "reset.ad"
    reset_text: Annotated[str | None, RestOnly(), Typed()] = None
    """The flow that its `@reset` names."""
    includes: Annotated[dict[str, str], RestOnly(), Typed()] = {}
    """The text of each file that either includes, by its name."""
    runs: Annotated[int, Field(ge=1, le=200)] = 10
    """How many replays are measured, up to 200."""
    app_id: Annotated[str | None, Flags("--package", "-p")] = None
    """The app. Without it, APP_ID, or else the app in front."""
    env: Annotated[list[str] | None, Flags("--env", "-e"), Typed()] = None
    """KEY=VALUE for the flow. It wins over AD_KEY and AD_VAR_KEY in the environment."""
    secrets: Annotated[list[str] | None, Flags("--secret"), Typed()] = None
    """KEY=VALUE, masked wherever it would be stored or printed. A bare KEY is read from the environment."""
    label: Annotated[Name, Field(max_length=100)] | None = None
    """A name for this build, such as its branch, for `measure compare`."""
    pattern: Annotated[str, Field(max_length=1000)] = DEFAULT_PATTERN
    """A regular expression for `TAG: message` that captures the milliseconds. {name} is the span."""
    replay_timeout_ms: Annotated[int, Field(ge=1, le=LONGEST_TIMEOUT_MS)] = 120_000
    """One replay's limit, or exit 124. The CLI also takes it from REPLAY_TIMEOUT_MS."""
    line_timeout_ms: Annotated[int, Field(ge=0, le=600_000)] = 5000
    """How long after a replay its line may come."""
    platform: str = "android"
    """Only android."""
    boot: bool = False
    """With no device ready, first start an emulator, without a window. It is left running."""
    avd: Annotated[str, Field(min_length=1, max_length=255)] | None = None
    """The one to boot, if there are several."""
    boot_timeout_ms: Annotated[int, Field(ge=1, le=3_600_000)] = BOOT_TIMEOUT_MS
    """An emulator that is not ready by then is stopped."""

    def patience_s(self) -> float:
        # The checks before a replay, the replay, and the reset after it each have the limit.
        each_ms = 3 * self.replay_timeout_ms + self.line_timeout_ms + 30_000
        return ((self.runs + 2) * each_ms + self.boot_timeout_ms) / 1000

    def variables(self, route: Route) -> Variables:
        builtins = {"AD_SESSION": route.session_id, "AD_DEVICE": route.serial}
        secret, known = pairs(self.secrets or []), {key: value for key, value in builtins.items() if value}
        return Variables(pairs(self.env or []) | secret, secret.keys(), known)

    def compiled(self, route: Route) -> tuple[Flow, Flow | None]:
        if not self.flow_text:
            message = "The request has no flow, and the server does not look for one."
            raise CommandError(
                Code.INVALID_REQUEST, message, "Send it as `flow_text`, or use the CLI by itself."
            )
        variables = self.variables(route)
        flow = compile_flow(self.flow_name, self.flow_text, variables, self.includes)
        if self.reset_text is not None:
            return flow, compile_flow(self.reset_name, self.reset_text, variables, self.includes)
        if flow.headers.reset:
            message = f"The flow's @reset names {flow.headers.reset[:200]!r}, which was not sent."
            raise CommandError(Code.INVALID_REQUEST, message, "Send its text as `reset_text`.")
        return flow, None

    def method_hash(self) -> str:
        """Without the secret values, since a hash would let them be guessed."""
        variables = self.variables(Route())
        texts = [self.flow_text, self.reset_text or "", *sorted(self.includes.values())]
        used = {
            name: value
            for name, value in variables.values.items()
            if not variables.is_secret(name) and any(f"${{{name}" in text for text in texts)
        }
        lines = [text.splitlines() for text in texts]
        return sha256(json.dumps([lines, used, self.pattern], sort_keys=True).encode())

    async def locate(self, job: Job) -> Route:
        if self.platform.lower() != "android":
            message = f"agentweb drives only Android, not {self.platform[:40]!r}."
            raise CommandError(Code.INVALID_REQUEST, message, "Leave out --platform.")
        if self.app_id is not None:
            packages.check_package_name(self.app_id)
        may_boot = self.boot or self.avd is not None
        return await device_or_worker(super().locate(job), self.serial, may_boot=may_boot)


class Measured(Output):
    status: Literal["done", "error"] = "done"
    verdict: Verdict = Verdict.PASSED
    measurement: MeasurementEntry | None = when_present("Only a whole measurement is stored.")
    samples: list[float] = []
    """In milliseconds. After a stop, those up to it."""
    extra_lines: list[ExtraLine] = []
    """The span's lines that are no sample."""
    notes: list[str] | None = when_present("Warnings about how the flow is written.")
    screen: list[str] | None = when_present("After a stop: what the screen showed.")

    def text(self) -> str:
        samples = ", ".join(map(ms_text, self.samples))
        notes = [f"Note: {note}" for note in self.notes or ()]
        notes += [f"Warning: {self.warning}"] * bool(self.warning)
        if self.error:
            lines = [
                *self.error.lines(),
                *[f"Before the stop, not stored: {samples}"] * bool(samples),
                *notes,
            ]
            lines += ["The screen:", *self.screen] if self.screen else []
            return "\n".join([*lines, f"Verdict: {self.verdict}." + f" See {self.url}" * bool(self.url), ""])
        stored = self.measurement
        assert stored is not None
        on = "the virtual phone, not Android" if stored.virtual else printable(stored.serial)
        where = f"{stored.measurement_id}: build {stored.build()} on {on}. See {self.url}"
        return "\n".join(
            [*markdown_table(COLUMNS, stored.cells()), "", f"Samples: {samples}", *notes, where, ""]
        )


@command(
    "measure span", "/measure/span", where=Where.WORKER, is_check=True, client={"has_no_time_limit": True}
)
def measure(call: Call, args: MeasureInput) -> Measured:
    """Replay the flow that owns a span, and store the durations that the app logs with its build's hash."""
    job, reply = call.job, Measured()
    # A mistake in either should cost no boot.
    args.compiled(job.route)
    pattern = SpanPattern(args.pattern, args.span)
    try:
        with work.tracked(job, args.span, call.deadline) as running:
            if not job.route.device_id:
                boot_for(job, args.avd, args.boot_timeout_ms / 1000, running.report)
            with driving(job) as driver:
                _measure(driver, DeviceCall(job), args, pattern, running, reply)
    except CommandError as fault:
        if reply.status != "error":
            raise
        reply.error = Problem.of(fault)
        reply.verdict = Verdict.FAILED if fault.code.exit_code == 1 else Verdict.UNDETERMINED
    return reply


def _measure(
    driver: Driver,
    device: DeviceCall,
    args: MeasureInput,
    pattern: SpanPattern,
    running: work.Running,
    reply: Measured,
) -> None:
    flow, reset = args.compiled(Route(serial=device.phone.serial, session_id=driver.session.id))
    package = args.app_id or _app_in_front(device)
    app = packages.require_described(device, package)
    paths = installed_paths(device, package)
    build = build_hash(installed_hashes(device, paths))
    driver.session.packages.add(package)
    timeouts_s = args.replay_timeout_ms / 1000, args.line_timeout_ms / 1000
    plan = Plan(args.span, package, flow, reset, pattern, args.runs, *timeouts_s)
    measuring = Measuring(driver, device, plan, running.report)
    reply.notes = flow.notes
    try:
        measuring.run()
        if installed_paths(device, package) != paths:
            message = f"{package} was installed again, so the samples may be of two builds."
            raise CommandError(
                SpanCode.BUILD_CHANGED, message, "Measure again, and install nothing meanwhile."
            )
    except CommandError:
        reply.status = "error"
        _show_screen(driver, device, reply, measuring.failure_url)
        raise
    finally:
        reply.samples, reply.extra_lines = measuring.samples, measuring.extra_lines
        reply.warning = _warning(measuring)
    row = Measurement.objects.create(
        span=args.span,
        label=args.label or "",
        package=package,
        build_hash=build,
        version_code=app.version_code,
        version_name=(app.version_name or "")[:100],
        device=device.phone.device,
        device_facts=facts_of(device.phone.device),
        flow=flow.label,
        method_hash=args.method_hash(),
        samples=measuring.samples,
        extra_lines=[line.model_dump() for line in measuring.extra_lines],
        session_key=driver.session.id,
    )
    announce()
    reply.measurement, reply.url = MeasurementEntry.of(row), row.url


def _app_in_front(device: DeviceCall) -> str:
    package = device.phone.windows(device.deadline).package
    app = packages.describe(device, package) if package else None
    # The launcher is not to be restarted and measured by mistake.
    if app is None or "SYSTEM" in app.flags:
        message = f"No app is named, and {package or 'nothing known'} is in front."
        raise CommandError(Code.TARGET_REQUIRED, message, "Set APP_ID, or give --package.")
    return app.name


def _show_screen(driver: Driver, device: DeviceCall, reply: Measured, failure_url: str | None) -> None:
    """A failed step has made a bundle. For any other stop one is made here, with the log."""
    reply.url = failure_url
    with suppress(CommandError):
        device.deadline.check()
        reply.screen = driver.session.screen_lines_now()
        if not reply.url:
            bundled = driver.submit("artifact bundle", {}, device.deadline.sooner(_BUNDLE_S))
            reply.url = bundled.reply.get("url")


def _warning(measuring: Measuring) -> str | None:
    extra, sentences = measuring.extra_lines, []
    if extra:
        listed = "; ".join(
            f"{ms_text(line.ms)} in {f'run {line.run}' if line.run else 'the warm-up'} ({line.why})"
            for line in extra[:_EXTRA_LINES_SHOWN]
        )
        more = "; …" * (len(extra) > _EXTRA_LINES_SHOWN)
        sentences.append(f"Left out {counted(len(extra), 'more span line')}: {listed}{more}.")
    if early := measuring.early_runs:
        sentences.append(
            f"In {len(early)} of the runs the span began before the replay did, so it may time the reset."
        )
    return " ".join(sentences) or None
