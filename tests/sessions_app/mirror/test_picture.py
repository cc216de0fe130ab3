"""What the player shows, judged by its pixels."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sessions_app.mirror.support import PORTRAIT, SHOP, Player, frames_behind
from tests.support.server import eventually

FPS = 20


def true_color(phone, x, y):
    return Image.open(io.BytesIO(phone.screenshot())).getpixel((x, y))


def shows_the_phone(player, phone):
    return all(player.shows(true_color(phone, *point), *point) for point in [(1060, 300), (20, 1000)])


def test_the_picture_follows_the_screen_and_fits_its_container(path, play, phone):
    player = play(path)
    eventually(lambda: shows_the_phone(player, phone))
    launcher = player.color_at(20, 1000)

    phone.launch(SHOP)

    eventually(lambda: shows_the_phone(player, phone))
    assert player.color_at(20, 1000) != launcher
    assert player.last("frame") == PORTRAIT
    assert ("scrcpy 3.3.3" if path == "h264" else "cannot decode H.264") in player.last("status")["reason"]
    picture = player.page.locator("canvas").bounding_box()
    assert (picture["width"], picture["height"]) == pytest.approx((324, 720), abs=1)
    assert player.page.locator("svg").bounding_box() == picture
    expect(player.page.locator("svg")).to_have_attribute("viewBox", "0 0 1080 2400")
    assert not phone.unknown_commands


@pytest.mark.slow
def test_a_late_joiner_sees_the_present_of_a_still_screen_from_the_same_capture(path, play, watch, phone):
    first = watch(path)
    phone.launch(SHOP)
    first.wait_for("frames")
    phone.clear_records()

    late = play(path)

    eventually(lambda: shows_the_phone(late, phone))
    assert not [
        request for request in phone.requests if request.kind == "scrcpy" or "app_process" in request.name
    ]


@pytest.mark.slow
def test_a_viewer_without_a_decoder_moves_everybody_to_jpeg_until_it_leaves(play, watch, phone):
    player = play("h264")

    plain = watch("jpeg")

    assert "cannot decode" in player.wait_for("status", state="live", path="jpeg")["reason"]
    plain.connection.close()
    player.wait_for("status", state="live", path="h264")
    assert shows_the_phone(player, phone)


@pytest.mark.slow
def test_a_page_that_hangs_resumes_at_the_present(path, play, phone):
    phone.faults.animation_fps = FPS
    player = play(path)
    eventually(lambda: frames_behind(player.animation_number(), FPS) < FPS)

    began, painted = player.page.evaluate(
        """async () => {
          const began = animationNumber(), painted = [];
          for (const until = performance.now() + 1500; performance.now() < until; );
          await new Promise((done) => mirror.addEventListener("frame", () => {
            if (painted.push(animationNumber()) === 6) done();
          }));
          return [began, painted];
        }"""
    )

    # Only the two messages that were on their way, and what the decoder held, are old. A backlog would be 30.
    assert (painted[5] - began) % (1 << 16) >= FPS


@pytest.mark.slow
def test_a_hidden_tab_costs_nothing_and_gets_the_present_when_it_returns(play, phone):
    player = play("h264")
    # A headless browser never hides a tab by itself.
    hide = """(hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""

    player.page.evaluate(hide, True)
    eventually(lambda: phone.scrcpy_servers == 0)
    phone.launch(SHOP)
    player.page.evaluate(hide, False)

    player.wait_for("status", state="live")
    assert shows_the_phone(player, phone)


@pytest.mark.slow
@pytest.mark.parametrize(("path", "capture"), [("jpeg", "empty"), ("jpeg", "black"), ("h264", "black")])
def test_a_secure_window_is_named_and_blank_and_still_takes_input(path, capture, play, phone):
    phone.launch(SHOP)
    player = play(path)

    phone.faults.secure_window = capture
    assert "secure window" in player.wait_for("status", state="secure")["reason"]
    assert player.color_at(540, 1000) == [0, 0, 0, 0]
    player.click(*phone.elements("guest")[0].bounds.center)
    eventually(lambda: phone.foreground.endswith("CatalogActivity"))

    phone.faults.secure_window = None
    player.wait_for("status", state="live")
    eventually(lambda: shows_the_phone(player, phone))


@pytest.mark.slow
def test_a_device_that_goes_offline_says_so_and_comes_back(path, play, rig):
    player = play(path)

    rig.phone.faults.offline = True
    assert rig.serial in player.wait_for("status", state="offline")["reason"]
    player.click(540, 1000)
    assert "not live" in player.wait_for("refused")["message"]
    rig.phone.launch(SHOP)
    rig.phone.faults.offline = False

    player.wait_for("status", state="live", path=path)
    eventually(lambda: shows_the_phone(player, rig.phone))
    assert not rig.phone.inputs


@pytest.mark.slow
def test_when_scrcpy_dies_the_mirror_goes_on_as_jpeg_and_says_why(play, phone):
    player = play("h264")

    phone.kill_scrcpy()

    assert (
        "scrcpy failed. Its server stopped." in player.wait_for("status", state="live", path="jpeg")["reason"]
    )
    phone.launch(SHOP)
    eventually(lambda: shows_the_phone(player, phone))
    player.page.close()
    eventually(lambda: not phone.automation_running)


@pytest.mark.slow
def test_a_decoder_that_fails_falls_back_to_jpeg(page, device, phone):
    page.add_init_script(
        """const { configure } = VideoDecoder.prototype;
        VideoDecoder.prototype.configure = function () { configure.call(this, { codec: "avc1.ffffff" }); };"""
    )
    player = Player(page, device)

    player.wait_for("status", state="live", path="jpeg")
    assert shows_the_phone(player, phone)


def test_an_unknown_device_is_an_error(page):
    assert "no device 999" in Player(page, 999).wait_for("status", state="error")["reason"]
