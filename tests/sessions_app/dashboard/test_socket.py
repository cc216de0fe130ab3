"""The websocket behind the pages, driven by a client that can stall and misbehave."""

import json
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.agentweb.accounts.support import device_id
from tests.sessions_app.dashboard.pages import log_followers
from tests.support.scenes import SHOP, calls
from tests.support.server import eventually


@contextmanager
def viewer(server, path):
    url = server.url.replace("http", "ws") + path
    headers = {"Authorization": f"Bearer {server.token}"}
    with connect(url, additional_headers=headers, proxy=None, max_size=None) as socket:
        yield socket


def tell(socket, kind, **fields):
    socket.send(json.dumps({"type": kind, **fields}))


def next_with(socket, field):
    """Acknowledges every update up to, but not including, the first with this field."""
    while field not in (message := json.loads(socket.recv(timeout=20))):
        tell(socket, "ack")
    return message


def test_bad_messages_get_a_clear_error_and_the_socket_lives_on(server, session):
    bad = ["{", "[]", '{"type": "reboot"}', '{"type": "watch", "topics": ["sms"]}', b"\x00", "x" * 20_000]
    with viewer(server, f"/ws/sessions/{session.id}/") as socket:
        for message in bad:
            socket.send(message)
            assert next_with(socket, "error")["error"]["code"] == "ERR_INVALID_REQUEST"
        tell(socket, "ask", id=7, tree="unknown", question={"ask": "tree"})
        assert next_with(socket, "answer")["answer"]["error"]["code"] == "ERR_STALE_REF"
        # An agent with a token must not be able to lock a person out.
        tell(socket, "take_over")
        assert next_with(socket, "error")["error"]["code"] == "ERR_FORBIDDEN"
        session.do("action back")


@pytest.mark.parametrize("path", ["/ws/sessions/s-00000000/", f"/ws/devices/{10**30}/"])
def test_a_socket_for_nothing_is_refused(server, path):
    with pytest.raises(InvalidStatus), viewer(server, path):
        pass


def test_a_stalled_viewer_is_sent_nothing_and_returns_to_the_present(server, session, phone):
    with (
        viewer(server, f"/ws/sessions/{session.id}/") as stalled,
        viewer(server, f"/ws/sessions/{session.id}/") as lively,
    ):
        for socket in (stalled, lively):
            tell(socket, "watch", topics=["log"])
        next_with(stalled, "log")
        next_with(lively, "log")
        for batch in range(3):
            for number in range(300):
                phone.log(f"line {batch}.{number}")
            last = ""
            while last != f"line {batch}.299":
                tell(lively, "ack")
                last = next_with(lively, "log")["log"]["lines"][-1]["message"]
                # Asking again keeps the stalled viewer's interest alive on a slow machine.
                tell(stalled, "watch", topics=["log"])
        with pytest.raises(TimeoutError):
            stalled.recv(timeout=0)

        tell(stalled, "ack")
        log = next_with(stalled, "log")["log"]
        assert (len(log["lines"]), log["lines"][-1]["message"]) == (500, "line 2.299")
        assert log["skipped"] >= 400


def test_viewers_share_one_reader_and_it_stops_with_the_last_of_them(server, session, phone):
    # A reader for each viewer would make their dumps overlap.
    phone.faults.slow("dumpWindowHierarchy", before=0.05)
    with ExitStack() as stack:
        sockets = [stack.enter_context(viewer(server, f"/ws/sessions/{session.id}/")) for _ in range(5)]
        for socket in sockets:
            tell(socket, "watch", topics=["tree", "log"])
        for socket in sockets:
            next_with(socket, "tree")
            tell(socket, "ack")
        phone.launch(SHOP)
        assert {next_with(socket, "tree")["tree"]["package"] for socket in sockets} == {SHOP}
        dumps = calls(phone, "dumpWindowHierarchy")
        assert all(first.ended <= second.started for first, second in pairwise(dumps))
        [following] = log_followers(phone)
        session.do("session stop")
        assert phone.automation_running

    eventually(lambda: following.ended and not phone.automation_running)


def test_reading_stops_for_a_viewer_that_has_gone_silent(server, session, phone):
    with viewer(server, f"/ws/sessions/{session.id}/") as socket:
        tell(socket, "watch", topics=["log"])
        next_with(socket, "log")
        [following] = log_followers(phone)
        eventually(lambda: following.ended, timeout_s=40)


@pytest.mark.alone
def test_a_devices_page_shows_no_earlier_session_of_a_worker_whose_clock_is_fast(rig, server, session):
    session.do("session stop")

    def date_it(year):
        with closing(sqlite3.connect(server.home / "agentweb.sqlite3", timeout=20)) as database, database:
            query = "UPDATE sessions_app_session SET created_at = ? WHERE id = ?"
            database.execute(query, [f"{year}-01-01 00:00:00", session.id])

    date_it(2999)
    try:
        with viewer(server, f"/ws/devices/{device_id(server, rig.serial)}/") as socket:
            assert next_with(socket, "status")["status"]["session"] is None
    finally:
        date_it(2000)
