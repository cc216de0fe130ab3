"""A backup does not know what was revoked after it, so restored access waits for an admin."""

from dataclasses import dataclass

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Concat, Substr

from agentweb.accounts.models import SUSPENDED_PASSWORD, Invitation, Share, Token
from agentweb.core.errors import Code, CommandError


@dataclass(frozen=True)
class Suspended:
    # A user's name for a password, or the id of a token or a shared link.
    id: str
    kind: str
    user: str
    # A token's name, or a link's bundle.
    about: str = ""


def suspend_everything() -> int:
    """Returns how many passwords, tokens and shared links now wait."""
    Invitation.objects.revoke()
    for grants in (Token.objects, Share.objects):
        grants.live().update(is_suspended=True)
    with_password = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    with_password.update(password=Concat(Value(SUSPENDED_PASSWORD), "password"))
    return len(waiting())


def waiting() -> list[Suspended]:
    tokens = Token.objects.suspended().order_by("pk").values_list("key", "user__username", "name")
    shares = (
        Share.objects.suspended().order_by("pk").values_list("key", "created_by__username", "bundle__key")
    )
    return [
        *(Suspended(user.username, "password", user.username) for user in _users().order_by("username")),
        *(Suspended(key, "token", user, name) for key, user, name in tokens),
        *(Suspended(key, "shared link", user, bundle) for key, user, bundle in shares),
    ]


@transaction.atomic
def resume(given: str | None) -> list[Suspended]:
    """Without an id, everything."""
    chosen = [each for each in waiting() if given in (None, each.id)]
    if given is not None and not chosen:
        raise CommandError(
            Code.INVALID_REQUEST,
            "No suspended password, token or shared link has that id.",
            "`agentweb access list` has the ids.",
        )
    ids = [each.id for each in chosen]
    _users().filter(username__in=ids).update(password=Substr("password", len(SUSPENDED_PASSWORD) + 1))
    for grants in (Token.objects, Share.objects):
        grants.filter(key__in=ids).update(is_suspended=False)
    return chosen


def _users() -> QuerySet[User]:
    return User.objects.filter(password__startswith=SUSPENDED_PASSWORD)
