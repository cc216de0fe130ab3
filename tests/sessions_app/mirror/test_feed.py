"""What a mirror costs the device and the server."""

import io
import itertools
import signal
import statistics
import time

import pytest
from PIL import Image
from websockets.exceptions import InvalidStatus

from tests.sessions_app.mirror.support import (
    PORTRAIT,
    SHOP,
    Player,
    Socket,
    device_id,
    holding_back,
    number_in,
    scrcpy_jar,
)
from tests.support.server import eventually


def captures(phone):
    return [request for request in phone.requests if request.name == "takeScreenshot"]


def gaps(requests):
    return [later.started - earlier.started for earlier, later in itertools.pairwise(requests)]


@pytest.mark.slow
def test_a_still_screen_is_sent_once_and_captured_seldom_until_the_agent_acts(watch, phone, session):
    viewers = [watch("jpeg") for _ in range(3)]
    eventually(lambda: len(recent := gaps(captures(phone))[-2:]) == 2 and min(recent) > 0.45)
    assert all(earlier.ended <= later.started for earlier, later in itertools.pairwise(captures(phone)))

    phone.clear_records()
    # It changes no pixel, so only the input itself can have quickened the capture.
    session.do("action key", key="volume_up")
    [key] = phone.inputs
    after = eventually(lambda: len(new := [it for it in captures(phone) if it.started > key.at]) >= 4 and new)
    assert statistics.median(gaps(after)) < 0.4

    phone.launch(SHOP)
    # At most the picture of an earlier test came before the launcher's and this one.
    assert all(viewer.wait_for("frames")["number"] <= 3 for viewer in viewers)


def test_a_stalled_viewer_is_sent_two_messages_and_then_the_present(path, watch, phone):
    phone.faults.animation_fps = 60
    healthy, stalled = watch(path), watch(path)
    stalled_at = int(time.time() * 60)
    # Longer than from one key frame to the next.
    awaited = 70 if path == "h264" else 10
    while (latest := healthy.wait_for("frames"))["now"] * 60 < stalled_at:
        pass
    for _ in range(awaited + 5):
        latest = healthy.wait_for("frames")

    backlog = []
    while (message := stalled.receive(acknowledge=False))["now"] < latest["now"]:
        backlog += [message] * (message["type"] == "frames")
    assert len(backlog) == 2
    stalled.send(type="ack", number=backlog[-1]["number"])

    resumed = stalled.wait_for("frames")
    assert resumed["starts_with_key"]
    assert len(resumed["sizes"]) <= 60
    since_the_stall = (number_in(resumed) - stalled_at) % (1 << 16)
    assert awaited <= since_the_stall < 1 << 15


def test_frames_go_in_pairs_while_an_agent_works(watch, phone, session, background):
    phone.faults.animation_fps = 60
    viewer = watch("h264")
    phone.faults.slow("pressKeyCode", before=1)

    agent = background(session.do, "action key", key="volume_up")
    sent_at = []
    while not agent.done():
        sent_at.append(viewer.wait_for("frames")["now"])

    [press] = [request for request in phone.requests if request.name == "pressKeyCode"]
    meanwhile = [
        at for at in sent_at if press.started + 0.1 < at - time.time() + time.monotonic() < press.ended
    ]
    assert 0 < len(meanwhile) <= 36 * (press.ended - press.started)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("no_video_encoder", "Could not create default video encoder"),
        ("scrcpy_may_not_inject", "refuses its input"),
    ],
)
def test_a_scrcpy_that_cannot_work_gives_way_to_jpeg(fault, reason, server, device, phone):
    eventually(lambda: phone.scrcpy_servers == 0)
    setattr(phone.faults, fault, True)

    with Socket(server, device) as viewer:
        if viewer.wait_for("status", state="live")["path"] == "h264":
            viewer.input("key", key="home")
        else:
            assert fault == "no_video_encoder"
        assert reason in viewer.wait_for("status", path="jpeg")["reason"]

    eventually(lambda: not phone.automation_running)


def test_another_tools_hold_on_automation_is_named_until_it_ends(server, device, phone):
    phone.faults.rival_automation = True

    with Socket(server, device, h264=False) as viewer:
        assert "Another tool is automating" in viewer.wait_for("status", state="error")["reason"]
        phone.faults.rival_automation = False
        viewer.wait_for("frames", codec="jpeg")


def test_the_mirror_needs_a_signed_in_caller(server, device):
    with pytest.raises(InvalidStatus), Socket(server, device, additional_headers={}):
        pass
    assert server.request("GET", f"/devices/{device}/thumbnail.jpg", signed=False).status == 401


def test_thumbnails_share_one_screencap_beside_the_lane(server, device, phone, session, background):
    address = f"/devices/{device}/thumbnail.jpg"

    with holding_back(phone, "screencap") as arrived:
        asked = [background(server.request, "GET", address) for _ in range(4)]
        eventually(arrived.is_set)
        screencap = next(request for request in phone.requests if "screencap" in request.name)
        session.do("action key", key="volume_up")

    assert len({answer.result().body for answer in asked}) == 1
    assert phone.inputs[0].at < eventually(lambda: screencap.ended)
    assert sum("screencap" in request.name for request in phone.requests) == 1
    assert Image.open(io.BytesIO(asked[0].result().body), formats=["JPEG"]).size == (216, 480)
    phone.faults.secure_window = "black"
    eventually(lambda: time.sleep(0.2) or server.request("GET", address).status == 409)
    assert server.request("GET", "/devices/999/thumbnail.jpg").status == 404


@pytest.mark.slow
def test_from_no_scrcpy_through_its_arrival_to_a_restart(own_rig, open_page, tmp_path):
    phone, server, jar = own_rig.phone, own_rig.server, tmp_path / "scrcpy-server"
    jar.write_bytes(scrcpy_jar("2.7"))
    server.env["SCRCPY_SERVER_PATH"] = str(jar)
    port = server.start().url.rpartition(":")[2]
    player = Player(open_page(server), device_id(own_rig))
    if player.wait_for("status", state="live")["path"] == "h264":
        pytest.skip("This machine has a scrcpy of its own.")
    assert "is scrcpy 2.7" in player.last("status")["reason"]

    jar.write_bytes(scrcpy_jar())
    phone.launch(SHOP)
    player.wait_for("status", state="live", path="h264")
    eventually(lambda: not phone.automation_running)
    player.move(540, 200)
    player.page.mouse.down()
    eventually(lambda: phone.finger_is_down)

    server.stop(signal.SIGTERM)
    eventually(lambda: not phone.finger_is_down and phone.scrcpy_servers == 0)
    player.wait_for("status", state="reconnecting")
    player.page.mouse.up()
    player.page.evaluate("mirror.press('home')")
    assert "not live" in player.last("refused")["message"]

    server.start(port=port)
    player.wait_for("status", state="live", path="h264")
    assert player.last("frame") == PORTRAIT
    assert not phone.inputs
    assert "ERROR" not in "".join(log.read_text() for log in server.home.glob("daemon.log"))
