"""What an archive's members hold. Writing and reading both go through these."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _short(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: text[:limit].replace("\0", ""))


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Name = Annotated[str, _short(64)]
Words = Annotated[str, _short(200)]
Line = Annotated[str, _short(500)]
Tree = Annotated[str, Field(pattern=r"^([0-9a-f]{64}\.xml)?$")]
Text = Annotated[str, Field(pattern=r"^([0-9a-f]{64}\.txt)?$")]
Picture = Annotated[str, Field(pattern=r"^([0-9a-f]{64}\.(jpg|png))?$")]
Pixel = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


class Record(BaseModel):
    model_config = ConfigDict(from_attributes=True, allow_inf_nan=False)


class DeviceFacts(Record):
    serial: Words = ""
    model: Words = ""
    sdk: int | None = None
    is_emulator: bool = False
    is_virtual: bool = False


class TraceAdditions(Record):
    version: int
    device: DeviceFacts = DeviceFacts()


class Manifest(Record):
    schema_version: int
    trace_id: Name
    session_id: Annotated[str, _short(40)] | None = None
    label: Words | None = None
    status: Name = "stopped"
    started_at: Moment
    stopped_at: Moment | None = None
    event_count: int | None = None
    agentweb: TraceAdditions | None = None


class StepAdditions(Record):
    """Named as the columns of a step are."""

    command: Name
    actor_name: Annotated[str, _short(150)] = ""
    in_browser: bool = False
    headline: Line = ""
    exit_code: Literal[0, 1, 2, 3] = 0
    crashed: bool = False
    typed_secret: bool = False
    touches: Annotated[list[tuple[Pixel, Pixel]], Field(max_length=100)] = []
    before_dump_file: Tree = ""
    before_windows_file: Text = ""
    before_frame_file: Picture = ""
    after_dump_file: Tree = ""
    after_windows_file: Text = ""
    after_frame_file: Picture = ""
    log_file: Text = ""
    origins: Annotated[
        dict[Annotated[str, Field(pattern=r"^\d{1,9}$")], tuple[Tree, Text, Name]], Field(max_length=100)
    ] = {}


class Event(Record):
    kind: Name
    timestamp: Moment
    diagnostic_id: Annotated[str, _short(12)] | None = None
    method: Annotated[str, _short(8)] = ""
    path: Words = ""
    status_code: Annotated[int, Field(ge=0, le=999)] = 200
    elapsed_ms: float = 0
    request: Any = None
    response: Any = None
    error: Any = None
    agentweb: StepAdditions | None = None


class Crash(Record):
    kind: Name
    package: Words | None = None
    summary: Line
    stack: Annotated[list[Line], Field(max_length=1000)] = []


class AppFacts(Record):
    version_code: int | None = None
    version_name: Words | None = None
    apk_sha256: dict[Words, Name] = {}


class BundleRecord(Record):
    """Named as the columns of a bundle are. `place` is its step's, from 1."""

    place: Annotated[int, Field(ge=1)]
    kind: Literal["check", "crash", "anr", "requested"]
    title: Line
    app: Words = ""
    app_facts: AppFacts = AppFacts()
    crashes: list[Crash] = []
    picture_file: Picture = ""
    dump_file: Tree = ""
    windows_file: Text = ""
    mismatch: bool = False
    log_file: Text = ""
    missing: dict[Name, Line] = {}
    created_at: Moment
