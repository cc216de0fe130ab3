"""With an `Idempotency-Key`, the phone gets a request's input once however often it is sent."""

import base64
import json
import signal
from contextlib import closing
from uuid import uuid4

import pytest

from tests.support.people import member
from tests.support.scenes import button, calls, screen, tapped
from tests.support.server import eventually

PAY = screen(button("Pay"))


@pytest.fixture
def key():
    return {"Idempotency-Key": str(uuid4())}


def send_without_reading(session, key, **fields):
    connection = session.server.connect()
    headers = {"Authorization": f"Bearer {session.server.token}"} | key
    connection.request(
        "POST", "/api/v1/actions/tap", json.dumps({"session_id": session.id} | fields), headers
    )
    return connection


def test_retries_at_once_and_later_get_the_first_answer(session, phone, key, background):
    phone.show(PAY)
    phone.faults.slow("click", after=0.3)

    racing = [background(session, "action tap", ref="text:Pay", headers=key) for _ in range(6)]
    answers = [*(each.result() for each in racing), session("action tap", ref="text:Pay", headers=key)]

    assert tapped(phone) == ["Pay"]
    assert {(answer.exit_code, answer.body) for answer in answers} == {(0, answers[0].body)}
    assert [answer.headers["idempotent-replayed"] for answer in answers].count("true") == 6


def test_a_key_is_for_one_request_of_one_user(rig, session, server, phone, key):
    phone.show(PAY)
    session.do("action tap", ref="text:Pay", headers=key)

    assert session("action back", headers=key).code == "ERR_KEY_REUSED"
    assert session("action tap", ref="role:button", headers=key).code == "ERR_KEY_REUSED"
    assert session("action back", headers={"Idempotency-Key": "k" * 256}).code == "ERR_INVALID_REQUEST"
    other = member(server, "operator")
    theirs = other.call("action tap", session_id=session.id, ref="text:Pay", headers=key)
    assert theirs.code == "ERR_FORBIDDEN"
    assert len(phone.inputs) == 1


def test_a_retry_that_cannot_wait_says_that_the_first_still_runs(session, phone, key, background):
    tap = {"ref": "text:Pay", "timeout_ms": 60_000}
    first = background(session, "action tap", headers=key, **tap)
    eventually(lambda: calls(phone, "dumpWindow"))

    early = session("action tap", headers=key | {"X-Timeout-Ms": "0"}, **tap)
    phone.show(PAY)

    assert (early.code, early.exit_code) == ("ERR_STILL_RUNNING", 3)
    assert first.result().code is None
    assert tapped(phone) == ["Pay"]


def test_after_the_client_has_left_a_retry_learns_that_nothing_was_sent(session, phone, key):
    tap = {"ref": "text:Pay", "timeout_ms": 60_000}
    connection = send_without_reading(session, key, **tap)
    eventually(lambda: calls(phone, "dumpWindow"))
    connection.close()

    retry = session("action tap", headers=key, **tap)
    phone.show(PAY)
    session.do("wait idle")

    assert (retry.code, retry.error["context"]["input_sent"]) == ("ERR_DEADLINE", False)
    assert phone.inputs == []


@pytest.mark.slow
def test_keys_outlive_the_server_hold_no_typed_text_and_expire(own_rig, key):
    server, phone = own_rig.server.start(), own_rig.phone
    server.wait_for_device(own_rig.serial)
    session = server.open_session(own_rig.serial)
    copying = {"text": "hunter-7-kestrel", "headers": {"Idempotency-Key": "hunter-7-kestrel"}}
    session.do("action clipboard set", **copying)
    reading = {"headers": {"Idempotency-Key": "read"}}
    read = session.do("action clipboard get", **reading)
    phone.show(PAY)
    phone.faults.slow("click", after=3)
    with closing(send_without_reading(session, key, ref="text:Pay")):
        eventually(lambda: tapped(phone))
        server.stop(signal.SIGKILL)
    phone.faults.clear()
    server.start().wait_for_device(own_rig.serial)

    assert session("action clipboard get", **reading).body == read.body
    assert b"hunter-7-kestrel" in read.body
    attempts = repr(server.rows("select * from sessions_app_attempt"))
    assert "kestrel" not in attempts
    assert base64.b64encode(read.body).decode()[:40] not in attempts
    assert session("action tap", ref="text:Pay", headers=key).code == "ERR_OUTCOME_UNKNOWN"
    assert tapped(phone) == ["Pay"]

    server.rows("update sessions_app_attempt set alive_at = datetime(alive_at, '-25 hours')")
    session.do("action tap", ref="text:Pay", headers=key)
    assert tapped(phone) == ["Pay", "Pay"]
    assert len(server.rows("select * from sessions_app_attempt")) == 1
