"""What lies over what inside one window.

A dump does not say which views are opaque. It does show where two texts would be printed over each other,
which no app does: the view that holds the upper one must then have a background.
"""

from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from .additions import PICTURE, stated_covers
from .geometry import Grid, Rect, hull
from .node import Layer, Node
from .painting import WEB_DIALOG, is_web_dialog, open_drawer_in, web_overlay_in

# Shares of the window's area.
_PAGE_SHARE = 0.6
_LAYOUT_SHARE = 0.3
# Content with a gap of more than this share of the window's height is two panels, such as two bars.
_PANEL_GAP_SHARE = 0.2
_BAR_SHARE = 0.12
_COLLISION_SHARE = 0.3
_CLIPPING_ROLES = ("list", "scrollable", "webview")
_SURFACES = ("SurfaceView", "TextureView", "VideoView")
# These keep the work linear in very wide and very deep trees.
_SIBLINGS_TRIED = 16
_SCANS_PER_NODE = 12
_DEEPEST_PILE = 10


class Effect(Enum):
    """What a cover does to the nodes beneath it."""

    HIDES = "hides"
    # It takes all touches, but what is beneath may show through, dimmed.
    SCRIM = "scrim"
    # A control. It takes the touches, and may draw nothing.
    TAKES_TOUCHES = "takes touches"
    PROBABLY_HIDES = "probably hides"
    # A group of texts and controls. Over a scrim it is a sheet or a dialog, and hides; elsewhere it may.
    PANEL = "panel"
    # Nothing speaks for that but the order of drawing.
    MAY_HIDE = "may hide"


_TAKING_TOUCHES = (Effect.TAKES_TOUCHES, Effect.SCRIM)
_EFFECTS = {effect.value: effect for effect in Effect}


class Cover(NamedTuple):
    bounds: Rect
    by: Node
    effect: Effect


class Covers:
    """The covers of one window, indexed by place."""

    def __init__(self, layer: Layer, display: Rect) -> None:
        self.layer = layer
        self._order = layer.paint_order
        self._window = layer.root.bounds.clip(display)
        self._page_area = _PAGE_SHARE * self._window.area
        self._layout_area = _LAYOUT_SHARE * self._window.area
        margin = round(_PANEL_GAP_SHARE * self._window.height)
        self._middle = self._window._replace(
            top=self._window.top + margin, bottom=self._window.bottom - margin
        )
        # Web content that collides with content earlier in the source. Either may be the one on top.
        self.contested: list[Node] = []
        # For each node's index, the part of the display that the lists and web views around it leave.
        self._viewports = [display] * len(layer.nodes)
        self._nodes_left_to_scan = _SCANS_PER_NODE * len(layer.nodes)
        covers, layouts = [], []
        for node in layer.nodes:
            takes_touches = node.tappable
            if node.children:
                viewport = self._viewports[node.index]
                if (node.scrollable or node.role in _CLIPPING_ROLES) and node.visible and not node.editable:
                    viewport = viewport.clip(node.bounds)
                    takes_touches = takes_touches or bool(node.drawing_order)
                for child in node.children:
                    self._viewports[child.index] = viewport
                if len(node.children) > 1:
                    layouts.append(node)
                if node.class_name == WEB_DIALOG and node.visible:
                    covers.append(Cover(self.area(node), node, Effect.HIDES))
            elif node.text and node.resource_id.endswith("snackbar_text") and node.visible:
                covers.append(Cover((bar := _snackbar(node)).bounds, bar, Effect.HIDES))
            elif node.role == "webview":
                # With no page in the dump, it takes the touches all the same.
                takes_touches = takes_touches or bool(node.drawing_order)
            if takes_touches and node.visible:
                effect = Effect.SCRIM if self._is_scrim(node) else Effect.TAKES_TOUCHES
                covers.append(Cover(self.area(node), node, effect))
        for layout in layouts:
            if layout.bounds.area > self._layout_area and not layout.source:
                covers += self._among_children(layout)
        self._opaque = [cover for cover in covers if cover.effect is Effect.HIDES][:_SIBLINGS_TRIED]
        self._grid = Grid(self._window, [(self._order[c.by.index], c.bounds, c) for c in covers])

    def area(self, node: Node) -> Rect:
        """The part of `node` inside the display and the lists and web views around it."""
        viewport = self._viewports[node.index]
        return node.bounds if viewport.encloses(node.bounds) else node.bounds.clip(viewport)

    def over(self, node: Node, area: Rect) -> list[Cover]:
        """The covers that overlap `area` and are drawn after `node` and all that it holds."""
        if not node.source:
            return self._guessed_over(node, area)
        stated = [
            Cover(box, by, _EFFECTS.get(word, Effect.MAY_HIDE)) for word, box, by in stated_covers(node)
        ]
        return stated if node.source == PICTURE else stated + self._guessed_over(node, area)

    def _guessed_over(self, node: Node, area: Rect) -> list[Cover]:
        later = self._order[node.index] + node.end - node.index
        # On a buried page that one is the whole answer, and there may be a hundred others.
        for cover in self._opaque:
            if self._order[cover.by.index] >= later and cover.bounds.encloses(area):
                return [cover]
        found, room = [], _DEEPEST_PILE * area.area
        left, top, right, bottom = area
        is_added = bool(node.source)
        for cover in self._grid.at(area, later):
            (x1, y1, x2, y2), by, effect = cover
            if is_added and by.source:
                continue
            found.append(cover)
            if effect in _TAKING_TOUCHES:
                # Without `min` and `max`, whose calls would be much of the time on a crowded screen.
                width = (x2 if x2 < right else right) - (x1 if x1 > left else left)
                room -= width * ((y2 if y2 < bottom else bottom) - (y1 if y1 > top else top))
                if room < 0:
                    # Under so many controls, no gap is worth looking for.
                    pile = [
                        Cover(area, found[0].by, e) for e in (Effect.TAKES_TOUCHES, Effect.PROBABLY_HIDES)
                    ]
                    return pile + [other for other in found if other.effect is Effect.HIDES]
        return found

    def are_one_design(self, first: Node, second: Node) -> bool:
        """Whether both are parts of one row or field, where views overlap on purpose."""
        shared = first.parent or first
        while shared.parent and not shared.index <= second.index < shared.end:
            shared = shared.parent
        return shared.bounds.area < self._layout_area

    def content_of(self, node: Node) -> list[Rect]:
        """Where the views in this subtree are known to draw something."""
        drawn = (self.area(inner) for inner in node.subtree() if _draws(inner))
        return [area for area in drawn if 0 < area.area < self._page_area]

    def texts_beneath(self, upper: Node, area: Rect) -> Iterator[Node]:
        """The printed texts in `area` that are drawn before `upper`."""
        return self._texts.at(area, 1 - self._order[upper.index])

    @cached_property
    def _texts(self) -> Grid[Node]:
        texts = filter(is_printed, self.layer.labels.worded)
        return Grid(self._window, [(-self._order[text.index], self.area(text), text) for text in texts])

    def _is_scrim(self, control: Node) -> bool:
        """Whether it fills the window and has something in it or on it. One in a list is only a large row."""
        if control.bounds.area < self._page_area or control.is_collection:
            return False
        if control.editable or any(
            around.is_collection and around.drawing_order for around in control.ancestors()
        ):
            return False
        return self._front_content > self._order[control.index]

    @cached_property
    def _front_content(self) -> int:
        spinners = (node for node in self.layer.nodes if node.visible and node.is_progress_bar)
        return max((self._order[node.index] for node in (*self.layer.labels.worded, *spinners)), default=0)

    def _among_children(self, layout: Node) -> Iterable[Cover]:
        children = sorted(
            (c for c in layout.children if c.visible and c.source != PICTURE),
            key=lambda c: self._order[c.index],
        )
        if drawer := open_drawer_in(layout):
            # The layout dims the rest of the page and takes its touches, with no view for either.
            holder, panel = drawer
            yield Cover(panel, holder, Effect.HIDES)
            yield Cover(layout.bounds, holder, Effect.SCRIM)
        elif layout.is_drawer_layout and self._has_page_on_page(children):
            # A closed drawer is left out of a dump. This is one as wide as the display, or a clear layer.
            yield Cover(self.area(children[-1]), children[-1], Effect.PROBABLY_HIDES)
        if overlay := web_overlay_in(layout, self._window):
            # With only small controls, it may be a clear layer of floating buttons.
            used = sum(self.area(n).area for n in overlay.subtree() if n.tappable and not n.children)
            is_solid = self._page_area > used > self.area(overlay).area / 3
            yield Cover(self.area(overlay), overlay, Effect.HIDES if is_solid else Effect.PROBABLY_HIDES)
        beneath: list[Rect] = []
        page: Node | None = None
        lowest = self._window.top
        for child in children:
            if child.children or _draws(child):
                box = child.bounds
                near = beneath if len(beneath) < _SIBLINGS_TRIED else beneath[:2] + beneath[-_SIBLINGS_TRIED:]
                # A control with nothing inside is a cover already.
                is_candidate = box.top < lowest and (child.children or not child.tappable)
                if is_candidate and any(
                    box.overlaps(other) and box.clip(other).thickness > 2 for other in near
                ):
                    yield from self._of_overlay(child, page)
                beneath.append(box)
                lowest = max(lowest, box.bottom)
                page = child if self._is_page(child) else page

    def _has_page_on_page(self, children: list[Node]) -> bool:
        return any(map(self._is_page, children[:-1])) and self._is_page(children[-1])

    def _is_page(self, node: Node) -> bool:
        if node.bounds.area < self._page_area:
            return False
        worded = self.layer.labels.within(node)
        return len(worded) > 1 or any(map(is_printed, worded))

    def _of_overlay(self, overlay: Node, page_beneath: Node | None) -> Iterable[Cover]:
        """The covers of a view that is drawn over an earlier sibling."""
        area = self.area(overlay)
        self._nodes_left_to_scan -= overlay.end - overlay.index
        if self._nodes_left_to_scan < 0:
            yield Cover(area, overlay, Effect.MAY_HIDE)
            return
        content = self.content_of(overlay)
        in_web = overlay.in_webview
        lists = [self.area(node) for node in overlay.subtree() if node.is_collection and node.visible]
        scroller = max(lists, key=lambda box: box.area, default=None)
        has_scroller = scroller is not None and 3 * scroller.area > self._window.area
        for surface in () if in_web else filter(_paints_itself, overlay.subtree()):
            # What it paints without telling the dump would pass for the letters of what is beneath.
            effect = Effect.MAY_HIDE if self.layer.labels.within(surface) else Effect.PROBABLY_HIDES
            yield Cover(self.area(surface), overlay, effect)
        if not (content or has_scroller or overlay.role == "image" or self.layer.labels.within(overlay)):
            return
        is_page_on_page = page_beneath is not None and not in_web and self._is_page(overlay)
        if scroller and is_page_on_page and 6 * scroller.area > self._window.area:
            panel = hull((scroller, *content)) if has_scroller else scroller
            yield Cover(area if 4 * panel.area > 3 * area.area else panel, overlay, Effect.HIDES)

        collisions = self._collisions(overlay) if overlay.children or not in_web else []
        if in_web and collisions and not any(map(is_web_dialog, overlay.subtree())):
            self.contested.append(overlay)
        # A page's inline texts have bounds that overlap, and its boxes are often larger than they look.
        if in_web and len(collisions) < 2:
            yield from [Cover(area, overlay, Effect.MAY_HIDE)] if self._is_page(overlay) else []
            return
        proven = 0
        for panel in self._panels(content):
            count = sum(map(panel.overlaps, collisions))
            effect = Effect.PROBABLY_HIDES if count else Effect.PANEL
            effect = Effect.HIDES if count > 1 and overlay.drawing_order else effect
            # The background that a bar's words need is the whole bar's, as with a snackbar in Compose.
            is_bar = count > 0 and area.height < _BAR_SHARE * self._window.height
            yield Cover(area if is_bar or 4 * panel.area > 3 * area.area else panel, overlay, effect)
            proven += panel.area if count > 1 else 0
        # At either end, it may be a bar under which the page scrolls.
        in_middle = any(self._middle.holds(*box.center) for box in collisions)
        is_new_page = in_middle and is_page_on_page and not self._has_scrim(overlay)
        if 3 * proven > area.area or is_new_page:
            yield Cover(area, overlay, Effect.PROBABLY_HIDES)
        elif has_scroller or overlay.controls_inside > 1 or any(map(_suggests_a_ground, overlay.subtree())):
            yield Cover(area, overlay, Effect.MAY_HIDE)

    def _has_scrim(self, overlay: Node) -> bool:
        """Then it is a sheet or a dialog, beside which the page still shows."""
        return any(node.tappable and node.visible and self._is_scrim(node) for node in overlay.subtree())

    def _collisions(self, overlay: Node) -> list[Rect]:
        """The places of the texts in `overlay` that lie on other words."""
        places = []
        for upper in self._printed_in(overlay):
            box = self._print_area(upper)
            if any(self._collides(overlay, upper, text) for text in self.texts_beneath(overlay, box)):
                places.append(box)
        return places

    def is_overprinted(self, text: Node, overlay: Node) -> bool:
        """Whether words of `overlay` lie on these, so that no picture can tell whose letters it shows."""
        return any(self._collides(overlay, upper, text) for upper in self._printed_in(overlay))

    def _collides(self, overlay: Node, upper: Node, lower: Node) -> bool:
        box, other = self._print_area(upper), self.area(lower)
        # A lone text is often far wider than its words, as a title between two buttons is.
        if upper is overlay and not (self.area(upper).encloses(other) and 2 * other.width > box.width):
            return False
        return upper.text != lower.text and box.clip(other).area > _COLLISION_SHARE * min(
            box.area, other.area
        )

    def _printed_in(self, node: Node) -> list[Node]:
        return list(filter(is_printed, self.layer.labels.within(node)))

    def _print_area(self, text: Node) -> Rect:
        """A text that fills the page, such as "No results", keeps clear of the bars."""
        area = self.area(text)
        return area.clip(self._middle) if area.area >= self._page_area else area

    def _panels(self, content: list[Rect]) -> list[Rect]:
        panels: list[Rect] = []
        for box in sorted(content, key=lambda box: box.top):
            if panels and box.top - panels[-1].bottom < _PANEL_GAP_SHARE * self._window.height:
                panels[-1] = hull((panels[-1], box))
            else:
                panels.append(box)
        return panels


def is_printed(node: Node) -> bool:
    """Whether its text is drawn in its bounds. The text of a web page's group is only the group's name."""
    return (
        not node.children
        and not node.editable
        and node.class_name != "android.widget.Image"
        and bool(node.text.strip())
    )


def _draws(node: Node) -> bool:
    if not node.visible:
        return False
    if node.children:
        return node.tappable and node.role != "webview"
    return (
        bool(node.text or node.desc)
        or node.role not in ("element", "clickable", "list", "scrollable")
        or node.is_progress_bar
        or node.class_name.endswith(_SURFACES)
    )


def _paints_itself(node: Node) -> bool:
    """A web page, a video or a camera's view fills its bounds, whatever the dump lists in it."""
    return node.visible and (node.role == "webview" or node.class_name.endswith(_SURFACES))


def _suggests_a_ground(node: Node) -> bool:
    """A layer with only a floating button is clear. Words, a field or a picture may be on a background."""
    is_large = 2 * node.bounds.area > node.layer.root.bounds.area
    is_picture = (node.role == "image" and (is_large or not node.tappable)) or (is_large and bool(node.desc))
    return node.visible and (bool(node.text) or node.editable or is_picture or node.is_progress_bar)


def _snackbar(text: Node) -> Node:
    """The bar around the text of a Material snackbar, which takes touches without being clickable."""
    bar = content = text.parent or text
    while bar.parent and bar.parent.bounds.height < 2 * content.bounds.height:
        bar = bar.parent
    return bar
