"""The stored result of one part. Released files keep their schema, so a change needs a new version."""

import statistics
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

State = Literal["cold-cold", "cold", "warm", "relaunch", "first-interaction"]
Client = Literal["fresh CLI", "kept client", "in process"]
FirstTree = Literal["readable", "empty", "partial", "unread"]
Failure = Literal[
    "empty_tree",
    "partial_tree",
    "timeout",
    "worker_failure",
    "stale_generation",
    "packet_loss",
    "no_effect",
    "wrong_effect",
    "refused",
]


class Record(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Traffic(Record):
    """What crossed the conditioner."""

    round_trips: int = 0
    """Each request is one, and so is each TCP handshake."""
    request_bytes: int = 0
    response_bytes: int = 0
    lost_segments: int = 0
    broken_connections: int = 0


class Sample(Record):
    wall_ms: float = Field(ge=0)
    """As the caller saw it. For a fresh CLI, that is the whole life of each process."""
    server_ms: float | None = None
    """From the server's request log. Null where there is no server, or no answer."""
    steps_ms: dict[str, float] = {}
    """The wall time of each of its commands."""
    boot_ms: float | None = None
    """How long the device took to come on. It is no part of the wall time."""
    first_tree: FirstTree | None = None
    """Null for a sample that asks for no tree."""
    response_bytes: int = 0
    device_round_trips: int = 0
    """Shell commands and calls to the automation server."""
    traffic: Traffic | None = None
    failure: Failure | None = None
    detail: str = ""

    def fail(self, failure: Failure, detail: str) -> None:
        """Marks the sample as failed, unless it has a failure already."""
        if self.failure is None:
            self.failure, self.detail = failure, detail[:500]


class Cell(Record):
    measure: str
    tool: str
    client: Client
    state: State
    screen: str
    rtt_ms: int | None = None
    planned: int
    """How many samples it must hold. 0 for a cell that keeps only those that failed."""
    admitted: bool = False
    """Whether the device, the server, the app's process and the screen passed every check."""
    samples: list[Sample] = []

    def failed(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.failure]

    def values(self, field: str = "wall_ms") -> list[float]:
        """The values of the samples that succeeded. A cell that was not admitted has none."""
        values = (getattr(sample, field) for sample in self.samples if self.admitted and not sample.failure)
        return sorted(value for value in values if value is not None)

    def median(self, field: str = "wall_ms") -> float | None:
        values = self.values(field)
        return statistics.median(values) if values else None


class Figure(Record):
    name: str
    value: float
    unit: str


class Series(Record):
    name: str
    unit: str
    counting: str
    """What the sizes count."""
    sizes: list[int] = []
    values: list[float] = []

    def add(self, size: int, value: float) -> None:
        self.sizes.append(size)
        self.values.append(round(value, 3))


class Host(Record):
    name: str
    system: str
    cpu: str
    cores: int
    memory_gb: float
    python: str
    load: float
    """The load average of the minute before the part began."""


class Revision(Record):
    version: str
    commit: str | None
    """Null outside a checkout."""
    modified: bool | None


class DeviceFacts(Record):
    serial: str
    model: str
    sdk: str
    virtual: bool
    latency: str | None
    """What the benchmark set on its own virtual phone. Null for a device that the user named."""


class Stop(Record):
    code: str
    message: str


class Result(Record):
    schema_version: Literal[1] = 1
    part: str
    command: str
    started_at: str
    seconds: float = 0
    host: Host
    revision: Revision
    device: DeviceFacts | None = None
    is_short: bool = False
    """Whether it took fewer samples, seconds or commands than the method states."""
    notes: list[str] = []
    cells: list[Cell] = []
    figures: list[Figure] = []
    series: list[Series] = []
    stopped: Stop | None = None

    def failed_samples(self) -> int:
        return sum(len(cell.failed()) for cell in self.cells)

    def cell(self, measure: str, tool: str) -> Cell | None:
        return next((cell for cell in self.cells if (cell.measure, cell.tool) == (measure, tool)), None)

    def figure_values(self) -> dict[str, float]:
        return {figure.name: figure.value for figure in self.figures}

    def add_figure(self, name: str, value: float, unit: str) -> None:
        self.figures.append(Figure(name=name, value=round(value, 3), unit=unit))

    def add_series(self, name: str, unit: str, counting: str) -> Series:
        self.series.append(Series(name=name, unit=unit, counting=counting))
        return self.series[-1]
