"""Draws refs on a screenshot, for a model that looks at pictures."""

from collections.abc import Mapping
from itertools import cycle

from PIL import Image

from devices.control.screenshots import png_of
from devices.screen import Rect

# Dark enough for white text, and different enough to pair a tag with its box.
_COLOURS = ["#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c", "#00695c"]


def draw_refs(screenshot: Image.Image, bounds_by_ref: Mapping[str, Rect], screen_width: int) -> bytes:
    # Few servers ever draw text, and the fonts' libraries take memory.
    from PIL import ImageDraw, ImageFont

    image = screenshot.convert("RGB")
    scale = image.width / (screen_width or image.width)
    font = ImageFont.load_default(max(12, min(image.size) // 40))
    draw = ImageDraw.Draw(image)
    boxes = {ref: Rect(*(round(edge * scale) for edge in bounds)) for ref, bounds in bounds_by_ref.items()}
    for box, colour in zip(boxes.values(), cycle(_COLOURS), strict=False):
        draw.rectangle(box, outline=colour, width=3)
    tags: list[Rect] = []
    for (ref, box), colour in zip(boxes.items(), cycle(_COLOURS), strict=False):
        _, _, text_width, text_height = map(round, draw.textbbox((0, 0), ref, font=font))
        tag = _free_place(box, text_width + 8, text_height + 4, image.width, tags)
        tags.append(tag)
        draw.rectangle(tag, fill=colour)
        draw.text((tag.left + 4, tag.top), ref, fill="white", font=font)
    return png_of(image)


def _free_place(box: Rect, width: int, height: int, image_width: int, taken: list[Rect]) -> Rect:
    """A corner of the box that hides no earlier tag, as nested elements often share one."""
    lefts = [max(0, min(left, image_width - width)) for left in (box.right - width, box.left)]
    # Inside a box as low as a line of text, the tag would hide the text.
    fits_inside = box.height > 3 * height
    tops = [
        max(0, top)
        for top in ((box.top, box.bottom - height) if fits_inside else (box.top - height, box.bottom))
    ]
    corners = [Rect(left, top, left + width, top + height) for top in tops for left in lefts]
    return min(corners, key=lambda corner: sum(map(corner.overlaps, taken)))
