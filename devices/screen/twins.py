"""Rows that a dump cannot tell apart, such as the cells of a photo grid. Only their pixels can."""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from PIL import Image, ImageChops, ImageFilter, ImageStat

from .geometry import Rect, subtract
from .node import Layer, Node
from .screen import Screen
from .short_lists import Row, box_of, unproven_rows
from .structure import ancestor, path, recycles, shape
from .surroundings import Surroundings
from .visibility import State, tree_visibility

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
# A thumbnail fills a square of this many cells, which no letter does. A placeholder is close to its ground.
_THUMBNAIL_CELLS, _PLACEHOLDER_CONTRAST = 7, 48

_LOOKS_DIFFERENT = "it looks different now, and may be another row with the same words"
_WAS_COVERED = "only a picture can tell it from others like it, and it was covered in its snapshot"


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


def needs_picture(screen: Screen) -> bool:
    """Whether a ref to one of its rows could be taken for another row with the same words."""
    return any(any(unproven_rows(layer, ())) for layer in screen.content) or bool(find_twins(screen))


def find_twins(screen: Screen) -> dict[Node, Twins]:
    """Each row with a control that has the same build and words as another row."""
    found: dict[Node, Twins] = {}
    for layer in screen.content:
        side = Surroundings(layer)
        controls = [node for node in layer.touch_takers if node.tappable and not node.is_collection]
        # Words are compared last, since those of a control are those of all the controls inside it too.
        built_alike = _repeated(controls, _build, side)
        groups = (alike for group in built_alike for alike in _repeated(group, Surroundings.words, side))
        for alike in sorted(groups, key=lambda group: group[0].index):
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


def _build(side: Surroundings, control: Node) -> Hashable:
    collection = side.collection_around(control)
    in_list = collection is not None and (collection.scrollable or recycles(collection))
    # Only a list cuts its rows. Elsewhere, another size or another home tells two controls apart.
    place = None if in_list else (control.bounds.width, control.bounds.height, path(control))
    return shape(control), side.setting(control), place


def _wording(side: Surroundings, row: Node) -> Hashable:
    words, collection = side.words(row), side.collection_around(row)
    if len(words) > 1 or (words and not row.tappable):
        return words
    # Under a header in a list, one row can take another's place. On a page, a caption names its control.
    is_listed = collection is not None and collection.role == "list"
    return words, side.beside(row) or (() if is_listed else tuple(map(side.said, side.caption(row))))


@dataclass
class TwinGuard:
    """The picture that was taken with a snapshot that needs one, and the way to take another."""

    screen: Screen
    kept: bytes | None
    take_picture: Callable[[], bytes | None]
    # Whether a swipe may have gone unnoticed, as before a restart.
    has_gap: bool = False

    def objection(self, was: Node, now: Node, new_screen: Screen) -> str | None:
        """Why `now`, which the tree takes for `was`, may be its twin."""
        row = next((node for node in (was, *was.ancestors()) if node in self._twins), None)
        if row is None:
            unproven = (row for row in unproven_rows(was.layer, self._twins) if _holds(row, was))
            parts = next(unproven, None)
            return self._thumbnail_objection(parts, was, now, new_screen) if parts else None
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
            return _WAS_COVERED
        ignored = [
            *covers,
            *(box.moved(-shift[0], -shift[1]) for box in _in_front_of(now.layer, new_screen)),
            *_changing_parts(twins.group, self.screen),
            *([was.bounds] if (was.checked, was.selected) != (now.checked, now.selected) else []),
        ]

        def has_changed(area: Rect) -> bool:
            change = _difference(then, area, picture, area.moved(*shift), self.screen, ignored)
            return _most(change) > _NOISE

        if has_changed(row.bounds):
            return _LOOKS_DIFFERENT
        is_scrolled = any(around.scrollable for around in row.ancestors())
        is_in_doubt = (self.has_gap and is_scrolled) or has_changed(twins.area)
        if is_in_doubt and not self._stands_out(then, row, ignored):
            return "it looks like another row, and its list may have moved"
        return None

    def _thumbnail_objection(self, row: Row, was: Node, now: Node, new_screen: Screen) -> str | None:
        """No twin of this row is known, so its words decide unless a thumbnail speaks against them."""
        then = _decode(self.kept, self.screen)
        is_shut_off = tree_visibility(new_screen, now).state in (State.BEHIND, State.HIDDEN)
        if then is None or is_shut_off or new_screen.bounds != self.screen.bounds:
            return None
        covers = _in_front_of(was.layer, self.screen)
        if any(box.holds(*box_of(row).center) for box in covers):
            return _WAS_COVERED
        across, down = _shift(was, now)
        # What its list has cut off since cannot be compared.
        area = box_of(row).clip(_viewport(now, new_screen).moved(-across, -down)).clip(self.screen.bounds)
        thumbnails = _solid_parts(_cells(then, area, self.screen)) if area.area else None
        if not (thumbnails and thumbnails.getbbox()):
            return None
        there = area.moved(across, down)
        ignored = [
            *covers,
            *(box.moved(-across, -down) for box in _in_front_of(now.layer, new_screen)),
            *_changing_parts(row[0].parent or row[0], self.screen),
            *_restated_parts(row, now.layer, there),
        ]

        def differ(first: Image.Image, place: Rect, second: Image.Image) -> bool:
            moved = [box.moved(place.left - area.left, place.top - area.top) for box in ignored]
            change = _difference(first, place, second, there, self.screen, moved)
            change = ImageChops.darker(change, thumbnails.convert("RGB").resize(change.size))
            return _most(change) > (_NOISE if place == there else _PLACEHOLDER_CONTRAST)

        picture = _decode(self.take_picture(), new_screen)
        if picture is None or not differ(then, area, picture):
            return None
        # A video never looks as it did, so no new snapshot would help.
        again = _decode(self.take_picture(), new_screen)
        return None if again and differ(picture, there, again) else _LOOKS_DIFFERENT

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
        # An upright list has no bar along its bottom, where all that shows of a cut row may lie.
        inner = Rect(box.left + bar, box.top, box.right - bar, box.bottom - bar * (box.width > box.height))
        parts += subtract([box], inner)
    return parts


def _holds(row: Row, node: Node) -> bool:
    return any(part.contains(node) for part in row)


def _viewport(node: Node, screen: Screen) -> Rect:
    return next((around.bounds for around in node.ancestors() if around.scrollable), screen.bounds)


def _shift(was: Node, now: Node) -> tuple[int, int]:
    """How far it has moved. The top of a node that its list cuts there says nothing of that."""
    is_cut = any(a.scrollable and a.bounds.top == n.bounds.top for n in (was, now) for a in n.ancestors())
    down = now.bounds.bottom - was.bounds.bottom if is_cut else now.bounds.top - was.bounds.top
    return now.bounds.left - was.bounds.left, down


def _restated_parts(row: Row, layer: Layer, place: Rect) -> list[Rect]:
    """The parts whose new look the tree explains, such as a switch that is on now."""

    def state(node: Node) -> Hashable:
        return node.class_name, node.text, node.checked, node.selected, node.enabled

    now = {state(node) for node in layer.nodes if node.bounds.overlaps(place)}
    return [node.bounds for part in row for node in part.subtree() if state(node) not in now]


def _solid_parts(cells: Image.Image) -> Image.Image:
    """A mask of the inside of each patch that stands out from the row's ground."""
    _, ground = max(cells.getcolors(cells.width * cells.height) or [])
    red, green, blue = ImageChops.difference(
        cells, Image.new("RGB", cells.size, cast(tuple[int, ...], ground))
    ).split()
    contrast = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    mask = contrast.point(lambda level: 255 * (level > _PLACEHOLDER_CONTRAST))
    return mask.filter(ImageFilter.MinFilter(_THUMBNAIL_CELLS))


def _cell_px(screen: Screen) -> float:
    return max(screen.bounds.thickness / _CELLS_PER_DISPLAY, 1)


def _cells(image: Image.Image, box: Rect, screen: Screen, like: Rect | None = None) -> Image.Image:
    """`box` of the picture, in as many cells as `like` has."""
    like = like or box
    size = math.ceil(like.width / _cell_px(screen)), math.ceil(like.height / _cell_px(screen))
    across, down = image.width / screen.width, image.height / screen.height
    right, bottom = min(box.right * across, image.width), min(box.bottom * down, image.height)
    return image.resize(size, Image.Resampling.BOX, (box.left * across, box.top * down, right, bottom))


def _difference(
    first: Image.Image, area: Rect, second: Image.Image, other: Rect, screen: Screen, ignored: list[Rect]
) -> Image.Image:
    """Cell by cell. `ignored` are places on the first picture."""
    area, other = area.clip(screen.bounds), other.clip(screen.bounds)
    if not (area.area and other.area):
        return Image.new("RGB", (1, 1), "white")
    cell = _cell_px(screen)
    change = ImageChops.difference(_cells(first, area, screen), _cells(second, other, screen, like=area))
    for box in ignored:
        if box.overlaps(area):
            left, top, right, bottom = (edge / cell for edge in box.moved(-area.left, -area.top))
            # JPEG smears a change over the next cells.
            change.paste("black", (int(left - 2), int(top - 2), int(right + 3), int(bottom + 3)))
    return change


def _most(change: Image.Image) -> int:
    return max(high for _, high in ImageStat.Stat(change).extrema)
