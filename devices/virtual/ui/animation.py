"""Something that moves, as a video does: it changes pixels, and nothing in the tree."""

from .geometry import Rect
from .shapes import Box, Scene

NUMBER_BITS = 16
_BARS = 8
_COLORS = ("#e53935", "#fb8c00", "#43a047", "#1e88e5")


def picture(number: int, display: Rect) -> Scene:
    """Bars that slide across the bottom quarter, under `number` in binary: white is 1, highest bit first."""
    top, cell = display.height * 3 // 4, display.width // NUMBER_BITS
    row = display.height // 4 // (_BARS + 1)
    shapes = [Box(Rect(0, top, display.width, display.height), "#263238")]
    for index in range(NUMBER_BITS):
        is_set = number >> (NUMBER_BITS - 1 - index) & 1
        shapes.append(Box(Rect.at(index * cell, top, cell, row), "#ffffff" if is_set else "#000000"))
    for bar in range(_BARS):
        left = number * (5 + 3 * bar) % display.width - display.width // 8
        bounds = Rect.at(left, top + (bar + 1) * row, display.width // 4, row - 8)
        shapes.append(Box(bounds, _COLORS[bar % len(_COLORS)]))
    return tuple((shape, display) for shape in shapes)
