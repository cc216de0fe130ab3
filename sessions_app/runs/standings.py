"""How each flow has fared. It counts verdicts as JUnit does: one for a run with all its retries."""

import posixpath
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, Max, OuterRef, Q
from django.urls import reverse

from sessions_app.models import Case, Run, Suite

WORST_FIRST = ("failed", "invalid", "undetermined", "flaky", "skipped", "passed")
# A flow's figures are of this many of its verdicts, the latest.
_RECENT = 20


@dataclass(frozen=True)
class Ending:
    outcome: str
    at: datetime
    run: Run | None = None
    # Where a suite's verdict is not that of a run.
    case: Case | None = None


@dataclass(frozen=True)
class Standing:
    source_name: str
    label: str
    # Oldest first.
    recent: list[Ending]

    @property
    def name(self) -> str:
        return self.label or posixpath.basename(self.source_name)

    @property
    def url(self) -> str:
        return reverse("flow", query={"name": self.label, "file": self.source_name})

    @property
    def description(self) -> str:
        return next((each.run.description for each in self.recent[::-1] if each.run), "")

    @property
    def latest(self) -> Ending:
        return self.recent[-1]

    @property
    def judged(self) -> int:
        return len(self.recent) - self._count("running", "skipped")

    @property
    def passed(self) -> int:
        return self._count("passed", "flaky")

    @property
    def flaky(self) -> int:
        return self._count("flaky")

    @property
    def median_ms(self) -> float | None:
        times = [each.run.elapsed_ms for each in self.recent if each.run and each.run.verdict == "passed"]
        return statistics.median(times) if times else None

    def _count(self, *outcomes: str) -> int:
        return sum(each.outcome in outcomes for each in self.recent)


def known_flows() -> list[tuple[str, str]]:
    """The file and the label of each, the latest first. One that has never begun has no label."""
    unrun = dict(Case.objects.filter(run_key="").values_list("source_name").annotate(Max("suite__ended_at")))
    ran = list(Run.objects.values_list("source_name", "label").annotate(Max("started_at")))
    last = {(source, label): max(at, unrun.get(source, at)) for source, label, at in ran}
    last |= {(source, ""): unrun[source] for source in unrun.keys() - {source for source, _ in last}}
    return sorted(last, key=lambda flow: (last[flow], flow), reverse=True)


def standing_of(source_name: str, label: str) -> Standing | None:
    retries = Run.objects.filter(diagnostic_id=OuterRef("diagnostic_id"), attempt=OuterRef("attempt") + 1)
    last_attempts = Run.objects.filter(~Exists(retries), source_name=source_name, label=label)
    runs = list(last_attempts.defer("plan", "findings", "request").order_by("-pk")[:_RECENT])
    cases = Case.objects.select_related("suite").order_by("-pk")
    # A run can pass and its case not, as when its picture could not be saved.
    overruling = cases.filter(run_key__in=[run.key for run in runs if run.verdict == "passed"])
    overruled = {case.run_key: case for case in overruling.exclude(outcome__in=("passed", "flaky"))}
    endings = [
        Ending(case.outcome if (case := overruled.get(run.key)) else run.outcome, run.started_at, run, case)
        for run in runs
    ]
    # A file that is invalid is so in every variant. A variant's label ends with it in brackets.
    variant = Q(variant__in=["", label.rpartition(" [")[2].removesuffix("]")]) if label else Q()
    unrun = cases.filter(variant, source_name=source_name, run_key="")[:_RECENT]
    endings += [Ending(case.outcome, case.suite.ended_at, case=case) for case in unrun]
    recent = sorted(endings, key=lambda each: each.at)[-_RECENT:]
    return Standing(source_name, label, recent) if recent else None


def with_counts(suites: Iterable[Suite]) -> list[tuple[Suite, list[tuple[str, int]]]]:
    """Each suite, and how many of its cases had each outcome."""
    listed = list(suites)
    counts = Counter(Case.objects.filter(suite__in=listed).values_list("suite", "outcome"))
    return [
        (suite, [(outcome, count) for outcome in WORST_FIRST if (count := counts[suite.pk, outcome])])
        for suite in listed
    ]
