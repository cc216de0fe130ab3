"""Who is calling, and what they may do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

from agentweb.core.errors import Code, CommandError

View = TypeVar("View", bound=Callable[..., Any])

FINGERPRINT_LENGTH = 8


class Role(IntEnum):
    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Caller:
    user_id: int
    name: str
    role: int
    # The local owner shares the server's disk, so paths on it mean something to them.
    is_local_owner: bool = False
    # A person in the dashboard, as opposed to a program with a token.
    in_browser: bool = False
    # The id of the named token that it came with, if it did.
    token: str = ""
    # If there are any, the local owner has come through MCP, and may name files only in these.
    folders: Sequence[str] = ()
    # Tells one user's agents apart, where their clients can. It is no proof of anything.
    fingerprint: str = ""

    @property
    def role_label(self) -> str:
        return Role(self.role).label

    @property
    def can_operate(self) -> bool:
        return self.role >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN

    def require(self, role: Role, to: str) -> None:
        if self.role < role:
            who = f"This token of {self.name}'s" if self.token else self.name
            raise CommandError(
                Code.FORBIDDEN,
                f"{who} has the {self.role_label} role, and `{to}` needs the {role.label} role.",
                "Use a token with that role, or ask an admin."
                if self.token
                else "Ask an admin for that role.",
            )


def caller_of(scope: Mapping[str, Any]) -> Caller:
    """Who made a request or opened a websocket. Only a view that is open to anyone runs without one."""
    caller: Caller = scope["caller"]
    return caller


def page_for(role: Role | None) -> Callable[[View], View]:
    """The role that a page needs, or None to open it to anyone. Without this, it needs a viewer."""

    def mark(view: View) -> View:
        vars(view)["least_role"] = role
        return view

    return mark


def least_role_for(view: Callable[..., Any]) -> Role | None:
    return getattr(view, "least_role", Role.VIEWER)
