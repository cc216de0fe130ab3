"""Named API tokens."""

import re
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import Grants, Invitation, Member, Share, Token, digest_of, new_secret
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role

# By which a secret scanner can know one.
_PREFIX = "awt_"
SHAPE = re.compile(rf"{_PREFIX}[0-9a-f]{{48}}")
_MOST_FOR_A_USER = 100
_NOTE_USE_EVERY = timedelta(minutes=1)


@transaction.atomic
def create(user: User, by: Caller, name: str, role: Role | None, lasts: timedelta) -> tuple[Token, str]:
    """Returns its secret too. It can neither do more nor last longer than what made it."""
    if user.pk != by.user_id:
        by.require(Role.ADMIN, to="token create --user")
    # The lock keeps out a deactivation, and another token of the same name.
    member = Member.objects.select_for_update().select_related("user").get(user=user)
    if not member.user.is_active:
        hint = f"`agentweb user reset {user.username}` gives them a link that restores the account."
        raise CommandError(AccountCode.USER_INACTIVE, f"{user.username} is deactivated.", hint)
    highest = Role(min(member.role, by.role))
    if role and role > highest:
        whose = user.username if member.role == highest else "The token that you use"
        message = f"{whose} has the {highest.label} role, so the new token cannot have the {role.label} role."
        raise CommandError(Code.FORBIDDEN, message, f"Choose {highest.label}, or ask an admin.")
    Token.objects.suspended().filter(user=user, name=name).revoke()
    _require_room(user, name)
    parent, expires_at, secret = _parent(by), timezone.now() + lasts, new_secret(_PREFIX)
    token = Token.objects.create(
        name=name,
        user=user,
        role=role or min(highest, Role.OPERATOR),
        digest=digest_of(secret),
        parent=parent,
        created_by_id=by.user_id,
        expires_at=min(expires_at, parent.expires_at) if parent else expires_at,
    )
    return token, secret


def _require_room(user: User, name: str) -> None:
    names = list(Token.objects.live().filter(user=user).values_list("name", flat=True))
    if name in names:
        message = f"{user.username} already has a token named {name!r}."
        raise CommandError(AccountCode.TOKEN_EXISTS, message, "Choose another name, or revoke that one.")
    if len(names) >= _MOST_FOR_A_USER:
        message = f"{user.username} has {len(names)} tokens, which is the limit."
        raise CommandError(AccountCode.TOKEN_EXISTS, message, "Revoke one that is not in use.")


def used_by(caller: Caller) -> Token | None:
    """For the transaction that makes something with it. The lock keeps a revocation waiting until then."""
    if not caller.token:
        return None
    token: Token | None = Token.objects.live().select_for_update().filter(key=caller.token).first()
    if token is None:
        raise CommandError(Code.UNAUTHENTICATED, "The token has just ended.", "Use another one.")
    return token


def _parent(caller: Caller) -> Token | None:
    if (parent := used_by(caller)) and parent.parent_id:
        raise CommandError(
            Code.FORBIDDEN,
            "A token that was made with another token cannot make tokens.",
            "Use that other one, or the dashboard.",
        )
    return parent


def managed_by(caller: Caller) -> Grants:
    """A lesser token must not be able to end its user's other ones."""
    tokens: Grants = Token.objects.select_related("user__member").order_by("-pk")
    if caller.is_admin:
        return tokens
    if caller.token:
        return tokens.filter(Q(key=caller.token) | Q(parent__key=caller.token))
    return tokens.filter(user_id=caller.user_id)


def find(caller: Caller, given: str) -> Token:
    """By its id, by its secret, or by the name of a working one of the caller's own."""
    tokens = managed_by(caller)
    found: Token | None = (
        tokens.filter(Q(key=given) | Q(digest=digest_of(given))).first()
        or tokens.current().filter(user_id=caller.user_id, name=given).first()
    )
    if found is None:
        raise CommandError(
            AccountCode.TOKEN_NOT_FOUND,
            "No token that you may manage has that id or name.",
            "`agentweb token list` has the ids.",
        )
    return found


@transaction.atomic
def revoke(tokens: Grants) -> None:
    chosen = list(tokens.values_list("pk", flat=True))
    # In this order, so that it waits for a child that is being made.
    Token.objects.filter(pk__in=chosen).revoke()
    Token.objects.filter(parent__in=chosen).revoke()
    for links in (Invitation.objects, Share.objects):
        links.filter(made_with(chosen)).revoke()


def let_in_by(token: Token) -> list[str]:
    """The users whose password was last set through a link that it made."""
    used = Invitation.objects.filter(was_used=True, user__is_active=True)
    later = used.filter(user=OuterRef("user"), pk__gt=OuterRef("pk"))
    return sorted(used.filter(made_with([token.pk]), ~Exists(later)).values_list("user__username", flat=True))


def made_with(tokens: list[int]) -> Q:
    return Q(parent__in=tokens) | Q(parent__parent__in=tokens)


def refused(digest: str) -> Token | None:
    """The token with this digest, which does not work."""
    token: Token | None = Token.objects.select_related("user").filter(digest=digest).first()
    return token


def in_use(digest: str) -> Token | None:
    """The token with this digest, if it works."""
    token: Token | None = (
        Token.objects.live()
        .select_related("user__member")
        .filter(digest=digest, user__is_active=True)
        .first()
    )
    now = timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > _NOTE_USE_EVERY):
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token
