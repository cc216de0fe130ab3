"""The home screen and the list of recent apps."""

from functools import partial

from ..system.activities import LAUNCHER, Activity, Layout
from ..system.keys import RECENTS
from ..system.packages import Package
from ..system.system_ui import CLOCK
from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box, Text, Wallpaper
from ..ui.views import Scroller, View

ICON_SIDE = 168
CELL_HEIGHT = 290
COLUMNS = 4


class Home(Activity):
    package = LAUNCHER
    name = f"{LAUNCHER}.uioverrides.QuickstepLauncher"
    dark = True

    def build(self, layout: Layout) -> View:
        area = layout.content.inset(theme.MARGIN, 0)
        apps = [package for package in self.android.packages.values() if package.launcher_activity]
        rows = max(1, -(-len(apps) // COLUMNS))
        grid = area._replace(top=area.bottom - rows * CELL_HEIGHT - 40)
        icons = []
        for position, package in enumerate(apps):
            row, column = divmod(position, COLUMNS)
            # A short row is centred.
            in_row = min(COLUMNS, len(apps) - row * COLUMNS)
            band = grid.band(row * CELL_HEIGHT, CELL_HEIGHT).inset(grid.width * (COLUMNS - in_row) // 8, 0)
            icons.append(self._icon(package, band.column(column, in_row)))
        top = area.height // 12
        glance = [
            widgets.label(area.band(top, 260), CLOCK, "clock", 250, theme.WHITE, "Light", "center"),
            widgets.label(
                area.band(top + 270, 70), "Virtual phone", "subtitle", 50, theme.WHITE, align="center"
            ),
        ]
        children = [
            widgets.group(grid, icons, "workspace"),
            widgets.group(area.band(top, 340), glance, "glance"),
        ]
        return widgets.decor(layout.display, children, Wallpaper(layout.display))

    def _icon(self, package: Package, cell: Rect) -> View:
        view = widgets.label(cell, package.label, "icon")
        view.description, view.long_clickable = package.label, True
        view.on_click = partial(self.android.activities.launch, package.name)
        view.shapes = (
            *widgets.badge(cell.band(20, ICON_SIDE).square(ICON_SIDE), *package.icon, theme.WHITE),
            Text(cell.band(ICON_SIDE + 38, 56), package.label, theme.WHITE, theme.LABEL, align="center"),
        )
        return view

    def back(self) -> None:
        pass


class Recents(Activity):
    package = LAUNCHER
    name = RECENTS
    dark = True
    scroller: Scroller | None = None

    def build(self, layout: Layout) -> View:
        area = layout.content.inset(2 * theme.MARGIN, 0)
        tasks = [task for task in reversed(self.android.activities.tasks) if task.package != LAUNCHER]
        apps = [self.android.packages[task.package] for task in tasks]
        self.scroller = self.scroller or Scroller()
        if apps:
            cards = Rect(area.left, area.top + 60, area.right, area.bottom - 220)
            clear = area.band(area.height - 180, 126).inset(area.width // 2 - 180, 0)
            children = [
                widgets.recycler(
                    cards,
                    "overview_panel",
                    self.scroller,
                    len(apps),
                    620,
                    lambda i, row: self._card(apps[i], row),
                ),
                widgets.button(clear, "Clear all", "clear_all", partial(self._clear, apps), "tonal"),
            ]
        else:
            middle = area.band(area.height // 2 - 40, 80)
            children = [widgets.label(middle, "No recent items", "empty", color=theme.WHITE, align="center")]
        scrim = Box(layout.display, theme.BLACK, opacity=0.45)
        return widgets.decor(layout.display, children, Wallpaper(layout.display), scrim)

    def _card(self, package: Package, row: Rect) -> View:
        card = row.inset(0, 24)
        icon = card.band(110, 220).square(220)
        children = [
            widgets.image(icon, "icon", *widgets.badge(icon, *package.icon, theme.WHITE)),
            widgets.label(card.band(380, 80), package.label, "title", theme.TITLE, align="center"),
        ]
        view = widgets.group(card, children, "task", Box(card, theme.SURFACE, 64))
        view.description, view.on_click = package.label, partial(self._switch_to, package)
        return view

    def _switch_to(self, package: Package) -> None:
        self.finish()
        self.android.activities.switch_to(package.name)

    def _clear(self, apps: list[Package]) -> None:
        for package in apps:
            self.android.activities.kill(package.name)
        self.finish()


def package() -> Package:
    activities = {Home.name: Home, Recents.name: Recents}
    return Package(LAUNCHER, "Launcher", 10162, dict(activities), system=True)
