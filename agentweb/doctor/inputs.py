"""The checks of `doctor --input`: whether taps, text, keys and swipes arrive as agentweb assumes."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

from agentweb.doctor.examination import Check, Examination, NotApplicableError, examine, expect
from agentweb.doctor.findings import Finding
from agentweb.doctor.settings_app import (
    HOME_PAGE,
    SEARCH_PAGE,
    SettingsApp,
    is_settings,
    plain_row,
    search_control,
)
from devices.adb.internals import wire_selector
from devices.adb.keycodes import KEY_CODES
from devices.control.gestures import STEP_MS
from devices.parsers.windows import WINDOW_QUERY
from devices.screen import Screen, aim, free_area

# It matches no setting, so the search offers nothing that a stray key could open.
_TEXT = "zq Grüße 世界"
_SHORT_SWIPE_MS, _LONG_SWIPE_MS = 200, 1200
# A swipe may be this many times longer or shorter than asked for.
_LEEWAY = 1.5


def _tap(app: SettingsApp, device: Examination) -> str:
    home = app.open(HOME_PAGE)
    device.outputs["settings-windows"] = device.ask(WINDOW_QUERY)
    search = search_control(home)
    control = search or plain_row(home)
    if control is None:
        raise NotApplicableError("Settings shows neither a search nor a row that is safe to tap.")
    what = "the search" if search else "a row"
    point = aim(home, control)
    took_ms = app.send("click", point.x, point.y)

    def has_answered(screen: Screen) -> bool:
        if search:
            return screen.focused_field is not None
        return (screen.activity, _ids(screen)) != (home.activity, _ids(home))

    expect(app.wait_for(has_answered), f"A tap on {what} was accepted, and did not open it.")
    return f"A tap on {what} took {took_ms:.0f} ms, and opened it."


def _ids(screen: Screen) -> set[str]:
    return {node.resource_id for layer in screen.content for node in layer.nodes}


def _typing(app: SettingsApp, device: Examination) -> str:
    screen = app.look()
    if not (is_settings(screen) and screen.focused_field):
        app.open(SEARCH_PAGE)
    if not (found := app.wait_for(lambda now: now.focused_field)) or not (field := found.focused_field):
        raise NotApplicableError("No search field took the focus.")
    selector = wire_selector(focused=True, className=field.class_name, instance=0)

    def wait_for_value(fits: Callable[[str], bool]) -> Screen | None:
        return app.wait_for(lambda now: now.focused_field and fits(now.focused_field.value))

    app.send("setText", selector, _TEXT)
    expect(wait_for_value(_TEXT.__eq__), "Text that was set cannot be read back.")
    app.send("pressKeyCode", KEY_CODES["7"], 0)
    typed = wait_for_value(lambda value: "7" in value)
    device.outputs["typing-windows"] = device.ask(WINDOW_QUERY)
    app.send("setText", selector, "")
    expect(typed, "A key was accepted, and did not reach the field.")
    expect(wait_for_value(lambda value: not value), "An emptied field does not read as empty.")
    assert typed is not None
    has_place = typed.keyboard is not None and typed.keyboard.region
    expect(has_place or not typed.keyboard_visible, "The keyboard shows, and its place cannot be read.")
    keyboard = "The keyboard's place can be read." if has_place else "No keyboard showed."
    return f"Text and a key arrived, and were read back and cleared. {keyboard}"


def _swipe(app: SettingsApp, device: Examination) -> str:
    home = app.open(HOME_PAGE)
    lists = [node for layer in home.content for node in layer.nodes if node.scrollable and node.visible]
    # Of the two panes of a tablet, the left one is the menu.
    tall = [node for node in lists if 3 * node.bounds.height > home.height]
    page = min(tall, key=lambda node: node.bounds.left, default=None)
    if page is None or any(node.role == "slider" for node in page.subtree()):
        raise NotApplicableError("Settings shows no list that is safe to scroll.")
    area = free_area(home, page)
    x, low, high = area.center[0], area.bottom - area.height // 4, area.top + area.height // 4
    long_steps, short_steps = _LONG_SWIPE_MS // STEP_MS, _SHORT_SWIPE_MS // STEP_MS

    long_ms = app.send("swipe", x, low, x, high, long_steps)
    expect(
        app.wait_for(lambda now: _places(now) != _places(home)),
        "A swipe was accepted, and the list did not move or did not come to rest.",
    )
    short_ms = app.send("swipe", x, high, x, low, short_steps)
    # The difference leaves out what each call costs besides its steps.
    step_ms = (long_ms - short_ms) / (long_steps - short_steps)
    timing = f"A swipe of {_LONG_SWIPE_MS} ms took {long_ms:.0f} ms, and each of its steps {step_ms:.1f} ms"
    expect(STEP_MS / _LEEWAY <= step_ms <= STEP_MS * _LEEWAY, f"{timing} in place of {STEP_MS}.")
    return f"{timing}. The list moved."


def _places(screen: Screen) -> list[object]:
    return [node.bounds for layer in screen.content for node in layer.nodes]


def try_input(device: Examination) -> Generator[Finding, None, None]:
    with closing(SettingsApp(device)) as app:
        checks = [
            Check("tap", partial(_tap, app), "problem", "every tap"),
            Check("typing", partial(_typing, app), "problem", "`action set-text`, `type` and `key`"),
            Check("swipe", partial(_swipe, app), "warning", "scrolling and the length of gestures"),
            Check("put back", lambda device: app.leave(), "warning", "only this device's screen"),
        ]
        yield from examine(device, checks)
