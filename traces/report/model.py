"""What a report shows. All of it is masked, and a field named `file` or `*_file` is a stored file's name."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from agentweb.core.schema import Model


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
    """passed, done, failed, crashed, undetermined, refused, skipped or not run."""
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


class Journey(Model):
    """One attempt at a flow, or one trace."""

    name: str
    outcome: str
    """passed, flaky, failed, undetermined, invalid, skipped or, for a trace, active."""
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
    def refusals(self) -> list[Step]:
        return [step for step in self.steps if step.state == "refused"]

    def pictures_of(self, failure: Failure) -> list[Frame]:
        """What shows a failure best: the pictures of a screenshot check, or else the screen."""
        step = None if failure.step is None else self.steps[failure.step]
        if compared := step and next((each for each in step.pictures if each.baseline_file), None):
            files = (compared.baseline_file, compared.file, compared.difference_file)
            named = zip(("Baseline", "Actual", "Difference"), files, strict=True)
            return [Frame(caption=caption, file=file) for caption, file in named if file]
        if failure.picture_file:
            return [Frame(caption="At the failure", file=failure.picture_file)]
        return step.frames[-1:] if step else []

    def files(self) -> Iterator[str]:
        """Those of the failures come first."""
        names = [failure.picture_file for failure in self.failures]
        for step in self.steps:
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

    @property
    def builds(self) -> list[str]:
        return list(dict.fromkeys(build for journey in self.journeys for build in journey.builds))

    @property
    def devices(self) -> list[str]:
        return sorted({journey.device for journey in self.journeys} - {""})

    def files(self) -> list[str]:
        return list(dict.fromkeys(name for journey in self.journeys for name in journey.files()))
