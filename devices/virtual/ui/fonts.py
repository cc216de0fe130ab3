"""Roboto, and measuring text in it."""

from functools import lru_cache
from importlib.resources import files

from PIL import ImageFont

from .shapes import Weight

# More than fits on any line; it keeps a huge label from costing time.
LONGEST_LINE = 200


@lru_cache(maxsize=256)
def roboto(size: float, weight: Weight) -> ImageFont.FreeTypeFont:
    path = files("font_roboto") / "files" / f"Roboto-{weight}.ttf"
    # The basic engine is on every platform, and accepts any string.
    return ImageFont.truetype(str(path), max(size, 1), layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def text_width(text: str, size: int, weight: Weight = "Regular") -> int:
    return round(roboto(size, weight).getlength(text[:LONGEST_LINE])) + 1


@lru_cache(maxsize=4096)
def shorten(text: str, width: int, size: int, weight: Weight) -> str:
    """`text` as one printable line, with an ellipsis where it does not fit."""
    # Roboto has no emoji.
    line = "".join(char if char.isprintable() and char <= "\uffff" else " " for char in text[:LONGEST_LINE])
    needed = text_width(line, size, weight)
    if needed <= width:
        return line
    line = line[: len(line) * max(width, 0) // needed + 1]
    while line and text_width(line + "…", size, weight) > width:
        line = line[:-1]
    return line + "…"


@lru_cache(maxsize=512)
def wrap(text: str, width: int, size: int, weight: Weight = "Regular") -> tuple[str, ...]:
    lines: list[str] = []
    for paragraph in text.split("\n"):
        first, *words = paragraph.split(" ")
        lines.append(first)
        for word in words:
            if text_width(f"{lines[-1]} {word}", size, weight) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    return tuple(lines)
