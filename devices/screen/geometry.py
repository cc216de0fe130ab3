"""Rectangles in display pixels. The right and bottom edges lie outside, as on Android."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

_BANDS = 16
# Bounds the work where thousands of views lie in one place.
_MAX_PER_BAND = 100
# A band with more is indexed, since a scan for each of its views would take quadratic time.
_CROWD = 200
_STEPS = 128


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def center(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    @property
    def area(self) -> int:
        left, top, right, bottom = self
        return (right - left) * (bottom - top) if right > left and bottom > top else 0

    @property
    def thickness(self) -> int:
        return min(self.right - self.left, self.bottom - self.top)

    def holds(self, x: int, y: int) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def encloses(self, other: "Rect") -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and self[2] >= other[2] and self[3] >= other[3]

    def overlaps(self, other: "Rect") -> bool:
        return self[1] < other[3] and other[1] < self[3] and self[0] < other[2] and other[0] < self[2]

    def is_level_with(self, other: "Rect") -> bool:
        """Whether the two stand in one row: the middle of either is within the other's height."""
        return 2 * self[1] <= other[1] + other[3] < 2 * self[3] or (
            2 * other[1] <= self[1] + self[3] < 2 * other[3]
        )

    def clip(self, other: "Rect") -> "Rect":
        # Without `min` and `max`, whose calls would be much of the time on a crowded screen.
        (left, top, right, bottom), (x1, y1, x2, y2) = self, other
        return Rect(
            left if left > x1 else x1,
            top if top > y1 else y1,
            right if right < x2 else x2,
            bottom if bottom < y2 else y2,
        )

    def moved(self, across: int, down: int) -> "Rect":
        return Rect(self[0] + across, self[1] + down, self[2] + across, self[3] + down)

    def grown(self, margin: int) -> "Rect":
        return Rect(self[0] - margin, self[1] - margin, self[2] + margin, self[3] + margin)

    def gap_to(self, other: "Rect") -> int:
        across = max(self[0] - other[2], other[0] - self[2], 0)
        return across + max(self[1] - other[3], other[1] - self[3], 0)

    def likeness(self, other: "Rect") -> float:
        """The shared area over the joint area: 1 for equal rectangles, 0 for separate ones."""
        shared = self.clip(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def __str__(self) -> str:
        return f"[{self.left},{self.top}][{self.right},{self.bottom}]"


NOWHERE = Rect(0, 0, 0, 0)


def subtract(pieces: Iterable[Rect], hole: Rect) -> list[Rect]:
    """What is left of `pieces` around `hole`: full-width bands above and below it, and its two sides."""
    rest = []
    for piece in pieces:
        if not piece.overlaps(hole):
            rest.append(piece)
            continue
        left, top, right, bottom = piece.clip(hole)
        if top > piece.top:
            rest.append(Rect(piece.left, piece.top, piece.right, top))
        if bottom < piece.bottom:
            rest.append(Rect(piece.left, bottom, piece.right, piece.bottom))
        if left > piece.left:
            rest.append(Rect(piece.left, top, left, bottom))
        if right < piece.right:
            rest.append(Rect(right, top, piece.right, bottom))
    return rest


def hull(boxes: Iterable[Rect]) -> Rect:
    """The smallest rectangle around them all."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


class Grid(Generic[Item]):
    """Ranked items, filed under horizontal bands so that those at a place are found without a full scan."""

    def __init__(self, area: Rect, entries: list[tuple[int, Rect, Item]]) -> None:
        self._top, self._band_height = area.top, max(area.height, 0) // _BANDS + 1
        self._bands: list[list[tuple[int, Rect, Item]]] = [[] for _ in range(_BANDS)]
        self._crowds: dict[int, _Crowd[Item]] = {}
        for entry in sorted(entries, key=itemgetter(0), reverse=True):
            if entry[1].area:
                for band in self._bands_at(entry[1]):
                    band.append(entry)

    def _bands_at(self, box: Rect) -> list[list[tuple[int, Rect, Item]]]:
        first = (box[1] - self._top) // self._band_height
        last = (box[3] - 1 - self._top) // self._band_height
        return self._bands[0 if first < 0 else min(first, _BANDS - 1) : 1 if last < 0 else last + 1]

    def _crowd(self, band: list[tuple[int, Rect, Item]]) -> "_Crowd[Item]":
        if id(band) not in self._crowds:
            self._crowds[id(band)] = _Crowd(band)
        return self._crowds[id(band)]

    def at(self, area: Rect, least_rank: int) -> Iterator[Item]:
        """The items of at least this rank that overlap `area`."""
        found: set[int] = set()
        left, top, right, bottom = area
        for band in self._bands_at(area):
            room = _MAX_PER_BAND
            for rank, box, item in band if len(band) < _CROWD else self._crowd(band).near(area):
                if rank < least_rank or not room:
                    break
                if box[1] < bottom and top < box[3] and box[0] < right and left < box[2]:
                    room -= 1
                    if id(item) not in found:
                        found.add(id(item))
                        yield item


class _Crowd(Generic[Item]):
    """For each side, sets of the entries that begin before a line. A set is an integer's bits."""

    def __init__(self, entries: list[tuple[int, Rect, Item]]) -> None:
        self._entries = entries[::-1]
        self._step = len(entries) // _STEPS + 1
        self._sides: list[tuple[list[int], list[int]]] = []
        for edges in zip(*((box[0], box[1], -box[2], -box[3]) for _, box, _ in self._entries), strict=True):
            order = sorted(range(len(edges)), key=edges.__getitem__)
            bits, sets = bytearray(len(edges) // 8 + 1), [0]
            for start in range(0, len(order), self._step):
                for at in order[start : start + self._step]:
                    bits[at >> 3] |= 1 << (at & 7)
                sets.append(int.from_bytes(bits, "little"))
            self._sides.append(([edges[at] for at in order[:: self._step]], sets))

    def near(self, area: Rect) -> Iterator[tuple[int, Rect, Item]]:
        """All that overlap `area` and a few that do not, in their first order."""
        found = -1
        for (edges, sets), line in zip(self._sides, (area[2], area[3], -area[0], -area[1]), strict=True):
            found &= sets[bisect_left(edges, line)]
        while found:
            at = found.bit_length() - 1
            yield self._entries[at]
            found ^= 1 << at
