"""A backup does not know what was revoked after it, so restored access waits for an admin."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Concat, Substr

from agentweb.accounts.models import SUSPENDED_PASSWORD, Invitation, Share, Token
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Model, quoted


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


def suspend_everything() -> int:
    """Returns how many passwords, tokens and shared links now wait."""
    Invitation.objects.revoke()
    for grants in (Token.objects, Share.objects):
        grants.live().update(is_suspended=True)
    with_password = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    with_password.update(password=Concat(Value(SUSPENDED_PASSWORD), "password"))
    return len(waiting())


def waiting() -> list[AccessEntry]:
    tokens = Token.objects.suspended().order_by("pk").values_list("key", "user__username", "name")
    shares = (
        Share.objects.suspended().order_by("pk").values_list("key", "created_by__username", "bundle__key")
    )
    names = _users().order_by("username").values_list("username", flat=True)
    return [
        *(AccessEntry(id=name, kind="password", user=name, about="") for name in names),
        *(AccessEntry(id=key, kind="token", user=user, about=name) for key, user, name in tokens),
        *(AccessEntry(id=key, kind="shared link", user=user, about=bundle) for key, user, bundle in shares),
    ]


@transaction.atomic
def resume(given: str | None) -> list[AccessEntry]:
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
