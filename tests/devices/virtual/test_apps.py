import re

import pytest

from tests.devices.virtual.driver import SHOP, Driver


def test_signing_in_with_the_keyboard(driver: Driver) -> None:
    phone = driver.phone
    driver.tap("icon")
    assert "Email" in driver.texts()  # the hint stands in for the text
    driver.tap("email")
    for key in ["Shift", "A", "@", "x", "Delete", "Symbols", "7", "Enter"]:
        driver.u2(description=key).click()
    assert (phone.field_value("email"), phone.inputs[-1].window_kind) == ("A@7", "keyboard")

    driver.shell("input text abc; input keyevent ENTER")
    assert {"•••", "Wrong password"} <= set(driver.texts())
    driver.shell("input keyevent KEYCODE_D 66")
    assert (phone.signed_in_as, phone.keyboard_shown) == ("A@7", False)


def test_input_text_mangles_as_on_android(driver: Driver) -> None:
    driver.phone.launch(SHOP)
    driver.tap("email")
    assert "NullPointerException" in driver.shell("input text Grüße")
    driver.shell("input text 100%s$5 dropped")
    assert driver.phone.field_value("email") == "100 "


def test_rows_share_ids_and_are_clipped_to_their_list(driver: Driver) -> None:
    phone = driver.phone
    phone.launch(SHOP, ".CatalogActivity")
    driver.u2.swipe(500, 1500, 500, 1380)
    [viewport], (first, second, *_) = phone.elements("products"), phone.elements("product")
    assert first.bounds.top == viewport.bounds.top
    assert first.bounds.height < second.bounds.height

    driver.tap("add", 2)
    touch = phone.inputs[-1]
    assert touch.element is not None
    assert (touch.element.text, touch.element.parent_texts[0]) == ("Add", "Coral Headphones")
    assert phone.cart == {"Coral Headphones": 1}


def test_the_list_ends(driver: Driver) -> None:
    driver.phone.launch(SHOP, ".CatalogActivity")
    driver.shell("input swipe 500 2200 500 300; " * 8)
    assert "Plum Star Map" in driver.texts()


def test_an_order_from_product_to_confirmation(driver: Driver) -> None:
    phone = driver.phone
    phone.launch(SHOP)
    for resource_id in ("guest", "product", "add_to_cart", "cart", "increase", "checkout", "place_order"):
        driver.tap(resource_id)
    assert phone.inputs[-1].effect == "none"  # disabled until the form is valid

    for name, text in {
        "full_name": "A\nB",
        "phone": "5550100123",
        "postcode": "1234567",
        "notes": "x\ny",
    }.items():
        driver.shop(name).set_text(text)
    assert {"A B", "(555) 010-0123", "12345", "x\ny", "$28.00"} <= set(driver.texts())

    driver.tap("place_order")
    assert (phone.inputs[-1].window_kind, phone.orders) == ("keyboard", [])
    driver.u2.press("back")
    driver.tap("place_order")
    assert [order.items for order in phone.orders] == [{"Amber Mug": 2}]
    assert "Order placed" in driver.texts()


def test_a_touch_outside_a_dialog_closes_it_and_reaches_nothing_below(driver: Driver) -> None:
    driver.phone.launch(SHOP, ".CatalogActivity")
    for resource_id in ("add", "cart", "clear"):
        driver.tap(resource_id)
    assert "Checkout" not in driver.texts()
    driver.tap("increase")
    assert "Empty the cart?" not in driver.texts()
    assert driver.phone.cart == {"Amber Mug": 1}


@pytest.mark.parametrize(("answer", "granted"), [("Only this time", "true"), ("Don’t allow", "false")])
def test_the_permission_prompt(driver: Driver, answer: str, granted: str) -> None:
    driver.phone.launch(SHOP, ".AccountActivity")
    driver.tap("scan")
    assert "GrantPermissionsActivity" in driver.shell("dumpsys window | grep mCurrentFocus")
    driver.u2(text=answer).click()
    assert f"CAMERA: granted={granted}" in driver.shell(f"dumpsys package {SHOP}")
    assert driver.phone.foreground == f"{SHOP}/.AccountActivity"


def test_a_crash_is_logged_and_ends_the_process(driver: Driver) -> None:
    driver.phone.launch(SHOP, ".AccountActivity")
    pid = driver.shell(f"pidof {SHOP}")
    driver.tap("crash")
    log = re.findall(rf"{pid} E AndroidRuntime: (.*)", driver.shell("logcat -d -b crash"))
    assert log[:2] == ["FATAL EXCEPTION: main", f"Process: {SHOP}, PID: {pid}"]
    assert log[3].startswith(f"\tat {SHOP}.")
    assert driver.status(f"pidof {SHOP}") == 1
    assert "Launcher" in driver.phone.foreground


def test_data_outlives_the_process_but_not_a_clear(driver: Driver) -> None:
    phone = driver.phone
    phone.launch(SHOP)
    driver.tap("guest")
    driver.tap("add")
    driver.shell(f"am start -S -n {SHOP}/.MainActivity")
    assert (phone.foreground, phone.cart) == (f"{SHOP}/.CatalogActivity", {"Amber Mug": 1})
    driver.shell(f"pm clear {SHOP}")
    assert (phone.signed_in_as, phone.cart) == (None, {})


def test_recents_returns_to_an_app_as_it_was_left(driver: Driver) -> None:
    driver.phone.launch(SHOP, ".CartActivity")
    driver.phone.launch("com.android.settings")
    driver.tap("recent_apps")
    driver.u2(description="Shop").click()
    assert driver.phone.foreground == f"{SHOP}/.CartActivity"


@pytest.mark.parametrize(("size", "rotation"), [("200x200", 0), ("1080x2400", 1)])
def test_every_screen_can_be_drawn_on_an_awkward_display(driver: Driver, size: str, rotation: int) -> None:
    driver.shell(f"wm size {size}")
    driver.phone.rotate(rotation)
    for name in ("Main", "Catalog", "Product", "Cart", "Checkout", "Confirmation", "Account"):
        driver.phone.launch(SHOP, f".{name}Activity")
        assert driver.u2.jsonrpc.takeScreenshot(0.2, 50)
