"""Rows that a dump cannot tell apart, such as the cells of a photo grid. Only their pixels can."""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw, ImageStat

from .geometry import Rect, subtract
from .node import Layer, Node
from .screen import Screen
from .structure import ancestor, path, recycles, shape
from .surroundings import Surroundings

# Pictures are compared in cells of about 2 dp: fine enough for a drawn digit, too coarse for JPEG's noise.
_CELLS_PER_DISPLAY = 180
# Of 255, in any colour of any cell.
_NOISE = 16
# Two rows lie differently on the picture's grid, so even equal ones differ along their edges.
_EDGE_NOISE, _MEAN_EDGE_NOISE = 80, 4
_SCROLL_BARS_PER_DISPLAY = 40
_ROUNDING_PX = 2
# A grid's line, or the parts of a row that has no node of its own.
_PARTS_AT_EDGE = 8


class Twins(NamedTuple):
    rows: list[Node]
    group: Node

    @property
    def area(self) -> Rect:
        """With whatever is drawn beside the rows: Compose often puts no node around a row's parts."""
        if self.group.scrollable:
            return self.group.bounds
        top, bottom = min(row.bounds.top for row in self.rows), max(row.bounds.bottom for row in self.rows)
        return self.group.bounds._replace(top=top, bottom=bottom)


def find_twins(screen: Screen) -> dict[Node, Twins]:
    """Each row with a control that has the same build and words as another row."""
    found: dict[Node, Twins] = {}
    for layer in screen.content:
        side = Surroundings(layer)
        controls = [node for node in layer.touch_takers if node.tappable and not node.is_collection]
        for alike in _repeated(controls, _likeness, side):
            # The first and the last may be cut by their list.
            levels = side.row_levels(alike[len(alike) // 2], alike)
            controls_of = {ancestor(control, levels) or layer.root: control for control in alike}
            # What a field holds may change, so the picture of a bare field says nothing.
            rows = [row for row, one in controls_of.items() if not one.editable or row.bounds != one.bounds]
            for same in _repeated(rows, _wording, side):
                group = next((a for a in same[0].ancestors() if a.contains(same[-1])), layer.root)
                found |= dict.fromkeys([*_cut_rows(side, group, same[0]), *same], Twins(same, group))
    return found


def _cut_rows(side: Surroundings, group: Node, twin: Node) -> list[Node]:
    """A row at the list's edge has lost some of its words, so it may be one more twin."""
    words = {*side.words(twin), *side.beside(twin)}
    return [
        row
        for row in (*group.children[:_PARTS_AT_EDGE], *group.children[-_PARTS_AT_EDGE:])
        if row.class_name == twin.class_name and {*side.words(row), *side.beside(row)} < words
    ]


def _repeated(
    nodes: Iterable[Node], key: Callable[[Surroundings, Node], Hashable], side: Surroundings
) -> list[list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(side, node)].append(node)
    return [group for group in groups.values() if len(group) > 1]


def _likeness(side: Surroundings, control: Node) -> Hashable:
    collection = side.collection_around(control)
    in_list = collection is not None and (collection.scrollable or recycles(collection))
    # Only a list cuts its rows. Elsewhere, another size or another home tells two controls apart.
    place = None if in_list else (control.bounds.width, control.bounds.height, path(control))
    return shape(control), side.words(control), side.setting(control), place


def _wording(side: Surroundings, row: Node) -> Hashable:
    words, collection = side.words(row), side.collection_around(row)
    if len(words) > 1 or (words and not row.tappable):
        return words
    # Under a header in a list, one row can take another's place. On a page, a caption names its control.
    is_listed = collection is not None and collection.role == "list"
    return words, side.beside(row) or (() if is_listed else tuple(map(side.said, side.caption(row))))


@dataclass
class TwinGuard:
    """The picture that was taken with a snapshot that has twins, and the way to take another."""

    screen: Screen
    kept: bytes | None
    take_picture: Callable[[], bytes | None]
    # Whether a swipe may have gone unnoticed, as before a restart.
    has_gap: bool = False

    def objection(self, was: Node, now: Node, new_screen: Screen) -> str | None:
        """Why `now`, which the tree takes for `was`, may be its twin."""
        row = next((node for node in (was, *was.ancestors()) if node in self._twins), None)
        if row is None:
            return None
        then = _decode(self.kept, self.screen)
        if then is None:
            return "only a picture can tell it from others like it, and its snapshot has none"
        picture = _decode(self.take_picture(), new_screen)
        if picture is None or new_screen.bounds != self.screen.bounds:
            return "only a picture can tell it from others like it, and the device gives none that compares"

        twins = self._twins[row]
        shift = now.bounds.left - was.bounds.left, now.bounds.top - was.bounds.top
        covers = _in_front_of(was.layer, self.screen)
        if any(box.holds(*row.bounds.center) for box in covers):
            return "only a picture can tell it from others like it, and it was covered in its snapshot"
        ignored = [
            *covers,
            *(_moved(box, -shift[0], -shift[1]) for box in _in_front_of(now.layer, new_screen)),
            *_changing_parts(twins.group, self.screen),
            *([was.bounds] if (was.checked, was.selected) != (now.checked, now.selected) else []),
        ]

        def has_changed(area: Rect) -> bool:
            change = _difference(then, area, picture, _moved(area, *shift), self.screen, ignored)
            return _most(change) > _NOISE

        if has_changed(row.bounds):
            return "it looks different now, and may be another row with the same words"
        is_scrolled = any(around.scrollable for around in row.ancestors())
        is_in_doubt = (self.has_gap and is_scrolled) or has_changed(twins.area)
        if is_in_doubt and not self._stands_out(then, row, ignored):
            return "it looks like another row, and its list may have moved"
        return None

    @cached_property
    def _twins(self) -> dict[Node, Twins]:
        return find_twins(self.screen)

    def _stands_out(self, picture: Image.Image, row: Node, ignored: list[Rect]) -> bool:
        box = row.bounds
        changes = [
            _difference(picture, box, picture, other.bounds, self.screen, ignored)
            for other in self._twins[row].rows
            if other is not row
            and max(abs(other.bounds.width - box.width), abs(other.bounds.height - box.height))
            <= _ROUNDING_PX
        ]
        return bool(changes) and all(
            _most(change) > _EDGE_NOISE or max(ImageStat.Stat(change).mean) > _MEAN_EDGE_NOISE
            for change in changes
        )


def _decode(picture: bytes | None, screen: Screen) -> Image.Image | None:
    try:
        image = Image.open(io.BytesIO(picture or b""), formats=["JPEG", "PNG"]).convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return None
    # A secure window is black, and just after a rotation the tree and the picture may lie different ways.
    is_turned = (image.width > image.height) != (screen.width > screen.height)
    return None if is_turned or image.getbbox() is None else image


def _in_front_of(own: Layer, screen: Screen) -> list[Rect]:
    return [box for layer in screen.layers[: screen.layers.index(own)] for box in layer.region]


def _changing_parts(group: Node, screen: Screen) -> list[Rect]:
    """A field's cursor blinks, and scroll bars fade."""
    parts = [node.bounds for node in group.subtree() if node.editable and node.visible]
    bar = screen.bounds.thickness // _SCROLL_BARS_PER_DISPLAY
    for box in (node.bounds for node in (group, *group.ancestors()) if node.scrollable):
        inner = Rect(box.left + bar, box.top, box.right - bar, box.bottom - bar)
        parts += subtract([box], inner)
    return parts


def _moved(box: Rect, across: int, down: int) -> Rect:
    return Rect(box.left + across, box.top + down, box.right + across, box.bottom + down)


def _difference(
    first: Image.Image, area: Rect, second: Image.Image, other: Rect, screen: Screen, ignored: list[Rect]
) -> Image.Image:
    """Cell by cell. `ignored` are places on the first picture."""
    area, other = area.clip(screen.bounds), other.clip(screen.bounds)
    if not (area.area and other.area):
        return Image.new("RGB", (1, 1), "white")
    cell = max(screen.bounds.thickness / _CELLS_PER_DISPLAY, 1)
    size = math.ceil(area.width / cell), math.ceil(area.height / cell)

    def cells(image: Image.Image, box: Rect) -> Image.Image:
        across, down = image.width / screen.width, image.height / screen.height
        right, bottom = min(box.right * across, image.width), min(box.bottom * down, image.height)
        return image.resize(size, Image.Resampling.BOX, (box.left * across, box.top * down, right, bottom))

    change = ImageChops.difference(cells(first, area), cells(second, other))
    for box in ignored:
        if box.overlaps(area):
            left, top, right, bottom = (edge / cell for edge in _moved(box, -area.left, -area.top))
            # JPEG smears a change over the next cells.
            ImageDraw.Draw(change).rectangle((left - 2, top - 2, right + 2, bottom + 2), "black")
    return change


def _most(change: Image.Image) -> int:
    return max(high for _, high in ImageStat.Stat(change).extrema)
