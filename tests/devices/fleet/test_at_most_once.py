"""Input reaches a device once or not at all, never after its deadline, and the reply says which."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from devices.fleet.lane import MAX_COMMANDS
from tests.devices.virtual.hooks import on_call
from tests.support.scenes import button, calls, screen, tapped
from tests.support.server import eventually


@pytest.fixture(autouse=True)
def _pay_button(phone):
    phone.show(screen(button("Pay")))


def within(milliseconds):
    return {"X-Timeout-Ms": str(milliseconds)}


def drain(session, phone):
    """Returns once whatever was in the lane, and on its way to the phone, is over."""
    phone.faults.clear()
    session.do("ui snapshot")
    eventually(lambda: all(request.ended for request in phone.requests if request.kind == "rpc"))


def test_a_tap_whose_answer_is_lost_is_not_sent_again(session, phone):
    phone.faults.die_after_next_input = True

    answer = session("action tap", ref="text:Pay")

    assert (answer.code, answer.exit_code) == ("ERR_OUTCOME_UNKNOWN", 3)
    assert answer.error["context"]["input_sent"] is True
    drain(session, phone)
    assert tapped(phone) == ["Pay"]


def test_a_dead_automation_server_is_started_again(session, phone):
    phone.kill_automation()

    session.do("action back")
    phone.kill_automation()
    session.do("action tap", ref="text:Pay")

    assert [received.kind for received in phone.inputs] == ["key", "tap"]


def test_a_slow_look_leads_to_no_late_tap(session, phone):
    phone.faults.slow("dumpWindowHierarchy", before=1)

    answer = session("action tap", ref="text:Pay", headers=within(300))

    assert (answer.code, answer.error["context"]["input_sent"]) == ("ERR_DEADLINE", False)
    drain(session, phone)
    assert phone.inputs == []


def test_a_tap_that_outlives_its_deadline_is_called_unknown(session, phone):
    phone.faults.slow("click", after=60)

    assert session("action tap", ref="text:Pay", headers=within(5000)).code == "ERR_OUTCOME_UNKNOWN"
    assert tapped(phone) == ["Pay"]


def test_input_that_waits_in_the_lane_past_its_deadline_is_dropped(session, phone, monkeypatch):
    answered = threading.Event()
    on_call(monkeypatch, phone, "dumpWindowHierarchy", lambda: answered.wait(60))
    with ThreadPoolExecutor() as threads:
        threads.submit(session, "ui snapshot")
        eventually(lambda: calls(phone, "dumpWindow"))
        answer = session("action back", headers=within(100))
        answered.set()

    assert (answer.code, answer.error["context"]["input_sent"]) == ("ERR_DEADLINE", False)
    drain(session, phone)
    assert phone.inputs == []


def test_a_caller_that_leaves_takes_its_waiting_tap_along(session, server, phone):
    connection = server.connect()
    body = json.dumps({"session_id": session.id, "ref": "text:Later", "timeout_ms": 60_000})
    connection.request("POST", "/api/v1/actions/tap", body, {"Authorization": f"Bearer {server.token}"})
    eventually(lambda: calls(phone, "dumpWindow"))
    connection.close()
    log = server.home / "diagnostics" / "requests.ndjson"
    eventually(lambda: "ERR_DEADLINE" in (last := log.read_text().splitlines()[-1]) and session.id in last)

    phone.show(screen(button("Later")))
    session.do("wait idle")

    assert phone.inputs == []


def test_input_keeps_its_order(session, server, phone):
    phone.faults.slow("pressKeyCode", before=0.3)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(session, "action key", key="a")
        eventually(lambda: calls(phone, "pressKeyCode"))
        second = threads.submit(session, "action key", key="b")

    assert (first.result().code, second.result().code) == (None, None)
    earlier, later = calls(phone, "pressKeyCode")
    assert earlier.ended <= later.started
    assert [received.key_code for received in phone.inputs] == [29, 30]


def test_many_callers_at_once_each_get_one_tap_and_one_generation(session, phone):
    with ThreadPoolExecutor(16) as threads:
        taps = [threads.submit(session.do, "action tap", ref="text:Pay") for _ in range(40)]
        snapshots = [threads.submit(session.do, "ui snapshot") for _ in range(40)]

    assert [tap.result().code for tap in taps] == [None] * len(tapped(phone))
    assert sorted(snapshot.result()["generation"] for snapshot in snapshots) == list(range(1, 41))


def test_a_full_lane_refuses_at_once(session, phone):
    phone.faults.slow("dumpWindowHierarchy", before=0.2)
    with ThreadPoolExecutor(MAX_COMMANDS + 1) as threads:
        waits = [
            threads.submit(session, "wait text", text="Go", timeout_ms=60_000)
            for _ in range(MAX_COMMANDS + 1)
        ]
        refused = eventually(lambda: [wait for wait in waits if wait.done()])
        phone.faults.clear()
        phone.show(screen(button("Go")))

    assert [wait.result().code for wait in refused] == ["ERR_QUEUE_FULL"]
    assert sum(wait.result()["verdict"] == "passed" for wait in waits) == MAX_COMMANDS
