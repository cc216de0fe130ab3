"""`work list`, `work cancel` and `artifact list`: long work while it runs, and the files that it leaves."""

from datetime import datetime
from typing import Annotated, Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce, Now
from pydantic import Field

from agentweb.core.calls import Call, Job, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Input, Model, Positional, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import one_line, size_text
from devices.fleet import work
from devices.fleet.codes import WorkCode
from devices.models import Work
from traces.models import Artifact
from traces.store import files

_FINISHED_SHOWN = 5


class WorkEntry(Model):
    work_id: str
    command: str
    subject: str
    """The device's serial, or the AVD's name."""
    owner: str
    state: str
    """running, done, failed or cancelled."""
    stage: str
    """What it is doing, or why it failed."""
    fraction: float | None
    """How much of the stage is done, from 0 to 1. Null if that is not known."""
    elapsed_seconds: float

    @classmethod
    def of(cls, row: Any) -> "WorkEntry":
        """The row must come from `_timed_work`."""
        return cls(
            work_id=row.key,
            command=row.command,
            subject=row.subject,
            owner=row.owner.get_username(),
            state=row.state,
            stage=row.stage,
            fraction=row.fraction,
            elapsed_seconds=round((row.until - row.started_at).total_seconds(), 1),
        )

    def line(self) -> str:
        share = "" if self.fraction is None else f" {self.fraction:.0%}"
        stage = f": {self.stage}{share}" if self.stage else ""
        return one_line(
            f"{self.work_id}  {self.command}  {self.subject}  "
            f"{self.elapsed_seconds:.0f} s  {self.state}{stage}"
        )


def _timed_work() -> QuerySet[Work]:
    return Work.objects.select_related("owner").annotate(until=Coalesce("finished_at", Now()))


class WorkIdInput(RoutedInput):
    work_id: Annotated[str | None, Field(max_length=32), Positional()] = None
    """From `work list`."""

    async def locate(self, job: Job) -> Route:
        row = await in_thread(_running_work, self.work_id, job.caller.user_id)
        self.work_id = row.key
        return Route(row.worker.name, serial=row.subject)


class WorkList(Done):
    work: list[WorkEntry]

    def lines(self) -> list[str]:
        return [entry.line() for entry in self.work] or ["No long work is running."]


@command("work list", "/work/list", where=Where.WEB, role=Role.VIEWER)
def list_work(call: Call, args: WorkIdInput) -> WorkList:
    """Show how far recordings, reports and boots have come, and how the last few ended."""
    rows = _timed_work().order_by("-started_at")
    rows = rows.filter(key=args.work_id) if args.work_id else rows
    shown = [*rows.filter(finished_at=None), *rows.exclude(finished_at=None)[:_FINISHED_SHOWN]]
    return WorkList(work=[WorkEntry.of(row) for row in {row.key: row for row in shown}.values()])


def _running_work(key: str | None, user_id: int) -> Work:
    rows = Work.objects.filter(state=Work.State.RUNNING).select_related("worker", "owner")
    found = list(rows.filter(key=key) if key else rows.filter(owner_id=user_id))
    if len(found) > 1:
        listed = "; ".join(f"{row.key} ({row.command} on {row.subject})" for row in found)
        raise CommandError(Code.TARGET_REQUIRED, f"Several are running: {listed}.", "Name one.")
    if not found:
        message = f"{key!r} is not running." if key else "No long work of yours is running."
        raise CommandError(WorkCode.WORK_NOT_ACTIVE, message, "See `agentweb work list`.")
    return found[0]


class Cancelled(Done):
    work: WorkEntry

    def lines(self) -> list[str]:
        return [f"✓ Cancelled {self.work.command} on {one_line(self.work.subject)}"]


@command("work cancel", "/work/cancel", where=Where.WORKER)
def cancel(call: Call, args: WorkIdInput) -> Cancelled:
    """Stop long work, and drop what it has made. The id may be left out when you have only one."""
    running = work.require_own(args.work_id or "", call.caller)
    if not running.cancel():
        message = f"{running.row.key} was told to stop, and has not yet."
        raise CommandError(Code.DEADLINE, message, "Look again with `agentweb work list`.")
    if running.row.state != Work.State.CANCELLED:
        message = f"{running.row.key} was {running.row.state} before it could be cancelled."
        raise CommandError(WorkCode.WORK_NOT_ACTIVE, message, "See `agentweb artifact list`.")
    left = "The device did not answer. Its files there are removed when it is back."
    return Cancelled(
        work=WorkEntry.of(_timed_work().get(pk=running.row.pk)),
        warning=left if running.row.clean_up else None,
    )


class ArtifactsInput(Input):
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """Only this device's."""
    session_id: Annotated[str | None, Flags("--session", "-s")] = None
    """Only this session's."""
    kind: str | None = None
    """Only those of commands with this in their name, such as dumpheap."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 20
    """How many, from 1 to 1000."""


class ArtifactEntry(Model):
    file: str
    """For `artifact get`."""
    name: str
    kind: str
    """The command that made it."""
    serial: str | None
    virtual: bool
    size_bytes: int
    created_at: datetime
    path: str | None = when_present("Where it is on the server's disk. Only the local owner is told.")

    def line(self) -> str:
        when = f"{self.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
        return one_line(
            f"{when}  {self.name or self.kind}  {size_text(self.size_bytes)}  {self.path or self.file}", 1000
        )


class Artifacts(Done):
    artifacts: list[ArtifactEntry]
    """Newest first."""

    def lines(self) -> list[str]:
        return [artifact.line() for artifact in self.artifacts] or ["No files are kept."]


@command("artifact list", "/artifacts/list", where=Where.WEB, role=Role.VIEWER)
def list_artifacts(call: Call, args: ArtifactsInput) -> Artifacts:
    """List the files that commands have made, such as heap dumps and videos."""
    serial, _, worker = (args.serial or "").partition("@")
    filters = {
        "device__serial": serial,
        "device__worker__name": worker,
        "trace__session__id": args.session_id,
        "kind__contains": args.kind,
    }
    rows = Artifact.objects.filter(Q(**{name: value for name, value in filters.items() if value}))
    artifacts = [
        ArtifactEntry(
            file=row.file,
            name=row.name,
            kind=row.kind,
            serial=row.device.serial if row.device else None,
            virtual=bool(row.device and row.device.is_virtual),
            size_bytes=files.size(row.file),
            created_at=row.created_at,
            path=files.path_for(call.caller, row.file),
        )
        for row in rows.select_related("device").order_by("-created_at")[: args.limit]
        if files.exists(row.file)
    ]
    return Artifacts(artifacts=artifacts)
