"""The order in which a window's views are drawn."""

from collections.abc import Sequence

from .geometry import NOWHERE
from .views import View

WEB_DIALOG = "android.app.Dialog"
_BARS_PER_WINDOW = 5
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
