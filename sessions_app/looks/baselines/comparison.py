"""Compares two shots of one size, leaving out what is masked and the caret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image

from devices.screen import Rect
from devices.screen.geometry import subtract
from sessions_app.looks.baselines.pixels import Metric, changed_pixels, count
from sessions_app.looks.baselines.shots import Part, Shot

# The key of the masks that hide secrets. No selector can be written so.
SECRETS = "(secrets)"
# The caret is 2 dp wide, and the narrower side of a phone at least 320.
_CARETS_PER_SIDE = 90


@dataclass(frozen=True)
class Comparison:
    # White where they differ.
    changed: Image.Image
    ignored: list[Rect]
    differing: int
    compared: int

    @property
    def percent(self) -> float:
        return 100 * self.differing / self.compared


def compare(
    before: Shot, after: Shot, bars: list[Rect], display: Rect, metric: Metric, tolerance: float = 0
) -> Comparison:
    ignored = [area for area in (*bars, *_masked(before, after)) if area.area]
    changed = changed_pixels(before.image, after.image, ignored, metric, after.bounds.area * tolerance / 100)
    for field in _fields_with_a_caret(before, after):
        if _is_only_carets(changed.crop(field), display.thickness // _CARETS_PER_SIDE):
            changed.paste(0, field)
    compared = [after.bounds]
    for area in ignored:
        compared = subtract(compared, area)
    return Comparison(changed, ignored, count(changed), sum(piece.area for piece in compared))


def _masked(before: Shot, after: Shot) -> Iterator[Rect]:
    """A masked element may grow or shrink, as a clock does. If it moves or goes, its paint differs."""
    for key, areas in after.tree.masks.items() if after.tree else ():
        if before.tree is None or key not in before.tree.masks:
            yield from areas
            continue
        for old in before.tree.masks[key]:
            for new in areas:
                shares_a_side = old.left == new.left or old.right == new.right
                if old.top == new.top and (shares_a_side or abs(old.center[0] - new.center[0]) <= 1):
                    yield from (old, new)


def _fields_with_a_caret(before: Shot, after: Shot) -> Iterator[Rect]:
    """A narrow letter looks like a caret, so a field whose text has changed is not among them."""
    assert after.tree
    for field in filter(_has_caret, after.tree.parts):
        if before.tree is None or any(
            _has_caret(old) and old.words == field.words for old in before.tree.parts
        ):
            yield field.box


def _has_caret(part: Part) -> bool:
    return part.kind == "textfield" and "focused" in part.states


def _is_only_carets(changed: Image.Image, widest: int) -> bool:
    """No tree says where in its field the caret is. It is one thin bar in each picture at most."""
    bars = re.findall(b"\1+", bytes(changed.getprojection()[0]))
    return len(bars) <= 2 and all(len(bar) <= widest for bar in bars)
