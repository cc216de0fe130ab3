"""Whether a person could see and reach a node. Snapshots, selectors, checks and taps all ask this."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from .covers import Cover, Effect, is_printed
from .geometry import Rect, subtract
from .node import Layer, Node
from .screen import Screen

# Anything thinner is a rounding error, or the stub to which a web page shrinks what is out of view.
MIN_THICKNESS_PX = 5
# Of a text that shows less than this, the part that is covered may be the one with the words.
_READABLE_SHARE = 0.6
_LINES_PER_DISPLAY = 25
_SURFACE_SHARE = 0.85
_MAX_WITNESSES = 24


class State(Enum):
    VISIBLE = "visible"
    OFF_SCREEN = "off-screen"
    HIDDEN = "hidden"
    # Under a dialog, a scrim or the keyboard: out of reach, but perhaps still in sight.
    BEHIND = "behind"
    # Something is drawn over it, and neither the tree nor a picture says whether that is opaque.
    DOUBTFUL = "doubtful"


class Visibility(NamedTuple):
    state: State
    # The part of the node inside the display and its lists.
    area: Rect
    # The pieces of `area` where a touch would get to it. A visible node has none under a clear control.
    reachable: list[Rect]
    # What hides it, or takes its touches.
    cover: Layer | Node | None = None

    @property
    def seen(self) -> bool | None:
        """The answer to "is it on the screen?". None proves neither that nor the opposite."""
        return None if self.state in (State.BEHIND, State.DOUBTFUL) else self.state is State.VISIBLE

    def explain(self) -> str:
        """A clause on why the node cannot be seen or reached."""
        if self.cover is None:
            return "it is off screen"
        if isinstance(self.cover, Layer):
            return f"{self.cover.describe()} is in front of it"
        return (
            f"{self.cover.describe_as_cover()} {'may cover' if self.state is State.DOUBTFUL else 'covers'} it"
        )


def visibility(screen: Screen, node: Node) -> Visibility:
    """By the tree and then, if that leaves doubt and the screen has a picture, by the pixels."""
    found, suspects = _by_tree(screen, node)
    if not suspects or (shows := _shows_in_picture(screen, node, found.area, suspects)) is None:
        return found
    if not shows:
        return Visibility(State.HIDDEN, found.area, [], suspects[0].by)
    if found.state is State.BEHIND:
        # A scrim that does not dim it is a clear layer, such as the one that closes a tooltip.
        is_clear = screen.pixels and screen.pixels.is_bright(found.area)
        return found._replace(state=State.VISIBLE) if is_clear else found
    return _by_tree(screen, node, trusting=True)[0] if found.state is State.DOUBTFUL else found


def tree_visibility(screen: Screen, node: Node) -> Visibility:
    """By the tree alone, for lists of nodes: refs and `nth` must come out the same from a stored dump."""
    return _by_tree(screen, node)[0]


def _by_tree(screen: Screen, node: Node, trusting: bool = False) -> tuple[Visibility, list[Cover]]:
    """Also the covers about which a picture could say more. With `trusting`, those are known to be clear."""
    covers = screen.covers(node.layer)
    area = covers.area(node)
    if not node.visible or area.thickness < (1 if node.editable else MIN_THICKNESS_PX):
        return Visibility(State.OFF_SCREEN, area, []), []
    over, windows = covers.over(node, area), screen.windows_over(node.layer, area)
    contested = [Cover(area, rival, Effect.MAY_HIDE) for rival in covers.contested if rival.contains(node)]
    if not over and not windows:
        return Visibility(State.VISIBLE, area, [area]), contested
    for cover in over:
        if cover.effect is Effect.HIDES and cover.bounds.encloses(area):
            return Visibility(State.HIDDEN, area, [], cover.by), []

    def having(*effects: Effect) -> list[Cover]:
        return [cover for cover in over if cover.effect in effects]

    def largest(among: list[Cover]) -> Node:
        return max(among, key=lambda cover: cover.bounds.clip(area).area).by

    hiding = having(Effect.HIDES)
    showing = without([area], (cover.bounds for cover in hiding))
    if hiding and not _has_room(screen, node, area, showing):
        return Visibility(State.HIDDEN, area, [], largest(hiding)), []
    showing = without(showing, (box for box, _ in windows))
    if windows and not showing:
        # Windows come from the top down, so of several that hide it all the top one is named.
        return Visibility(State.BEHIND, area, [], max(windows, key=lambda w: w[0].clip(area).area)[1]), []
    scrims = having(Effect.SCRIM)
    showing = without(showing, (cover.bounds for cover in scrims))
    if scrims and not showing:
        order = node.layer.paint_order
        back = min(order[scrim.by.index] for scrim in scrims)
        panels = having(Effect.PANEL, Effect.PROBABLY_HIDES)
        hiding += [panel for panel in panels if order[panel.by.index] + panel.by.end - panel.by.index > back]
        if hiding and not _is_enough(area, without([area], (cover.bounds for cover in hiding))):
            return Visibility(State.HIDDEN, area, [], largest(hiding)), []
        # A drawer's scrim has no view of its own, and always dims.
        views = (
            scrims
            if all(scrim.by.bounds.encloses(scrim.bounds) and scrim.by.tappable for scrim in scrims)
            else []
        )
        return Visibility(State.BEHIND, area, [], largest(scrims)), views

    controls = [cover for cover in having(Effect.TAKES_TOUCHES) if not _is_surface_of(cover.by, node)]
    reachable = without(showing, (cover.bounds for cover in controls))
    taker = (
        largest([*controls, *scrims, *hiding]) if not reachable and (controls or scrims or hiding) else None
    )
    if trusting:
        return Visibility(State.VISIBLE, area, reachable, taker), []
    likely = having(Effect.PROBABLY_HIDES) + [
        cover
        for cover in controls
        if not cover.by.editable
        and node.layer.labels.within(cover.by)
        and not covers.are_one_design(cover.by, node)
    ]
    clear = without(showing, (cover.bounds for cover in likely))
    if likely and not _has_room(screen, node, area, clear):
        return Visibility(State.DOUBTFUL, area, [], taker or largest(likely)), likely
    possible = [*likely, *having(Effect.PANEL, Effect.MAY_HIDE), *controls, *hiding, *scrims]
    sure = without(clear, (cover.bounds for cover in possible))
    # A touch goes where there is the least doubt.
    for doubts in (likely, possible):
        reachable = without(reachable, (cover.bounds for cover in doubts)) or reachable
    is_sure = _is_enough(area, sure) if is_printed(node) else bool(sure)
    return Visibility(State.VISIBLE, area, reachable, taker), contested if is_sure else possible


def without(pieces: list[Rect], holes: Iterable[Rect]) -> list[Rect]:
    """What is left of `pieces` around the holes, less the parts too thin to see or to touch."""
    for hole in holes:
        if not pieces:
            break
        if any(map(hole.overlaps, pieces)):
            least = min(MIN_THICKNESS_PX, max(piece.thickness for piece in pieces))
            pieces = [piece for piece in subtract(pieces, hole) if piece.thickness >= least]
    return pieces


def _is_enough(area: Rect, pieces: list[Rect]) -> bool:
    return sum(piece.area for piece in pieces) >= _READABLE_SHARE * area.area


def _has_room(screen: Screen, node: Node, area: Rect, pieces: list[Rect]) -> bool:
    """Whether these pieces of a node could show anything of it. A text needs room for a word."""
    if not is_printed(node) or _is_enough(area, pieces):
        return bool(pieces)
    line = min(area.height, screen.bounds.thickness // _LINES_PER_DISPLAY)
    return any(2 * piece.height > line and piece.width > 2 * line for piece in pieces)


def _is_surface_of(control: Node, node: Node) -> bool:
    """Whether `control` lies over `node` in order to take the taps that are meant for it."""
    if control.parent is None:
        return False
    if node.editable and node.focused:
        # A code is often typed into one field that lies under a cell for each digit.
        return (
            len(control.label) < 2
            and not control.editable
            and control.bounds.is_level_with(node.bounds)
            and not control.desc
        )
    if (
        is_printed(node)
        and not node.tappable
        and control.parent.contains(node)
        and node.text.strip() in control.label
    ):
        return not any(around.tappable and not around.contains(control) for around in node.ancestors())
    return (
        control.parent.contains(node)
        and control.bounds.likeness(control.parent.bounds) > _SURFACE_SHARE
        and not node.layer.labels.within(control)
        and not any(around.tappable for around in (node, *node.ancestors()))
    )


def _shows_in_picture(screen: Screen, node: Node, area: Rect, suspects: list[Cover]) -> bool | None:
    """Whether the picture has ink where the node, or the texts under the same cover, should have put some."""
    pixels = screen.pixels
    if pixels is None:
        return None
    covers = screen.covers(node.layer)
    uppers = {cover.by for cover in suspects if not cover.by.contains(node)}
    # Ink in these places may be the cover's own.
    masks = [box for upper in uppers for box in covers.content_of(upper)]
    masks += [cover.bounds for cover in suspects if cover.effect is Effect.HIDES]

    def has_ink(drawn: Node) -> bool | None:
        box = covers.area(drawn)
        pieces = without([box], [*masks, *(frame for frame, _ in screen.windows_over(node.layer, box))])
        ink = pixels.has_ink(pieces) if box.area else None
        # Where much is masked, the node's own words may be in the masked part.
        is_whole = _is_enough(box, pieces) and not any(_starts_under(box, mask) for mask in masks)
        return ink if ink or is_whole else None

    own = [inner for inner in node.subtree() if inner.visible and (is_printed(inner) or _is_icon(inner))]
    mine = {has_ink(inner) for inner in own[:_MAX_WITNESSES]}
    if False in mine and True not in mine:
        return False
    witnesses = dict.fromkeys(
        text
        for cover in suspects
        if cover.by in uppers
        for text in covers.texts_beneath(cover.by, cover.bounds)
        if cover.bounds.encloses(covers.area(text))
    )
    nearest = sorted(witnesses, key=lambda text: text.bounds.gap_to(area))[:_MAX_WITNESSES]
    # One that is known to be hidden lies under an opaque part of the cover, and says nothing of the rest.
    theirs = [has_ink(text) for text in nearest if tree_visibility(screen, text).seen is not False]
    blank, inked = theirs.count(False), theirs.count(True)
    if blank > max(inked, 1) and True not in mine:
        return False
    return True if (True in mine or (inked and not own)) and not blank else None


def _starts_under(box: Rect, mask: Rect) -> bool:
    return mask.holds(box.left + min(box.thickness // 2, box.width // 4), box.center[1])


def _is_icon(node: Node) -> bool:
    return (
        not node.children
        and node.class_name.endswith(("ImageView", "ImageButton"))
        and bool(node.desc or node.tappable)
    )
