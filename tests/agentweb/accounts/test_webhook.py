import base64
import hashlib
import hmac
import json
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from playwright.sync_api import expect

from agentweb.accounts.webhook import posting
from tests.agentweb.accounts.receiver import listening, receiving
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


def test_the_text_has_the_title_and_the_link_and_mentions_nobody(server, session, receiver):
    fail(session, unique("<!channel> & co"))
    server.call("webhook test")
    settled_deliveries(server, 2)

    failure, test = sorted(receiver.messages, key=lambda message: message.type)
    title = failure.data["title"].replace("<!channel> &", "&lt;!channel&gt; &amp;")
    assert failure.text == f"New failure in {failure.data['app']}: {title}\n{failure.data['url']}"
    assert test.text == "A test from agentweb"


def test_any_refusal_is_retried_under_the_same_id(server, session, receiver):
    receiver.statuses = [404]
    fail(session)

    [retried] = settled_deliveries(server, 1)

    assert (retried["state"], retried["attempts"], retried["result"]) == ("delivered", 2, "HTTP 204")
    assert [message.headers["webhook-id"] for message in receiver.messages] == [retried["delivery_id"]] * 2


def test_what_waits_goes_to_a_corrected_address(server, session, receiver):
    receiver.statuses = [404] * 9
    fail(session)
    eventually(lambda: receiver.messages)

    with listening() as corrected:
        server.call("webhook set", address=corrected.address)
        [delivered] = settled_deliveries(server, 1)

    assert [message.headers["webhook-id"] for message in corrected.messages] == [delivered["delivery_id"]]


@pytest.mark.slow
@pytest.mark.alone
def test_a_message_that_was_given_up_stays_until_it_is_sent_again(server, session, receiver, page):
    receiver.statuses = [404] * 9
    fail(session)
    eventually(
        lambda: [each["result"] for each in call(server, "webhook show")["deliveries"]] == ["HTTP 404"]
    )
    with closing(sqlite3.connect(server.home / "agentweb.sqlite3", timeout=20)) as database, database:
        database.execute("UPDATE accounts_delivery SET attempts = 4, due_at = '2000-01-01 00:00:00'")
    [failed] = settled_deliveries(server, 1)
    receiver.statuses = []
    for _ in range(21):
        server.call("webhook test")
    assert (failed["state"], call(server, "webhook show")["deliveries"][-1]) == ("failed", failed)

    page.goto("/team/webhook/")
    page.get_by_role("button", name="Send again").dblclick()

    eventually(lambda: receiver.messages[-1].headers["webhook-id"] == failed["delivery_id"])
    expect(page.get_by_role("button", name="Send again")).to_have_count(0)
    assert server.call("webhook resend")["queued"] == 0
    assert server.call("webhook resend", id="wh-0").code == "ERR_INVALID_REQUEST"


def test_a_silent_receiver_holds_up_no_device(server, session, receiver):
    receiver.speaks.clear()
    with ThreadPoolExecutor(12) as threads:
        tests = [threads.submit(server.call, "webhook test") for _ in range(12)]
        eventually(lambda: len(receiver.messages) == 12)
        session.do("action home")
        assert not any(test.done() for test in tests)
        receiver.speaks.set()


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

    assert not posted.is_delivered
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
