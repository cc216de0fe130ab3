"""A session holds its device against other users, until it ends, lapses or is released."""

import json
import re
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from devices.virtual import VirtualPhone
from sessions_app.session.lifecycle import MOST_ON_A_DEVICE
from tests.support.people import Visitor, call, member
from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import eventually

PAY = screen(button("Pay"))


@pytest.fixture
def other(server):
    return member(server, "operator")


@pytest.fixture
def three_phones(rig):
    with ExitStack() as stack:
        serials = [rig.adb.connect(stack.enter_context(VirtualPhone()).listen()) for _ in range(2)]
        for serial in serials:
            rig.server.wait_for_device(serial)
        yield [rig.serial, *serials]
        rig.server.close_sessions()
        for serial in serials:
            rig.adb.disconnect(serial)
            rig.server.wait_for_device(serial, None)


def listed(server, serial):
    return next(device for device in server.call("device list")["devices"] if device["serial"] == serial)


def test_nothing_of_another_users_reaches_a_held_device(rig, session, server, phone, other):
    phone.show(PAY)
    device = {"serial": rig.serial}
    device_id = int(re.search(r'data-device="(\d+)"', server.request("GET", "/").text)[1])
    busy = {
        "session start": {"device_serial": rig.serial},
        "app launch": device | {"package": SHOP},
        "app uninstall": device | {"package": SHOP},
        "app install": device | {"apk_path": "app.apk"},
        "device set rotation": device | {"orientation": "landscape"},
        "task script run": device | {"script": "back"},
        "reliability dumpheap": device | {"package": SHOP},
        "mirror key": {"device_id": device_id, "key": "back"},
    }
    forbidden = {
        "action tap": {"ref": "text:Pay"},
        "ui snapshot": {},
        "trace start": {},
        "debug attach": {"package": SHOP},
        "task script run": {"script": "back"},
        "batch": {"commands": [{"command": "action back"}]},
        "session stop": {},
    }

    for name, fields in busy.items():
        refused = other.call(name, **fields)
        assert (name, refused.code) == (name, "ERR_DEVICE_BUSY")
        assert refused.error["context"]["holder"] == "owner"
        assert "held by owner until 20" in refused.error["message"]
    for name, fields in forbidden.items():
        assert (name, other.call(name, session_id=session.id, **fields).code) == (name, "ERR_FORBIDDEN")
    assert other.call("action back").code == "ERR_TARGET_REQUIRED"
    assert other.call("device release").code == "ERR_FORBIDDEN"
    assert other.call("ui screenshot").code is None
    assert phone.inputs == []
    assert not phone.foreground.startswith(SHOP)
    # The refusals are no failures in the holder's history.
    assert [step["command"] for step in call(server, "trace show", id=session.id)["steps"]] == [
        "session start"
    ]
    session.do("action tap", ref="text:Pay")


def test_only_an_admin_takes_over_a_held_device(rig, server, phone, other):
    session_id = other.call("session start")["session_id"]
    answers = {}
    for role in ("operator", "admin"):
        browser = Visitor(server)
        browser.join(member(server, role).invitation)
        url = f"{server.url.replace('http', 'ws')}/ws/sessions/{session_id}/"
        with connect(url, additional_headers=browser.headers, origin=server.url, proxy=None) as socket:
            socket.send('{"type": "take_over"}')
            while not (answer := json.loads(socket.recv(20))).get("error"):
                if answer.get("status", {}).get("control"):
                    break
                socket.send('{"type": "ack"}')
            socket.send("ping")
            back = browser.request("POST", "/api/v1/actions/back", {"session_id": session_id})
            answers[role] = answer.get("error", {}).get("code"), back.code

    assert answers == {"operator": ("ERR_DEVICE_BUSY", "ERR_FORBIDDEN"), "admin": (None, None)}
    assert len(phone.inputs) == 1


def test_the_lists_say_who_holds_a_device_and_until_when(rig, server, other):
    assert listed(server, rig.serial)["free"]
    started = other.call("session start")

    device, (entry,) = listed(server, rig.serial), server.call("session list")["sessions"]
    assert (device["free"], device["holder"]["name"]) == (False, other.name)
    assert device["holder"]["since"] < device["holder"]["lapses_at"]
    assert (entry["owner"], entry["mine"], entry["worker"]) == (other.name, False, device["worker"])
    assert f"held by {other.name} until " in server.call("device list", as_text=True).text
    assert f"held by {other.name} until " in server.request("GET", "/").text
    assert other.call("session info", session_id="-")["mine"]
    assert server.call("session stop", session_id=started["session_id"]).code is None


def test_of_two_users_who_ask_at_once_one_gets_the_device(server, other, background):
    asked = [background(user.call, "session start") for user in [server, other] * 3]

    assert sorted(each.result().code or "" for each in asked) == [""] * 3 + ["ERR_DEVICE_BUSY"] * 3
    assert len({entry["owner"] for entry in server.call("session list")["sessions"]}) == 1


def test_one_users_agents_get_different_phones_and_the_last_waits(server, three_phones, background):
    asked = [background(server.call, "session start", free=True) for _ in range(8)]

    started = [each.result() for each in asked if not each.result().code]
    assert sorted(each["device_serial"] for each in started) == sorted(three_phones)
    assert [each.result().code for each in asked].count("ERR_DEVICE_BUSY") == 5
    waiting = background(server.call, "session start", wait=True)
    impatient = server.call("session start", timeout_ms=300)
    assert impatient.error["context"]["holders"] == dict.fromkeys(three_phones, "owner")
    assert not waiting.done()
    server.call("session stop", session_id=started[1]["session_id"])
    assert waiting.result()["device_serial"] == started[1]["device_serial"]


def test_a_filter_that_nothing_matches_is_refused_without_waiting(rig, server):
    device = listed(server, rig.serial)
    sdk = int(device["sdk_version"])
    fitting = {"sdk": sdk, "min_sdk": sdk, "model": device["model"][1:].upper(), "worker": device["worker"]}
    misses = {
        "sdk": sdk - 1,
        "min_sdk": sdk + 1,
        "model": "Unicorn",
        "worker": "elsewhere",
        "kind": "physical",
    }

    for name, value in misses.items():
        refused = server.call("session start", wait=True, **fitting | {name: value})
        assert (name, refused.code) == (name, "ERR_DEVICE_OFFLINE")
        assert f"sdk {sdk}, virtual" in refused.error["remediation"]
    assert server.call("session start", kind="virtual", **fitting)["device_serial"] == rig.serial


def test_a_start_that_fails_does_not_keep_the_device(rig, server, phone):
    phone.faults.rival_automation = True

    assert server.call("session start", free=True).code == "ERR_AUTOMATION_BUSY"
    assert listed(server, rig.serial)["free"]


def test_a_release_ends_a_waiting_tap_and_archives_the_trace(rig, server, phone, other, background):
    session_id = other.call("session start")["session_id"]
    trace_id = other.call("trace start")["trace_id"]
    phone.clear_records()
    waiting = background(other.call, "action tap", ref="text:Pay", timeout_ms=60_000)
    eventually(lambda: calls(phone, "dumpWindow"))

    assert server.call("device release")["closed_sessions"] == [session_id]
    later = other.call("ui snapshot", session_id=session_id)
    phone.show(PAY)

    for answer in (later, waiting.result()):
        assert (answer.code, answer.exit_code) == ("ERR_LEASE_LOST", 3)
        assert "owner released the device" in answer.error["message"]
    eventually(lambda: not phone.automation_running)
    assert phone.inputs == []
    assert listed(server, rig.serial)["free"]
    (trace,) = call(server, "trace list", session_id=session_id)["traces"]
    assert (trace["trace_id"], trace["trace_status"]) == (trace_id, "stopped")
    assert trace["outcome"] == "undetermined"


def test_a_flow_that_loses_its_device_is_undetermined(server, phone, other, background):
    script = 'wait text "Pay" timeout_ms=60000\ntap text:Pay'
    running = background(other.call, "task script run", script=script)
    eventually(lambda: any(run["outcome"] == "running" for run in server.call("task list")["runs"]))

    server.call("device release")

    assert (running.result()["verdict"], running.result().exit_code) == ("undetermined", 3)
    phone.show(PAY)
    assert phone.inputs == []


@pytest.mark.slow
def test_an_idle_lease_lapses_and_its_session_lasts_until_the_device_is_taken(own_rig):
    server, phone, serial = own_rig.server, own_rig.phone, own_rig.serial
    server.env["AGENTWEB_LEASE_SECONDS"] = "1"
    server.start().wait_for_device(serial)
    other, session = member(server, "operator"), server.open_session(serial)
    phone.show(PAY)

    eventually(lambda: listed(server, serial)["free"])
    assert server.call("session info", session_id=session.id)["lapsed"]
    # A command that only sleeps keeps pushing the lapse on.
    sleeping, lapses = server.connect(), set()
    body = json.dumps({"session_id": session.id, "duration_ms": 100_000})
    sleeping.request("POST", "/api/v1/wait/time", body, {"Authorization": f"Bearer {server.token}"})

    def lapses_seen():
        lapses.add(listed(server, serial).get("holder", {}).get("lapses_at"))
        return len(lapses - {None})

    eventually(lambda: lapses_seen() > 2)
    sleeping.close()
    session.do("action tap", ref="text:Pay")

    assert other.call("session start", wait=True).code is None
    lost = session("action tap", ref="text:Pay")
    assert lost.code == "ERR_LEASE_LOST"
    assert f"idle for over 1 s, and {other.name} took the device" in lost.error["message"]
    assert tapped(phone) == ["Pay"]


@pytest.mark.slow
def test_a_device_takes_only_so_many_sessions(rig, server):
    opened = [server.open_session(rig.serial) for _ in range(MOST_ON_A_DEVICE)]

    refused = server.call("session start", device_serial=rig.serial)

    assert (refused.code, f"{MOST_ON_A_DEVICE} open sessions" in refused.error["message"]) == (
        "ERR_QUEUE_FULL",
        True,
    )
    opened[0].do("session stop")
    assert server.call("session start", device_serial=rig.serial).code is None
