"""Rectangles in display pixels."""

from typing import NamedTuple

Point = tuple[int, int]
Size = tuple[int, int]


class Rect(NamedTuple):
    """Like Android's: the right and bottom edges lie outside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def at(cls, left: int, top: int, width: int, height: int) -> "Rect":
        return cls(left, top, left + width, top + height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def center(self) -> Point:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def within(self, other: "Rect") -> "Rect":
        return Rect(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def inset(self, dx: int, dy: int) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right - dx, self.bottom - dy)

    def moved(self, dx: int, dy: int) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def square(self, side: int) -> "Rect":
        """A square with the same centre."""
        x, y = self.center
        return Rect.at(x - side // 2, y - side // 2, side, side)

    def band(self, offset: int, height: int) -> "Rect":
        """A strip of the full width, `offset` below the top."""
        return Rect.at(self.left, self.top + offset, self.width, height)

    def column(self, index: int, count: int) -> "Rect":
        left, right = (self.left + self.width * edge // count for edge in (index, index + 1))
        return Rect(left, self.top, right, self.bottom)

    def __str__(self) -> str:
        return f"[{self.left},{self.top}][{self.right},{self.bottom}]"
