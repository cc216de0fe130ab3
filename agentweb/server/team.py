"""What each process of a team does before it takes commands."""

import secrets

from django.conf import settings
from redis import RedisError

from agentweb.core import shared_redis
from agentweb.core.errors import Code, CommandError
from agentweb.server.models import TeamSetting
from agentweb.settings import environment

# The first reading includes connecting, so it says least.
_FIRST_CLOCK_READINGS = 4


def join() -> None:
    if not environment.SECRET_KEY:
        made = {"value": secrets.token_hex(48)}
        stored, _ = TeamSetting.objects.get_or_create(name=TeamSetting.SECRET_KEY, defaults=made)
        settings.SECRET_KEY = stored.value
    try:
        for _ in range(_FIRST_CLOCK_READINGS):
            shared_redis.synchronise_clock()
    except RedisError as fault:
        raise CommandError(
            Code.CANNOT_START,
            f"Redis cannot be used: {str(fault).rstrip('.')}.",
            "Check REDIS_URL, and that Redis runs.",
        ) from None


def publish_site_url() -> None:
    TeamSetting.objects.update_or_create(name=TeamSetting.SITE_URL, defaults={"value": settings.SITE_URL})


def adopt_site_url() -> None:
    """A worker writes the links in its replies, and only a web process knows where they lead."""
    if not environment.PUBLIC_URL:
        stored = TeamSetting.objects.filter(name=TeamSetting.SITE_URL).first()
        settings.SITE_URL = stored.value if stored else ""
