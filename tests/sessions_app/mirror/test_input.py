"""A person's input in Chromium, judged by what the phone received and what the history holds."""

import json

import pytest

from tests.sessions_app.mirror.support import SHOP, mirror_steps
from tests.support.server import contents_of, eventually

BACK, HOME, RECENTS = 4, 3, 187


def product_rows(phone):
    return [(row.texts[0], row.bounds.top) for row in phone.elements("product") if row.texts]


def recorded(session, count):
    return eventually(lambda: len(steps := mirror_steps(session)) >= count and steps)


def test_a_click_taps_once_and_a_drag_scrolls_while_the_button_is_down(path, play, phone, session):
    phone.launch(SHOP, ".CatalogActivity")
    player = play(path, session)
    x, y = phone.elements("add")[2].bounds.center

    player.click(x, y)
    eventually(lambda: sum(phone.cart.values()) == 1)
    before = product_rows(phone)
    player.move(400, 1800)
    player.page.mouse.down()
    player.move(400, 900, steps=6)
    eventually(lambda: product_rows(phone) != before)
    assert phone.finger_is_down
    player.page.mouse.up()

    tapped, swiped = recorded(session, 2)
    # scrcpy does not confirm input, so the step may be recorded before the phone has dealt with it.
    tap, swipe = eventually(lambda: phone.inputs[1:] and phone.inputs)
    assert (tap.x, tap.y) == pytest.approx((x, y), abs=6)
    assert (swipe.effect, swipe.y, swipe.end_y) == ("scroll", *(pytest.approx(y, abs=6) for y in (1800, 900)))
    assert tapped["in_browser"]
    assert json.loads(tapped["touches"]) == [pytest.approx([x, y], abs=6)]
    assert swiped["headline"].startswith("sent a swipe from")
    assert any(request.name == "inject_touch" for request in phone.requests) == (path == "h264")


@pytest.mark.slow
def test_typing_keys_and_paste_arrive_in_order_and_are_kept_nowhere(path, play, phone, session, server):
    phone.launch(SHOP)
    player = play(path, session)
    keyboard = player.page.keyboard
    player.click(*phone.elements("password")[0].bounds.center)
    player.page.evaluate("navigator.clipboard.writeText('Zürichsee🙂')")

    keyboard.type("Qx7!wombatt")
    keyboard.press("Backspace")
    keyboard.press("Control+v")
    keyboard.type("9")

    eventually(lambda: phone.field_value("password") == "Qx7!wombatZürichsee🙂9")
    steps = recorded(session, 5)
    assert len(steps) <= 6
    assert {json.loads(s["request"])["text"] for s in steps if s["command"] == "mirror type"} == {
        "***REDACTED***"
    }
    kept = b"".join(contents_of(server.home).values())
    assert b"mirror/type" in kept
    # The part that every encoding leaves alone, and too long for random bytes to spell.
    assert b"richsee" not in kept

    # In one go, since a slow machine would leave pauses that end the gesture.
    player.page.evaluate(
        """for (const [at, type] of ["keydown", "keydown", "keydown", "keydown", "keyup"].entries())
          mirror.canvas.dispatchEvent(new KeyboardEvent(type, { key: "Backspace", repeat: at > 0 }))"""
    )
    eventually(lambda: phone.field_value("password") == "Qx7!wombatZürichs")
    eventually(lambda: recorded(session, 6)[-1]["headline"] == "sent the key backspace 3 times")


@pytest.mark.slow
def test_the_wheel_scrolls_a_list_and_never_clicks(path, play, phone, session):
    phone.launch(SHOP, ".CatalogActivity")
    player = play(path, session)
    before = product_rows(phone)
    player.move(300, 1500)

    player.page.mouse.wheel(0, 5)
    # Sideways, no list takes the gesture from the row under the pointer.
    player.page.mouse.wheel(-60, 0)
    recorded(session, 1)
    player.page.mouse.wheel(0, 150)

    assert [step["error_code"] for step in recorded(session, 2)] == ["", ""]

    def scrolled_by():
        name, top = product_rows(phone)[1]
        return dict(before)[name] - top

    # scrcpy does not confirm input, so the step may be recorded before the phone has dealt with it.
    assert eventually(scrolled_by) == pytest.approx(500, abs=40)
    assert [received.effect for received in phone.inputs if "click" in received.effect] == []


@pytest.mark.slow
def test_after_a_rotation_and_a_resize_clicks_land_in_the_new_corners(path, play, phone, server):
    phone.launch("com.android.settings")
    player = play(path)
    phone.clear_records()

    player.page.evaluate("mirror.rotate()")
    player.wait_for("frame", width=2400, height=1080, rotation=1)
    player.click(2350, 700)
    player.page.set_viewport_size({"width": 900, "height": 700})
    player.click(50, 700)

    first, second = eventually(lambda: phone.inputs[1:] and phone.inputs)
    assert (first.x, first.y, second.x, second.y) == pytest.approx((2350, 700, 50, 700), abs=8)
    assert player.page.locator("svg").get_attribute("viewBox") == "0 0 2400 1080"
    assert not player.heard("refused")
    assert server.call("device restore")["restored"] == {"rotation": "auto"}


def test_a_click_on_a_picture_from_before_a_rotation_is_dropped_and_the_page_is_told(
    path, play, watch, phone
):
    phone.launch("com.android.settings")
    player = play(path)
    # As on a slow network, no later picture arrives.
    player.page.evaluate(
        """const real = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data").get;
        const ignored = JSON.stringify({ type: "status", now: Date.now() / 1000, ...heard.status.at(-1) });
        Object.defineProperty(MessageEvent.prototype, "data", {
          get() { return typeof real.call(this) === "string" ? real.call(this) : ignored; },
        }); 0"""
    )
    # A half turn moves no pixel. scrcpy takes no touch until it has restarted its video.
    if path == "jpeg":
        phone.rotate(2)
        player.click(540, 60)
        [tap] = eventually(lambda: phone.inputs)
        assert (tap.x, tap.y) == pytest.approx((540, 60), abs=6)
        phone.clear_records()
    phone.rotate(1)

    player.move(540, 500)
    player.page.mouse.down()
    # Through scrcpy, a tap waits only a moment for news of a turn. So the finger rests until that has come.
    watch(path, geometry=(2400, 1080, 1))
    player.page.mouse.up()

    assert player.wait_for("refused")["code"] == "ERR_STALE_FRAME"
    eventually(lambda: not phone.finger_is_down)
    assert not phone.inputs


@pytest.mark.slow
def test_inspecting_sends_nothing_while_buttons_and_a_finger_do_and_focus_can_leave(play, phone):
    player = play("h264", has_touch=True)
    page = player.page
    shop_icon = phone.elements("icon")[0].bounds.center

    page.evaluate("mirror.mode = 'inspect'")
    player.click(540, 1200)
    page.keyboard.type("a")
    page.mouse.wheel(0, 100)
    assert player.last("pick") == player.last("hover") == pytest.approx({"x": 540, "y": 1200}, abs=4)
    page.mouse.move(2, 2)
    assert player.heard("hover")[-1] is None
    page.evaluate("mirror.mode = 'control'; for (const key of ['recents', 'back', 'home']) mirror.press(key)")
    page.touchscreen.tap(*player.on_page(*shop_icon))

    eventually(lambda: phone.foreground.startswith(SHOP))
    assert [received.key_code for received in phone.inputs] == [RECENTS, BACK, HOME, None]
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "after"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement === document.body")
    page.evaluate("mirror.close()")
    assert page.locator("canvas").count() == 0
