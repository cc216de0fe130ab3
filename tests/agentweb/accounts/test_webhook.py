import base64
import hashlib
import hmac
import json
import socket
import threading
from contextlib import suppress

import pytest

from agentweb.accounts import posting
from tests.agentweb.accounts.receiver import receiving
from tests.agentweb.accounts.support import audited
from tests.support.people import call
from tests.support.server import eventually
from tests.traces.support import fail, unique


@pytest.fixture
def receiver(server):
    with receiving(server) as got:
        yield got


def settled_deliveries(server, count):
    def listed():
        deliveries = call(server, "webhook show")["deliveries"]
        return (
            len(deliveries) >= count and all(each["state"] != "pending" for each in deliveries) and deliveries
        )

    return eventually(listed)[::-1]


def test_a_new_or_reopened_failure_is_posted_once_and_signed(server, session, receiver):
    text = unique("Unicorn")
    fail(session, text)
    fail(session, text)
    [first] = settled_deliveries(server, 1)
    server.call("failure set", id=first["failure_id"], status="fixed")
    fail(session, text)
    settled_deliveries(server, 2)

    assert [message.type for message in receiver.messages] == ["failure.new", "failure.reopened"]
    message = receiver.messages[0]
    assert message.path == "/hooks/private-part?team=qa"
    assert text in message.data["title"]
    assert message.data["url"].endswith(f"/failures/{first['failure_id']}/")
    signed = (
        f"{message.headers['webhook-id']}.{message.headers['webhook-timestamp']}.".encode() + message.body
    )
    signature = hmac.new(base64.b64decode(receiver.secret.removeprefix("whsec_")), signed, hashlib.sha256)
    assert message.headers["webhook-signature"] == "v1," + base64.b64encode(signature.digest()).decode()
    assert "private-part" not in json.dumps(audited(server, action="webhook set"))


def test_a_passing_fault_is_retried_under_the_same_id_and_a_refusal_is_not(server, session, receiver):
    receiver.statuses = [410]
    fail(session)
    settled_deliveries(server, 1)
    receiver.statuses = [503]
    fail(session)

    refused, retried = settled_deliveries(server, 2)

    assert (refused["state"], refused["attempts"], refused["result"]) == ("failed", 1, "HTTP 410")
    assert (retried["state"], retried["attempts"], retried["result"]) == ("delivered", 2, "HTTP 204")
    ids = [message.headers["webhook-id"] for message in receiver.messages]
    assert ids == [refused["delivery_id"], retried["delivery_id"], retried["delivery_id"]]


def test_the_test_tells_the_truth_and_follows_no_redirect(server, receiver):
    receiver.statuses = [302]

    redirected, delivered = server.call("webhook test"), server.call("webhook test")

    assert (redirected.code, delivered.code) == ("ERR_WEBHOOK_FAILED", None)
    assert "redirect" in redirected.error["message"]
    assert [message.path for message in receiver.messages] == ["/hooks/private-part?team=qa"] * 2


def test_an_answer_that_trickles_is_cut_off(monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_S", 0.3)
    stopping = threading.Event()

    def trickle(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200")
            while not stopping.wait(0.02):
                connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        posted = posting.post(address, posting.new_signing_secret(), "wh-1", b"{}")
        stopping.set()

    assert (posted.is_delivered, posted.may_work_later) == (False, True)
    assert posted.result.startswith("No answer")


@pytest.mark.parametrize(
    "address",
    [
        "",
        "127.0.0.1/hook",
        "file:///hook",
        "http://",
        "http://a:b@127.0.0.1",
        "http://127.0.0.1:x",
        "http://a b",
    ],
)
def test_a_bad_address_is_refused(server, address):
    assert server.call("webhook set", address=address).code == "ERR_INVALID_REQUEST"
    assert server.call("webhook test").code == "ERR_NO_WEBHOOK"
