"""While a secret is in use, only the device's holder sees the real picture."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sessions_app.mirror.support import SHOP, Socket
from tests.support.people import PASSWORD, member
from tests.support.server import eventually


@pytest.fixture
def _mirror_rig(start_rig, with_scrcpy):
    """A server for each test, since one remembers the secrets typed on a device, and who last used it."""
    return start_rig(with_scrcpy)


def field_in(jpeg, phone):
    image = Image.open(io.BytesIO(jpeg)).convert("L").resize((1080, 2400))
    return image.crop(tuple(phone.elements("email")[0].bounds.inset(30, 30)))


def is_black(image):
    return image.getextrema()[1] < 40


def is_blank(image):
    return image.getextrema()[0] > 180


def test_a_viewer_gets_masked_stills_until_the_secret_is_gone(server, device, phone, session, watch, path):
    viewer = member(server, "viewer")
    session.do("app launch", package=SHOP)
    holder = watch(path)
    with Socket(server, device, h264=path == "h264", additional_headers=viewer.headers) as socket:
        socket.wait_for("status", state="live", path=path)
        socket.wait_for("frames")
        session.do("action set-text", ref="id:email", text="Readable-4410" * 4, secret=True)

        assert "holder" in socket.wait_for("status", path="stills")["reason"]
        # Stills begin before the typing does, so the first may show the field with only its hint.
        while not is_black(field := field_in(socket.wait_for("frames")["data"], phone)):
            assert is_blank(field.crop((field.width // 2, 0, field.width, field.height)))
        assert (holder.wait_for("frames")["codec"] == "jpeg") == (path == "jpeg")

        session.do("action clear", ref="id:email")
        session.do("session stop")
        socket.wait_for("status", state="live", path=path)
        assert socket.wait_for("frames")["starts_with_key"]


def test_an_old_secret_that_comes_back_is_never_in_a_viewers_live_picture(
    rig, server, device, phone, session
):
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="Readable-4410", secret=True)
    session.do("action clear", ref="id:email")
    session.do("session stop")
    server.open_session(rig.serial).do("ui snapshot")

    with Socket(server, device, h264=True, additional_headers=member(server, "viewer").headers) as socket:
        assert socket.wait_for("status", state="live")["path"] == "stills"
        assert socket.wait_for("frames")["codec"] == "jpeg"


@pytest.mark.slow
def test_a_viewers_page_says_why_it_has_stills(server, session, open_page):
    page = open_page(server, signed_in=False)
    page.goto(member(server, "viewer").invitation)
    for name in ("password", "again"):
        page.locator(f"[name={name}]").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="Readable-4410", secret=True)

    page.goto(f"/sessions/{session.id}/")

    expect(page.locator("#stage-note")).to_contain_text("masked stills")
    expect(page.locator("#stage-note")).to_contain_text("only the device's holder")


@pytest.mark.slow
def test_a_thumbnail_is_masked_for_others_and_blurred_once_no_tree_is_read(server, device, phone, session):
    viewer = member(server, "viewer")
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref="id:email", text="Readable-4410", secret=True)

    def field_for(headers):
        return field_in(
            server.request("GET", f"/devices/{device}/thumbnail.jpg", headers=headers).body, phone
        )

    assert is_black(field_for(viewer.headers))
    assert not is_black(field_for({}))
    session.do("session stop")
    eventually(lambda: not phone.automation_running)
    blurred = eventually(lambda: not is_black(image := field_for(viewer.headers)) and image)
    assert blurred.getextrema()[0] > 180 > field_for({}).getextrema()[0]
