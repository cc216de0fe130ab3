import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from devices.parsers.sockets import parse_connections
from sessions_app.network.patterns import Pattern, Url, body_has

URL = Url.of("https://API.example.com/v1/orders/12?tag=a+b&ids[]=3")
quickly = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("/v1/orders/12", True),
        ("/v1/orders/1", False),
        ("/v1/orders", False),
        ("/orders/12", False),
        ("/*/orders/*", True),
        ("*/orders/12", False),
        ("*", True),
        ("api.example.com", True),
        ("example.com", False),
        ("*.example.com:443/v1/*", True),
        ("api.example.com:8443", False),
        ("http://api.example.com", False),
        ("/v1/*?ids[]=3&tag=a%20b", True),
        ("/v1/*?tag=a", False),
        ("/v1/orders/[0-9]2", False),
    ],
)
def test_each_part_of_a_pattern_matches_whole(pattern, matches):
    assert Pattern.parse(pattern).matches("GET", URL) is matches


@pytest.mark.parametrize(
    "pattern",
    [
        "orders",
        "sign-in",
        "*orders*",
        "v1/orders",
        "api/orders",
        "POST /orders",
        "?a=1",
        "a.b:port",
        "[",
        " ",
    ],
)
def test_what_would_silently_match_nothing_is_refused(pattern):
    with pytest.raises(CommandError):
        Pattern.parse(pattern)


@quickly
@given(st.text("ab/*?[]&=%+:#.\\", max_size=12))
def test_a_url_matches_itself_as_a_pattern(rest):
    url = f"http://example.com/{rest}"

    assert Pattern.parse(url, "get").matches("GET", Url.of(url))
    assert not Pattern.parse(url, "put").matches("GET", Url.of(url))


@pytest.mark.parametrize(
    ("wanted", "holds"),
    [
        ('{"b": {"c": 1}}', True),
        ('{"b":{"c":1.0},"a":[1,2]}', True),
        ('{"c": 1}', False),
        ('{"a": [1]}', False),
        ('{"b": {"c": true}}', False),
        ('{"b": {"c": "1"}}', False),
        ('"d":"x', True),
        ('"d": "x', False),
    ],
)
def test_a_body_has_the_fields_of_an_object_or_else_the_text(wanted, holds):
    assert body_has('{"a":[1,2],"b":{"c":1,"d":"x"}}', wanted) is holds


TABLE = """\
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000  2000        0 1 1
   1: 0F02000A:9C40 077100CB:01BB 01 00000000:00000000 02:0000041A 00000000 1010123        0 2 1
   2: 0100007F:9C41 0100007F:1F90 06 00000000:00000000 03:00000F2B 00000000     0        0 0 3
   0: 0000000000000000FFFF00000100007F:9C42 0000000000000000FFFF00000100007F:1F90 01 \
00000000:00000000 00:00000000 00000000 10201        0 3 1
"""


def test_the_kernels_table_gives_each_live_connections_app():
    found = [(each.uid, str(each.remote_address), each.remote_port) for each in parse_connections(TABLE)]

    assert found == [(10123, "203.0.113.7", 443), (10201, "127.0.0.1", 8080)]


@quickly
@given(st.integers(0, len(TABLE)))
def test_a_table_that_is_cut_gives_no_wrong_connection(cut):
    assert set(parse_connections(TABLE[:cut])) <= set(parse_connections(TABLE))
