"""From a token or a signed-in user to a caller."""

import hmac
from dataclasses import replace
from functools import cache

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import AnonymousUser, User

from agentweb.core.permissions import Caller, Role

OWNER_NAME = "owner"


@cache
def owner() -> User:
    """The person at this machine. The server calls this before it listens, so later calls cost nothing."""
    defaults = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER_NAME, defaults=defaults)[0]


@cache
def owner_as_caller() -> Caller:
    return Caller(owner().pk, OWNER_NAME, Role.ADMIN, is_local_owner=True)


def is_owner_token(token: str) -> bool:
    expected: str = settings.OWNER_TOKEN
    return bool(expected) and hmac.compare_digest(token.encode(errors="replace"), expected.encode())


def browser_caller(user: User | AnonymousUser) -> Caller | None:
    return replace(owner_as_caller(), in_browser=True) if user.pk == owner().pk else None
