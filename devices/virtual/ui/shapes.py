"""What a view asks to have drawn, in display pixels. Shapes are values, so pictures cache by them."""

from pathlib import Path
from typing import Literal, NamedTuple

from .geometry import Rect

Weight = Literal["Light", "Regular", "Medium", "Bold"]
Align = Literal["left", "center", "right"]


class Box(NamedTuple):
    rect: Rect
    color: str
    radius: int = 0
    stroke: int = 0  # 0 fills the box
    opacity: float = 1.0


class Text(NamedTuple):
    """One line, centred vertically in `rect` and shortened to fit it."""

    rect: Rect
    text: str
    color: str
    size: int
    weight: Weight = "Regular"
    align: Align = "left"


class Icon(NamedTuple):
    rect: Rect
    name: str
    color: str


class Wallpaper(NamedTuple):
    rect: Rect


class Photo(NamedTuple):
    rect: Rect
    source: Path | bytes


Shape = Box | Text | Icon | Wallpaper | Photo
Scene = tuple[tuple[Shape, Rect], ...]  # each shape with its clip, back to front
