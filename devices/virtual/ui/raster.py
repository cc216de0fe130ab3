"""Turns a frame into pixels.

A scene is drawn at the size asked for, from cached masks, so a small picture is also a cheap one.
"""

import io
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps

from . import theme
from .fonts import roboto, shorten
from .geometry import Rect, Size
from .icons import OVERSAMPLE, icon_mask
from .shapes import Box, Icon, Photo, Scene, Shape, Text, Wallpaper, Weight
from .sketch import sketch
from .windows import Frame, WindowKind

DIM_BEHIND_DIALOGS = 0.5


def scene_of(frame: Frame) -> Scene:
    if frame.photo:
        return ((Photo(frame.bounds, frame.photo), frame.bounds),)
    scene: list[tuple[Shape, Rect]] = []
    for window in frame.windows:
        if frame.needs_sketch:
            sketch(window, min(frame.size))
        if window.kind in (WindowKind.DIALOG, WindowKind.ANR):
            scene.append((Box(frame.bounds, theme.BLACK, opacity=DIM_BEHIND_DIALOGS), frame.bounds))
        pending = [(window.root, frame.bounds)]
        while pending:
            view, clip = pending.pop()
            scene.extend((shape, clip) for shape in view.shapes)
            if view.scroller:
                clip = clip.within(view.bounds)
            pending.extend((child, clip) for child in reversed(view.children_as_drawn()))
    return tuple(scene)


@lru_cache(maxsize=64)
def encode(
    scene: Scene, size: Size, scale: float = 1.0, jpeg_quality: int | None = None, moving: Scene = ()
) -> bytes:
    """A JPEG of that quality, or without one a PNG with alpha, as `screencap` writes it."""
    image, output = draw(scene, size, scale, moving), io.BytesIO()
    if jpeg_quality is None:
        image.convert("RGBA").save(output, "PNG", compress_level=1)
    else:
        image.save(output, "JPEG", quality=jpeg_quality)
    return output.getvalue()


def draw(scene: Scene, size: Size, scale: float = 1.0, moving: Scene = ()) -> Image.Image:
    """`moving` lies over `scene`, which is then drawn only once."""
    if moving:
        return _paint(_backdrop(scene, size, scale).copy(), moving, scale)
    blank = Image.new("RGB", (max(1, round(size[0] * scale)), max(1, round(size[1] * scale))))
    return _paint(blank, scene, scale)


_backdrop = lru_cache(maxsize=4)(draw)


def draw_below(row: int, scene: Scene, size: Size, scale: float, moving: Scene) -> Image.Image:
    """What `draw` gives, from that row of the picture down."""
    backdrop = _backdrop(scene, size, scale)
    return _paint(backdrop.crop((0, row, *backdrop.size)), moving, scale, row)


def _paint(image: Image.Image, scene: Scene, scale: float, first_row: int = 0) -> Image.Image:
    for shape, unscaled_clip in scene:
        rect, clip = _scaled(shape.rect, scale, first_row), _scaled(unscaled_clip, scale, first_row)
        if rect.within(clip).is_empty:
            continue
        match shape:
            case Box():
                _draw_box(image, shape, rect, clip, scale)
            case Text():
                _draw_text(image, shape, rect, clip, scale)
            case Icon():
                _stamp(image, shape.color, icon_mask(shape.name, rect.width), rect.left, rect.top, clip)
            case Wallpaper():
                image.paste(_wallpaper((rect.width, rect.height)), rect[:2])
            case Photo():
                image.paste(_photo(shape.source, (rect.width, rect.height)), rect[:2])
    return image


def _scaled(rect: Rect, scale: float, first_row: int) -> Rect:
    left, top, right, bottom = (round(side * scale) for side in rect)
    return Rect(left, top - first_row, right, bottom - first_row)


def _stamp(image: Image.Image, color: str, mask: Image.Image, left: int, top: int, clip: Rect) -> None:
    whole = Rect.at(left, top, *mask.size)
    part = whole.within(clip)
    if part.is_empty:
        return
    if part != whole:
        mask = mask.crop(Rect.at(part.left - left, part.top - top, part.width, part.height))
    image.paste(color, part, mask)


def _draw_box(image: Image.Image, box: Box, rect: Rect, clip: Rect, scale: float) -> None:
    if box.opacity < 1 and not box.radius:
        part = rect.within(clip)
        image.paste(box.color, part, Image.new("L", (part.width, part.height), round(255 * box.opacity)))
        return
    stroke = max(1, round(box.stroke * scale)) if box.stroke else 0
    radius = min(max(round(box.radius * scale), stroke), rect.width // 2, rect.height // 2)
    left, top, right, bottom = rect
    # Only the corners need blending; plain fills are many times faster.
    if stroke:
        fills = [
            Rect(left + radius, top, right - radius, top + stroke),
            Rect(left + radius, bottom - stroke, right - radius, bottom),
            Rect(left, top + radius, left + stroke, bottom - radius),
            Rect(right - stroke, top + radius, right, bottom - radius),
        ]
    elif radius:
        fills = [
            Rect(left + radius, top, right - radius, top + radius),
            rect.inset(0, radius),
            Rect(left + radius, bottom - radius, right - radius, bottom),
        ]
    else:
        fills = [rect]
    for fill in fills:
        if not (part := fill.within(clip)).is_empty:
            image.paste(box.color, part)
    if radius:
        corners = [(x, y) for y in (top, bottom - radius) for x in (left, right - radius)]
        for mask, (x, y) in zip(_corner_masks(radius, stroke), corners, strict=True):
            _stamp(image, box.color, mask, x, y, clip)


@lru_cache(maxsize=256)
def _corner_masks(radius: int, stroke: int) -> list[Image.Image]:
    side = 2 * radius * OVERSAMPLE
    circle = Image.new("L", (side, side))
    ImageDraw.Draw(circle).ellipse(
        (0, 0, side - 1, side - 1), None if stroke else 255, 255, stroke * OVERSAMPLE
    )
    circle = circle.reduce(OVERSAMPLE)
    return [circle.crop(Rect.at(x, y, radius, radius)) for y in (0, radius) for x in (0, radius)]


def _draw_text(image: Image.Image, text: Text, rect: Rect, clip: Rect, scale: float) -> None:
    line = shorten(text.text, text.rect.width, text.size, text.weight)
    mask = _text_mask(line, round(text.size * scale, 1), text.weight)
    spare = rect.width - mask.width
    left = rect.left + {"left": 0, "center": spare // 2, "right": spare}[text.align]
    _stamp(image, text.color, mask, left, rect.center[1] - mask.height // 2, clip)


@lru_cache(maxsize=1024)
def _text_mask(line: str, size: float, weight: Weight) -> Image.Image:
    font = roboto(size, weight)
    mask = Image.new("L", (int(font.getlength(line)) + 2, int(size * 1.4) + 2))
    ImageDraw.Draw(mask).text((0, mask.height / 2 + size * 0.35), line, 255, font, anchor="ls")
    return mask


@lru_cache(maxsize=4)
def _photo(source: Path | bytes, size: Size) -> Image.Image:
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as photo:
        return photo.convert("RGB").resize(size, Image.Resampling.BILINEAR)


@lru_cache(maxsize=4)
def _wallpaper(size: Size) -> Image.Image:
    """Dusk over rolling hills."""
    width, height = size
    gradient = Image.linear_gradient("L")
    image = ImageOps.colorize(gradient, "#1b2a63", "#ffc9a3", "#a86fb0", 0, 175, 105).resize(size)
    glow = Image.new("L", (width // 8 + 1, height // 8 + 1))
    ImageDraw.Draw(glow).circle((width * 0.085, height * 0.075), min(size) * 0.034, 150)
    image.paste("#ffe3c2", mask=glow.filter(ImageFilter.GaussianBlur(min(size) / 60)).resize(size))
    discs = [
        ("#fff1dc", 0.68, 0.6, 0.13, 0.13 * width / height),
        ("#8566ad", 0.1, 0.92, 0.85, 0.33),
        ("#5a4f9c", 1.05, 0.99, 0.95, 0.34),
        ("#373b7d", 0.0, 1.1, 1.05, 0.35),
        ("#202858", 0.9, 1.2, 1.15, 0.36),
    ]
    for color, x, y, x_radius, y_radius in discs:
        mask = Image.new("L", (2 * width, 2 * height))
        corners = (x - x_radius, y - y_radius, x + x_radius, y + y_radius)
        ImageDraw.Draw(mask).ellipse([2 * a * b for a, b in zip(corners, size * 2, strict=True)], 255)
        image.paste(color, mask=mask.reduce(2))
    return image
