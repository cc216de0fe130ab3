"""What the dark theme, a right-to-left language and the density do to a finished tree."""

from .geometry import Rect
from .shapes import Align, Box, Icon, Shape, Text
from .theme import Color
from .views import View, own_views, shift

_OPPOSITE: dict[Align, Align] = {"left": "right", "center": "center", "right": "left"}


def darken(root: View) -> None:
    for view in root.walk():
        view.shapes = tuple(map(_at_night, view.shapes))


def _at_night(shape: Shape) -> Shape:
    if isinstance(shape, Box | Text | Icon) and isinstance(shape.color, Color):
        return shape._replace(color=shape.color.dark)
    return shape


def mirror(root: View, width: int) -> None:
    def flipped(rect: Rect) -> Rect:
        return rect._replace(left=width - rect.right, right=width - rect.left)

    for view in own_views(root):
        if view.is_web_page:
            shift(view, flipped(view.bounds).left - view.bounds.left, 0)
        else:
            view.bounds = flipped(view.bounds)
            view.shapes = tuple(_turned(shape._replace(rect=flipped(shape.rect))) for shape in view.shapes)


def _turned(shape: Shape) -> Shape:
    if isinstance(shape, Text):
        return shape._replace(align=_OPPOSITE[shape.align])
    if isinstance(shape, Icon) and shape.name == "arrow_back":
        return shape._replace(name="arrow_forward")
    return shape


def zoom(root: View, factor: float, drawn: Rect, display: Rect) -> None:
    """From the display that it was laid out for to the real one. Their edges meet whatever the rounding."""

    def scaled(rect: Rect) -> Rect:
        sides = zip(rect, drawn, display, strict=True)
        return Rect(*(real if side == edge else round(side * factor) for side, edge, real in sides))

    for view in root.walk():
        view.bounds = scaled(view.bounds)
        view.shapes = tuple(_zoomed(shape._replace(rect=scaled(shape.rect)), factor) for shape in view.shapes)


def _zoomed(shape: Shape, factor: float) -> Shape:
    if isinstance(shape, Text):
        # Rounded down, or a line that just fitted would be cut.
        return shape._replace(size=max(1, int(shape.size * factor)))
    if isinstance(shape, Box):
        stroke = shape.stroke and max(1, round(shape.stroke * factor))
        return shape._replace(radius=round(shape.radius * factor), stroke=stroke)
    return shape
