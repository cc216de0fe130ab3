"""The order in which a window's views are drawn."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from .geometry import NOWHERE, Rect
from .views import View

ViewT = TypeVar("ViewT", bound=View)

WEB_DIALOG = "android.app.Dialog"
_BARS_PER_WINDOW = 5
_CONTROLS_IN_OVERLAY = 3
_MAX_SIBLINGS_OF_BAR = 8


def paint_order(views: Sequence[View]) -> list[int]:
    """For each view's index, when it is drawn: the higher lies on top."""
    order = [0] * len(views)
    window = views[0].bounds if views else NOWHERE
    bar_limit = window.top + window.height // _BARS_PER_WINDOW
    around_dialogs = _around_web_dialogs(views)
    for view in views:
        children = view.children
        if not children:
            continue
        if len(children) > 1:
            # Android lists views by position, so only their drawing order tells which is in front.
            places = [child.drawing_order for child in children]
            if all(places) and places != sorted(places):
                children = [children[at] for at in sorted(range(len(places)), key=places.__getitem__)]
            if not all(places) and (drawer := open_drawer_in(view)):
                children = sorted(children, key=lambda child: child is drawer[0])
            if overlay := web_overlay_in(view, window):
                children = sorted(children, key=lambda child: child is overlay)
            if around_dialogs:
                children = sorted(children, key=around_dialogs.__contains__)
            spans_bar = view.bounds.top < bar_limit < view.bounds.bottom
            if spans_bar and (bar := _app_bar_under_content(children, views, bar_limit)):
                children = sorted(children, key=lambda child: child is bar)
        turn = order[view.index] + 1
        for child in children:
            order[child.index] = turn
            turn += child.end - child.index
    return order


def is_web_dialog(view: View) -> bool:
    return view.class_name == WEB_DIALOG and view.visible and bool(view.children)


def open_drawer_in(layout: ViewT) -> tuple[ViewT, Rect] | None:
    """The child of a DrawerLayout that holds its open panel, and the panel's place.

    It need not be the last: apps add clear layers after it, and a dump lists children by position.
    """
    if not layout.is_drawer_layout:
        return None
    shown = [child for child in layout.children if child.visible and child.bounds.overlaps(layout.bounds)]
    shown.sort(key=lambda child: child.drawing_order)
    if len(shown) < 2:
        return None
    # The page may leave room for a bar, and so look like a panel itself.
    page = shown[0] if shown[0].drawing_order else max(shown, key=lambda child: child.bounds.area)
    for child in reversed(shown):
        if child is not page and (panel := _panel_in(child, layout.bounds)):
            return child, panel
    return None


def _panel_in(holder: View, whole: Rect) -> Rect | None:
    """It lies along an edge, and is not the whole."""
    panel = holder
    while panel.bounds == whole and len(panel.children) == 1:
        panel = panel.children[0]
    box = panel.bounds
    is_at_side = box.width < whole.width and (box.left == whole.left or box.right == whole.right)
    # What a clear layer holds may be a floating control, and a bare strip is a handle to pull.
    if is_at_side and panel is holder and panel.children and 2 * box.height > whole.height:
        return box
    if is_at_side and 10 * box.height > 8 * whole.height:
        return box if 5 * box.width > whole.width else None
    edges = sum(mine == edge for mine, edge in zip(box, whole, strict=True))
    return box if panel is not holder and edges == 3 and 3 * box.area > whole.area else None


def web_overlay_in(parent: ViewT, window: Rect) -> ViewT | None:
    """A web element that fills a place which its siblings already fill, one below the other.

    Those are the page's flow, so it has been lifted out of that, as a lightbox or a full-screen menu is.
    """
    if len(parent.children) < 3 or parent.children[0].drawing_order or 2 * parent.bounds.area < window.area:
        return None
    if not any(around.role == "webview" for around in (parent, *parent.ancestors())):
        return None
    whole = parent.bounds.clip(window)
    parts = [child for child in parent.children if child.visible and child.children]
    filling = [part for part in parts if 10 * part.bounds.clip(whole).area > 9 * whole.area]
    flow = [part.bounds.clip(whole) for part in parts if part not in filling[:1]]
    if len(filling) != 1 or any(upper.bottom > lower.top + 2 for upper, lower in pairwise(flow)):
        return None
    areas = [box.area for box in flow]
    is_page = 10 * sum(areas) > 9 * whole.area and 4 * max(areas) < 3 * whole.area
    # With few controls it is a backdrop behind the flow, or a clear layer that holds a button.
    return filling[0] if is_page and _count_controls(filling[0]) >= _CONTROLS_IN_OVERLAY else None


def _count_controls(view: View) -> int:
    count, waiting = 0, list(view.children)
    while waiting and count < _CONTROLS_IN_OVERLAY:
        inner = waiting.pop()
        count += inner.tappable and inner.visible
        waiting += inner.children
    return count


def _around_web_dialogs(views: Sequence[View]) -> set[View]:
    """A web page is listed in the order of its source, where a dialog may precede what it covers."""
    raised: set[View] = set()
    for dialog in (view for view in views if view.class_name == WEB_DIALOG and is_web_dialog(view)):
        for view in (dialog, *dialog.ancestors()):
            if view.role == "webview" or view in raised:
                break
            raised.add(view)
    return raised


def _app_bar_under_content(siblings: Sequence[View], views: Sequence[View], bar_limit: int) -> View | None:
    """A bar across the top that is said to lie under its own page's scrolling content.

    No app hides its bar so. React Native misreports the order of views that have a z-index, and other
    toolkits report none.
    """
    window = views[0].bounds
    if len(siblings) > _MAX_SIBLINGS_OF_BAR or not (groups := [view for view in siblings if view.children]):
        return None
    bar, *later = groups
    if bar.bounds.bottom > bar_limit or 10 * bar.bounds.width < 9 * window.width:
        return None
    for content in later[:1]:
        while not content.is_collection and len(content.children) == 1:
            content = content.children[0]
        if content.is_collection and content.bounds.encloses(bar.bounds):
            return bar if 2 * content.bounds.area > window.area else None
    return None
