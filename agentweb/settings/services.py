"""The database, the broker and the channel layer, for working alone or as a team."""

from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from agentweb.core.errors import Code, CommandError
from agentweb.settings import environment, redis_url

_CONNECT_TIMEOUT_S = 3


def _sqlite() -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environment.HOME / "agentweb.sqlite3",
        # Without all three, transactions that read and then write fail with "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # Each thread has a connection, and each would otherwise fill a cache of 2 MB.
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL;PRAGMA cache_size=-256",
        },
    }


def _postgres(url: str) -> dict[str, Any]:
    import dj_database_url

    _require_address("DATABASE_URL", url, "postgres://USER:PASSWORD@HOST/NAME", "postgres", "postgresql")
    database = dict(dj_database_url.parse(url, "agentweb.core.postgres", disable_server_side_cursors=True))
    size = environment.whole_number("AGENTWEB_DATABASE_CONNECTIONS", 10, largest=1000)
    # The pool gives up on a failed connection at once. Its own retries would wait minutes after an outage.
    pool = {"min_size": 1, "max_size": max(2, size), "reconnect_timeout": 0.1}
    timeouts = {"connect_timeout": _CONNECT_TIMEOUT_S, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
    given: Any = database.get("OPTIONS", {})
    return database | {"OPTIONS": timeouts | given | {"pool": pool}}


def _require_address(variable: str, url: str, shape: str, *schemes: str) -> None:
    try:
        parts = urlsplit(url)
        if parts.scheme not in schemes or parts.port == 0:
            raise ValueError
    except ValueError:
        # It holds a password, so it is not quoted.
        raise CommandError(
            Code.CANNOT_START,
            f"{variable} is not of the form {shape}.",
            "Correct it. Percent-encode any of @ : / # ? in the password.",
        ) from None


REDIS_URL = environment.REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ANNOTATIONS = {"*": {"Request": "agentweb.core.unacknowledged:Unacknowledged"}}
# A retried publish could send a tap twice.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

if environment.TEAM:
    if not all(map(find_spec, ["psycopg", "psycopg_pool", "channels_redis", "dj_database_url"])):
        raise CommandError(
            Code.CANNOT_START,
            "A team's server needs the libraries for Postgres and Redis.",
            "Install agentweb with its `team` extra, as with `pip install '.[team]'` in its checkout.",
        )
    _require_address("REDIS_URL", REDIS_URL, "redis://:PASSWORD@HOST:PORT/0", "redis", "rediss")
    _redis = redis_url.parse(REDIS_URL)
    REDIS_URL = _redis.url
    DATABASES = {"default": _postgres(environment.DATABASE_URL)}
    _timeouts = {"socket_timeout": 5, "socket_connect_timeout": _CONNECT_TIMEOUT_S}
    # All of a Redis's databases share their channels, so two teams in one need different names.
    _prefix = f"agentweb.{_redis.database}."
    _layer: dict[str, Any] = {
        # The other Redis layer drops idle websockets, and does not survive a restart of Redis.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL, **_timeouts}], "prefix": _prefix},
    }
    CELERY_BROKER_URL = _redis.broker_url
    # Kombu would keep a caller waiting while it tries again.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        **_timeouts,
        "socket_keepalive": True,
        "max_retries": 0,
    } | _redis.broker_options
    CELERY_BROKER_CONNECTION_MAX_RETRIES = None
    # Or one error reply, as from a Redis whose disk is full, would end the worker's consumer.
    CELERY_BROKER_CHANNEL_ERROR_RETRY = True
else:
    DATABASES = {"default": _sqlite()}
    _layer = {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 1000}}
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT = "agentweb.core.broker:WakingTransport"

CHANNEL_LAYERS = {"default": _layer}
