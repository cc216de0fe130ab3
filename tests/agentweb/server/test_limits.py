"""Past each limit of docs/limits.md that no area's own tests reach, the server refuses and goes on."""

import json
import re
import selectors
from contextlib import ExitStack, closing

import pytest

from agentweb.core.tasks import MAX_PER_DEVICE
from devices.screen.patterns import compile_pattern
from devices.screen.selectors import MAX_TARGET_CHARS
from sessions_app.flows.reading import MAX_FLOW_BYTES
from sessions_app.mirror.relay import MAX_VIEWERS
from sessions_app.session.claiming import MAX_WAITING
from sessions_app.session.commands.batch import MAX_COMMANDS
from tests.sessions_app.mirror.support import Socket
from tests.support.scenes import button, label, screen, tapped
from tests.support.server import eventually

# Matching this against a run of a's that ends otherwise would take years.
BACKTRACKS = "(a|aa)+"
# Compiling each of these took gigabytes.
UNROLLED = [
    "(" * 24 + "a" + ")+" * 24,
    "(" * 20 + "a" + "){1,2}" * 20,
    "(?x)(a{3 000}){3 000}",
    "(?x)(a{3#\n000}) #\n {3000}",
    "(" + "[ab]c" * 100 + "){99999}",
]


@pytest.mark.parametrize("pattern", UNROLLED, ids=range(len(UNROLLED)))
def test_a_pattern_that_would_unroll_is_not_compiled(pattern):
    with pytest.raises(ValueError, match="too large"):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\d{4}-\d{4}-\d{4}-\d{4} \w{20} \w{30}", f"{'1234-' * 3}1234 {'a' * 20} {'b' * 30}"),
        (r"([0-9a-f]{2}:){5}[0-9a-f]{2} (\w+ )+\Q(x)\E", "00:11:22:33:44:ff is up (x)"),
    ],
)
def test_usual_patterns_are_within_the_limit(pattern, text):
    assert compile_pattern(pattern).fullmatch(text)


def test_no_pattern_hangs_the_worker(session, phone):
    phone.show(screen(label("a" * 80 + "!"), button("Pay")))

    for pattern in (BACKTRACKS, UNROLLED[0]):
        selector = f'text-matches:"{pattern}"'
        assert session("action tap", ref=selector).code == "ERR_INVALID_SELECTOR"
        assert session("wait gone", selector={"textMatches": pattern}).code == "ERR_INVALID_SELECTOR"
        flow = session("task script run", script=f"tap '{selector}'")
        assert flow.exit_code != 0
        assert "pattern" in flow.text
    assert session("reliability events", pattern=UNROLLED[0]).code == "ERR_INVALID_PATTERN"
    session.do("action tap", ref="text:Pay")
    assert tapped(phone) == ["Pay"]


@pytest.mark.parametrize(
    ("command", "fields", "cause"),
    [
        ("action tap", {"ref": "text:" + "a" * MAX_TARGET_CHARS}, "4096"),
        ("action type", {"text": "a" * 100_001}, "100000"),
        ("batch", {"commands": [{"command": "action back"}] * (MAX_COMMANDS + 1)}, "200"),
        ("task script run", {"script": "back\n" + "#" * MAX_FLOW_BYTES}, "1 MiB"),
        ("task script run", {"script": "back\n" * 2001}, "2000 statements"),
    ],
    ids=["selector", "text", "batch", "script", "statements"],
)
def test_too_much_is_refused_before_anything_is_sent(session, phone, command, fields, cause):
    refused = session(command, **fields)

    assert cause in refused.error["message"]
    assert phone.inputs == []


@pytest.mark.slow
def test_one_viewer_too_many_is_told_so(server):
    device = re.search(r'data-device="(\d+)"', server.request("GET", "/").text)[1]
    with ExitStack() as sockets:
        for _ in range(MAX_VIEWERS):
            sockets.enter_context(Socket(server, device, h264=False)).wait_for("status")
        last = sockets.enter_context(Socket(server, device, h264=False))

        assert f"{MAX_VIEWERS} viewers" in last.wait_for("status", state="error")["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "fields", "limit"),
    [
        ("/sessions/start", {"wait": True}, MAX_WAITING),
        ("/wait/time", {"duration_ms": 99_000}, MAX_PER_DEVICE),
    ],
    ids=["for a device", "beside the lane"],
)
def test_one_caller_too_many_does_not_wait(session, server, route, fields, limit):
    headers, body = {"Authorization": f"Bearer {server.token}"}, json.dumps(fields)
    with ExitStack() as stack, selectors.DefaultSelector() as answered:
        for _ in range(limit + 1):
            connection = stack.enter_context(closing(server.connect()))
            connection.request("POST", f"/api/v1{route}", body, headers)
            answered.register(connection.sock, selectors.EVENT_READ, connection)
        (refused, _), *_ = answered.select(60)

        assert json.load(refused.data.getresponse())["error"]["code"] == "ERR_QUEUE_FULL"
    # Those who have left no longer wait, or one would take the device when this session stops.
    log = server.home / "diagnostics" / "requests.ndjson"
    eventually(lambda: log.read_text().count(body[1:-1]) > limit)
    eventually(lambda: session("wait time", duration_ms=1).code is None)
