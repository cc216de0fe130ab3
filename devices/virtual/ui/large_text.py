"""The font scale. Pages are laid out for the usual size, and then stretched where their text needs room."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from . import theme
from .fonts import text_width, wrap
from .geometry import Rect
from .shapes import Shape, Text
from .views import View, own_views, shift

# From Android 14, large text grows less than small text (`FontScaleConverterFactory`). All are in sp.
_SIZES = (0, 8, 10, 12, 14, 18, 20, 24, 30, 100)
_SCALED_SIZES: dict[float, Sequence[float]] = {
    1.0: _SIZES,
    1.15: (0, 9.2, 11.5, 13.8, 16.4, 19.8, 21.8, 25.2, 30, 100),
    1.3: (0, 10.4, 13, 15.6, 18.8, 21.6, 23.6, 26.4, 30, 100),
    1.5: (0, 12, 15, 18, 22, 24, 26, 28, 30, 100),
    1.8: (0, 14.4, 18, 21.6, 24.4, 27.6, 30.8, 32.8, 34.8, 100),
    2.0: (0, 16, 20, 24, 26, 30, 34, 36, 38, 100),
}
_PX_PER_SP = theme.DENSITY / 160

_scale = ContextVar("font_scale", default=1.0)
# Rows of pixels to insert: where, and how many.
_Cuts = list[tuple[int, int]]


@contextmanager
def scaled_by(scale: float) -> Iterator[None]:
    token = _scale.set(scale)
    try:
        yield
    finally:
        _scale.reset(token)


def sp(size: int) -> int:
    """The size at which text is drawn, in the window that is being built."""
    scale = _scale.get()
    if not 1 < scale <= 2:
        return round(size * scale)
    at_each_scale = [_between(size / _PX_PER_SP, _SIZES, sizes) for sizes in _SCALED_SIZES.values()]
    return round(_between(scale, list(_SCALED_SIZES), at_each_scale) * _PX_PER_SP)


def _between(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    at = min(max(bisect_left(xs, x), 1), len(xs) - 1)
    return ys[at - 1] + (ys[at] - ys[at - 1]) * (x - xs[at - 1]) / (xs[at] - xs[at - 1])


def make_room(view: View, *, wraps: bool = True) -> int:
    """Stretches a column of views downwards, and returns by how much."""
    if _scale.get() <= 1:
        return 0
    cuts = _cuts_for(view, wraps)
    _stretch(view, cuts, wraps)
    return sum(rows for _, rows in cuts)


def enlarge(root: View, display: Rect) -> None:
    """Finishes a window. Its lists have made their own room."""
    if _scale.get() == 1:
        return
    views = list(own_views(root))
    if _scale.get() > 1 and not any(view.scroller for view in views):
        cuts = _cuts_for(root, True)
        grown = sum(rows for _, rows in cuts)
        if root.bounds == display:
            top, bottom = _widest_gap(views, display)
            cuts.append(((top + bottom) // 2, -min(grown, bottom - top - 2)))
        _stretch(root, cuts, True)
        if root.bounds.top > display.top:
            shift(root, 0, -grown // 2)
    for view in views:
        view.shapes = tuple(s._replace(size=sp(s.size)) if isinstance(s, Text) else s for s in view.shapes)
        texts = [shape for shape in view.shapes if isinstance(shape, Text)]
        if len(texts) == 1 and not view.editor:
            _fit_in_place(view, texts[0], display)


def _fit_in_place(view: View, text: Text, display: Rect) -> None:
    """For a bar, whose height is fixed. A caption that would be cut widens towards the middle."""
    bounds = view.bounds.inset(0, min(0, view.bounds.height - text.size * 12 // 10) // 2)
    if view.class_name.endswith("Button"):
        lacking = max(0, text_width(text.text, text.size, text.weight) + 16 - bounds.width)
        is_at_end = bounds.center[0] > display.center[0]
        bounds = bounds._replace(left=bounds.left - lacking) if is_at_end else bounds
    view.shapes = tuple(s._replace(rect=bounds) if s.rect == view.bounds else s for s in view.shapes)
    view.bounds = bounds


def _plain_text(view: View) -> Text | None:
    """Its first line, if it is a label and nothing else."""
    texts = [shape for shape in view.shapes if isinstance(shape, Text)]
    is_label = view.class_name.endswith("TextView") and len(texts) == len(view.shapes)
    return texts[0] if texts and is_label else None


def _lines(view: View, text: Text, wraps: bool) -> tuple[str, ...]:
    return wrap(view.text, view.bounds.width, sp(text.size), text.weight) if wraps else (view.text,)


def _cuts_for(root: View, wraps: bool) -> _Cuts:
    cuts: _Cuts = []
    in_bars = {view for bar in own_views(root) if bar.resource_id == "toolbar" for view in bar.walk()}
    for view in sorted(set(own_views(root)) - in_bars, key=lambda each: (each.bounds.bottom, each.bounds)):
        bounds, sizes = view.bounds, [shape.size for shape in view.shapes if isinstance(shape, Text)]
        if text := _plain_text(view):
            needed = len(_lines(view, text, wraps)) * sp(text.size) * 13 // 10 - bounds.height
        else:
            needed = max((sp(size) - size for size in sizes), default=0) * 12 // 10
        # A view beside it may have made the room already.
        needed -= sum(rows for y, rows in cuts if bounds.top <= y < bounds.bottom)
        if needed > 0:
            cuts.append((bounds.center[1], needed))
    return cuts


def _widest_gap(views: list[View], display: Rect) -> tuple[int, int]:
    gaps, reached = [(0, 0)], display.top + theme.STATUS_BAR_HEIGHT
    for bounds in sorted((v.bounds for v in views if v.shapes and not v.children), key=lambda b: b.top):
        gaps.append((reached, bounds.top))
        reached = max(reached, bounds.bottom)
    gaps.append((reached, display.bottom - theme.NAVIGATION_BAR_HEIGHT))
    return max(gaps, key=lambda gap: gap[1] - gap[0])


def _stretch(root: View, cuts: _Cuts, wraps: bool) -> None:
    def moved(rect: Rect) -> Rect:
        above, within = (sum(rows for y, rows in cuts if y < edge) for edge in (rect.top, rect.bottom))
        # A square is a picture or a mark, which keeps its size.
        if rect.width == rect.height:
            return rect.moved(0, (above + within) // 2)
        return rect._replace(top=rect.top + above, bottom=rect.bottom + within)

    for view in own_views(root):
        old, view.bounds = view.bounds, moved(view.bounds)
        if view.shapes and not view.children and not any(isinstance(s, Text) for s in view.shapes):
            view.bounds = old.moved(0, view.bounds.center[1] - old.center[1])
            view.shapes = tuple(
                s._replace(rect=s.rect.moved(0, view.bounds.top - old.top)) for s in view.shapes
            )
        elif text := _plain_text(view):
            view.shapes = _set_lines(view, text, wraps)
        else:
            view.shapes = tuple(shape._replace(rect=moved(shape.rect)) for shape in view.shapes)


def _set_lines(view: View, text: Text, wraps: bool) -> tuple[Shape, ...]:
    lines, pitch = _lines(view, text, wraps), sp(text.size) * 13 // 10
    if len(lines) == 1:
        return (text._replace(rect=view.bounds, text=view.text),)
    return tuple(
        text._replace(rect=view.bounds.band(row * pitch, pitch), text=line) for row, line in enumerate(lines)
    )
