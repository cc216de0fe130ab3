"""`trace pin` and `gc`."""

from typing import Annotated

from django.conf import settings
from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input
from agentweb.core.table import Where, command
from agentweb.core.wording import counted
from traces.failures.bundles import announce
from traces.history import retention
from traces.models import Trace
from traces.recording import lookup
from traces.recording.lookup import Id


class PinInput(Input):
    id: Id
    """A trace, session, bundle or failure, by its id or link."""
    remove: bool = False
    """Take the pin out."""


class Pinned(Done):
    trace_id: str
    pinned: bool

    def lines(self) -> list[str]:
        return [f"✓ {self.trace_id} is {'pinned' if self.pinned else 'not pinned'}"]


@command("trace pin", "/trace/pin", where=Where.WEB)
def pin(call: Call, args: PinInput) -> Pinned:
    """Keep a trace and its bundles however old they get."""
    trace = lookup.find(args.id).trace
    Trace.objects.filter(pk=trace.pk).update(pinned=not args.remove)
    announce()
    return Pinned(trace_id=trace.key, pinned=not args.remove)


class CollectInput(Input):
    keep_days: Annotated[float, Field(ge=0, le=36_500)] | None = None
    """Remove what ended longer ago. Without it, AGENTWEB_KEEP_DAYS or 30."""
    keep_mb: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    """Then remove the oldest until this many MiB are left. Without it, AGENTWEB_KEEP_MB or 5120."""
    unknown: bool = False
    """Also remove the files that this database never knew, as those of one that was moved away."""
    dry_run: bool = False
    """Only say what would go."""


class Freed(Done):
    dry_run: bool
    traces: int
    files: int
    bytes_freed: int
    bytes_kept: int
    unknown_files: int
    """Files that this database never knew. They were left, and are not in `bytes_kept`."""
    unknown_bytes: int

    def lines(self) -> list[str]:
        freed, kept = (f"{count / 2**20:.1f} MiB" for count in (self.bytes_freed, self.bytes_kept))
        verb = "Would remove" if self.dry_run else "✓ Removed"
        traces = counted(self.traces, "session or import", "sessions or imports")
        done = f"{verb} {traces} and {counted(self.files, 'file')} ({freed}), keeping {kept}"
        unknown = f"{counted(self.unknown_files, 'file')} ({self.unknown_bytes / 2**20:.1f} MiB)"
        left = f"Left {unknown} that this database never knew. If no other needs them, add --unknown."
        return [done, left] if self.unknown_files else [done]


@command("gc", "/gc", where=Where.WEB, role=Role.ADMIN)
def collect(call: Call, args: CollectInput) -> Freed:
    """Remove old history now. What is open, pinned, commented on, shared or being worked on stays."""
    keep_days = settings.KEEP_DAYS if args.keep_days is None else args.keep_days
    keep_bytes = (settings.KEEP_MB if args.keep_mb is None else args.keep_mb) << 20
    collected = retention.collect(keep_days, keep_bytes, dry_run=args.dry_run, unknown=args.unknown)
    reply = Freed(dry_run=args.dry_run, **vars(collected))
    if collected.bytes_kept > keep_bytes:
        reply.warning = (
            "That is over the limit, which no removal can reach: too much is open, pinned, commented on, "
            "shared, being worked on, or an export or upload of the last day."
        )
    return reply
