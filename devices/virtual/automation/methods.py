"""The server's methods for reading the screen, for keys and text, and for the display."""

import base64
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..system.android import Android
from ..system.configuration import Configuration
from ..system.keycodes import KEY_CODES, META_CTRL, META_CTRL_LEFT
from ..system.properties import PROPERTIES, SDK
from . import hierarchy, selectors
from .registry import JavaError, log, method, node_info, require
from .selectors import Selector

POLL_SECONDS = 0.1
ACCESSIBILITY_TIMEOUT_SECONDS = 5.0
INJECTION_TIMEOUT_SECONDS = 30.0
_KEYS = {
    **{name: name.upper() for name in ("home", "back", "menu", "search", "enter", "del", "camera", "power")},
    **{name: f"DPAD_{name.upper()}" for name in ("left", "right", "up", "down", "center")},
    **{name: name.upper() for name in ("volume_up", "volume_down", "volume_mute")},
    "delete": "DEL",
    "recent": "APP_SWITCH",
}


def app_answers(android: Android, timeout_seconds: float, message: str = "") -> bool:
    """Waits for the main thread of the app in front, if it has one. Call it without the lock."""
    if not android.processes.main_threads or not (app := android.frame().app):
        return True
    main_thread = android.processes.main_threads.get(app.package)
    if main_thread and message:
        main_thread.post(message)
    return not main_thread or main_thread.catches_up(timeout_seconds)


# Reading the screen


@method("ping")
def ping(_android: Android) -> str:
    return "pong"


@method("deviceInfo")
def device_info(android: Android) -> dict[str, object]:
    frame = android.frame()
    width, height = frame.size
    return {
        "currentPackageName": frame.focus.package if frame.focus else None,
        "displayHeight": height,
        "displayRotation": frame.rotation,
        "displaySizeDpX": round(width * 160 / Configuration.of(android).density),
        "displaySizeDpY": round(height * 160 / Configuration.of(android).density),
        "displayWidth": width,
        "productName": PROPERTIES["ro.product.name"],
        "screenOn": android.screen_on,
        "sdkInt": SDK,
        "naturalOrientation": frame.rotation % 2 == 0,
    }


@method("dumpWindowHierarchy")
def dump_hierarchy(
    android: Android, compressed: bool, max_depth: float = 50, active_only: bool = False
) -> str:
    answers = app_answers(android, ACCESSIBILITY_TIMEOUT_SECONDS, "describe")
    with android.lock:
        frame = android.observe()
        spoiled = android.faults.take_spoiled_dump() if answers else "empty"
        options = (compressed, int(max_depth), active_only, spoiled)
        for view in frame.cached("skipped", partial(hierarchy.skipped, frame)):
            log(android, "I", "AccessibilityNodeInfoDumper", f"Skipping invisible child: {node_info(view)}")
        return frame.cached(options, partial(hierarchy.dump, frame, *options))


@method("takeScreenshot")
def take_screenshot(android: Android, scale: float, quality: float) -> str | None:
    jpeg = android.capture(scale if 0 < scale < 1 else 1.0, max(0, min(int(quality), 100)))
    return base64.b64encode(jpeg).decode() if jpeg else None


@method("exist")
def exists(android: Android, selector: Selector) -> bool:
    with android.lock:
        return selectors.find(android.frame(), selector) is not None


@method("waitForExists")
def wait_for_exists(android: Android, selector: Selector, timeout_ms: float) -> bool:
    return _poll(lambda: exists(android, selector), timeout_ms)


@method("waitUntilGone")
def wait_until_gone(android: Android, selector: Selector, timeout_ms: float) -> bool:
    return _poll(lambda: not exists(android, selector), timeout_ms)


def _poll(condition: Callable[[], bool], timeout_ms: float) -> bool:
    deadline = time.monotonic() + timeout_ms / 1000
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return holds


@method("waitForIdle")
def wait_for_idle(android: Android, timeout_ms: float) -> None:
    if android.faults.never_idle:
        time.sleep(timeout_ms / 1000)


@method("count")
def count(android: Android, selector: Selector) -> int:
    return len(all_object_infos(android, selector))


@method("objInfo")
def object_info(android: Android, selector: Selector) -> dict[str, object]:
    return selectors.object_info(require(android, selector).view)


@method("objInfoOfAllInstances")
def all_object_infos(android: Android, selector: Selector) -> list[dict[str, object]]:
    with android.lock:
        matches = selectors.find_in_active_window(android.frame(), selector)
        return [selectors.object_info(match.view) for match in matches]


@method("getText")
def get_text(android: Android, selector: Selector) -> str | None:
    return require(android, selector).view.text or None


@method("getLastToast")
def get_last_toast(android: Android) -> str | None:
    """However long ago it was."""
    return android.last_toast


@method("clearLastToast")
def clear_last_toast(android: Android) -> None:
    android.last_toast = None


# Keys and text


@method("pressKeyCode", is_input=True)
def press_key_code(android: Android, code: float, meta: float = 0) -> bool:
    log(android, "D", "UiDevice", f"Pressing keycodes [{int(code)}] with modifier {int(meta)}.")
    android.keys.press(int(code), int(meta))
    return True


@method("pressKey", is_input=True)
def press_key(android: Android, name: str) -> bool:
    key = _KEYS.get(name.lower())
    if key not in ("BACK", "HOME"):
        return key is not None and press_key_code(android, KEY_CODES[key])

    def content() -> str:
        with android.lock:
            return hierarchy.dump(android.frame())

    # These two report whether the screen changed within a second, not whether the key was sent.
    before = content()
    android.keys.press(KEY_CODES[key])
    changed = content() != before
    android.spend(0 if changed else 1000)
    return changed


@method("setText", is_input=True)
def set_text(android: Android, selector: Selector, text: str) -> bool:
    if not selectors.is_plain(selector):
        match = require(android, selector)
        log(android, "D", "UiObject", f"Setting text to '{text or ''}'.")
        return android.keys.set_text(*match, text or "")
    # The tap lands on whatever is at the centre, and the selector is then looked up again.
    android.touchscreen.tap(*require(android, selector).view.bounds.center, hold_ms=0)
    log(android, "D", "UiObject2", f"Setting text to '{text or ''}'.")
    android.keys.set_text(*require(android, selector), text or "")
    return True


@method("clearTextField", is_input=True)
def clear_text_field(android: Android, selector: Selector) -> None:
    android.keys.set_text(*require(android, selector), "")


@method("clearInputText", is_input=True)
def clear_input_text(android: Android) -> None:
    _require_input_manager(android)
    android.keys.press(KEY_CODES["A"], META_CTRL | META_CTRL_LEFT)
    android.keys.press(KEY_CODES["DEL"])


@method("getClipboard")
def get_clipboard(android: Android) -> str | None:
    return android.clipboard


@method("setClipboard")
def set_clipboard(android: Android, _label: str, text: str) -> None:
    android.notices.copy(text or "")


@method("pasteClipboard", is_input=True)
def paste_clipboard(android: Android) -> None:
    _require_input_manager(android)
    android.keys.press(KEY_CODES["V"], META_CTRL | META_CTRL_LEFT)


def _require_input_manager(android: Android) -> None:
    """Two methods inject their keys past UiAutomation, through a hidden method that they find by name."""
    if android.faults.no_input_manager_instance:
        missing = "java.lang.NoSuchMethodException: android.hardware.input.InputManager.getInstance []"
        raise JavaError("java.lang.AssertionError", missing)


# The display


@method("setOrientation")
def set_orientation(android: Android, name: str) -> None:
    rotations = {"natural": 0, "n": 0, "left": 1, "l": 1, "right": 3, "r": 3}
    if name.lower() in rotations:
        android.rotate(rotations[name.lower()])


@method("freezeRotation")
def freeze_rotation(android: Android, freeze: bool) -> None:
    # The sensor always says that the phone is upright.
    with android.changing():
        android.rotate(android.rotation if freeze else 0)
        android.settings["system"]["accelerometer_rotation"] = str(int(not freeze))


@method("isScreenOn")
def is_screen_on(android: Android) -> bool:
    return android.screen_on


@method("wakeUp", is_input=True)
def wake_up(android: Android) -> None:
    android.keys.press(KEY_CODES["WAKEUP"])


@method("sleep", is_input=True)
def sleep(android: Android) -> None:
    android.keys.press(KEY_CODES["SLEEP"])


@method("getConfigurator")
def get_configurator(android: Android) -> dict[str, object]:
    return android.configurator


@method("setConfigurator")
def set_configurator(android: Android, settings: dict[str, Any]) -> dict[str, object]:
    android.configurator.update(settings)
    return android.configurator
