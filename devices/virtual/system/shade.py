"""The notification shade, pulled down."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box, Icon, Text
from ..ui.views import View, attach
from ..ui.windows import Window, WindowKind
from .notices import Notification
from .system_ui import SYSTEM_UI

if TYPE_CHECKING:
    from .android import Android

TITLE = "NotificationShade"
_TILES = [
    ("Wi-Fi", "wifi_on", "wifi"),
    ("Bluetooth", "bluetooth_on", "bluetooth"),
    ("Mobile data", "mobile_data", "signal"),
    ("Airplane mode", "airplane_mode_on", "plane"),
]
_TILE_HEIGHT, _ROW_HEIGHT = 200, 224


def window(android: Android, display: Rect) -> Window:
    whole = android.shade == "quick_settings"
    panel = display.inset(theme.MARGIN - 12, 0).band(theme.STATUS_BAR_HEIGHT + 40, _TILE_HEIGHT * (1 + whole))
    tiles = [
        _tile(android, panel.band(index // 2 * _TILE_HEIGHT, _TILE_HEIGHT).column(index % 2, 2), *tile)
        for index, tile in enumerate(_TILES if whole else _TILES[:2])
    ]
    children = [widgets.group(panel, tiles, "quick_settings_panel" if whole else "quick_qs_panel")]
    if not whole and (posted := android.notices.posted):
        stack = panel._replace(top=panel.bottom + 40, bottom=display.bottom - theme.NAVIGATION_BAR_HEIGHT)
        rows = [
            _row(android, stack.band(at * _ROW_HEIGHT, _ROW_HEIGHT), each) for at, each in enumerate(posted)
        ]
        children.append(widgets.group(stack, rows, "notification_stack_scroller"))
    elif not whole:
        place = display.band(panel.bottom + 160, 80)
        color = theme.ON_SURFACE_VARIANT
        children.append(
            widgets.label(
                place, "No notifications", "no_notifications", theme.BODY, color, "Medium", "center"
            )
        )
    root = View(widgets.FRAME_LAYOUT, display, children, shapes=(Box(display, theme.SURFACE_CONTAINER),))
    return Window(WindowKind.OVERLAY, TITLE, attach(root, SYSTEM_UI, display), modal=True)


def _row(android: Android, cell: Rect, notification: Notification) -> View:
    card = cell.inset(12, 6)
    icon, words = Rect.at(card.left + 40, card.center[1] - 42, 84, 84), card.inset(160, 0)
    children = [
        widgets.image(
            icon,
            "android:id/icon",
            *widgets.badge(icon, *android.packages[notification.package].icon, theme.WHITE),
        ),
        widgets.label(words.band(44, 60), notification.title, "android:id/title", weight="Medium"),
        widgets.label(
            words.band(110, 56), notification.text, "android:id/text", theme.LABEL, theme.ON_SURFACE_VARIANT
        ),
    ]
    on_click = partial(android.notices.open, notification)
    return widgets.group(
        card, children, "expandableNotificationRow", Box(card, theme.SURFACE, 64), on_click=on_click
    )


def _tile(android: Android, cell: Rect, title: str, setting: str, icon: str) -> View:
    on, bounds = android.is_on(setting), cell.inset(12, 12)
    view = widgets.switch(bounds, on, "", title, partial(android.turn, setting, not on))
    color = theme.ON_PRIMARY if on else theme.ON_SURFACE
    view.shapes = (
        Box(bounds, theme.PRIMARY if on else theme.SURFACE, 72),
        Icon(Rect.at(bounds.left + 44, bounds.center[1] - 28, 56, 56), icon, color),
        Text(bounds._replace(left=bounds.left + 130), title, color, theme.LABEL),
    )
    return view
