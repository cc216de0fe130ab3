"""What the system puts over an app, as unmodified uiautomator2 sees it."""

import pytest
from uiautomator2.exceptions import RPCUnknownError

from tests.devices.virtual.driver import SHOP


def test_a_view_wholly_under_the_keyboard_is_left_out(driver):
    driver.phone.launch(SHOP, ".CheckoutActivity")
    assert driver.tree().xpath(f'//*[@resource-id="{SHOP}:id/place_order"]')
    driver.tap("full_name")
    assert driver.phone.keyboard_shown
    assert not driver.tree().xpath(f'//*[@resource-id="{SHOP}:id/place_order"]')


def test_a_toast_is_an_event_and_a_window_but_no_node(driver):
    assert driver.u2.last_toast is None
    driver.phone.toast("Saved", seconds=60)
    assert "Saved" not in driver.texts()
    assert "ty=TOAST" in driver.shell("dumpsys window windows")
    assert driver.u2.last_toast == driver.u2.last_toast == "Saved"
    driver.u2.clear_toast()
    assert driver.u2.last_toast is None


def test_sleep_brings_up_a_lock_screen_that_a_swipe_opens(driver):
    driver.shell("input keyevent SLEEP WAKEUP")
    assert "isKeyguardShowing=true" in driver.shell("dumpsys window displays")
    assert "Shop" not in driver.texts()
    driver.shell("input swipe 540 2000 540 600")
    assert "Shop" in driver.texts()


def test_only_its_pin_opens_a_lock_that_has_one(driver):
    driver.phone.sleep(pin="12")
    driver.shell("input keyevent WAKEUP; wm dismiss-keyguard; input keyevent KEYCODE_2 ENTER")
    assert driver.phone.locked
    assert "secure=true" in driver.shell("dumpsys window policy")
    for key in ("key1", "key2", "key_enter"):
        driver.tap(key)
    assert not driver.phone.locked


def test_setting_the_clipboard_shows_its_text_until_a_touch_elsewhere(driver):
    driver.u2.set_clipboard("hunter2")
    assert "hunter2" in driver.texts()
    driver.u2.click(540, 900)
    assert "hunter2" not in driver.texts()


def test_a_refused_injection_and_a_missing_method_throw(driver):
    driver.phone.faults.no_input_manager_instance = True
    with pytest.raises(RPCUnknownError, match=r"InputManager\.getInstance"):
        driver.u2.jsonrpc.pasteClipboard()
    driver.phone.faults.may_not_inject = True
    with pytest.raises(RPCUnknownError, match="INJECT_EVENTS"):
        driver.u2.click(540, 900)
    assert "INJECT_EVENTS" in driver.shell("input tap 540 900")
    assert driver.phone.inputs == []
