"""Settings."""

import math
from functools import partial

from ..system.activities import Activity, Layout
from ..system.android import Android
from ..system.apk import apk_of
from ..system.packages import Package
from ..system.processes import SYSTEM_UID
from ..system.properties import PROPERTIES
from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import Fingers, Scroller, View

SETTINGS = "com.android.settings"
ROW_HEIGHT = 212
TRACK_PADDING = 42
VOLUMES = [("Media volume", "volume_music", 0, 25), ("Alarm volume", "volume_alarm", 1, 7)]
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


class Sound(Activity):
    """Its sliders are dumped as in a capture of this page, and follow a touch as `AbsSeekBar` does."""

    package = SETTINGS
    name = f"{SETTINGS}.Settings$SoundSettingsActivity"

    def content(self, layout: Layout) -> list[View]:
        views = [widgets.app_bar(layout.content, "Sound & vibration", self.back)]
        for index, (title, setting, least, most) in enumerate(VOLUMES):
            row = layout.content.band(theme.APP_BAR_HEIGHT + index * 239, 239).inset(42, 0)
            views.append(
                widgets.label(row.band(30, 66).inset(TRACK_PADDING, 0), title, "android:id/title", 50)
            )
            views.append(self._seek_bar(row.band(100, 126), title, setting, least, most))
        return views

    def _seek_bar(self, bounds: Rect, title: str, setting: str, least: int, most: int) -> View:
        settings, track = self.android.settings["system"], bounds.inset(TRACK_PADDING, 58)
        value = int(settings.get(setting, 5))

        def follow(fingers: Fingers, _held_ms: int) -> None:
            share = min(max((fingers[0][1][0] - track.left) / track.width, 0), 1)
            settings[setting] = str(least + math.floor(share * (most - least) + 0.5))

        x = track.left + track.width * (value - least) // (most - least)
        shapes = (
            Box(track, theme.SURFACE_HIGH, 5),
            Box(track._replace(right=x + 1), theme.PRIMARY, 5),
            Box(Rect.at(x - 26, track.center[1] - 26, 52, 52), theme.PRIMARY, 26),
        )
        view = View("android.widget.SeekBar", bounds, [], "android:id/seekbar", f"{value:.1f}", title)
        view.shapes, view.focusable, view.on_gesture = shapes, True, follow
        return view


def package() -> Package:
    return Package(
        SETTINGS,
        "Settings",
        SYSTEM_UID,
        {Homepage.name: Homepage, About.name: About, Sound.name: Sound},
        Homepage.name,
        actions={
            "android.settings.SETTINGS": Homepage.name,
            "android.settings.WIFI_SETTINGS": Homepage.name,
            "android.settings.DEVICE_INFO_SETTINGS": About.name,
            "android.settings.SOUND_SETTINGS": Sound.name,
        },
        icon=("gear", "#4a6fc4"),
        version_code=34,
        version_name="14",
        system=True,
        apks={"base.apk": apk_of(SETTINGS, "Settings", 34, "14")},
    )
