import os
import pickle
import socket
import subprocess
import sys
import zipfile

import pytest
from PIL import Image

from agentweb.client import Client, Failed, InvalidRequest, Undetermined
from agentweb.client.connection import Connection, NoAnswerError
from agentweb.core.errors import CommandError
from tests.agentweb.client.relay import Relay
from tests.sessions_app.device_setup.building import apk
from tests.support.adb import free_port
from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import eventually


@pytest.fixture
def relay(server):
    relay = Relay(server)
    yield relay
    relay.close()


@pytest.fixture
def client(server, relay):
    with Client(relay.url, server.token) as client:
        yield client


@pytest.fixture
def device(client, rig):
    rig.phone.show(screen(button("Pay")))
    return client.session(rig.serial)


def test_the_loop_takes_one_connection_and_one_write_a_command(client, relay, rig):
    with client.session(rig.serial) as device:
        device.app_launch(SHOP)
        guest = next(e for e in device.ui_snapshot()["elements"] if e["label"] == "Continue as guest")
        assert device.action_tap(guest["ref"].removeprefix("^"), settle=True)["changed"]
        assert device.call("expect text", "Products")["verdict"] == "passed"
        assert '"Products"' in device.text("ui snapshot")
        assert device.session_info()["session_id"] == device.id

    assert client.session_list()["sessions"] == []
    assert (len(relay.connections), len(relay.received)) == (1, 9)


def test_without_an_address_it_uses_this_machines_server_and_imports_nothing_heavy(session, server):
    script = (
        "import sys; from agentweb.client import Client; print(Client().session_info()['session_id'])\n"
        "print(*{'django', 'pydantic', 'http.client', 'lxml', 'pytest'} & set(sys.modules))"
    )

    ran = subprocess.run([sys.executable, "-c", script], env=server.env, capture_output=True, text=True)

    assert ran.stdout.split() == [session.id], ran.stderr


@pytest.mark.parametrize("way", ["call", "text"])
def test_a_failure_has_its_code_remedy_and_link(device, server, way):
    with pytest.raises(Failed) as caught:
        getattr(device, way)("expect text", "Unicorn", timeout_ms=1)

    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, "Unicorn" in error.message) == ("ERR_EXPECTATION_FAILED", True)
    assert error.remediation
    assert error.url.startswith(f"{server.url}/bundles/")
    assert all(part in str(error) for part in (error.code, error.remediation, error.url))


@pytest.mark.parametrize("way", ["call", "text"])
def test_a_batch_raises_the_error_of_its_step(device, way):
    with pytest.raises(Failed) as caught:
        getattr(device, way)("batch", [{"command": "expect exists", "ref": "text:Unicorn", "timeout_ms": 1}])

    assert caught.value.code == "ERR_EXPECTATION_FAILED"


def test_a_crash_in_a_text_reply_is_gathered_too(device, server):
    device.app_launch(SHOP)
    for name in ("guest", "account"):
        device.action_tap(f"id:{name}")

    device.text("action tap", "id:crash", settle=True)
    eventually(lambda: device.crashes or not device.text("ui snapshot"))

    assert [(crash["package"], crash["kind"]) for crash in device.crashes] == [(SHOP, "crash")]
    assert device.crashes[0]["url"].startswith(f"{server.url}/bundles/")


def test_the_environments_token_goes_only_to_the_environments_server(server, relay, monkeypatch):
    monkeypatch.setenv("AGENTWEB_URL", server.url)
    monkeypatch.setenv("AGENTWEB_TOKEN", server.token)

    with Client() as client, Client(relay.url) as other:
        assert client.health()["running"]
        with pytest.raises(Failed, match="ERR_UNAUTHENTICATED"):
            other.health()

    assert server.token.encode() not in b"".join(relay.received)


def test_evidence_and_its_export_are_saved_on_the_callers_side(device, relay, tmp_path):
    (tmp_path / "app.apk").write_bytes(apk(SHOP))

    captured = device.evidence_capture(
        apk=[tmp_path / "app.apk"],
        route="id:guest",
        output_path=tmp_path / "a.png",
        export_path=tmp_path / "kept.zip",
    )

    assert (captured["output_path"], captured["export_path"]) == (
        str(tmp_path / "a.png"),
        str(tmp_path / "kept.zip"),
    )
    assert zipfile.ZipFile(tmp_path / "kept.zip").read("screen.png") == (tmp_path / "a.png").read_bytes()
    assert b"kept.zip" not in b"".join(relay.received)


def test_undetermined_is_not_failed(device, phone):
    phone.faults.spoil_dumps("empty", 1000)

    with pytest.raises(Undetermined) as caught:
        device.expect_gone("text:Pay", timeout_ms=1)

    assert not isinstance(caught.value, Failed)
    assert caught.value.reply["verdict"] == "undetermined"
    with pytest.raises(Undetermined, match="ERR_SERVER_UNREACHABLE"):
        Client(f"http://127.0.0.1:{free_port()}").device_list()


def test_a_batch_fails_with_its_steps_own_error(device, phone):
    steps = [{"command": "action tap", "ref": ref, "timeout_ms": 1} for ref in ("text:Pay", "text:No")]

    with pytest.raises(Failed, match="ERR_NOT_FOUND") as caught:
        device.batch(steps)

    assert (caught.value.reply["completed"], tapped(phone)) == (1, ["Pay"])


def test_misuse_is_explained_and_sends_no_input(device, phone):
    with pytest.raises(InvalidRequest, match="Did you mean `action tap`"):
        device.call("action tpa", "text:Pay")
    with pytest.raises(InvalidRequest, match="setle"):
        device.action_tap("text:Pay", setle=True)
    with pytest.raises(InvalidRequest, match="one line"):
        device.action_tap("text:Pay", idempotency_key="a\r\nX-Timeout-Ms: 1")
    with pytest.raises(TypeError, match="by position only: ref"):
        device.action_tap("text:Pay", True)
    with pytest.raises(InvalidRequest, match="not a dict"):
        device.batch(["action tap text:Pay"])
    with pytest.raises(AttributeError):
        device.action_tpa("text:Pay")

    assert phone.inputs == []


def test_a_connection_that_ended_while_idle_is_replaced(device, relay, phone):
    relay.hang_up()
    eventually(lambda: relay.connections[0].fileno() == -1)

    device.action_tap("text:Pay")

    assert (tapped(phone), len(relay.connections)) == (["Pay"], 2)


def test_a_tap_whose_answer_is_lost_is_unknown_and_is_not_sent_again(device, relay, phone):
    relay.loses_next_reply = True

    with pytest.raises(Undetermined, match="ERR_OUTCOME_UNKNOWN"):
        device.action_tap("text:Pay")

    device.ui_snapshot()
    assert tapped(phone) == ["Pay"]


def test_a_key_makes_the_callers_retry_safe(device, relay, phone):
    key = os.urandom(8).hex()
    relay.loses_next_reply = True
    with pytest.raises(Undetermined):
        device.action_tap("text:Pay", idempotency_key=key)

    assert device.action_tap("text:Pay", idempotency_key=key)["status"] == "done"
    assert tapped(phone) == ["Pay"]


def test_a_deadline_reaches_the_server(device, phone):
    phone.faults.slow("dumpWindowHierarchy", before=0.3)

    with pytest.raises(Undetermined, match="ERR_DEADLINE"):
        device.action_tap("text:Pay", deadline_ms=50)


def test_a_wait_in_one_thread_does_not_hold_up_another(device, phone, background):
    phone.clear_records()
    waiting = background(device.wait_text, "Paid", timeout_ms=60_000)
    eventually(lambda: calls(phone, "dumpWindow"))

    device.action_tap("text:Pay")
    phone.show(screen(button("Paid")))

    assert waiting.result()["verdict"] == "passed"


def test_files_travel_both_ways_on_the_kept_connection(device, relay, phone, tmp_path):
    content = os.urandom(3 << 20)
    (tmp_path / "big.bin").write_bytes(content)

    device.file_push(tmp_path / "big.bin", remote_path="/sdcard/big.bin")
    pulled = device.file_pull("/sdcard/big.bin", local_path=tmp_path / "back.bin")
    device.ui_screenshot(output=tmp_path / "shot.png")
    again = device.download(pulled["file"], tmp_path / "again.bin")

    assert phone.android.files.find("/sdcard/big.bin").data == content
    assert (tmp_path / "back.bin").read_bytes() == again.read_bytes() == content
    assert Image.open(tmp_path / "shot.png").size == (1080, 2400)
    assert len(relay.connections) == 1
    with pytest.raises(Failed, match="ERR_FILE_NOT_FOUND"):
        device.file_push(tmp_path / "absent")


def answered_with(reply, is_local):
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.sendall(reply)
        theirs.shutdown(socket.SHUT_WR)
        return Connection(ours, "", {}, is_local=is_local).request("GET", "/", b"", 20)


@pytest.mark.parametrize(
    ("rest", "after_the_body", "is_local"),
    [
        (b"Content-Length: 11\r\n\r\nhello world", b"", True),
        (b"Content-Length: 11\r\n\r\nhello world", b"", False),
        (b"Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n9\r\nllo world\r\n0", b"\r\n\r\n", False),
    ],
)
def test_a_reply_is_whole_or_no_answer(rest, after_the_body, is_local):
    reply = b"HTTP/1.1 200 OK\r\nX-Exit-Code: 0\r\n" + rest

    assert answered_with(reply + after_the_body, is_local).body == b"hello world"
    for length in range(len(reply)):
        with pytest.raises(NoAnswerError):
            answered_with(reply[:length], is_local)


def test_a_proxy_may_send_an_interim_reply_and_end_the_body_by_closing():
    reply = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nx-exit-code: 1\r\n\r\nhello"

    response = answered_with(reply, is_local=False)

    assert (response.exit_code, response.body) == (1, b"hello")


def test_a_proxys_own_page_is_not_taken_for_a_reply():
    with pytest.raises(CommandError, match=r"HTTP 502\) did not come from agentweb"):
        answered_with(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 3\r\n\r\nBad", is_local=False)
