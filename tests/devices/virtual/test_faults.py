import io
import re
from concurrent.futures import ThreadPoolExecutor

import adbutils
import pytest
from PIL import Image
from uiautomator2.exceptions import AccessibilityServiceAlreadyRegisteredError, LaunchUiAutomationError

from tests.devices.virtual.driver import SHOP, Driver

BLACK = ((0, 0), (0, 0), (0, 0))


@pytest.mark.parametrize(("when", "taps"), [("before", 0), ("after", 1)])
def test_a_slow_call_waits_before_or_after_its_effect(own_driver: Driver, when: str, taps: int) -> None:
    phone, u2 = own_driver.phone, own_driver.u2
    phone.faults.slow("click", **{when: 60})
    with ThreadPoolExecutor() as pool:
        click = pool.submit(u2.click, 5, 500)
        while not any(request.name == "click" for request in phone.requests) or len(phone.inputs) < taps:
            pass
        assert "Shop" in own_driver.texts()  # other calls go on
        assert (len(phone.inputs), click.done()) == (taps, False)
        phone.kill_automation()
        assert isinstance(click.exception(), ConnectionError)
    assert len(phone.inputs) == taps


def test_a_slow_shell_command_is_matched_by_its_first_words(driver: Driver) -> None:
    driver.phone.faults.slow("dumpsys window", before=60)
    assert "mWakefulness" in driver.shell("dumpsys power")
    with pytest.raises(adbutils.AdbTimeout):
        driver.device.shell("true; dumpsys window displays", timeout=0.2)


def test_the_server_can_die_between_an_input_and_its_reply(own_driver: Driver) -> None:
    phone = own_driver.phone
    phone.faults.die_after_next_input = True
    assert "Shop" in own_driver.texts()
    with pytest.raises(ConnectionError):
        own_driver.tap("icon")
    assert (phone.foreground, phone.automation_running) == (f"{SHOP}/.MainActivity", False)


def test_a_rival_holds_the_automation_slot(own_driver: Driver) -> None:
    own_driver.phone.faults.rival_automation = True
    with pytest.raises(
        (AccessibilityServiceAlreadyRegisteredError, LaunchUiAutomationError), match="already registered"
    ):
        own_driver.texts()
    own_driver.shell("kill $(pidof uiautomator)")
    assert "Shop" in own_driver.texts()


def test_a_secure_window_blocks_capture_but_not_the_tree(driver: Driver) -> None:
    driver.phone.faults.secure_window = "black"
    assert driver.u2.screenshot().getextrema() == BLACK
    driver.phone.faults.secure_window = "empty"
    assert driver.u2.jsonrpc.takeScreenshot(1, 80) is None
    assert driver.shell("screencap -p") == ""
    assert len(re.findall(r"\bfl=.*\bSECURE\b", driver.shell("dumpsys window windows"))) == 1
    assert "Shop" in driver.texts()


def test_a_screen_that_never_idles_stays_tappable(driver: Driver) -> None:
    assert driver.texts() == driver.texts()
    driver.phone.faults.never_idle = True
    assert driver.texts() != driver.texts()
    driver.tap("icon")
    assert driver.phone.foreground.startswith(SHOP)


@pytest.mark.parametrize(
    ("kind", "packages"),
    [("empty", []), ("one_node", ["com.android.launcher3"]), ("system_bars", ["com.android.systemui"] * 2)],
)
def test_spoiled_dumps_last_for_the_number_asked(driver: Driver, kind: str, packages: list[str]) -> None:
    driver.phone.faults.spoil_dumps(kind, 2)
    first, second, third = (driver.u2.jsonrpc.dumpWindowHierarchy(False, 50) for _ in range(3))
    assert re.findall(r'\n  <node [^>]*package="([^"]+)"', first) == packages
    assert first == second
    assert ("Shop" in second, "Shop" in third) == (False, True)


def test_a_size_override_is_the_only_coordinate_space(driver: Driver) -> None:
    driver.phone.faults.physical_size = (1440, 3120)
    driver.phone.faults.size_override = (1080, 2340)
    assert driver.shell("wm size") == "Physical size: 1440x3120\nOverride size: 1080x2340"
    assert driver.device.screenshot(error_ok=False).size == (1080, 2340)
    driver.u2.click(540, 2300)
    driver.u2.click(540, 2350)
    assert [touch.window for touch in driver.phone.inputs] == ["NavigationBar0", None]


def test_with_two_displays_the_default_capture_is_the_dark_one(driver: Driver) -> None:
    driver.phone.faults.two_displays = True
    warning, signature, rest = driver.device.shell("screencap -p", encoding=None).partition(b"\x89PNG")
    assert warning.startswith(b"[Warning] Multiple displays")
    assert Image.open(io.BytesIO(signature + rest)).convert("RGB").getextrema() == BLACK
    assert driver.device.screenshot(display_id=1, error_ok=False).getextrema() != BLACK
    assert driver.shell("dumpsys window | grep -m1 mCurrentFocus").strip() == "mCurrentFocus=null"


def test_an_anr_dialog_takes_focus_and_touches_over_the_apps_tree(driver: Driver) -> None:
    phone = driver.phone
    phone.launch(SHOP, ".CatalogActivity")
    phone.faults.anr = SHOP
    assert f"Application Not Responding: {SHOP}" in driver.shell("dumpsys window | grep mCurrentFocus")
    assert f"E ActivityManager: ANR in {SHOP}" in driver.shell("logcat -d")
    assert {"Amber Mug", "Shop isn't responding"} <= set(driver.texts())
    driver.tap("add")
    assert (phone.inputs[-1].window_kind, phone.cart) == ("anr", {})

    driver.tap("aerr_close")
    assert (phone.faults.anr, driver.status(f"pidof {SHOP}")) == (None, 1)


def test_a_refused_set_text_still_returns_true(driver: Driver) -> None:
    driver.phone.launch(SHOP)
    driver.phone.faults.refuse_set_text = True
    assert driver.shop("email").set_text("lost") is True
    assert driver.phone.field_value("email") == ""


def test_a_process_can_survive_force_stop(driver: Driver) -> None:
    driver.phone.launch(SHOP)
    driver.phone.faults.survive_force_stop = True
    assert driver.status(f"am force-stop {SHOP} && pidof {SHOP}") == 0
