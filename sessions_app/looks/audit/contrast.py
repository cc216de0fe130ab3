"""A text's contrast, measured so that it errs on the high side."""

from typing import NamedTuple, cast

from PIL import Image

from sessions_app.looks.colours import Rgb, contrast

# Compression and faint gradients vary a flat background by this many levels.
_FLAT_LEVELS = 10
_LEAST_GROUND_SHARE = 0.5
_MOST_COLOURS = 20_000
# Below this nothing is drawn there: the text is hidden, or has not been painted yet.
_FAINTEST_INK = 1.2
_STRAY_PIXELS = 3


class Measured(NamedTuple):
    ratio: float
    ink: Rgb
    ground: Rgb


def measure(piece: Image.Image) -> Measured | None:
    """None where the background is not one colour, as on a photograph, or where nothing is written."""
    counted = cast(list[tuple[int, Rgb]] | None, piece.getcolors(_MOST_COLOURS))
    if not counted or not _has_clear_margins(piece):
        return None
    ground = max(counted)[1]
    flat = (
        n for n, rgb in counted if all(abs(a - b) <= _FLAT_LEVELS for a, b in zip(rgb, ground, strict=True))
    )
    if sum(flat) < _LEAST_GROUND_SHARE * piece.width * piece.height:
        return None
    # Most of a thin letter's pixels are blends with the background, so the ink is the farthest colour.
    seen = 0
    for ratio, count, colour in sorted(((contrast(rgb, ground), n, rgb) for n, rgb in counted), reverse=True):
        seen += count
        if seen > _STRAY_PIXELS:
            return Measured(ratio, colour, ground) if ratio >= _FAINTEST_INK else None
    return None


def _has_clear_margins(piece: Image.Image) -> bool:
    """A line of text has room above and below it. Shapes that run through there lie on top of it."""
    grey, inset = piece.convert("L"), piece.width // 5
    rows = (grey.crop((inset, y, piece.width - inset, y + 1)).tobytes() for y in (0, piece.height - 1))
    return all(max(row) - min(row) <= _FLAT_LEVELS for row in rows)
