"""REDIS_URL, as redis-py and Celery each understand it. The tests of a team run with options in theirs."""

import ssl

import pytest
from kombu import Connection
from redis import ConnectionPool

from agentweb.core.errors import CommandError
from agentweb.settings import redis_url


@pytest.mark.parametrize(
    ("url", "database", "checks"),
    [
        ("redis://:p%40ss@host", 0, None),
        ("redis://:p%40ss@host/1?db=3&health_check_interval=10&retry_on_timeout=true", 3, None),
        ("rediss://:p%40ss@host/2", 2, ssl.CERT_REQUIRED),
        ("rediss://:p%40ss@host/2?ssl_cert_reqs=CERT_NONE", 2, ssl.CERT_NONE),
        ("rediss://:p%40ss@host?ssl_cert_reqs=none&socket_timeout=2.5", 0, ssl.CERT_NONE),
    ],
)
def test_both_reach_the_same_database_with_the_same_checks(url, database, checks):
    address = redis_url.parse(url)

    direct = ConnectionPool.from_url(address.url).make_connection()
    broker = Connection(address.broker_url, transport_options=address.broker_options)

    assert (address.database, direct.db, int(broker.virtual_host)) == (database,) * 3
    assert (direct.password, broker.password, direct.retry_on_timeout) == ("p@ss", "p@ss", False)
    assert (getattr(direct, "cert_reqs", None), (broker.ssl or {}).get("ssl_cert_reqs")) == (checks, checks)


@pytest.mark.parametrize("ending", ["/zero", "?db=-1", "?health_check_interval=often", "?ssl_cert_reqs=some"])
def test_an_option_that_cannot_be_used_is_refused_without_the_password(ending):
    with pytest.raises(CommandError, match="REDIS_URL has an option") as refusal:
        redis_url.parse(f"rediss://:hunter2@host{ending}")

    assert "hunter2" not in refusal.value.message
