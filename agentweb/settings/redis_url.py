"""One REDIS_URL for redis-py and for Celery, which spell its options differently."""

from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from agentweb.core.errors import Code, CommandError

# Celery takes these apart from its URL.
_OF_THE_TRANSPORT = (
    "client_name",
    "health_check_interval",
    "socket_connect_timeout",
    "socket_keepalive",
    "socket_timeout",
)
# The first two could send a tap twice, and the last would starve a worker's threads.
_IGNORED = ("retry_on_timeout", "retry_on_error", "max_connections")


class RedisAddress(NamedTuple):
    url: str
    database: int
    broker_url: str
    broker_options: dict[str, Any]


def parse(given: str) -> RedisAddress:
    from redis import ConnectionPool, RedisError

    parts = urlsplit(given)
    options = {name: value for name, value in parse_qsl(parts.query) if name not in _IGNORED}
    options = {
        name: options[name] for name in options if parts.scheme == "rediss" or not name.startswith("ssl_")
    }
    if parts.scheme == "rediss":
        # Celery's default is to trust any certificate.
        options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    database = options.pop("db", parts.path.strip("/") or "0")
    base = f"{parts.scheme}://{parts.netloc}/{database}"
    url = f"{base}?{urlencode(options)}".rstrip("?")
    try:
        if not database.isdecimal():
            raise ValueError("its database is not a number")
        (pool := ConnectionPool.from_url(url)).make_connection()
    except (TypeError, ValueError, RedisError) as fault:
        message = f"REDIS_URL has an option that cannot be used: {str(fault).rstrip('.')}."
        raise CommandError(Code.CANNOT_START, message, "Correct it, or leave it out.") from None
    of_tls = urlencode({name: value for name, value in options.items() if name.startswith("ssl_")})
    of_transport = {name: pool.connection_kwargs[name] for name in _OF_THE_TRANSPORT if name in options}
    return RedisAddress(url, int(database), f"{base}?{of_tls}".rstrip("?"), of_transport)
