"""An app with one screen of each kind that a benchmark wants. Each has a button that counts its taps."""

import math
from random import Random

from ..system.activities import Activity, Layout
from ..system.android import Android
from ..system.packages import Package
from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import Scroller, TextField, View

BENCH = "dev.agentweb.bench"
CELLS_LINK = "bench://cells/"
FEED_LINK = "bench://feed/"
ROW_HEIGHT = 168
ANCESTORS = 72
# The layouts that `widgets.decor` puts around the content.
_DECOR_DEPTH = 3
_MOST_CELLS = 16_500
_SYLLABLES = [first + last for first in "bdfgklmnprstv" for last in ("a", "en", "i", "or", "u")]


class Page(Activity):
    package = BENCH
    title: str

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._taps = 0
        self._scroller = Scroller()

    def content(self, layout: Layout) -> list[View]:
        body, footer = widgets.split_footer(widgets.below_app_bar(layout.above_keyboard))
        return [widgets.app_bar(layout.content, self.title, None), *self.body(body), *self.footer(footer)]

    def body(self, area: Rect) -> list[View]:
        return []

    def footer(self, area: Rect) -> list[View]:
        return [self.counter(area)]

    def counter(self, area: Rect) -> View:
        return widgets.button(area, f"Taps: {self._taps}", "counter", self._count)

    def _count(self) -> None:
        self._taps += 1


def _row(index: int, row: Rect) -> View:
    words, picture = row.inset(theme.MARGIN, 0)._replace(left=200), row._replace(right=200).square(108)
    children = [
        widgets.image(picture, "picture", *widgets.badge(picture, "book", "#d3e3fd", theme.INK)),
        widgets.label(words.band(24, 66), f"Chapter {index + 1}", "name"),
        widgets.label(words.band(90, 52), f"{12 + index * 7 % 30} pages", "summary", theme.LABEL),
    ]
    return widgets.group(row, children, "row", on_click=lambda: None)


class Quiet(Page):
    name, title = f"{BENCH}.QuietActivity", "Quiet"


class LongList(Page):
    name, title = f"{BENCH}.ListActivity", "List"

    def body(self, area: Rect) -> list[View]:
        return [widgets.recycler(area, "chapters", self._scroller, 500, ROW_HEIGHT, _row)]


class NestedScroll(Page):
    name, title = f"{BENCH}.NestedScrollActivity", "Nested scroll"
    _SECTION_HEIGHT = 620

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._inner = [Scroller() for _ in range(6)]

    def body(self, area: Rect) -> list[View]:
        height = len(self._inner) * self._SECTION_HEIGHT
        return [widgets.scroll_view(area, "volumes", self._scroller, height, self._sections)]

    def _sections(self, column: Rect) -> list[View]:
        views = []
        for number, scroller in enumerate(self._inner):
            section = column.band(number * self._SECTION_HEIGHT, self._SECTION_HEIGHT)
            heading = section.inset(theme.MARGIN, 0).band(20, 80)
            rows = section._replace(top=heading.bottom + 16)
            views.append(widgets.label(heading, f"Volume {number + 1}", "heading", theme.TITLE))
            views.append(widgets.recycler(rows, "chapters", scroller, 20, ROW_HEIGHT, _row))
        return views


class Alert(LongList):
    name, title = f"{BENCH}.AlertActivity", "Alert"
    _is_open = True

    def dialog(self, layout: Layout) -> View | None:
        if not self._is_open:
            return None
        x, y = layout.content.center
        bounds = Rect.at(x - 430, y - 300, 860, 600)
        inner = bounds.inset(64, 0)
        children = [
            widgets.label(inner.band(60, 90), "Keep counting?", "android:id/alertTitle", theme.HEADLINE - 4),
            self.counter(inner.band(220, theme.BUTTON_HEIGHT)),
            widgets.button(
                inner.band(430, 126).column(2, 3), "Close", "android:id/button1", self.back, "text"
            ),
        ]
        return widgets.decor(bounds, children, Box(bounds, theme.SURFACE_CONTAINER, 72))

    def back(self) -> None:
        if self._is_open:
            self._is_open = False
        else:
            self.finish()


class SystemSurface(Page):
    """It opens with the keyboard up, which is a window of another process."""

    name, title = f"{BENCH}.SystemSurfaceActivity", "System surface"

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self.focus = self.fields["note"] = TextField("Note")

    def open_link(self, uri: str) -> None:
        self.android.keyboard.shown = True

    def content(self, layout: Layout) -> list[View]:
        column = widgets.below_app_bar(layout.content).inset(theme.MARGIN, 0)
        views = [*super().content(layout), self.field_view(column.band(40, theme.FIELD_HEIGHT), "note")]
        if layout.keyboard_top < layout.content.bottom:
            views.append(widgets.label(column.band(220, 60), "The keyboard is up", "status", theme.LABEL))
        return views


class Stress(Page):
    """A grid that recycles nothing, with three views to a cell. A link gives the number of cells."""

    name, title = f"{BENCH}.StressActivity", "Stress"
    _cells = 250

    def open_link(self, uri: str) -> None:
        if (count := uri.removeprefix(CELLS_LINK)).isdecimal():
            self._cells = max(1, min(int(count), _MOST_CELLS))

    def body(self, area: Rect) -> list[View]:
        columns = math.ceil(math.sqrt(self._cells / 2))
        height = area.height // math.ceil(self._cells / columns)
        places = (
            area.band(n // columns * height, height).column(n % columns, columns) for n in range(self._cells)
        )
        return [widgets.group(area, [self._cell(n, place) for n, place in enumerate(places)], "grid")]

    def _cell(self, number: int, place: Rect) -> View:
        half = place.height // 2
        size = min(theme.BODY, place.width // 5)
        children = [
            widgets.label(place.band(0, half), f"Seat {number + 1}", "name", size, align="center"),
            widgets.label(place.band(half, half), f"${20 + number % 9}", "price", size, align="center"),
        ]
        ground = Box(place.inset(2, 2), theme.SURFACE_CONTAINER, 12)
        return widgets.group(place, children, "cell", ground, on_click=lambda: None)


class Feed(Page):
    """Each tap replaces all its words, so no screen is like an earlier one. A link gives the seed."""

    name, title = f"{BENCH}.FeedActivity", "Feed"
    _seed = ""

    def open_link(self, uri: str) -> None:
        self._seed = uri

    def body(self, area: Rect) -> list[View]:
        return [widgets.recycler(area, "stories", self._scroller, 500, ROW_HEIGHT, self._story)]

    def _story(self, index: int, row: Rect) -> View:
        chance = Random(f"{self._seed} {self._taps} {index}")
        title, summary, author = (
            " ".join("".join(chance.sample(_SYLLABLES, 3)) for _ in range(count)) for count in (2, 3, 1)
        )
        words, picture = row._replace(left=200, right=chance.randrange(700, 820)), row._replace(right=200)
        icon = widgets.badge(picture.square(108), "book", f"#{chance.getrandbits(24):06x}", theme.INK)
        children = [
            widgets.image(picture.square(108), "picture", *icon),
            widgets.label(words.band(24, 66), title, "name"),
            widgets.label(words.band(90, 52), summary, "summary", theme.LABEL),
            widgets.label(row._replace(left=words.right).band(24, 66), author, "author", theme.LABEL),
        ]
        return widgets.group(row, children, "row", on_click=lambda: None)


class Deep(Page):
    """Its button lies below the depth at which a dump stops by default."""

    name, title = f"{BENCH}.DeepActivity", "Deep button"

    def footer(self, area: Rect) -> list[View]:
        view = self.counter(area)
        for _ in range(ANCESTORS - _DECOR_DEPTH):
            view = widgets.group(area, [view])
        return [view]


def package() -> Package:
    pages = (Quiet, LongList, NestedScroll, Alert, SystemSurface, Stress, Feed, Deep)
    return Package(
        BENCH,
        "Bench",
        10250,
        {page.name: page for page in pages},
        Quiet.name,
        links={CELLS_LINK: Stress.name, FEED_LINK: Feed.name},
        icon=("book", "#2f7d6d"),
    )
