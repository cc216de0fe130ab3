"""The system's own windows: the two bars and the "isn't responding" dialog."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box, Icon, Text
from ..ui.views import Action, View, attach
from ..ui.windows import Window, WindowKind
from .activities import Layout
from .keycodes import KEY_CODES

if TYPE_CHECKING:
    from .android import Android

SYSTEM_UI = "com.android.systemui"
# As in Android's demo mode, the clock stands still: an untouched screen gives the same dump for ever.
CLOCK = "9:30"


def status_bar(android: Android, layout: Layout, dark: bool) -> Window:
    bounds = layout.display.band(0, theme.STATUS_BAR_HEIGHT)
    color = theme.WHITE if dark else theme.ON_SURFACE
    clock = widgets.label(Rect(60, 24, 180, 90), CLOCK, "clock", theme.LABEL, color, "Medium")
    clock.description = f"{CLOCK} AM"
    states = [("battery", "battery", "Battery 100 percent.")]
    if android.is_on("airplane_mode_on"):
        states.append(("plane", "airplane", "Airplane mode."))
    else:
        states.append(("signal", "mobile_combo", "Phone signal full."))
    if android.is_on("wifi_on"):
        states.append(("wifi_full", "wifi_signal", "Wifi signal full."))
    icons = []
    for position, (icon, resource_id, description) in enumerate(states):
        place = Rect.at(bounds.right - 98 - 50 * position, 35, 42, 42)
        icons.append(widgets.image(place, resource_id, Icon(place, icon, color), description=description))
    tray = widgets.group(bounds._replace(left=bounds.right - 260), icons[::-1], "system_icons")
    root = View(widgets.FRAME_LAYOUT, bounds, [widgets.group(bounds, [clock, tray], "status_bar")])
    return Window(WindowKind.STATUS_BAR, "StatusBar", attach(root, SYSTEM_UI, bounds))


def navigation_bar(android: Android, layout: Layout, dark: bool) -> Window:
    bounds = layout.display._replace(top=layout.content.bottom)
    row = bounds.inset(max(0, bounds.width - 860) // 2, 0)
    color = theme.WHITE if dark else theme.ON_SURFACE_VARIANT
    keys = [
        ("nav_back", "Back", "back", "BACK"),
        ("nav_home", "Home", "home", "HOME"),
        ("nav_recents", "Overview", "recent_apps", "APP_SWITCH"),
    ]
    buttons = []
    for position, (icon, description, resource_id, key) in enumerate(keys):
        place = row.column(position, len(keys))
        button = widgets.image(
            place, resource_id, Icon(place.square(56), icon, color), description=description
        )
        button.on_click = partial(android.keys.perform, KEY_CODES[key])
        buttons.append(button)
    root = View(
        widgets.FRAME_LAYOUT, bounds, [widgets.group(row, buttons, "center_group")], "navigation_bar_frame"
    )
    if android.keyboard.shown:
        root.shapes = (Box(bounds, theme.SURFACE_CONTAINER),)
    return Window(WindowKind.NAVIGATION_BAR, "NavigationBar0", attach(root, SYSTEM_UI, bounds))


def anr_dialog(android: Android, package_name: str, display: Rect) -> Window:
    width = min(display.width - 140, 940)
    bounds = Rect.at(display.center[0] - width // 2, display.center[1] - 240, width, 480)

    def choice(offset: int, icon: str, text: str, resource_id: str, action: Action) -> View:
        row = bounds.band(offset, 126)
        view = widgets.button(row, text, f"android:id/{resource_id}", action)
        view.shapes = (
            Icon(Rect.at(row.left + 64, row.top + 31, 64, 64), icon, theme.PRIMARY),
            Text(row._replace(left=row.left + 190), text, theme.ON_SURFACE, theme.BODY),
        )
        return view

    def keep_waiting() -> None:
        android.faults.anr = None

    package = android.packages.get(package_name)
    heading = f"{package.label if package else package_name} isn't responding"
    children = [
        widgets.label(bounds.inset(64, 0).band(56, 90), heading, "android:id/alertTitle", theme.TITLE),
        choice(184, "close", "Close app", "aerr_close", partial(android.activities.kill, package_name)),
        choice(310, "clock", "Wait", "aerr_wait", keep_waiting),
    ]
    root = attach(
        widgets.decor(bounds, children, Box(bounds, theme.SURFACE_CONTAINER, 72)), "android", display
    )
    return Window(WindowKind.ANR, f"Application Not Responding: {package_name}", root, modal=True)
