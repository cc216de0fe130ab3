import pytest

from devices.virtual import Input, VirtualPhone
from tests.devices.virtual.driver import FULL, SHOP, Driver, node, screen
from tests.support.adb import AdbServer

BUTTON = "[100,1000][500,1200]"


def tap(driver: Driver, x: int = 300, y: int = 1100) -> Input:
    driver.u2.click(x, y)
    return driver.phone.inputs[-1]


def button(name: str, **attributes: object) -> str:
    return node(BUTTON, id=name, clickable=True, **attributes)


@pytest.mark.parametrize(
    ("views", "reached", "effect"),
    [
        ([button("below"), button("above")], "above", "click"),
        ([button("raised", drawing_order=2), button("later", drawing_order=1)], "raised", "click"),
        ([button("button"), node(FULL, id="empty container")], "button", "click"),
        ([button("button"), node(FULL, id="scrim", clickable=True)], "scrim", "click"),
        ([button("button"), button("disabled", enabled="false")], "disabled", "none"),
        ([button("button"), button("hidden", visible_to_user="false")], "button", "click"),
        ([node(FULL, node(BUTTON, text="label"), id="row", clickable=True)], "row", "click"),
        ([node(FULL, button("inner"), id="row", clickable=True)], "inner", "click"),
        ([button("button"), node(FULL, id="list", scrollable=True)], "list", "none"),
        ([node("[0,0][50,50]", button("outside its parent"))], None, "none"),
    ],
)
def test_which_view_takes_a_touch(driver: Driver, views: list[str], reached: str | None, effect: str) -> None:
    driver.phone.show(screen(node(FULL, *views)))
    touch = tap(driver)
    assert (touch.element and touch.element.resource_id, touch.effect) == (reached, effect)


@pytest.mark.parametrize(
    ("window", "kind"),
    [
        (node("[0,1050][1080,2400]", window_type="keyboard"), "keyboard"),
        (node("[0,1500][1080,2400]", window_type="keyboard"), "application"),
        (node("[100,200][900,600]", window_type="dialog"), "dialog"),
        (node("[100,200][900,600]", window_type="dialog", window_modal="false"), "application"),
        (node("[100,200][900,600]", window_type="anr"), "anr"),
        (node(FULL, window_type="overlay"), "overlay"),
        (node(FULL, window_type="overlay", window_touchable="false"), "application"),
        (node(FULL, window_type="dialog", window_z=-1), "application"),
    ],
)
def test_which_window_takes_a_touch(driver: Driver, window: str, kind: str) -> None:
    driver.phone.show(screen(window, node(FULL, button("button"), window_type="application")))
    touch = tap(driver)
    assert touch.window_kind == kind
    assert (touch.element is not None) == (kind == "application")


def test_a_hold_is_recorded_and_a_long_one_is_a_long_click(driver: Driver) -> None:
    driver.phone.show(screen(node(FULL, button("button", long_clickable=True))))
    driver.u2.click(300, 1100)
    driver.u2.long_click(300, 1100, 600)  # ten minutes, which an instant phone does not wait for
    driver.shell("input swipe 300 1100 300 1100 800")
    assert [(touch.kind, touch.hold_ms, touch.effect) for touch in driver.phone.inputs] == [
        ("tap", 100, "click"),
        ("tap", 600_000, "long_click"),
        ("tap", 800, "long_click"),
    ]


def test_a_phone_that_is_not_instant_scrolls_while_the_finger_moves(private_adb: AdbServer) -> None:
    with VirtualPhone(instant=False) as phone:
        driver = Driver.attach(private_adb, phone)
        phone.launch(SHOP, ".CatalogActivity")
        positions = set()
        with driver.device.shell("input swipe 500 2000 500 500 600", stream=True):
            while not phone.inputs:
                positions.add(phone.elements("product")[1].bounds.top)
        driver.detach()
    assert len(positions) > 4


def test_a_swipe_that_starts_on_a_button_scrolls_and_clicks_nothing(driver: Driver) -> None:
    phone = driver.phone
    phone.launch(SHOP, ".CatalogActivity")
    x, y = phone.elements("add")[5].bounds.center
    driver.u2.swipe(x, y, x, y - 1000)
    assert (phone.inputs[-1].kind, phone.inputs[-1].effect, phone.cart) == ("swipe", "scroll", {})
    assert "Amber Mug" not in driver.texts()


def test_a_finger_that_slides_off_a_button_does_not_click_it(driver: Driver) -> None:
    driver.phone.show(screen(node(FULL, button("button"))))
    driver.u2.touch.down(300, 1100).move(900, 1100).up(900, 1100)
    driver.u2.touch.down(300, 1100).up(300, 1100)
    assert [(touch.kind, touch.effect) for touch in driver.phone.inputs] == [
        ("swipe", "none"),
        ("tap", "click"),
    ]


def test_drags_and_pinches_are_recorded(driver: Driver) -> None:
    driver.phone.show(screen(node(FULL, button("map"))))
    driver.u2.drag(300, 1100, 700, 300)
    driver.u2(resourceId="map").pinch_out(50)
    driver.u2().gesture((10, 20), (30, 40), (50, 60), (70, 80))
    drag, pinch, gesture = driver.phone.inputs
    assert (drag.kind, drag.end_x, drag.end_y) == ("drag", 700, 300)
    assert (pinch.kind, pinch.x, pinch.end_x, pinch.second_finger) == (
        "pinch",
        280,
        200,
        (320, 1100, 400, 1100),
    )
    assert (gesture.x, gesture.end_x, gesture.second_finger) == (10, 50, (30, 40, 70, 80))


def test_a_dark_screen_takes_no_touch(driver: Driver) -> None:
    driver.phone.android.keyguard.enabled = False
    driver.u2.screen_off()
    driver.tap("icon")
    assert (driver.phone.inputs[-1].window, driver.u2.info["screenOn"]) == (None, False)
