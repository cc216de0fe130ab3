"""Who is calling, and what they may do."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from agentweb.core.errors import Code, CommandError


class Role(IntEnum):
    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3


@dataclass(frozen=True)
class Caller:
    user_id: int
    name: str
    role: int
    # The local owner shares the server's disk, so paths on it mean something to them.
    is_local_owner: bool = False
    # A person in the dashboard, as opposed to a program with a token.
    in_browser: bool = False

    def require(self, role: Role, to: str) -> None:
        if self.role < role:
            raise CommandError(
                Code.FORBIDDEN,
                f"{self.name} may not run `{to}`: it needs the {role.name.lower()} role.",
                "Ask an admin for that role.",
            )


def caller_of(scope: Mapping[str, Any]) -> Caller:
    """Who made a request or opened a websocket. Nobody reaches a view or a consumer without one."""
    caller: Caller = scope["caller"]
    return caller
