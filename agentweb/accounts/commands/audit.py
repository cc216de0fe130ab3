"""`audit list`."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from agentweb.accounts.auditing.audit import Filters
from agentweb.accounts.commands.fields import Word, columns
from agentweb.accounts.models import AuditEntry
from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Input, Model, quoted
from agentweb.core.table import Where, command


class Audited(Model):
    at: datetime
    kind: str
    user: str | None
    """Null for a failed sign-in under a name that nobody has."""
    via: str
    """A token's id, `browser`, or `server token`."""
    action: str
    serial: str | None
    session_id: str | None
    about: dict[str, str]
    error_code: str | None
    diagnostic_id: str | None
    count: int
    """Above 1 for the repeated calls of a refused token, within an hour of the first."""

    @classmethod
    def of(cls, entry: AuditEntry) -> "Audited":
        return cls(
            at=entry.at,
            kind=entry.kind,
            user=entry.user or None,
            via=entry.via,
            action=entry.action,
            serial=entry.serial or None,
            session_id=entry.session_key or None,
            about=entry.about,
            error_code=entry.error_code or None,
            diagnostic_id=entry.diagnostic_id or None,
            count=entry.count,
        )

    def cells(self) -> list[str]:
        facts = (f"{name}={quoted(value)}" for name, value in self.about.items())
        repeats = f"{self.count}x" if self.count > 1 else ""
        details = [self.serial and quoted(self.serial), self.session_id, *facts, self.error_code, repeats]
        rest = " ".join(filter(None, details))
        return [f"{self.at:%Y-%m-%d %H:%M:%S}", self.user or "?", self.via, self.action, rest]


class ListInput(Input):
    user: Word = ""
    """Only this user's."""
    kind: Literal["", "access", "server", "device"] = ""
    """access (sign-ins, users, tokens, shared links), server or device."""
    action: Word = ""
    """The start of a command's name, such as `app` or `token create`."""
    serial: Annotated[Word, Flags("--device", "-d")] = ""
    """Only on this device."""
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """How many to pass over."""
    limit: Annotated[int, Field(ge=1, le=10_000)] = 50
    """How many to list."""


class AuditListed(Done):
    entries: list[Audited]
    more: bool
    """Whether older ones match too."""

    def lines(self) -> list[str]:
        rest = ["There are older ones: use --offset or --limit."] * self.more
        return [*columns(entry.cells() for entry in self.entries), *rest] or ["No entry matches."]


@command(
    "audit list", "/audit", method="GET", where=Where.WEB, role=Role.ADMIN, client={"filters_by_device": True}
)
def list_entries(call: Call, args: ListInput) -> AuditListed:
    """List who did what, the newest first, in UTC."""
    entries = Filters(args.user, args.kind, args.action, args.serial).entries()
    found = list(entries[args.offset : args.offset + args.limit + 1])
    return AuditListed(
        entries=[Audited.of(each) for each in found[: args.limit]], more=len(found) > args.limit
    )
