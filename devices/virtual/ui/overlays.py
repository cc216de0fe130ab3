"""Widgets that lie over a page, in the trees that AndroidX's and Material's have in real dumps."""

from collections.abc import Sequence

from . import theme
from .geometry import Rect
from .shapes import Box, Icon
from .views import Action, View, shift
from .widgets import FRAME_LAYOUT, decor, group, label

SNACKBAR_HEIGHT = 168


def drawer_layout(bounds: Rect, content: View, panel: View | None, hidden: int, close: Action) -> View:
    """The content stays in the tree under an open panel, and the scrim between them is no node."""
    children = [content]
    if panel:
        children.append(shift(panel, -hidden, 0))
        panel.shapes = (Box(bounds, theme.BLACK, opacity=0.4), *panel.shapes)
        content.on_intercept = close
    return View("androidx.drawerlayout.widget.DrawerLayout", bounds, children, "drawer_layout")


def bottom_sheet(display: Rect, bounds: Rect, children: Sequence[View], hidden: int, close: Action) -> View:
    """The root of a dialog's window, which fills the display however small the sheet is."""
    ground = Box(bounds._replace(bottom=display.bottom + 72), theme.SURFACE_CONTAINER, 72)
    sheet = View(FRAME_LAYOUT, bounds, list(children), "design_bottom_sheet", shapes=(ground,))
    area = Rect(display.left, theme.STATUS_BAR_HEIGHT, display.right, bounds.bottom)
    outside = View("android.view.View", area, [], "touch_outside", on_click=close)
    coordinator = View("android.view.ViewGroup", area, [outside, shift(sheet, 0, hidden)], "coordinator")
    return decor(display, [View(FRAME_LAYOUT, display, [coordinator], "container")])


def snackbar(area: Rect, text: str, hidden: int) -> View:
    """It takes the touches that land on it, though it is not clickable."""
    bounds = Rect(area.left + 21, area.bottom - SNACKBAR_HEIGHT + 21, area.right - 21, area.bottom - 21)
    message = label(bounds.inset(42, 0), text, "snackbar_text", theme.LABEL, theme.ON_PRIMARY)
    bar = View(FRAME_LAYOUT, bounds, [group(bounds.inset(21, 0), [message])], focusable=True)
    bar.shapes, bar.on_intercept = (Box(bounds, theme.ON_SURFACE, 12),), lambda: None
    return shift(bar, 0, hidden)


def spinner(area: Rect) -> View:
    bounds = area.square(126)
    shapes = (
        Box(bounds, theme.PRIMARY_CONTAINER, 63, stroke=12),
        Icon(bounds.square(56), "bag", theme.PRIMARY),
    )
    return View("android.widget.ProgressBar", bounds, [], "loading", shapes=shapes)
