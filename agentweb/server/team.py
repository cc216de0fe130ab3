"""What each process of a team does before it takes commands."""

import secrets

from redis import RedisError

from agentweb.core import shared_redis
from agentweb.core.errors import Code, CommandError
from agentweb.core.sealing import key_id
from agentweb.core.site import site
from agentweb.server.models import TeamSetting
from agentweb.settings import environment

# The first reading includes connecting, so it says least.
_FIRST_CLOCK_READINGS = 4


def join() -> None:
    # The key may have to come from the database, which must not happen on the event loop.
    key_id()
    try:
        for _ in range(_FIRST_CLOCK_READINGS):
            shared_redis.synchronise_clock()
    except RedisError as fault:
        raise CommandError(
            Code.CANNOT_START,
            f"Redis cannot be used: {str(fault).rstrip('.')}.",
            "Check REDIS_URL, and that Redis runs.",
        ) from None


def shared_secret_key() -> str:
    """For a team that was given none. The first process to ask makes it."""
    made = {"value": secrets.token_hex(48)}
    return TeamSetting.objects.get_or_create(name=TeamSetting.SECRET_KEY, defaults=made)[0].value


def publish_site_url() -> None:
    TeamSetting.objects.update_or_create(name=TeamSetting.SITE_URL, defaults={"value": site.url})


def adopt_site_url() -> None:
    """A worker writes the links in its replies, and only a web process knows where they lead."""
    if not environment.PUBLIC_URL:
        stored = TeamSetting.objects.filter(name=TeamSetting.SITE_URL).first()
        site.is_served_at(stored.value if stored else "")
