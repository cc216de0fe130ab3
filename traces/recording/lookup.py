"""From an id, or a link that has one, to what it names."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import CommandError
from agentweb.core.schema import Positional
from traces.models import Bundle, Failure, Step, Trace
from traces.recording.codes import TraceCode
from traces.store import removals

# The fields by which commands name a trace, a step and a page of a list.
Id = Annotated[str, Field(max_length=500), Positional()]
Place = Annotated[int, Field(ge=1, lt=2**31)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]

_ID = re.compile(r"(?:^|/)((?:tr|b|f)-[0-9a-f]{10}|s-[0-9a-f]{8})(?:/(\d{1,9})?/?(?:[?#].*)?)?$")


@dataclass(frozen=True)
class Named:
    """A failure stands for its latest bundle, and a bundle for its trace at the step that failed."""

    trace: Trace
    bundle: Bundle | None = None
    # From a link to one step.
    place: int | None = None

    @property
    def failure(self) -> Failure | None:
        return self.bundle.failure if self.bundle else None

    @property
    def url(self) -> str:
        return (self.bundle or self.trace).url

    def step(self, place: int | None = None) -> Step | None:
        place = place or self.place
        if place is None:
            return self.bundle.step if self.bundle else None
        if step := self.trace.all_steps().filter(number=self.trace.number_at(place)).first():
            return step
        raise CommandError(
            TraceCode.TRACE_NOT_FOUND,
            f"{self.trace.key} has no step {place}.",
            f"`agentweb trace show {self.trace.key}` lists its steps.",
        )


def find(given: str) -> Named:
    match = _ID.search(given.strip().lower()[-500:])
    key, place = (match[1], int(match[2] or 0) or None) if match else ("", None)
    bundles = Bundle.objects.select_related("trace", "step", "failure__assignee").order_by("-pk")
    kind = key.partition("-")[0]
    if kind in ("b", "f") and (
        bundle := bundles.filter(**{"key" if kind == "b" else "failure__key": key}).first()
    ):
        return Named(bundle.trace, bundle, place)
    wanted = {"session_key": key, "kind": Trace.Kind.SESSION} if kind == "s" else {"key": key}
    if kind in ("s", "tr") and (trace := Trace.objects.filter(**wanted).first()):
        return Named(trace, None, place)
    raise removals.explain(key, TraceCode.TRACE_NOT_FOUND) or CommandError(
        TraceCode.TRACE_NOT_FOUND,
        f"No trace, session, bundle or failure is named {given[:100]!r}.",
        "Give an id or a link from `agentweb trace list` or `agentweb failure list`.",
    )
