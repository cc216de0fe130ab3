"""Input that goes wrong: stale, late, forbidden, abandoned or malformed."""

import json
import time

from tests.sessions_app.mirror.support import PORTRAIT, SHOP, holding_back, mirror_steps
from tests.support.server import eventually


def clicks(phone):
    return [received for received in phone.inputs if received.effect == "click"]


def test_a_touch_on_a_picture_from_before_a_rotation_is_dropped(path, watch, phone, session, background):
    phone.rotate(1)
    viewer = watch(path, session=session, geometry=(2400, 1080, 1))
    witness = watch(path, geometry=(2400, 1080, 1))
    phone.rotate(0)

    viewer.input("touch", is_live=True, x=200, y=300, width=2400, height=1080, rotation=1)
    # Through scrcpy, a tap waits only a moment for news of a turn. So the finger rests until that has come.
    turned = background(witness.wait_for, "frames", geometry=[1080, 2400, 0])
    eventually(lambda: viewer.send(type="more", after_ms=0) or (turned.done() and turned.result()))
    viewer.send(type="more", after_ms=0, is_last=True)

    assert viewer.wait_for("refused")["code"] == "ERR_STALE_FRAME"
    eventually(lambda: not phone.finger_is_down)
    assert not phone.inputs
    assert [step["error_code"] for step in mirror_steps(session)] == ["ERR_STALE_FRAME"]


def test_input_that_is_late_or_waited_behind_the_agent_is_never_sent(watch, phone, session, background):
    viewer = watch("h264")
    viewer.input("key", key="home", made_at=time.time() - 3)
    assert viewer.wait_for("refused")["code"] == "ERR_DEADLINE"

    with holding_back(phone, "pressKeyCode") as arrived:
        agent = background(session.do, "action back")
        eventually(arrived.is_set)
        viewer.input("touch", x=540, y=1000, **PORTRAIT, made_at=time.time() - 1.8)
        assert viewer.wait_for("refused")["code"] == "ERR_DEADLINE"
    agent.result()

    viewer.input("key", key="recents")
    eventually(lambda: phone.inputs[1:])
    assert [received.key_code for received in phone.inputs] == [4, 187]


def test_while_a_person_has_taken_over_others_input_is_refused(path, watch, phone, take_over):
    viewer = watch(path)
    take_over()

    viewer.input("touch", x=540, y=1000, **PORTRAIT)
    viewer.input("type", text="a")

    assert [viewer.wait_for("refused")["code"] for _ in range(2)] == ["ERR_CONTROL_TAKEN"] * 2
    assert not phone.inputs


def test_a_finger_is_lifted_when_its_viewer_leaves(path, watch, phone, session):
    viewer = watch(path)
    x, y = phone.elements("icon")[0].bounds.center
    viewer.input("touch", is_live=True, x=x, y=y, **PORTRAIT)
    eventually(lambda: phone.finger_is_down)

    viewer.connection.close()

    eventually(lambda: not phone.finger_is_down)
    # A device's page has no session, so the open one records it.
    assert "broken off" in eventually(lambda: mirror_steps(session))[0]["headline"]
    assert len(clicks(phone)) == (0 if path == "h264" else 1)


def test_a_finger_is_lifted_when_its_viewer_falls_silent(watch, phone):
    viewer = watch("h264")

    viewer.input("touch", is_live=True, x=540, y=1000, **PORTRAIT)

    eventually(lambda: phone.finger_is_down)
    assert "broken off" in viewer.wait_for("refused")["message"]
    eventually(lambda: not phone.finger_is_down)


def test_a_finger_is_lifted_when_scrcpy_dies_under_it(watch, phone):
    viewer = watch("h264")
    viewer.input("touch", is_live=True, x=540, y=1000, **PORTRAIT)
    eventually(lambda: phone.finger_is_down)

    phone.kill_scrcpy()
    viewer.wait_for("status", path="jpeg")
    viewer.send(type="more", after_ms=100, is_last=True)

    eventually(lambda: not phone.finger_is_down)
    viewer.connection.close()
    eventually(lambda: not phone.automation_running)


def test_a_long_press_that_began_late_is_still_long(watch, phone):
    viewer = watch("jpeg")
    phone.faults.slow("dumpsys", before=0.25)

    viewer.input("touch", is_live=True, x=540, y=1000, **PORTRAIT)
    viewer.send(type="more", after_ms=500, is_last=True)

    assert eventually(lambda: phone.inputs)[0].hold_ms >= 500


def test_input_whose_answer_is_lost_is_not_sent_again(watch, phone):
    viewer = watch("jpeg")
    phone.faults.die_after_next_input = True

    viewer.input("key", key="back")

    assert viewer.wait_for("refused")["code"] == "ERR_OUTCOME_UNKNOWN"
    viewer.input("key", key="home")
    eventually(lambda: phone.inputs[1:])
    assert [received.key_code for received in phone.inputs] == [4, 3]


def test_where_the_keyboard_was_touched_is_not_recorded(watch, phone, server, session):
    other = server.open_session(session("session info")["device_serial"])
    phone.launch(SHOP)
    viewer = watch("h264", session=session)
    x, y = phone.elements("password")[0].bounds.center
    viewer.input("touch", x=x, y=y, **PORTRAIT)
    eventually(lambda: phone.keyboard_shown)

    viewer.input("touch", x=333, y=1777, **PORTRAIT)

    on_field, on_key = eventually(lambda: mirror_steps(session)[1:] and mirror_steps(session))
    eventually(lambda: phone.field_value("password"))
    assert json.loads(on_field["touches"]) == [[x, y]]
    assert (on_key["touches"], json.loads(on_key["request"])["y"]) == ("[]", "***REDACTED***")
    assert "1777" not in on_key["headline"]
    assert not mirror_steps(other)


def test_a_rotation_that_does_not_happen_is_an_error(watch, phone):
    phone.show('<hierarchy><node package="com.example.app" bounds="[0,0][1080,2400]"/></hierarchy>')
    viewer = watch("h264")

    viewer.input("rotate")

    assert viewer.wait_for("refused")["message"] == "The display did not turn."


BAD_MESSAGES = {
    b"\x00": "it is not text",
    "{": "Invalid JSON",
    '{"type": "hunter2"}': "its type is not ack, input or more",
    '{"type": "ack", "number": 99999}': "frames that were not sent",
    '{"type": "input", "command": "install"}': "command: Input should be 'touch'",
    '{"type": "input", "command": "touch", "fields": {"x": "hunter2"}}': "x: Input should be a valid",
    '{"type": "input", "command": "key", "fields": {"key": "nope"}}': "no key named",
    '{"type": "more", "after_ms": -1}': "after_ms: Input should be greater",
}


def test_a_bad_message_gets_a_clear_error_and_the_mirror_goes_on(watch, phone):
    viewer = watch("h264")

    for message, problem in BAD_MESSAGES.items():
        viewer.connection.send(message)
        refusal = viewer.wait_for("refused")["message"]
        assert problem in refusal
        assert "hunter2" not in refusal
    viewer.input("touch", x=1080, y=0, **PORTRAIT)
    assert "outside the picture" in viewer.wait_for("refused")["message"]

    viewer.input("key", key="home")
    assert len(eventually(lambda: phone.inputs)) == 1
