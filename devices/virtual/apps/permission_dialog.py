"""The runtime permission prompt."""

from collections.abc import Callable
from functools import partial

from ..system.activities import Activity, Layout
from ..system.android import Android
from ..system.packages import Package
from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box, Icon, Text
from ..ui.views import View

CONTROLLER = "com.google.android.permissioncontroller"
# Its resources keep the name that they have in the open source build.
IDS = "com.android.permissioncontroller:id/"
CAMERA = "android.permission.CAMERA"
CHOICES = [
    ("While using the app", "permission_allow_foreground_only_button", True),
    ("Only this time", "permission_allow_one_time_button", True),
    ("Don’t allow", "permission_deny_button", False),
]


class CameraPrompt(Activity):
    package = CONTROLLER
    name = "com.android.permissioncontroller.permission.ui.GrantPermissionsActivity"
    floating = True

    def __init__(self, android: Android, asker: Package, on_result: Callable[[bool], None]) -> None:
        super().__init__(android)
        self._asker = asker
        self._on_result = on_result

    def build(self, layout: Layout) -> View:
        x, y = layout.content.center
        width = min(layout.display.width - 140, 940)
        bounds = Rect.at(x - width // 2, y - 420, width, 840)
        inner = bounds.inset(64, 0)
        icon = inner.band(56, 84).square(84)
        question = f"Allow {self._asker.label} to take pictures and record video?"
        heading = [
            widgets.image(icon, f"{IDS}permission_icon", Icon(icon, "camera", theme.PRIMARY)),
            widgets.paragraph(
                inner.band(168, 150), question, f"{IDS}permission_message", 52, theme.ON_SURFACE, "center"
            ),
        ]
        buttons = [
            self._choice(inner.band(350 + 148 * row, 138), *choice) for row, choice in enumerate(CHOICES)
        ]
        parts = [
            widgets.group(inner.band(56, 270), heading, f"{IDS}content_container"),
            widgets.group(inner.band(350, 444), buttons),
        ]
        # Both wrappers are clickable and do nothing, as on Android.
        dialog = widgets.group(bounds, parts, f"{IDS}grant_dialog", on_click=lambda: None)
        singleton = widgets.group(bounds, [dialog], f"{IDS}grant_singleton", on_click=lambda: None)
        return widgets.decor(bounds, [singleton], Box(bounds, theme.SURFACE_CONTAINER, 72))

    def _choice(self, bounds: Rect, text: str, resource_id: str, grants: bool) -> View:
        view = widgets.button(bounds, text, IDS + resource_id, partial(self._answer, grants))
        view.shapes = (
            Box(bounds, theme.PRIMARY_CONTAINER, 28),
            Text(bounds, text, theme.ON_PRIMARY_CONTAINER, theme.LABEL + 2, "Medium", "center"),
        )
        return view

    def _answer(self, granted: bool) -> None:
        self._asker.permissions[CAMERA] = granted
        self.finish()
        self._on_result(granted)

    def back(self) -> None:
        self._answer(False)


def package() -> Package:
    return Package(CONTROLLER, "Permission controller", 10180, system=True)
