"""The help pages, which lie over one another as in real apps: a drawer, a stacked page and a bottom sheet."""

from functools import partial

from ...system.activities import Layout
from ...system.android import Android
from ...system.timeline import Span
from ...ui import overlays, theme, widgets
from ...ui.geometry import Rect
from ...ui.shapes import Box
from ...ui.views import Scroller, View, shift
from .store import HELP, SLIDE_MS, ShopActivity

ADDRESS = "help@shop.example"
TOPICS = {
    "Delivery": "Orders leave within a day, and arrive within three.",
    "Payment": "You pay when your order arrives.",
    "Returns": "Send anything back within 30 days, for free.",
}


class Help(ShopActivity):
    name = HELP

    def __init__(self, android: Android) -> None:
        super().__init__(android)
        self._topic = "Delivery"
        self._over: str | None = None  # "drawer", "details" or "sheet"
        self._entering = Span()
        self._scroller = Scroller()

    def content(self, layout: Layout) -> list[View]:
        area = layout.content
        pages = [self._topic_page(area)]
        if self._over == "details":
            # It was added over the first page, which stays in the tree.
            pages.append(shift(self._details_page(area), self._entering.left_of(area.width), 0))
        container = View(widgets.FRAME_LAYOUT, area, pages, "pages")
        panel = self._drawer(area) if self._over == "drawer" else None
        return [overlays.drawer_layout(area, container, panel, self._entering.left_of(area.width), self.back)]

    def dialog(self, layout: Layout) -> View | None:
        if self._over != "sheet":
            return None
        sheet = layout.content._replace(top=layout.content.bottom - 520)
        inner = sheet.inset(theme.MARGIN, 0)
        children = [
            widgets.label(inner.band(70, 80), "Write to us", "sheet_title", theme.TITLE),
            widgets.label(inner.band(170, 64), ADDRESS, "address", color=theme.ON_SURFACE_VARIANT),
            widgets.button(inner.band(320, theme.BUTTON_HEIGHT), "Copy address", "copy", self._copy),
        ]
        hidden = self._entering.left_of(sheet.height)
        return overlays.bottom_sheet(layout.display, sheet, children, hidden, self.back)

    def back(self) -> None:
        if self._over:
            self._over = None
        else:
            self.finish()

    def _topic_page(self, area: Rect) -> View:
        body, footer = widgets.split_footer(widgets.below_app_bar(area))
        inner = body.inset(theme.MARGIN, 0)
        place = Rect.at(area.right - 260, area.top + 22, 236, 124)
        topics = widgets.button(place, "Topics", "topics", partial(self._show, "drawer"), "text")
        contact = partial(self._show, "sheet")
        children = [
            widgets.app_bar(area, "Help", self.back, topics),
            widgets.label(inner.band(30, 90), self._topic, "topic", theme.HEADLINE),
            widgets.paragraph(inner.band(150, 130), TOPICS[self._topic], "answer"),
            widgets.button(inner.band(330, theme.BUTTON_HEIGHT), "Contact us", "contact", contact, "tonal"),
            widgets.button(footer, "Continue", "more", partial(self._show, "details")),
        ]
        return widgets.group(area, children, "topic_page")

    def _details_page(self, area: Rect) -> View:
        def column(page: Rect) -> list[View]:
            inner = page.inset(theme.MARGIN, 0)
            terms = "These terms apply to every order, and leave your legal rights as they are."
            return [
                widgets.label(inner.band(60, 90), "The small print", "details_title", theme.HEADLINE),
                widgets.paragraph(inner.band(180, 190), terms, "terms"),
                widgets.button(inner.band(760, theme.BUTTON_HEIGHT), "Continue", "done", self.back),
            ]

        scrolling = widgets.scroll_view(area, "details_text", self._scroller, 960, column)
        return widgets.group(area, [scrolling], "details_page", Box(area, theme.SURFACE))

    def _drawer(self, area: Rect) -> View:
        panel = area._replace(right=area.left + min(area.width, area.height) * 3 // 4)
        inner = panel.inset(32, 0)
        items = [
            widgets.button(
                inner.band(60 + 160 * row, theme.BUTTON_HEIGHT),
                topic,
                "drawer_item",
                partial(self._choose, topic),
                "tonal" if topic == self._topic else "text",
            )
            for row, topic in enumerate(TOPICS)
        ]
        return widgets.group(panel, items, "drawer", Box(panel, theme.SURFACE_CONTAINER))

    def _show(self, what: str) -> None:
        self._over, self._entering = what, self.android.timeline.animate(SLIDE_MS)

    def _choose(self, topic: str) -> None:
        self._topic, self._over = topic, None

    def _copy(self) -> None:
        self.android.clipboard, self._over = ADDRESS, None
        self.android.notices.toast("Address copied")
