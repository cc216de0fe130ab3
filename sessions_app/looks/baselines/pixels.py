"""Which pixels differ between two RGB pictures of one size."""

from collections.abc import Iterable
from typing import Literal

from PIL import Image, ImageChops

from devices.screen import Rect

Metric = Literal["perceptual", "rgb"]

# pixelmatch's threshold: about 5 levels of grey. Playwright's 0.2 overlooks a grey button on white.
_THRESHOLD = 0.02
_PLAINLY_DIFFERENT = [255 * (level > 8) for level in range(256)]
# Maestro's limit is a tenth of the distance from black to white. Squares are in eighths, to fit a byte.
_SQUARES = [min(255, round(level**2 / 8)) for level in range(256)]
_OVER_A_TENTH = [255 * (eighths * 8 > 3 * 25.5**2) for eighths in range(256)]
# With this many pixels over the tolerance, the verdict no longer depends on anti-aliasing.
_BEYOND_DOUBT = 20_000
# Most of a screen is unchanged as a rule, so it is compared in bands, of which most can be skipped.
_BAND_PX = 64
# pixelmatch tells anti-aliasing by a pixel's neighbours, and by theirs.
_MARGIN_PX = 2
# It misses a few pixels at the corners of letters. Up to two in a square of this side are not counted.
_CELL_PX = 4
_MORE_THAN_SPECKS = [255 * (level > 40) for level in range(256)]


def changed_pixels(
    before: Image.Image, after: Image.Image, ignored: list[Rect], metric: Metric, tolerated: float
) -> Image.Image:
    """A mask that is white where they differ. `tolerated` is how many pixels may."""
    delta, changed = ImageChops.difference(before, after), Image.new("L", before.size)
    found = 0
    for area in ignored:
        delta.paste(0, area)
    whole = Rect(0, 0, *before.size)
    for top in range(0, whole.bottom if delta.getbbox() else 0, _BAND_PX):
        band = delta.crop((0, top, whole.right, min(top + _BAND_PX, whole.bottom)))
        if not (box := band.getbbox()):
            continue
        area = Rect(box[0], top + box[1], box[2], top + box[3])
        if metric == "rgb":
            changed.paste(_far_apart(band.crop(box)), area)
            continue
        plain = band.convert("L").point(_PLAINLY_DIFFERENT)
        # Anti-aliasing is slow to look for, and beside the point where most of a band has changed.
        if found > tolerated + _BEYOND_DOUBT or 2 * count(plain) > band.width * band.height:
            changed.paste(plain, (0, top))
            continue
        perceived = _without_specks(_perceived(before, after, area, ignored))
        changed.paste(perceived, area)
        found += count(perceived)
    return changed


def count(mask: Image.Image) -> int:
    return mask.histogram()[255]


def _far_apart(delta: Image.Image) -> Image.Image:
    return delta.point(_SQUARES * 3).convert("L", (1, 1, 1, 0)).point(_OVER_A_TENTH)


def _perceived(before: Image.Image, after: Image.Image, area: Rect, ignored: list[Rect]) -> Image.Image:
    from pybind11_pixelmatch import Options, pixelmatch

    wider = area.grown(_MARGIN_PX).clip(Rect(0, 0, *before.size))
    shape = (wider.height, wider.width, 4)
    old, new = (picture.crop(wider).convert("RGBA").tobytes() for picture in (before, after))
    options, drawn = Options(), bytearray(len(old))
    options.threshold, options.diffMask = _THRESHOLD, True
    old_view, new_view, output = (memoryview(each).cast("B", shape) for each in (old, new, drawn))
    pixelmatch(old_view, new_view, output=output, options=options)
    opacity = Image.frombuffer("RGBA", (wider.width, wider.height), drawn).getchannel("A")
    for each in ignored:
        opacity.paste(0, each.moved(-wider.left, -wider.top))
    return opacity.crop(area.moved(-wider.left, -wider.top))


def _without_specks(mask: Image.Image) -> Image.Image:
    cells = mask.reduce(_CELL_PX).point(_MORE_THAN_SPECKS)
    kept = cells.resize((cells.width * _CELL_PX, cells.height * _CELL_PX), Image.Resampling.NEAREST)
    return ImageChops.darker(mask, kept)


def difference_picture(after: Image.Image, changed: Image.Image, ignored: Iterable[Rect]) -> Image.Image:
    """The new picture, faded, with its changed pixels in red and what was not compared in blue."""
    picture = after.convert("L").point([200 + level * 55 // 255 for level in range(256)]).convert("RGB")
    for area in ignored:
        picture.paste("#cfe0f7", area)
    picture.paste("#e5133a", mask=changed)
    return picture
