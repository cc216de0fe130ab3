"""Gives a look to the views of a saved screen that came without a picture."""

from . import theme
from .fonts import text_width
from .shapes import Box, Icon, Shape, Text
from .views import View
from .windows import Window, WindowKind

_GROUNDS = {
    WindowKind.APPLICATION: (theme.SURFACE, 0),
    WindowKind.DIALOG: (theme.SURFACE_CONTAINER, 64),
    WindowKind.ANR: (theme.SURFACE_CONTAINER, 64),
    WindowKind.POPUP: (theme.SURFACE_HIGH, 16),
    WindowKind.KEYBOARD: (theme.SURFACE_HIGH, 0),
    WindowKind.STATUS_BAR: (theme.SURFACE_CONTAINER, 0),
    WindowKind.NAVIGATION_BAR: (theme.SURFACE_CONTAINER, 0),
}


def sketch(window: Window, display_width: int) -> None:
    text_size = max(12, min(theme.BODY, display_width // 27))
    for view in window.root.walk():
        view.shapes = _shapes(view, text_size)
    if window.kind in _GROUNDS:
        window.root.shapes = (Box(window.bounds, *_GROUNDS[window.kind]), *window.root.shapes)


def _shapes(view: View, text_size: int) -> tuple[Shape, ...]:
    bounds = view.bounds
    if bounds.is_empty:
        return ()
    shapes: list[Shape] = []
    area, centred = bounds, False
    if view.editor:
        shapes.append(Box(bounds, theme.PRIMARY if view.focused else theme.OUTLINE, 12, stroke=3))
        area = bounds.inset(text_size // 2, 0)
    elif view.checkable:
        mark = bounds._replace(right=bounds.left + 2 * text_size).square(text_size)
        shapes.append(Box(mark, theme.PRIMARY, 6, stroke=0 if view.checked else 4))
        if view.checked:
            shapes.append(Icon(mark, "check", theme.ON_PRIMARY))
        area = bounds._replace(left=mark.right + text_size // 2)
    elif view.class_name.endswith("Button"):
        shapes.append(Box(bounds.inset(4, 4), theme.PRIMARY_CONTAINER, 2 * text_size))
        centred = True
    elif view.clickable:
        shapes.append(Box(bounds.inset(2, 2), theme.SURFACE_HIGH, 16, stroke=3))
    elif view.class_name.endswith("ImageView"):
        shapes.append(Box(bounds, theme.SURFACE_HIGH, 16))
    has_room = not view.children and area.width > 4 * text_size
    if caption := view.text or (view.description if has_room else ""):
        color: str = theme.ON_SURFACE if view.enabled and view.text else theme.DISABLED
        if view.editor and view.text and view.enabled:
            color = _field_color(view)
        fitting = text_size * area.width // text_width(caption, text_size) - 1
        size = min(text_size, max(fitting, text_size * 2 // 3), max(8, bounds.height * 3 // 4))
        shapes.append(Text(area, caption, color, size, align="center" if centred else "left"))
    return tuple(shapes)


def _field_color(view: View) -> str:
    """A hint is grey. A text that the dump leaves unexplained gets a tone that could be either."""
    if view.text == view.hint and not (view.editor and view.editor.value):
        return theme.OUTLINE
    return theme.ON_SURFACE_VARIANT if view.text == view.unexplained_text else theme.ON_SURFACE
