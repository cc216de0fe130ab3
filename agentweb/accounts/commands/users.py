"""`user …`."""

from datetime import datetime, timedelta
from functools import partial
from typing import Annotated

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import Field

from agentweb.accounts.access import people
from agentweb.accounts.access.callers import change_access
from agentweb.accounts.access.losses import Losses
from agentweb.accounts.commands.fields import AnyCase, RoleName, Word, columns, minute, role_named
from agentweb.core.calls import Call
from agentweb.core.database import in_thread
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional
from agentweb.core.table import Where, command
from sessions_app.session import lease_keeper, lifecycle

LinkDays = Annotated[float, Field(gt=0, le=30)]


class UserEntry(Model):
    name: str
    role: str
    state: str
    """active, invited, no password, suspended, or deactivated."""
    last_sign_in: datetime | None

    @classmethod
    def of(cls, user: User) -> "UserEntry":
        role, state = Role(user.member.role).label, people.state_of(user)
        return cls(name=user.username, role=role, state=state, last_sign_in=user.last_login)


class Me(Done):
    name: str
    role: str
    token_id: str | None

    def lines(self) -> list[str]:
        return [f"{self.name}, {self.role}" + (f", with token {self.token_id}" if self.token_id else "")]


@command("user whoami", "/users/whoami", method="GET", where=Where.WEB, role=Role.VIEWER)
def whoami(call: Call, args: Input) -> Me:
    """Say who the server takes you for, and your role."""
    return Me(name=call.caller.name, role=call.caller.role_label, token_id=call.caller.token or None)


class Users(Done):
    users: list[UserEntry]

    def lines(self) -> list[str]:
        return columns((user.name, user.role, user.state) for user in self.users)


@command("user list", "/users", method="GET", where=Where.WEB, role=Role.ADMIN)
def list_users(call: Call, args: Input) -> Users:
    """List the users, with their roles."""
    return Users(users=[UserEntry.of(user) for user in people.everyone()])


class UserInput(Input):
    name: Annotated[Word, Positional()]
    """The user's name."""


class InviteInput(UserInput):
    role: Annotated[RoleName, AnyCase] = "operator"
    """viewer (look and comment), operator (drive devices) or admin."""
    days: LinkDays = 7
    """How long the link works, at most 30."""


class Invited(Done):
    user: UserEntry
    link: str
    """Where they set their password. It works once, and is not shown again."""
    expires_at: datetime

    def lines(self) -> list[str]:
        whom = f"{self.user.name} ({self.user.role})"
        return [f"✓ Send {whom} this link. It works once, until {minute(self.expires_at)}.", self.link]


def _invited(call: Call, user: User, days: float) -> Invited:
    invitation, link = people.invite(user, call.caller, timedelta(days=days))
    entry = UserEntry.of(people.named(user.username))
    return Invited(user=entry, link=link, expires_at=invitation.expires_at)


@command("user invite", "/users/invite", where=Where.WEB, role=Role.ADMIN)
def invite(call: Call, args: InviteInput) -> Invited:
    """Add a user, and print the link by which they set their password."""
    with transaction.atomic():
        return _invited(call, people.add(args.name, role_named(args.role)), args.days)


class ResetInput(UserInput):
    days: LinkDays = 1
    """How long the link works, at most 30."""


@command("user reset", "/users/reset", where=Where.WEB, role=Role.ADMIN)
def reset(call: Call, args: ResetInput) -> Invited:
    """Print a link by which a user sets a new password. Using it restores a deactivated account."""
    return _invited(call, people.changeable(args.name), args.days)


class ChangeInput(UserInput):
    dry_run: bool = False
    """Only say what would end."""


class SetRoleInput(ChangeInput):
    role: Annotated[RoleName, AnyCase, Positional()]
    """viewer, operator or admin."""


class UserChanged(Done):
    user: UserEntry
    ends: list[str]
    """The tokens, links and sessions that end with the change."""
    dry_run: bool

    def lines(self) -> list[str]:
        if self.dry_run:
            return ["Nothing is changed.", *(f"It would end {each}." for each in self.ends)]
        changed = f"✓ {self.user.name}: {self.user.role}, {self.user.state}"
        return [changed, *(f"That ended {each}." for each in self.ends)]


async def _change(call: Call, args: ChangeInput, role: Role | None) -> UserChanged:
    """No role is deactivation."""
    user = await in_thread(people.changeable, args.name)
    warning = None
    if args.dry_run:
        losses = await in_thread(Losses.of, user, role)
    else:
        change = partial(people.set_role, user, role) if role else partial(people.deactivate, user)
        losses = await change_access(change)
        because = f"{user.username} was " + (f"given the {role.label} role" if role else "deactivated")
        losses.log(call.caller, because)
        for device in losses.devices:
            closed = await in_thread(lifecycle.evict, device, user.pk, call.caller, because)
            warning = await lease_keeper.tell_worker(device, closed) or warning
    entry = UserEntry.of(await in_thread(people.named, args.name))
    # In a team, naming a device takes a query.
    ends = await in_thread(losses.lines)
    return UserChanged(user=entry, ends=ends, dry_run=args.dry_run, warning=warning)


@command("user set-role", "/users/set-role", where=Where.WEB, role=Role.ADMIN)
async def set_role(call: Call, args: SetRoleInput) -> UserChanged:
    """Change a user's role. Their tokens never have a higher one."""
    return await _change(call, args, role_named(args.role))


@command("user deactivate", "/users/deactivate", where=Where.WEB, role=Role.ADMIN)
async def deactivate(call: Call, args: ChangeInput) -> UserChanged:
    """End a user's password, sign-ins, tokens, links and sessions. Their history stays."""
    return await _change(call, args, None)
