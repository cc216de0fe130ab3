"""What an archive's members hold. Writing and reading both go through these."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from traces.models import Failure


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _short(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: text[:limit].replace("\0", ""))


def _first(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda given: given[:limit] if isinstance(given, list) else given)


def is_whole_snapshot(command: object, request: dict[str, Any], reply: dict[str, Any]) -> bool:
    """Whether the step's tree gives its reply's elements again."""
    is_part = request.get("mode") == "raw" or request.get("scope") or reply.get("diff")
    return command == "ui snapshot" and not is_part and isinstance(reply.get("generation"), int)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Name = Annotated[str, _short(64)]
Words = Annotated[str, _short(200)]
Line = Annotated[str, _short(500)]
Paragraphs = Annotated[str, _short(20_000)]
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
    verdict: Annotated[str, _short(12)] = ""
    missing_files: list[Words] = []
    steps_left_out: int = 0
    request_count: int = 0
    requests_left_out: int = 0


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
    exit_code: Literal[0, 1, 2, 3, 124] = 0
    crashed: bool = False
    typed_secret: bool = False
    touches: Annotated[list[tuple[Pixel, Pixel]], _first(100)] = []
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
    model_config = ConfigDict(extra="allow")

    kind: Name
    package: Words | None = None
    summary: Paragraphs
    stack: list[Paragraphs] = []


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


class FailureRecord(Record):
    signature: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    title: Line
    status: Failure.Status
    # A user's name.
    assignee: Annotated[Words | None, BeforeValidator(lambda user: user and str(user))] = None
    count: Annotated[int, Field(ge=0, lt=2**30)]
    first_seen: Moment


class CommentRecord(Record):
    author: Annotated[str, Field(min_length=1), _short(150)]
    text: Paragraphs
    created_at: Moment
    # Its step's among those in the zip, from 1. None if that step is not there.
    place: Annotated[int, Field(ge=1, le=1000)] | None = None
    # Whether it shows with the failure's other occurrences.
    on_failure: bool = True


class Review(Record):
    """What the team has made of a bundle."""

    failure: FailureRecord | None = None
    comments: Annotated[list[CommentRecord], Field(max_length=1000)] = []


class App(AppFacts):
    package: Words | None = None


class BundleFile(Review):
    """The bundle.json of a bundle's zip."""

    bundle_id: Annotated[str, Field(pattern=r"^b-[0-9a-f]{10}$")]
    trace_id: Name
    session_id: str
    step: int
    kind: Name
    title: Line
    created_at: Moment
    device: DeviceFacts
    app: App
    crashes: list[Crash] = []
    screenshot_file: Picture | None = None
    tree_file: Tree | None = None
    log_file: Text | None = None
    mismatch: bool = False
    missing: dict[Name, Line] = {}


class PlainStep(Record):
    """An entry of its steps.json."""

    step: int
    command: Name
    request: dict[str, Any]
    reply: dict[str, Any]
