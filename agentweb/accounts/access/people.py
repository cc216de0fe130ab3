"""Users, their roles, and the links by which they set a password."""

import re
from datetime import timedelta
from functools import cache

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agentweb.accounts.access import tokens
from agentweb.accounts.access.losses import Losses
from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import (
    SUSPENDED_PASSWORD,
    Invitation,
    Member,
    digest_of,
    new_secret,
)
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from agentweb.core.site import site

OWNER_NAME = "owner"
# No spaces and only ASCII, so that one name cannot pass for another.
_NAME = re.compile(r"[a-z0-9][a-z0-9._+@-]{0,99}")
# These two mean something else where an assignee is named.
_RESERVED = ("me", "none")


@cache
def owner() -> User:
    """Whoever can read the server's home. The server calls this before it listens."""
    defaults = {"is_superuser": True, "password": make_password(None)}
    user = User.objects.get_or_create(username=OWNER_NAME, defaults=defaults)[0]
    Member.objects.get_or_create(user=user, defaults={"role": Role.ADMIN})
    return user


def plain_name(given: str) -> str:
    return given.strip().lower().replace("\0", "")


def everyone() -> QuerySet[User]:
    """Each has `has_link`, for `state_of`."""
    has_link = Exists(Invitation.objects.live().filter(user=OuterRef("pk")))
    users = User.objects.exclude(member=None).select_related("member").annotate(has_link=has_link)
    return users.order_by("-is_active", "username")


def state_of(user: User) -> str:
    if user.is_active and (user.has_usable_password() or user.username == OWNER_NAME):
        return "active"
    if getattr(user, "has_link", False):
        return "invited"
    if user.password.startswith(SUSPENDED_PASSWORD):
        return "suspended"
    return "no password" if user.is_active else "deactivated"


def anyone_has_a_password() -> bool:
    usable = ~Q(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    return User.objects.filter(usable | Q(password__startswith=SUSPENDED_PASSWORD)).exists()


def named(given: str) -> User:
    if user := everyone().filter(username=plain_name(given)).first():
        return user
    raise CommandError(
        AccountCode.USER_NOT_FOUND, f"Nobody is named {given[:100]!r}.", "`agentweb user list` has the names."
    )


def changeable(given: str) -> User:
    user = named(given)
    if user.username == OWNER_NAME:
        raise CommandError(
            Code.FORBIDDEN,
            "The owner is the server's own account. It is always an admin, and has no password.",
            "Make an account for yourself: `agentweb user invite NAME --role admin`.",
        )
    return user


def add(given: str, role: Role) -> User:
    name = plain_name(given)
    if not _NAME.fullmatch(name) or name in _RESERVED:
        raise CommandError(
            Code.INVALID_REQUEST,
            f"{given[:100]!r} cannot be a user's name.",
            "Use ASCII letters, digits and . _ + @ -, as in an email address. `me` and `none` are reserved.",
        )
    try:
        with transaction.atomic():
            user = User.objects.create(username=name, password=make_password(None))
            Member.objects.create(user=user, role=role)
    except IntegrityError:
        raise CommandError(
            AccountCode.USER_EXISTS,
            f"There already is a user named {name}.",
            f"`agentweb user reset {name}` gives them a new link.",
        ) from None
    return user


@transaction.atomic
def invite(user: User, by: Caller, lasts: timedelta) -> tuple[Invitation, str]:
    """Returns its link too. The user's earlier links end."""
    parent = tokens.used_by(by)
    Invitation.objects.filter(user=user).revoke()
    secret = new_secret()
    invitation = Invitation.objects.create(
        user=user,
        digest=digest_of(secret),
        created_by_id=by.user_id,
        parent=parent,
        expires_at=timezone.now() + lasts,
    )
    return invitation, f"{site.url}/join/{secret}/"


def invitation_for(secret: str) -> Invitation:
    found: Invitation | None = (
        Invitation.objects.live().select_related("user__member").filter(digest=digest_of(secret)).first()
    )
    if found is None:
        raise _no_invitation()
    return found


def accept(invitation: Invitation, password: str) -> None:
    user = invitation.user
    user.set_password(password)
    user.is_active = True
    with transaction.atomic():
        # Of two browsers that send the form at once, one changes this row.
        unused = Invitation.objects.live().filter(pk=invitation.pk)
        if not unused.update(revoked_at=timezone.now(), was_used=True):
            raise _no_invitation()
        user.save(update_fields=["password", "is_active"])


@transaction.atomic
def save_password(user: User) -> None:
    """A reset link that is still out would undo it."""
    User.objects.filter(pk=user.pk, is_active=True).update(password=user.password)
    Invitation.objects.filter(user=user).revoke()


def _no_invitation() -> CommandError:
    return CommandError(
        AccountCode.INVITATION_NOT_FOUND,
        "This link has expired or has been used.",
        "Sign in if you have set your password. Otherwise, ask an admin for a new link.",
    )


@transaction.atomic
def set_role(user: User, role: Role) -> Losses:
    Member.objects.filter(user=user).update(role=role)
    return Losses.of(user, role).revoke()


@transaction.atomic
def deactivate(user: User) -> Losses:
    # A browser's sign-in is tied to the password, so none comes back if the user does.
    User.objects.filter(pk=user.pk).update(is_active=False, password=make_password(None))
    return Losses.of(user, None).revoke()
