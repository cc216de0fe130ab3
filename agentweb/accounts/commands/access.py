"""`access …`."""

from typing import Annotated

from agentweb.accounts.access import suspension
from agentweb.accounts.commands.fields import Word, columns
from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional, quoted
from agentweb.core.table import Where, command


class AccessEntry(Model):
    id: str
    """For a password, its user's name."""
    kind: str
    """password, token or shared link."""
    user: str
    about: str
    """A token's name, or a link's bundle."""

    def cells(self) -> list[str]:
        return [self.id, self.kind, self.user, self.about and quoted(self.about)]


class Waiting(Done):
    suspended: list[AccessEntry]

    def lines(self) -> list[str]:
        return columns(entry.cells() for entry in self.suspended) or ["Nothing is suspended."]


@command("access list", "/access", method="GET", where=Where.WEB, role=Role.ADMIN)
def list_suspended(call: Call, args: Input) -> Waiting:
    """List the passwords, tokens and shared links that a restore has suspended."""
    return Waiting(suspended=[AccessEntry(**vars(each)) for each in suspension.waiting()])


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
    resumed = suspension.resume(args.id and args.id.strip().lower())
    return Resumed(resumed=[AccessEntry(**vars(each)) for each in resumed])
