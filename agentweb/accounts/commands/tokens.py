"""`token …`."""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from agentweb.accounts.access import people, tokens
from agentweb.accounts.access.callers import change_access
from agentweb.accounts.auditing import audit
from agentweb.accounts.commands.fields import AnyCase, RoleName, Word, columns, minute, role_named
from agentweb.accounts.models import Token
from agentweb.core.calls import Call
from agentweb.core.database import in_thread
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional, Typed, quoted
from agentweb.core.table import Where, command

_MOST_LISTED = 1000


class TokenEntry(Model):
    token_id: str
    name: str
    user: str
    role: str
    """Its own, or its user's if that is lower."""
    state: str
    """active, suspended, expired or revoked."""
    created_at: datetime
    expires_at: datetime
    last_used_at: datetime | None
    """To the minute."""

    @classmethod
    def of(cls, token: Token) -> "TokenEntry":
        return cls(
            token_id=token.key,
            name=token.name,
            user=token.user.username,
            role=token.role_now.label,
            state=token.state,
            created_at=token.created_at,
            expires_at=token.expires_at,
            last_used_at=token.last_used_at,
        )

    def cells(self) -> list[str]:
        state = f"until {minute(self.expires_at)}" if self.state == "active" else self.state
        used = f"used {minute(self.last_used_at)}" if self.last_used_at else "never used"
        return [self.token_id, quoted(self.name), self.user, self.role, state, used]


class CreateInput(Input):
    name: Annotated[str, Field(min_length=1, max_length=60, pattern=r"^[^\x00]*$"), Positional()]
    """What it is for, such as laptop or ci."""
    role: Annotated[RoleName | None, AnyCase] = None
    """viewer, operator or admin, and no higher than yours. Without it, operator, or viewer for a viewer."""
    days: Annotated[float, Field(gt=0, le=366)] = 90
    """How long it works, at most 366."""
    user: Word | None = None
    """For an admin: whose it is to be."""


class TokenCreated(Done):
    token: TokenEntry
    secret: str
    """For AGENTWEB_TOKEN. It is not shown again."""

    def lines(self) -> list[str]:
        token = self.token
        facts = f"{token.token_id} for {token.user} ({token.role}), until {minute(token.expires_at)}"
        return [f"✓ Token {facts}. It is not shown again.", self.secret]


@command("token create", "/tokens/create", where=Where.WEB, role=Role.VIEWER)
def create(call: Call, args: CreateInput) -> TokenCreated:
    """Make an API token for an agent, a script or the CLI."""
    user = people.named(args.user or call.caller.name)
    role = role_named(args.role) if args.role else None
    token, secret = tokens.create(user, call.caller, args.name, role, timedelta(days=args.days))
    audit.add_facts(call, id=token.key, role=token.role_now.label)
    return TokenCreated(token=TokenEntry.of(token), secret=secret)


class ListInput(Input):
    user: Word | None = None
    """Only this user's."""
    all: bool = False
    """Expired and revoked ones too."""


class Tokens(Done):
    tokens: list[TokenEntry]

    def lines(self) -> list[str]:
        return columns(token.cells() for token in self.tokens) or ["There is no token."]


@command("token list", "/tokens", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_tokens(call: Call, args: ListInput) -> Tokens:
    """List the tokens that you may revoke, the newest first. For an admin, that is everyone's."""
    listed = tokens.managed_by(call.caller)
    if args.user:
        listed = listed.filter(user=people.named(args.user))
    listed = listed if args.all else listed.current()
    return Tokens(tokens=[TokenEntry.of(token) for token in listed[:_MOST_LISTED]])


class RevokeInput(Input):
    id: Annotated[Word, Positional(), Typed()]
    """Its id, the name of one of your own, or the token itself."""


class TokenRevoked(Done):
    token: TokenEntry

    def lines(self) -> list[str]:
        return [f"✓ Revoked {self.token.token_id}, {quoted(self.token.name)} of {self.token.user}"]


@command("token revoke", "/tokens/revoke", where=Where.WEB, role=Role.VIEWER)
async def revoke(call: Call, args: RevokeInput) -> TokenRevoked:
    """End a token, the tokens, invitations and shared links made with it, and what they have running."""
    token = await in_thread(tokens.find, call.caller, args.id.strip())
    audit.add_facts(call, id=token.key, name=token.name, user=token.user.username)
    await change_access(tokens.revoke, Token.objects.filter(pk=token.pk))
    reply = TokenRevoked(token=TokenEntry.of(await in_thread(tokens.find, call.caller, token.key)))
    if names := await in_thread(tokens.let_in_by, token):
        reply.warning = (
            f"These users set their password by its links, and keep their access: {', '.join(names)}. "
            "If it has leaked, run `agentweb user deactivate NAME` for any that you cannot vouch for."
        )
    return reply
