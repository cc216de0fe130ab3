"""Where a touch lands, and where to touch so that it reaches a given element."""

from functools import reduce
from typing import NamedTuple

from agentweb.core.errors import Code, CommandError

from .geometry import Rect, subtract
from .node import Kind, Layer, Node
from .screen import Screen

# A gap thinner than this between two covers is a rounding error, not a place to touch.
_MIN_GAP_PX = 4
# About 15 dp on a phone: what is thinner at a list's edge is too little of a row to trust.
_SLIVERS_PER_DISPLAY = 27
_STAND_IN_SHARE = 0.85
_WRAPPED_CONTROL_SHARE = 0.5


class Aim(NamedTuple):
    x: int
    y: int
    clipped_by: Node | None = None


class _Cover(NamedTuple):
    bounds: Rect
    by: Layer | Node


def aim(screen: Screen, node: Node) -> Aim:
    """A point whose touch reaches `node`, or the control that it is part of. Raises BLOCKED_INPUT."""
    require_reliable(screen)
    if not node.tappable:
        node = _stand_in(node, _WRAPPED_CONTROL_SHARE) or node
    control = receiver(node)
    area = _on_screen(screen, node)
    covers = _windows_over(screen, node.layer, area) + _elements_over(screen, node, area)
    pieces = _uncovered(node, area, covers)
    if not node.enabled or (control and not control.enabled):
        raise _blocked(node, "disabled", "it is disabled", "Do what the app needs to enable it first.")

    inner = [
        _Cover(other.bounds, other)
        for other in node.subtree()[1:]
        if other.tappable and other.visible and node.role != "webview"
    ]
    free = _without(pieces, inner, area)
    if not free:
        if stand_in := _stand_in(node, _STAND_IN_SHARE):
            return aim(screen, stand_in)
        raise _filled_by_controls(node, inner)

    # A view gets no touch outside its parent, although it may be drawn and reported there.
    held = reduce(Rect.clip, (around.bounds for around in node.ancestors() if around.visible), area)
    if inside := _without([piece.clip(held) for piece in free if piece.overlaps(held)], [], area):
        area, free = held, inside

    x, y = area.center
    best = max(free, key=lambda piece: (piece.thickness, piece.area))
    margin = best.thickness // 4
    middle = Rect(x - margin, y - margin, x + margin + 1, y + margin + 1)
    if any(cover.bounds.overlaps(middle) for cover in (*covers, *inner)):
        x, y = best.center
    return Aim(x, y, _clipping_list(screen, control or node, pieces))


def require_reliable(screen: Screen) -> None:
    """Raises BLOCKED_INPUT if input must not be aimed by this look."""
    cause = screen.unreliable
    if cause and cause.blocks_input:
        message = f"Cannot touch the screen now: {cause.why}."
        raise CommandError(Code.BLOCKED_INPUT, message, cause.remediation, reason=cause.reason)


def is_hittable(screen: Screen, node: Node) -> bool:
    try:
        aim(screen, node)
    except CommandError:
        return False
    return True


def free_area(screen: Screen, node: Node | None = None) -> Rect:
    """The largest uncovered part of a container, or of the display, for a swipe. Raises BLOCKED_INPUT."""
    require_reliable(screen)
    if node is not None:
        area = _on_screen(screen, node)
        covers = _windows_over(screen, node.layer, area) + _elements_over(screen, node, area)
        return max(_uncovered(node, area, covers), key=lambda piece: piece.area)

    front = next((layer for layer in screen.content if layer.modal_reach or not layer.is_blank), None)
    if front and front.is_dialog and (front.is_error_dialog or not front.nodes):
        message = f"Cannot swipe: {front.describe()} is in the way."
        raise CommandError(Code.BLOCKED_INPUT, message, _ANSWER_IT, reason="dialog", package=front.package)
    # A stroke that starts outside a dialog would dismiss it instead of scrolling it.
    in_dialog = front and front.is_dialog and front.modal_reach
    area = front.root.bounds.clip(screen.bounds) if front and in_dialog else screen.bounds
    chrome = [layer for layer in screen.layers if layer.kind is not Kind.CONTENT]
    pieces = _without([area], [_Cover(box, layer) for layer in chrome for box in layer.region], area)
    return max(pieces, key=lambda piece: piece.area, default=area)


def node_at(screen: Screen, x: int, y: int) -> Node | None:
    """The element that a person would say is at this point: the innermost one in front."""
    for layer in screen.layers:
        if any(box.holds(x, y) for box in layer.region):
            here = [node for node in layer.nodes if node.visible and node.bounds.holds(x, y)]
            telling = [node for node in here if node.tappable or node.scrollable or node.text or node.desc]
            return max(telling or here, key=lambda node: layer.paint_order[node.index], default=None)
        if layer.modal_reach and layer.modal_reach.holds(x, y):
            return None
    return None


def receiver(node: Node) -> Node | None:
    """The control that takes a tap on `node`: itself, or the nearest one around it."""
    return node if node.tappable else next((around for around in node.ancestors() if around.tappable), None)


def scroller_of(node: Node) -> Node | None:
    return next((around for around in node.ancestors() if around.scrollable), None)


def window_in_the_way(screen: Screen, node: Node) -> Layer | None:
    """The window that keeps every touch from `node`, if one does."""
    covers = _windows_over(screen, node.layer, node.bounds)
    by = next((cover.by for cover in covers if cover.bounds.encloses(node.bounds)), None)
    return by if isinstance(by, Layer) else None


def _stand_in(node: Node, share: float) -> Node | None:
    """The innermost control that fills `node` and says nothing else, so that a person sees the two as one."""
    if node.is_collection or node.role == "webview":
        return None
    needed = share * node.bounds.area
    filling = [
        inner
        for inner in node.subtree()[1:]
        if inner.tappable and inner.visible and inner.bounds.clip(node.bounds).area >= needed
    ]
    labels = {control.label for control in (node, *filling) if control.tappable} - {""}
    return filling[-1] if filling and len(labels) < 2 else None


def _on_screen(screen: Screen, node: Node) -> Rect:
    area = node.bounds.clip(screen.bounds)
    for around in node.ancestors():
        if around.is_collection and around.visible:
            area = area.clip(around.bounds)
    if not node.visible or not area.area:
        raise _blocked(node, "off_screen", "it is off screen", "Bring it into view with `action scroll-to`.")
    return area


def _windows_over(screen: Screen, own: Layer, area: Rect) -> list[_Cover]:
    covers = []
    for layer in screen.layers:
        if layer is own:
            break
        boxes = [layer.modal_reach] if layer.modal_reach else layer.region
        covers += [_Cover(box, layer) for box in boxes if box.overlaps(area)]
    if own.confused_with:
        covers.append(_Cover(area, own.confused_with))
    if own.window and not own.window.touchable:
        covers.append(_Cover(area, own))
    return covers


def _elements_over(screen: Screen, node: Node, area: Rect) -> list[_Cover]:
    layer = node.layer
    rivals = [
        other
        for other in layer.touch_takers
        if other.bounds.overlaps(area) and not other.contains(node) and not node.contains(other)
    ]
    return [
        _Cover(other.bounds, other)
        for other in rivals
        if lies_over(other, node) and not _is_touch_surface_of(screen, other, node)
    ]


def lies_over(other: Node, node: Node) -> bool:
    order = node.layer.paint_order
    return order[other.index] > order[node.index]


def _is_touch_surface_of(screen: Screen, other: Node, node: Node) -> bool:
    """Some rows lay one blank, clickable view over their texts, to take the taps meant for them."""
    return (
        other.parent is not None
        and other.parent.contains(node)
        and other.bounds.likeness(other.parent.bounds) > _STAND_IN_SHARE
        and other.bounds.area < screen.bounds.area / 4
        and not node.layer.labels.within(other)
        and receiver(node) is None
    )


def _without(pieces: list[Rect], covers: list[_Cover], area: Rect) -> list[Rect]:
    for cover in covers:
        pieces = subtract(pieces, cover.bounds)
    return [piece for piece in pieces if piece.thickness >= min(_MIN_GAP_PX, area.thickness)]


def _uncovered(node: Node, area: Rect, covers: list[_Cover]) -> list[Rect]:
    pieces = _without([area], covers, area)
    if pieces:
        return pieces
    # Windows come first, so of several that hide it all the top one is named.
    by = max(covers, key=lambda cover: cover.bounds.clip(area).area).by
    raise _covered(node, by)


def _clipping_list(screen: Screen, control: Node, pieces: list[Rect]) -> Node | None:
    scroller = scroller_of(control)
    if scroller is None:
        return None
    sliver = screen.bounds.thickness // _SLIVERS_PER_DISPLAY
    bounds, edge = control.bounds, scroller.bounds.clip(screen.bounds)
    cut_across = bounds.top <= edge.top or bounds.bottom >= edge.bottom
    cut_along = bounds.left <= edge.left or bounds.right >= edge.right
    shown = bounds.clip(edge)
    if (cut_across and shown.height < sliver) or (cut_along and shown.width < sliver):
        return scroller
    return scroller if max(piece.thickness for piece in pieces) < min(sliver, bounds.thickness) // 2 else None


_ANSWER_IT = "Answer or dismiss it first; `ui snapshot` shows what it offers."


def _covered(node: Node, by: Layer | Node) -> CommandError:
    if isinstance(by, Node):
        hint = "Close what covers it, or scroll it clear. `--force` taps there anyway."
        return _blocked(node, "covered", f"{by.describe()} covers it", hint, covered_by=by.describe())
    facts = {"covered_by": by.describe(), "package": by.package or None}
    if by is node.layer:
        return _blocked(node, "untouchable", "its window takes no touches", "Wait for the app.", **facts)
    if by is node.layer.confused_with:
        why = f"{by.describe()} has the same frame, and Android does not say which is in front"
        return _blocked(node, "covered", why, "Check a screenshot, then use `--force`.", **facts)
    if by.kind is Kind.KEYBOARD:
        hint = "Hide it with `action keyboard dismiss`, or scroll the element up."
        return _blocked(node, "keyboard", "the keyboard covers it", hint, **facts)
    if by.is_dialog:
        return _blocked(node, "dialog", f"{by.describe()} is in front of it", _ANSWER_IT, **facts)
    hint = "Scroll it clear." if by.is_bar else "Close that window first; `ui snapshot` shows it."
    return _blocked(node, "covered", f"{by.describe()} covers it", hint, **facts)


def _filled_by_controls(node: Node, inner: list[_Cover]) -> CommandError:
    examples = list(dict.fromkeys(cover.by.describe() for cover in inner[:6]))
    why = f"other controls fill it ({', '.join(examples[:3])})"
    return _blocked(node, "container", why, "Tap the control inside it that you mean.")


def _blocked(node: Node, reason: str, why: str, remediation: str, **facts: str | None) -> CommandError:
    return CommandError(
        Code.BLOCKED_INPUT,
        f"Cannot reach {node.describe()}: {why}.",
        remediation,
        reason=reason,
        element=node.describe(),
        bounds=list(node.bounds),
        **facts,
    )
