"""What a picture of the screen says about a place on it. It finds the strokes of letters, and reads none."""

from collections.abc import Iterable

from PIL import Image, ImageChops

from .geometry import Rect

# Steps of brightness, out of 255, between two pixels that are a stroke's width apart.
_FAINT_EDGE = 16
_SHARP_EDGE = 40
_STROKE_PX = 2
_WHITE = 235
# Material's placeholders differ from their ground by at most 60% of the range, and its text by 87%.
_PLACEHOLDER_CONTRAST = 170
_TEXT_CONTRAST = 190


class Pixels:
    def __init__(self, image: Image.Image, display: Rect) -> None:
        self._image = image
        self._scale = image.width / display.width

    @staticmethod
    def fits(image: Image.Image, display: Rect) -> bool:
        """Whether it shows this display: not turned since, and not the black of a secure window."""
        has_shape = (
            abs(image.width * display.height - image.height * display.width) * 50
            < image.width * display.height
        )
        return has_shape and image.convert("L").getbbox() is not None

    def has_ink(self, pieces: Iterable[Rect]) -> bool | None:
        """True where letters or an icon are drawn, False where nothing is, and None for anything else."""
        answers = {self._has_ink(self._crop(piece)) for piece in pieces}
        return True if True in answers else False if answers == {False} else None

    def is_bright(self, area: Rect) -> bool:
        """Whether it is undimmed: a dark scrim leaves no white, and a light one no contrast."""
        levels = [level for level, count in enumerate(self._crop(area).histogram()) if count]
        return levels[-1] > _WHITE and levels[-1] - levels[0] > 2 * _SHARP_EDGE

    def is_grey(self, area: Rect) -> bool | None:
        """Whether the words in a field are as faint as a placeholder. None if that is not clear."""
        inside = _within_border(area)
        if not self.has_ink([inside]):
            return None
        counts = self._crop(inside).histogram()
        ground = counts.index(max(counts))
        # A cursor has few pixels, and must not count as the text's colour.
        distances = sorted((abs(level - ground), count) for level, count in enumerate(counts))
        ink = [(distance, count) for distance, count in distances if distance > _SHARP_EDGE and count]
        left = 0.8 * sum(count for _, count in ink)
        for distance, count in ink:
            if (left := left - count) <= 0:
                return (
                    True if distance < _PLACEHOLDER_CONTRAST else False if distance > _TEXT_CONTRAST else None
                )
        return None

    def is_empty_field(self, area: Rect) -> bool:
        """Whether a field clearly shows no content: only a cursor, or a placeholder."""
        patch = self._crop(_within_border(area))
        if patch.width <= 2 * _STROKE_PX:
            return False
        columns, _ = _sharp(_upright_edges(patch)).getprojection()
        return sum(columns) <= 3 * _STROKE_PX or bool(self.is_grey(area))

    def _crop(self, area: Rect) -> Image.Image:
        left, top, right, bottom = (round(side * self._scale) for side in area)
        return self._image.crop((left, top, max(right, left + 1), max(bottom, top + 1))).convert("L")

    @staticmethod
    def _has_ink(patch: Image.Image) -> bool | None:
        if patch.width <= 2 * _STROKE_PX:
            return None
        edges = _upright_edges(patch)
        if sum(edges.histogram()[_FAINT_EDGE:]) < 4:
            return False
        columns, rows = _sharp(edges).getprojection()
        # The side of a box is one narrow edge; a photo has edges from top to bottom.
        return True if sum(columns) > 3 * _STROKE_PX and 4 <= sum(rows) < patch.height else None


def _upright_edges(patch: Image.Image) -> Image.Image:
    """Only these count, so that a divider or the top of a card is no ink."""
    width, height = patch.size
    shifted = patch.crop((_STROKE_PX, 0, width, height))
    return ImageChops.difference(patch.crop((0, 0, width - _STROKE_PX, height)), shifted)


def _sharp(edges: Image.Image) -> Image.Image:
    return edges.point([0] * _SHARP_EDGE + [255] * (256 - _SHARP_EDGE))


def _within_border(area: Rect) -> Rect:
    inset = area.thickness // 5
    return Rect(area.left + inset, area.top + inset, area.right - inset, area.bottom - inset)
