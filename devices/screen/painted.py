"""Words that only pixels show: which windows have no others, and how they join a dump."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from .additions import PICTURE, Added, with_additions
from .geometry import Rect
from .node import Layer, Node
from .screen import Screen
from .visibility import tree_visibility

CANVAS = "the window in front draws its own content, which the tree does not describe"
ONLY_PRESENCE = "OCR can show that words are on the screen, but not that they are absent"

_SURFACES = ("SurfaceView", "TextureView", "WebView", "android.view.View")
_LAST_DRAWN = "9999"
# A reading of a text that the tree has may differ from it by a letter, or by an icon beside it.
_SAME_SHARE = 0.7


def is_canvas(screen: Screen) -> bool:
    """Whether the window in front is one large surface, as a game's is. That alone may have a name."""
    if not (front := _front(screen)):
        return False
    worded = [node for node in front.labels.worded if node.source != PICTURE]
    return len(worded) < 2 and any(
        node.visible
        and not node.children
        and node.class_name.endswith(_SURFACES)
        and 2 * node.bounds.area > screen.bounds.area
        and (not worded or (worded == [node] and not node.text))
        for node in front.nodes
    )


def with_words(dump: str, screen: Screen, lines: Iterable[tuple[str, Rect]], hidden: list[Rect]) -> str:
    """Adds the lines of the window in front that its tree lacks, but none from a field or a `hidden` area."""
    front = _front(screen)
    over = screen.layers[: screen.layers.index(front)] if front else set(screen.layers) - set(screen.content)
    nodes = [node for node in (front.nodes if front else ()) if node.visible]
    barred = [*hidden, *(node.bounds for node in nodes if node.editable)]
    barred += [box for layer in over for box in layer.region]
    area = front.root.bounds if front else screen.bounds
    words = [
        Added(PICTURE, "android.widget.TextView", bounds, {"text": text, "drawing-order": _LAST_DRAWN})
        for text, bounds in lines
        if area.holds(*bounds.center)
        and any(map(str.isalnum, text))
        and not any(4 * box.clip(bounds).area > bounds.area for box in barred)
        and not _is_in_tree(screen, nodes, text, bounds)
    ]
    if not words:
        return dump
    if front:
        return with_additions(dump, {front.root: words})
    window = Added(
        PICTURE, "android.widget.FrameLayout", area, {"package": screen.package or ""}, children=words
    )
    return with_additions(dump, {None: [window]})


def _front(screen: Screen) -> Layer | None:
    """Small windows, such as a chat head or a toast, may lie over it."""
    trees = [layer for layer in screen.content if layer.nodes]
    large = [layer for layer in trees if layer.modal_reach or 2 * layer.root.bounds.area > screen.bounds.area]
    return next(iter(large or trees), None)


def _is_in_tree(screen: Screen, nodes: list[Node], text: str, bounds: Rect) -> bool:
    there = (node for node in nodes if (node.text or node.desc) and node.bounds.overlaps(bounds))
    said = _letters("".join(n.text + n.desc for n in there if tree_visibility(screen, n).seen is not False))
    read = _letters(text)
    runs = SequenceMatcher(None, read, said, autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size >= min(3, len(read))) >= _SAME_SHARE * len(read)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
