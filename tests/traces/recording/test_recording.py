import io
import json
import signal

import pytest
from PIL import Image, ImageChops, ImageStat

from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import Session, eventually
from tests.traces.support import crash, detail, events_of, framed, get, members, picture, stored, unique

_SMALL = (54, 120)


def looks_like(frame, png):
    wanted = Image.open(io.BytesIO(png)).convert("RGB").resize(_SMALL)
    return max(ImageStat.Stat(ImageChops.difference(frame.resize(_SMALL), wanted)).mean) < 2


def test_without_a_trace_a_refusal_is_still_explained_by_its_link(session, server, phone):
    session.do("action tap", ref="text:Shop", settle=True)
    refused = session("action tap", ref="text:Checkout", timeout_ms=0)

    shown = get(server, "trace show", id=refused["url"])

    assert [step["request"]["ref"] for step in shown["steps"]] == ["text:Checkout"]
    assert shown["detail"]["reply"]["error"] == refused.error
    assert 'button "Continue as guest"' in shown["detail"]["screen"]
    assert calls(phone, "takeScreenshot") == calls(phone, "screencap") == []
    commands = [step["command"] for step in get(server, "trace show", id=session.id)["steps"]]
    assert commands == ["session start", "action tap", "action tap"]


@pytest.mark.slow
def test_a_trace_adds_the_frames_around_a_tap_and_its_log(session, server, phone):
    phone.log("from before the trace")
    phone.launch(SHOP, ".CatalogActivity")
    catalog = phone.screenshot()
    trace_id = session.do("trace start", label="open")["trace_id"]
    session.do("action tap", ref="id:account")
    phone.log("said after the reply")

    def is_in_a_steps_log():
        session.do("app current")
        steps = get(server, "trace show", id=trace_id)["steps"]
        return any("said after the reply" in str(detail(server, trace_id, s["step"])["log"]) for s in steps)

    eventually(is_in_a_steps_log)
    step = framed(server, trace_id, 1)

    [tap] = phone.inputs
    assert step["touches"] == [[tap.x, tap.y]]
    assert looks_like(picture(server, step["before_frame_file"]), catalog)
    assert looks_like(picture(server, step["after_frame_file"]), phone.screenshot())
    assert not looks_like(picture(server, step["after_frame_file"]), catalog)
    assert any(SHOP in line for line in step["log"])
    assert not any("from before the trace" in line for line in step["log"])
    assert [trace["trace_id"] for trace in get(server, "trace status", session_id=session.id)["traces"]] == [
        trace_id
    ]


def test_the_frame_before_a_tap_that_waited_is_of_the_screen_that_was_tapped(
    session, server, phone, background
):
    phone.show(screen())
    trace_id = session.do("trace start")["trace_id"]
    tapping = background(lambda: session.do("action tap", ref="text:Late", timeout_ms=20_000))
    eventually(lambda: len(calls(phone, "dumpWindowHierarchy")) > 2)
    phone.show(screen(button("Late", (40, 400, 1040, 1400))))
    tapping.result()

    frame = picture(server, framed(server, trace_id, 1)["before_frame_file"])

    assert tapped(phone) == ["Late"]
    assert looks_like(frame, phone.screenshot())


def test_a_traced_tap_waits_for_one_look_and_keeps_no_picture_that_came_late(session, server, phone):
    phone.launch(SHOP, ".AccountActivity")
    account = phone.screenshot()
    trace_id = session.do("trace start")["trace_id"]
    session.do("expect exists", ref="id:help")
    framed(server, trace_id, 1)
    phone.faults.slow("takeScreenshot", before=1)
    phone.clear_records()

    session.do("action tap", ref="id:help")

    phone.faults.clear()
    [touch] = calls(phone, "click")
    assert sum(dump.started < touch.started for dump in calls(phone, "dumpWindowHierarchy")) == 1
    step = framed(server, trace_id, 2)
    assert looks_like(picture(server, step["before_frame_file"]), account)
    assert looks_like(picture(server, step["after_frame_file"]), phone.screenshot())
    assert not looks_like(picture(server, step["after_frame_file"]), account)


def test_with_slow_pictures_each_step_has_its_own(session, server, phone):
    phone.launch(SHOP, ".CatalogActivity")
    trace_id, screens = session.do("trace start")["trace_id"], [phone.screenshot()]
    phone.faults.slow("takeScreenshot", before=0.3)
    for command, fields in [("action tap", {"ref": "id:account"}), ("action back", {})]:
        session.do(command, **fields)
        screens.append(phone.screenshot())
    session.do("trace stop")

    for number in (1, 2):
        step = detail(server, trace_id, number)
        assert looks_like(picture(server, step["before_frame_file"]), screens[number - 1])
        assert looks_like(picture(server, step["after_frame_file"]), screens[number])
    [touch] = calls(phone, "click")
    assert calls(phone, "takeScreenshot")[0].ended < touch.started


def test_a_secret_that_moves_while_its_picture_is_taken_is_in_no_frame(session, server, phone):
    secret, places = unique("moving"), [(40, 400, 1040, 600), (40, 1400, 1040, 1600)]
    phone.show(screen(button(secret, places[0])))
    session.do("action clipboard set", text=secret, secret=True)
    trace_id = session.do("trace start")["trace_id"]
    phone.faults.slow("takeScreenshot", before=0.5)
    session.do("ui snapshot")
    phone.show(screen(button(secret, places[1])))
    session.do("ui snapshot")
    session.do("trace stop")

    first, second = (detail(server, trace_id, number)["after_frame_file"] for number in (1, 2))
    # The first has one only if the machine was so slow that it was finished before the move.
    for name, top in filter(all, [(first, 400), (second, 1400)]):
        frame = picture(server, name)
        assert max(frame.getpixel([round(at * frame.width / 1080) for at in (60, top + 20)])) < 16
    assert second


@pytest.mark.slow
def test_the_frame_after_a_tap_waits_for_the_page_that_it_opens(session, server, phone):
    phone.launch(SHOP, ".CatalogActivity")
    trace_id = session.do("trace start")["trace_id"]
    phone.take_time(1, start_ms=1000)
    session.do("action tap", ref="id:account")

    step = framed(server, trace_id, 1)

    eventually(lambda: not phone.is_busy)
    assert looks_like(picture(server, step["after_frame_file"]), phone.screenshot())


def test_with_a_secret_in_use_no_frame_is_masked_by_the_tree_of_the_page_before(session, server, phone):
    phone.launch(SHOP)
    session.do("action set-text", ref="id:email", text=unique("hush"), secret=True)
    phone.launch(SHOP, ".CatalogActivity")
    trace_id = session.do("trace start")["trace_id"]
    phone.take_time(1, start_ms=600_000)
    session.do("action tap", ref="id:account")
    session("expect text", text="Sign out", timeout_ms=1)

    session.do("trace stop")

    assert not detail(server, trace_id, 2)["after_frame_file"]


def test_identical_frames_and_trees_are_stored_once(session, server):
    session.do("trace start")
    for _ in range(4):
        session.do("expect exists", ref="text:Shop")

    archive = members(stored(server, session.do("trace stop")["file"]))

    assert len([name for name in archive if name.endswith(".jpg")]) == 1
    assert len([name for name in archive if name.endswith(".xml")]) == 1
    assert [event["kind"] for event in events_of(archive)] == [
        "trace_started",
        *["daemon_exchange"] * 4,
        "trace_stopped",
    ]


def test_one_trace_at_a_time_and_stopping_the_session_archives_it(session, server):
    label = unique("once")
    assert session("trace stop").code == "ERR_TRACE_NOT_ACTIVE"
    session.do("trace start", label=label)
    assert session("trace start").code == "ERR_TRACE_ACTIVE"
    session.do("ui snapshot")

    trace = session.do("session stop")["trace"]

    manifest = json.loads(members(stored(server, trace["file"]))["manifest.json"])
    assert (manifest["label"], manifest["status"], manifest["event_count"]) == (label, "stopped", 3)
    assert [entry["outcome"] for entry in get(server, "trace list", label=label)["traces"]] == ["passed"]
    assert get(server, "trace status", session_id=session.id)["traces"] == []


def test_a_trace_has_passed_only_if_each_of_its_steps_worked(session, phone):
    def outcome(journey):
        session.do("trace start")
        journey()
        return session.do("trace stop")["outcome"]

    def unreadable():
        phone.faults.spoil_dumps("empty", count=1000)
        session("expect gone", ref="text:Error", timeout_ms=1)
        phone.faults.clear()

    assert outcome(lambda: None) == "undetermined"
    assert outcome(unreadable) == "undetermined"
    assert outcome(lambda: session("action tap", ref="text:Nowhere", timeout_ms=0)) == "failed"
    assert outcome(lambda: crash(session, phone)) == "failed"


def test_what_was_answered_survives_kill_9_and_a_shutdown_archives_the_trace(own_rig):
    server = own_rig.server.start()
    server.wait_for_device(own_rig.serial)
    session = server.open_session(own_rig.serial)
    trace_id = session.do("trace start")["trace_id"]
    answered = [session.do("action tap", ref="text:Shop")["diagnostic_id"]]
    failed = session("expect text", text="Unicorn", timeout_ms=1)
    server.stop(signal.SIGKILL)

    server.start().wait_for_device(own_rig.serial)
    answered += [failed["diagnostic_id"], Session(server, session.id).do("action back")["diagnostic_id"]]
    bundle = get(server, "failure show", id=failed["url"])["bundle"]
    server.stop()

    assert bundle["complete"]
    assert bundle["screenshot_file"]
    [archive] = [members(path.read_bytes()) for path in server.home.rglob("*.zip")]
    assert json.loads(archive["manifest.json"])["trace_id"] == trace_id
    exchanges = [event for event in events_of(archive) if event["kind"] == "daemon_exchange"]
    assert [event["diagnostic_id"] for event in exchanges] == answered
    assert all(f"agentweb/files/{event['agentweb']['after_frame_file']}" in archive for event in exchanges)
