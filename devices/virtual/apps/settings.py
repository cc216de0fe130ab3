"""Settings."""

from functools import partial

from ..system.activities import Activity, Layout
from ..system.android import Android
from ..system.packages import Package
from ..system.processes import SYSTEM_UID
from ..system.properties import PROPERTIES
from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import Scroller, View

SETTINGS = "com.android.settings"
ROW_HEIGHT = 212
SWITCHES = [
    ("Wi-Fi", "wifi_on", "wifi_switch", "wifi", "#d3e3fd"),
    ("Bluetooth", "bluetooth_on", "bluetooth_switch", "bluetooth", "#c8ecf5"),
    ("Mobile data", "mobile_data", "mobile_data_switch", "signal", "#cdeed3"),
    ("Airplane mode", "airplane_mode_on", "airplane_switch", "plane", "#ffdcc2"),
]


def _row(row: Rect, title: str, summary: str, icon: str, color: str, widget: View | None = None) -> View:
    card = row.inset(theme.MARGIN - 8, 6)
    picture = Rect.at(card.left + 40, card.center[1] - 54, 108, 108)
    words = Rect(picture.right + 40, card.top, card.right - (220 if widget else 40), card.bottom)
    children = [
        widgets.image(picture, "android:id/icon", *widgets.badge(picture, icon, color, theme.INK)),
        widgets.label(words.band(40, 66), title, "android:id/title", 50),
        widgets.label(
            words.band(108, 52), summary, "android:id/summary", theme.LABEL, theme.ON_SURFACE_VARIANT
        ),
        *([widget] if widget else []),
    ]
    return widgets.group(card, children, "", Box(card, theme.SURFACE_CONTAINER, 48))


class Homepage(Activity):
    package = SETTINGS
    name = f"{SETTINGS}.Settings"

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._scroller = Scroller()

    def content(self, layout: Layout) -> list[View]:
        area = layout.content
        gap = area.height // 16
        title = widgets.label(area.inset(64, 0).band(gap, 130), "Settings", "homepage_title", theme.DISPLAY)
        rows = area._replace(top=area.top + gap + 180)
        return [
            title,
            widgets.recycler(rows, "recycler_view", self._scroller, len(SWITCHES) + 1, ROW_HEIGHT, self._row),
        ]

    def _row(self, index: int, row: Rect) -> View:
        android = self.android
        if index == len(SWITCHES):
            view = _row(row, "About phone", PROPERTIES["ro.product.model"], "info", "#e6deff")
            view.on_click = partial(android.activities.push, About(android))
            return view
        title, setting, resource_id, icon, color = SWITCHES[index]
        on = android.is_on(setting)
        toggle = partial(android.turn, setting, not on)
        place = Rect.at(row.right - 220, row.center[1] - 63, 140, 126)
        view = _row(
            row,
            title,
            "On" if on else "Off",
            icon,
            color,
            widgets.switch(place, on, resource_id, title, toggle),
        )
        view.on_click = toggle
        return view


class About(Activity):
    package = SETTINGS
    name = f"{SETTINGS}.SubSettings"

    def content(self, layout: Layout) -> list[View]:
        facts = [
            ("Model", PROPERTIES["ro.product.model"], "info", "#e6deff"),
            ("Android version", PROPERTIES["ro.build.version.release"], "gear", "#cdeed3"),
            ("Build number", PROPERTIES["ro.build.id"], "book", "#ffdcc2"),
        ]
        rows = [
            _row(layout.content.band(theme.APP_BAR_HEIGHT + index * ROW_HEIGHT, ROW_HEIGHT), *fact)
            for index, fact in enumerate(facts)
        ]
        return [widgets.app_bar(layout.content, "About phone", self.back), *rows]


def package() -> Package:
    return Package(
        SETTINGS,
        "Settings",
        SYSTEM_UID,
        {Homepage.name: Homepage, About.name: About},
        Homepage.name,
        actions={
            "android.settings.SETTINGS": Homepage.name,
            "android.settings.WIFI_SETTINGS": Homepage.name,
            "android.settings.DEVICE_INFO_SETTINGS": About.name,
        },
        icon=("gear", "#4a6fc4"),
        version_code=34,
        version_name="14",
        system=True,
    )
