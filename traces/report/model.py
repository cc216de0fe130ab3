"""What a report shows. All of it is masked, and a field named `file` or `*_file` is a stored file's name."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from agentweb.core.schema import Model

Outcome = Literal["failed", "invalid", "undetermined", "flaky", "passed", "skipped"]
_WORST_FIRST = get_args(Outcome)


def outcome_of(verdict: str) -> Outcome:
    """What has no verdict yet is undetermined."""
    return "passed" if verdict == "passed" else "failed" if verdict == "failed" else "undetermined"


class Text(Model):
    kind: Literal["text"] = "text"
    title: str
    text: str


class Row(Model):
    cells: list[str]
    is_bad: bool = False
    detail: str = ""
    """Shown when the row is opened."""


class Table(Model):
    kind: Literal["table"] = "table"
    title: str
    columns: list[str]
    rows: list[Row]

    @property
    def bad_count(self) -> int:
        return sum(row.is_bad for row in self.rows)


class Picture(Model):
    """A screenshot. Those that have one title in one flow's variants are laid side by side."""

    kind: Literal["picture"] = "picture"
    title: str
    file: str
    baseline_file: str = ""
    difference_file: str = ""
    notes: list[str] = []
    command: str = ""
    """A command line for the reader, such as the one that accepts the picture."""


Attachment = Text | Table | Picture


class Frame(Model):
    caption: str
    file: str
    size: tuple[int, int] = (0, 0)
    """Of the screen that `touches` are on."""
    touches: list[tuple[float, float]] = []


class Step(Model):
    """A flow's statement, or a trace's command."""

    number: str
    title: str
    state: str
    """passed, done, failed, crashed, undetermined, refused, retried, skipped, event or not run."""
    detail: str = ""
    source: str = ""
    depth: int = 0
    elapsed_ms: float | None = None
    frames: list[Frame] = []
    changes: list[str] = []
    attachments: list[Attachment] = []
    texts: list[Text] = []
    """Its screen, request, reply and log, which are shown folded."""

    @property
    def went_wrong(self) -> bool:
        return self.state in ("failed", "crashed", "undetermined")

    @property
    def pictures(self) -> list[Picture]:
        return [each for each in self.attachments if isinstance(each, Picture)]


class Failure(Model):
    title: str
    cause: str = ""
    code: str = ""
    step: int | None = None
    """Its index in the journey's steps."""
    picture_file: str = ""
    notes: list[str] = []
    stack: str = ""
    changes: list[str] = []
    """How its screen differs from that of the last pass."""
    screen: str = ""
    log: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.title, self.cause, self.stack, *self.notes]))


class Journey(Model):
    """One attempt at a flow, or one trace."""

    name: str
    outcome: Outcome
    source: str = ""
    variant: str = ""
    device: str = ""
    builds: list[str] = []
    elapsed_ms: float | None = None
    steps: list[Step] = []
    failures: list[Failure] = []
    notes: list[str] = []
    comments: list[Text] = []
    earlier_attempts: list["Journey"] = []

    @property
    def went_wrong(self) -> bool:
        return self.outcome in ("failed", "undetermined", "invalid")

    @property
    def title(self) -> str:
        return f"{self.name} [{self.variant}]" if self.variant else self.name

    @property
    def verb(self) -> str:
        return self.outcome if self.outcome in ("passed", "failed") else f"is {self.outcome}"

    @property
    def first_failures(self) -> list[tuple["Journey", Failure]]:
        """What a summary tells, each with its attempt: why this failed, or why it was retried."""
        attempt = self.earlier_attempts[0] if self.outcome == "flaky" and self.earlier_attempts else self
        return [(attempt, failure) for failure in attempt.failures[:3]]

    @property
    def refusals(self) -> list[Step]:
        return [step for step in self.steps if step.state == "refused"]

    def pictures_of(self, failure: Failure) -> list[Frame]:
        """What shows a failure best: the pictures of a screenshot check, or else the screen."""
        step = None if failure.step is None else self.steps[failure.step]
        if compared := step and next((each for each in step.pictures if each.baseline_file), None):
            files = (compared.baseline_file, compared.file, compared.difference_file)
            named = zip(("Baseline", "Actual", "Difference"), files, strict=True)
            return [Frame(caption=caption, file=file) for caption, file in named if file]
        # After a crash the screen is the launcher's, which says less than the touch that caused it.
        if failure.stack and step and step.frames and step.frames[0].touches:
            return step.frames[:1]
        if failure.picture_file:
            return [Frame(caption="At the failure", file=failure.picture_file)]
        return step.frames[-1:] if step else []

    def files(self) -> Iterator[str]:
        """Those of the failures come first, and then the latest."""
        names = [failure.picture_file for failure in self.failures]
        for step in reversed(self.steps):
            names += [n for p in step.pictures for n in (p.file, p.baseline_file, p.difference_file)]
            names += [frame.file for frame in step.frames]
        yield from filter(None, names)
        for attempt in self.earlier_attempts:
            yield from attempt.files()


class Report(Model):
    title: str
    started_at: datetime
    elapsed_ms: float | None = None
    journeys: list[Journey]

    def worst_first(self) -> list[Journey]:
        return sorted(self.journeys, key=lambda journey: _WORST_FIRST.index(journey.outcome))

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(journey.outcome for journey in self.worst_first()))

    @property
    def outcome(self) -> str:
        return next(iter(self.counts), "skipped")

    @property
    def tally(self) -> str:
        if len(self.journeys) == 1:
            return self.outcome
        return ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items()) or "no flows"

    @property
    def builds(self) -> list[str]:
        return list(dict.fromkeys(build for journey in self.journeys for build in journey.builds))

    @property
    def devices(self) -> list[str]:
        return sorted({journey.device for journey in self.journeys} - {""})

    def files(self) -> list[str]:
        return list(dict.fromkeys(name for journey in self.journeys for name in journey.files()))
