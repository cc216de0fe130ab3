"""Whether a person could see and reach a node. Snapshots, selectors, checks and taps all ask this."""

from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from typing import NamedTuple, cast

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
_GROUND_SHARE = 0.75
_MAX_WITNESSES = 24
# A cover with no words in this share of its height, from the top, may be a bottom sheet.
_CLEAR_SHARE = 0.35
_MAX_SHEET_TEXTS = 64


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
    place = _Place(screen, node)
    found = place.judge()
    suspects = place.suspects(found)
    if not suspects or (shows := _shows_in_picture(screen, node, place.area, suspects)) is None:
        return found
    if not shows:
        return Visibility(State.HIDDEN, place.area, [], suspects[0].by)
    if found.state is State.BEHIND:
        # A scrim that does not dim it is a clear layer, such as the one that closes a tooltip.
        is_clear = screen.pixels and screen.pixels.is_bright(place.area)
        return found._replace(state=State.VISIBLE) if is_clear else found
    return place.judge(is_drawn=True) if found.state is State.DOUBTFUL else found


def tree_visibility(screen: Screen, node: Node) -> Visibility:
    """By the tree alone, for lists of nodes: refs and `nth` must come out the same from a stored dump."""
    if (found := screen.judged.get(node)) is None:
        found = screen.judged[node] = _Place(screen, node).judge()
    return cast(Visibility, found)


def safest_pieces(screen: Screen, node: Node, pieces: list[Rect]) -> list[Rect]:
    """Those parts of `pieces` over which the least is drawn, for a touch."""
    place = _Place(screen, node)
    for effects in ((Effect.PROBABLY_HIDES,), (Effect.PANEL, Effect.MAY_HIDE)):
        pieces = _clear_of(pieces, place.having(*effects)) or pieces
    return pieces


class _Place:
    """A node's area, with the windows and the views that lie over it."""

    def __init__(self, screen: Screen, node: Node) -> None:
        self.screen, self.node = screen, node
        self.covers = screen.covers(node.layer)
        self.area = self.covers.area(node)
        self.is_on_screen = node.visible and self.area.thickness >= (1 if node.editable else MIN_THICKNESS_PX)
        self.over = self.covers.over(node, self.area) if self.is_on_screen else []

    def having(self, *effects: Effect) -> list[Cover]:
        return [cover for cover in self.over if cover.effect in effects]

    def judge(self, *, is_drawn: bool = False) -> Visibility:
        """`is_drawn` says that a picture has shown the node, so that what may hide it does not."""
        area = self.area
        if not self.is_on_screen:
            return Visibility(State.OFF_SCREEN, area, [])
        windows = self.screen.windows_over(self.node.layer, area)
        if not self.over and not windows:
            return Visibility(State.VISIBLE, area, [area])

        hiding = self.having(Effect.HIDES)
        showing = _clear_of([area], hiding)
        if hiding and not self._has_room(showing):
            return self._beneath(hiding)
        showing = without(showing, (box for box, _ in windows))
        if not showing:
            # Windows come from the top down, so of several that hide it all the top one is named.
            return Visibility(State.BEHIND, area, [], max(windows, key=lambda w: w[0].clip(area).area)[1])
        scrims = self.having(Effect.SCRIM)
        showing = _clear_of(showing, scrims)
        if not showing:
            return self._under_scrim(scrims, hiding)

        controls = self._controls
        reachable = _clear_of(showing, controls)
        taker = None if reachable else self._largest(controls)
        likely = [] if is_drawn else self._likely_to_hide
        if likely and not self._has_room(_clear_of(showing, likely)):
            return Visibility(State.DOUBTFUL, area, [], taker or self._largest(likely))
        return Visibility(State.VISIBLE, area, reachable, taker)

    def suspects(self, found: Visibility) -> list[Cover]:
        """The covers about which a picture could say more than the tree has `found`."""
        if found.state is State.DOUBTFUL:
            return self._likely_to_hide
        if found.state is State.BEHIND and isinstance(found.cover, Node):
            # A drawer's scrim has no view of its own, and always dims.
            scrims = self.having(Effect.SCRIM)
            return scrims if all(s.by.tappable and s.by.bounds.encloses(s.bounds) for s in scrims) else []
        if found.state is not State.VISIBLE:
            return []
        others = [cover for cover in self.over if cover.effect is not Effect.TAKES_TOUCHES]
        possible = others + self._controls
        sure = _clear_of([self.area], possible)
        if not (_is_enough(self.area, sure) if is_printed(self.node) else sure):
            return possible
        rivals = (rival for rival in self.covers.contested if rival.contains(self.node))
        return [Cover(self.area, rival, Effect.MAY_HIDE) for rival in rivals]

    def _under_scrim(self, scrims: list[Cover], hiding: list[Cover]) -> Visibility:
        order = self.node.layer.paint_order
        back = min(order[scrim.by.index] for scrim in scrims)
        panels = self.having(Effect.PANEL, Effect.PROBABLY_HIDES)
        sheets = hiding + [p for p in panels if order[p.by.index] + p.by.end - p.by.index > back]
        if sheets and not _is_enough(self.area, _clear_of([self.area], sheets)):
            return self._beneath(sheets)
        return Visibility(State.BEHIND, self.area, [], self._largest(scrims))

    def _beneath(self, covers: list[Cover]) -> Visibility:
        cover = self._largest(covers)
        state = State.BEHIND if _is_above_sheet(self.node, cover) else State.HIDDEN
        return Visibility(state, self.area, [], cover)

    @cached_property
    def _controls(self) -> list[Cover]:
        takers = self.having(Effect.TAKES_TOUCHES)
        return [c for c in takers if not (_is_surface_of(c.by, self.node) or self._is_ground_of(c.by))]

    def _is_ground_of(self, scroller: Node) -> bool:
        """A blank view may only name the empty space of the scroller before it, as a launcher's does."""
        node = self.node
        if node.role != "element" or node.text or node.children or node.parent is not scroller.parent:
            return False
        if not scroller.scrollable or self.area.likeness(scroller.bounds) < _GROUND_SHARE:
            return False
        return sum(box.area for box in set(self.covers.content_of(scroller))) < _GROUND_SHARE * self.area.area

    @cached_property
    def _likely_to_hide(self) -> list[Cover]:
        """A control with words has a background as a rule. A blank one, or a field, is often clear."""
        labels = self.node.layer.labels
        worded = (c for c in self._controls if not c.by.editable and labels.are_within(c.by))
        apart = [cover for cover in worded if not self.covers.are_one_design(cover.by, self.node)]
        return self.having(Effect.PROBABLY_HIDES) + apart

    def _largest(self, among: list[Cover]) -> Node:
        return max(among, key=lambda cover: cover.bounds.clip(self.area).area).by

    def _has_room(self, pieces: list[Rect]) -> bool:
        """Whether these pieces of the node could show anything of it. A text needs room for a word."""
        if not pieces or not is_printed(self.node) or _is_enough(self.area, pieces):
            return bool(pieces)
        line = min(self.area.height, self.screen.bounds.thickness // _LINES_PER_DISPLAY)
        return any(2 * piece.height > line and piece.width > 2 * line for piece in pieces)


def without(pieces: list[Rect], holes: Iterable[Rect]) -> list[Rect]:
    """What is left of `pieces` around the holes, less the parts too thin to see or to touch."""
    least = min([MIN_THICKNESS_PX, *(piece.thickness for piece in pieces)])
    for hole in holes:
        if not pieces:
            break
        if any(map(hole.overlaps, pieces)):
            pieces = [piece for piece in subtract(pieces, hole) if piece.thickness >= least]
    return pieces


def _clear_of(pieces: list[Rect], covers: list[Cover]) -> list[Rect]:
    return without(pieces, (cover.bounds for cover in covers)) if covers else pieces


def _is_above_sheet(node: Node, cover: Node) -> bool:
    """A bottom sheet's container often fills the window, and is clear above the sheet."""
    labels, box = cover.layer.labels, cover.bounds
    clear_to = max(node.bounds.bottom, box.top + _CLEAR_SHARE * box.height)
    first, end = labels.position(cover.index), labels.position(cover.end)
    words = labels.worded[first : min(end, first + _MAX_SHEET_TEXTS)]
    return bool(words) and all(text.bounds.top >= clear_to for text in words)


def _is_enough(area: Rect, pieces: list[Rect]) -> bool:
    return sum(piece.area for piece in pieces) >= _READABLE_SHARE * area.area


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
        not node.layer.labels.are_within(control)
        and control.parent.contains(node)
        and control.bounds.likeness(control.parent.bounds) > _SURFACE_SHARE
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
        if not box.area:
            return None
        frames = [frame for frame, _ in screen.windows_over(node.layer, box)]
        ink = pixels.has_ink([box])
        # Where there is no ink at all, it does not matter whose it might have been.
        if ink is False and not frames:
            return False
        if (pieces := without([box], [*masks, *frames])) != [box]:
            ink = pixels.has_ink(pieces)
        # Where much is masked, the node's own words may be in the masked part.
        is_whole = _is_enough(box, pieces) and not any(_starts_under(box, mask) for mask in masks)
        return ink if ink or is_whole else None

    own = [inner for inner in node.subtree() if inner.visible and (is_printed(inner) or _is_icon(inner))]
    mine = {has_ink(inner) for inner in own[:_MAX_WITNESSES]}
    if False in mine and True not in mine:
        return False
    upper_words = [c.by for c in suspects if c.effect is Effect.PROBABLY_HIDES and c.by in uppers]
    printed = list(filter(is_printed, own[:_MAX_WITNESSES]))
    is_overprinted = bool(printed) and all(
        any(covers.is_overprinted(text, upper) for upper in upper_words) for text in printed
    )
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
    return True if (True in mine or (inked and not own)) and not (blank or is_overprinted) else None


def _starts_under(box: Rect, mask: Rect) -> bool:
    return mask.holds(box.left + min(box.thickness // 2, box.width // 4), box.center[1])


def _is_icon(node: Node) -> bool:
    return (
        not node.children
        and node.class_name.endswith(("ImageView", "ImageButton"))
        and bool(node.desc or node.tappable)
    )
