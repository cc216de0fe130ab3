"""`measure list` and `measure compare`."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr

from agentweb.core.calls import Call
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Model, Output, Positional, Problem, when_present
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from agentweb.core.wording import printable
from traces.models import Measurement
from traces.spans import comparison
from traces.spans.codes import SpanCode
from traces.spans.comparison import Comparison, Finding
from traces.spans.statistics import CONFIDENCE, ms_text, summarise

COLUMNS = ("Runs", "Avg", "Min", "Max", "Median", "p95")
# No database stores a NUL, and no log line holds a control character.
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]


class MeasurementEntry(Model):
    measurement_id: str
    span: str
    label: str
    package: str
    build_hash: str
    version_code: int | None
    version_name: str
    serial: str
    virtual: bool
    """It was made on agentweb's virtual phone, not Android."""
    flow: str
    runs: int
    avg_ms: float
    min_ms: float
    max_ms: float
    median_ms: float
    p95_ms: float
    samples: list[float]
    """In milliseconds, in the order of the runs."""
    created_at: datetime

    @classmethod
    def of(cls, row: Measurement) -> Self:
        device = {"serial": row.device_facts["serial"], "virtual": row.device_facts["is_virtual"]}
        return cls.model_validate(
            {**vars(row), **asdict(summarise(row.samples)), **device, "measurement_id": row.key}
        )

    def cells(self) -> list[str]:
        return [
            str(self.runs),
            *map(ms_text, (self.avg_ms, self.min_ms, self.max_ms, self.median_ms, self.p95_ms)),
        ]

    def build(self) -> str:
        return printable(f"{self.label} {self.build_hash[:12]}".lstrip())


def markdown_table(*rows: list[str] | tuple[str, ...]) -> list[str]:
    head, *body = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    return [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)]


class ListInput(Input):
    span: Annotated[Name | None, Positional()] = None
    """Only those of this span."""
    limit: Annotated[int, Field(ge=1, le=500)] = 20
    """How many, from the newest."""


class MeasurementList(Output):
    measurements: list[MeasurementEntry]

    def lines(self) -> list[str]:
        return [
            f"{each.measurement_id}  {printable(each.span)}  {each.build()}  "
            f"median {ms_text(each.median_ms)} of {each.runs}"
            for each in self.measurements
        ] or ["Nothing has been measured yet."]


@command("measure list", "/measure/list", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_measurements(call: Call, args: ListInput) -> MeasurementList:
    """List the stored measurements, the newest first."""
    rows = comparison.newest_first(args.span)
    return MeasurementList(measurements=[MeasurementEntry.of(row) for row in rows[: args.limit]])


class CompareInput(Input):
    baseline: Annotated[Name | None, Positional()] = None
    """A measurement's id or link, a label, or a build's hash. Without it, the build before."""
    candidate: Annotated[Name | None, Positional()] = None
    """Likewise. Without it, the latest measurement."""
    span: Name | None = None
    """The span, where a label or a build has several."""
    fail_if_slower: Annotated[float, Field(ge=0, le=10_000)] | None = None
    """Exit 1 if the whole interval lies above this percentage of the baseline's median."""


class ComparedSpans(Output):
    status: Literal["done", "error"] = "done"
    span: str
    baseline: MeasurementEntry
    candidate: MeasurementEntry
    finding: Finding
    """faster, slower, noise or too-few."""
    shift_ms: float
    """How much longer the candidate takes."""
    shift_percent: float | None
    interval_ms: tuple[float, float] | None
    confidence: float = CONFIDENCE
    verdict: Verdict | None = when_present("With `fail_if_slower`.")

    _conclusion: str = PrivateAttr(default="")

    def text(self) -> str:
        rows = (("Baseline", self.baseline), ("Candidate", self.candidate))
        table = markdown_table(
            (printable(self.span), "Build", *COLUMNS),
            *([name, row.build(), *row.cells()] for name, row in rows),
        )
        lines = [*table, "", self._conclusion, *(self.error.lines() if self.error else ())]
        return "\n".join([*lines, *[f"Warning: {self.warning}"] * bool(self.warning), f"See {self.url}", ""])


@command("measure compare", "/measure/compare", method="GET", where=Where.WEB, role=Role.VIEWER)
def compare(call: Call, args: CompareInput) -> ComparedSpans:
    """Set two builds' measurements of a span side by side, and say whether the difference is noise."""
    found = comparison.choose(args.baseline, args.candidate, args.span)
    reply = ComparedSpans(
        span=found.candidate.span,
        baseline=MeasurementEntry.of(found.baseline),
        candidate=MeasurementEntry.of(found.candidate),
        finding=found.finding,
        shift_ms=found.shift.ms,
        shift_percent=found.percent,
        interval_ms=found.shift.interval_ms,
        warning=" ".join(found.cautions()) or None,
        url=f"{found.candidate.url}?baseline={found.baseline.key}",
    )
    reply._conclusion = f"{found.headline()}. {found.explanation()}"
    if args.fail_if_slower is not None:
        reply.verdict = Verdict.PASSED
        if fault := _objection(found, args.fail_if_slower):
            reply.status, reply.error = "error", Problem.of(fault)
            reply.verdict = Verdict.UNDETERMINED if fault.code.undetermined else Verdict.FAILED
    return reply


def _objection(found: Comparison, allowed_percent: float) -> CommandError | None:
    if found.shift.interval_ms is None or found.confounders():
        why = " ".join(found.confounders()) or found.explanation()
        remediation = "Measure both builds on one device, with one flow and at least 4 runs."
        return CommandError(SpanCode.NOT_COMPARABLE, f"The builds cannot be judged. {why}", remediation)
    allowed_ms = found.baseline_median_ms * allowed_percent / 100
    if (least := found.shift.interval_ms[0]) <= allowed_ms:
        return None
    return CommandError(
        SpanCode.SLOWER,
        f"It is at least {ms_text(least)} slower, and {allowed_percent:g}% allows {ms_text(allowed_ms)}.",
        "Measure the baseline again to rule out a change in the device, such as heat.",
    )
