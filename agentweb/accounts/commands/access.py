"""`access …`."""

from typing import Annotated

from agentweb.accounts.access import suspension
from agentweb.accounts.access.suspension import AccessEntry
from agentweb.accounts.commands.fields import Word, columns
from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Positional
from agentweb.core.table import Where, command


class Waiting(Done):
    suspended: list[AccessEntry]

    def lines(self) -> list[str]:
        return columns(entry.cells() for entry in self.suspended) or ["Nothing is suspended."]


@command("access list", "/access", method="GET", where=Where.WEB, role=Role.ADMIN)
def list_suspended(call: Call, args: Input) -> Waiting:
    """List the passwords, tokens and shared links that a restore has suspended."""
    return Waiting(suspended=suspension.waiting())


class ResumeInput(Input):
    id: Annotated[Word | None, Positional()] = None
    """A user's name for their password, or the id of a token or a shared link."""
    all: bool = False
    """Everything that is suspended. First revoke what was revoked after the backup."""


class Resumed(Done):
    resumed: list[AccessEntry]

    def lines(self) -> list[str]:
        return [f"✓ Resumed {len(self.resumed)}", *columns(entry.cells() for entry in self.resumed)]


@command("access resume", "/access/resume", where=Where.WEB, role=Role.ADMIN)
def resume(call: Call, args: ResumeInput) -> Resumed:
    """Let a restored password, token or shared link work again."""
    if (args.id is not None) == args.all:
        message = "Exactly one of an id and --all is needed."
        raise CommandError(Code.INVALID_REQUEST, message, "`agentweb access list` has the ids.")
    return Resumed(resumed=suspension.resume(args.id and args.id.strip().lower()))
