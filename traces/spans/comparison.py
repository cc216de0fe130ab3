"""Finds two measurements, and says whether their difference is more than noise."""

import re
from dataclasses import dataclass
from typing import Literal

from django.db.models import Q, QuerySet

from agentweb.core.errors import CommandError
from agentweb.core.wording import printable
from traces.models import Measurement
from traces.spans.codes import SpanCode
from traces.spans.statistics import Shift, ms_text, shift_between, summarise

Finding = Literal["faster", "slower", "noise", "too-few"]

_KEY = re.compile(r"(?:^|/)(m-[0-9a-f]{10})/?(?:[?#].*)?$")
_HASH_START = re.compile(r"(?:sha256:)?([0-9a-f]{6,64})")
_SAME_DEVICE = ("model", "sdk", "is_emulator", "is_virtual")


@dataclass(frozen=True)
class Comparison:
    baseline: Measurement
    candidate: Measurement
    shift: Shift

    @classmethod
    def of(cls, baseline: Measurement, candidate: Measurement) -> "Comparison":
        if baseline.span != candidate.span:
            message = f"{baseline.key} is of {baseline.span!r}, and {candidate.key} of {candidate.span!r}."
            raise _not_found(message)
        return cls(baseline, candidate, shift_between(baseline.samples, candidate.samples))

    @property
    def finding(self) -> Finding:
        if self.shift.interval_ms is None:
            return "too-few"
        low, high = self.shift.interval_ms
        return "slower" if low > 0 else "faster" if high < 0 else "noise"

    @property
    def baseline_median_ms(self) -> float:
        return summarise(self.baseline.samples).median_ms

    @property
    def percent(self) -> float | None:
        base = self.baseline_median_ms
        return round(100 * self.shift.ms / base, 1) if base else None

    def headline(self) -> str:
        if self.finding in ("noise", "too-few"):
            return "The difference is noise" if self.finding == "noise" else "Too few samples to tell"
        share = "" if self.percent is None else f" ({abs(self.percent):g}%)"
        new, old = build_name(self.candidate), build_name(self.baseline)
        if new == old:
            new, old = "The candidate", "the baseline"
        return f"{new} is {self.finding} than {old} by {ms_text(abs(self.shift.ms))}{share}"

    def explanation(self) -> str:
        if self.shift.interval_ms is None:
            return "A 95% interval needs 4 runs of each."
        low, high = (ms_text(end, "+") for end in self.shift.interval_ms)
        zero = "includes zero. More runs would narrow it" if self.finding == "noise" else "excludes zero"
        return f"The shift is {ms_text(self.shift.ms, '+')}, and its 95% interval of {low} to {high} {zero}."

    def confounders(self) -> list[str]:
        """What differs besides the build."""
        old, new = self.baseline, self.candidate
        differences = {
            "They ran on different devices.": _device_of(old) != _device_of(new),
            "The flow, its parameters or the log pattern differ.": old.method_hash != new.method_hash,
        }
        return [sentence for sentence, differs in differences.items() if differs]

    def cautions(self) -> list[str]:
        old, new = self.baseline, self.candidate
        is_same_build = old.build_hash == new.build_hash
        is_virtual = old.device_facts["is_virtual"] or new.device_facts["is_virtual"]
        others = {
            "They are different apps.": old.package != new.package,
            "Both are the same build, so the APK does not explain a difference.": is_same_build,
            "The virtual phone's durations say nothing about Android.": is_virtual,
        }
        return self.confounders() + [sentence for sentence, applies in others.items() if applies]


def _device_of(row: Measurement) -> tuple[object, ...]:
    """An emulator's serial is only its port."""
    facts = row.device_facts
    return (*(facts[name] for name in _SAME_DEVICE), None if facts["is_emulator"] else facts["serial"])


def build_name(row: Measurement) -> str:
    version = f"{row.version_name} ({row.version_code})".lstrip()
    return printable(row.label or version)


def usual_baseline(candidate: Measurement) -> Measurement | None:
    """The last earlier one of another build or label, and if possible of the same device and flow."""
    earlier = Measurement.objects.filter(span=candidate.span, package=candidate.package, pk__lt=candidate.pk)
    # One APK can run different code, as with an over-the-air bundle or a feature flag.
    others = earlier.exclude(build_hash=candidate.build_hash, label=candidate.label).order_by("-pk")
    return (
        others.filter(device_id=candidate.device_id, method_hash=candidate.method_hash).first()
        or others.first()
    )


def newest_first(span: str | None) -> QuerySet[Measurement]:
    rows = Measurement.objects.order_by("-pk")
    return rows if span is None else rows.filter(span=span)


def choose(baseline: str | None, candidate: str | None, span: str | None) -> Comparison:
    named = {name: _fitting(name, span) for name in (baseline, candidate) if name is not None}
    if span is None and named:
        span = _only_span(list(named.values()))
    old, new = (
        next((row for row in named[name] if row.span == span), named[name][0]) if name in named else None
        for name in (baseline, candidate)
    )
    new = new or newest_first(span).first()
    if new is None:
        raise _not_found(
            "Nothing has been measured yet." if span is None else f"{span!r} has not been measured."
        )
    old = old or usual_baseline(new)
    if old is None:
        raise _not_found(f"{new.span!r} has been measured on only one build.")
    if old == new:
        raise _not_found(f"The baseline and the candidate are both {new.key}.")
    return Comparison.of(old, new)


def _fitting(name: str, span: str | None) -> list[Measurement]:
    """By id, link, label or the start of a build's hash. The newest is first."""
    rows = newest_first(span)
    key, start = _KEY.search(name.strip().lower()), _HASH_START.fullmatch(name.strip().lower())
    found = list(rows.filter(Q(key=key[1]) if key else Q(label=name))) if name else []
    if not found and start:
        found = list(rows.filter(build_hash__startswith=start[1]))
        if len({row.build_hash for row in found}) > 1:
            raise _not_found(f"Several builds begin with {start[1]}.")
    if not found:
        of_span = "" if span is None else f" of {span!r}"
        raise _not_found(f"No measurement{of_span} has the id, label or build {name[:100]!r}.")
    return found


def _only_span(choices: list[list[Measurement]]) -> str | None:
    shared = sorted(set.intersection(*({row.span for row in rows} for rows in choices)))
    if len(shared) > 1:
        message = f"Several spans fit: {', '.join(map(repr, shared[:10]))}."
        raise CommandError(SpanCode.MEASUREMENT_NOT_FOUND, message, "Choose one with --span.")
    return shared[0] if shared else None


def _not_found(message: str) -> CommandError:
    remediation = "Name two of one span from `agentweb measure list`, or run `agentweb measure span`."
    return CommandError(SpanCode.MEASUREMENT_NOT_FOUND, message, remediation)
