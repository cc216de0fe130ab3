"""Where a touch lands, and where to touch so that it reaches a given element."""

from functools import reduce
from operator import attrgetter
from typing import NamedTuple

from agentweb.core.errors import Code, CommandError

from .geometry import Rect
from .node import Kind, Layer, Node
from .screen import Screen
from .visibility import State, Visibility, safest_pieces, tree_visibility, visibility, without

# About 15 dp on a phone: what is thinner at a list's edge is too little of a row to trust.
_SLIVERS_PER_DISPLAY = 27
_STAND_IN_SHARE = 0.85
_WRAPPED_CONTROL_SHARE = 0.5
_IS_TAPPABLE, _IS_SCROLLABLE = attrgetter("tappable"), attrgetter("scrollable")
ANSWER_IT = "Answer or dismiss it first; `ui snapshot` shows what it offers."


class Aim(NamedTuple):
    x: int
    y: int
    clipped_by: Node | None = None


def aim(screen: Screen, node: Node, at: tuple[float, float] | None = None) -> Aim:
    """A point whose touch reaches `node`, or the control that it is part of. Raises BLOCKED_INPUT.

    `at` asks for one point, as shares of the node's width and height.
    """
    require_reliable(screen)
    if not node.tappable and not at:
        node = _stand_in(node, _WRAPPED_CONTROL_SHARE) or node
    control = receiver(node)
    found = _reach(screen, node)
    if node.refuses_taps or (control and control.refuses_taps):
        raise _blocked(node, "disabled", "it is disabled", "Do what the app needs to enable it first.")

    inner = [
        other for other in node.subtree()[1:] if other.tappable and other.visible and node.role != "webview"
    ]
    free = without(found.reachable, (other.bounds for other in inner))
    if at:
        return _aim_at(screen, node, at, free)
    if not free:
        if stand_in := _stand_in(node, _STAND_IN_SHARE):
            return aim(screen, stand_in)
        raise _filled_by_controls(node, inner)

    free = safest_pieces(screen, node, free)
    # A view gets no touch outside its parent, although it may be drawn and reported there.
    area = found.area
    held = reduce(Rect.clip, (around.bounds for around in node.ancestors() if around.visible), area)
    inside = [piece.clip(held) for piece in free if piece.clip(held).thickness >= min(4, area.thickness)]
    if inside:
        area, free = held, inside

    x, y = area.center
    best = max(free, key=lambda piece: (piece.thickness, piece.area))
    margin = best.thickness // 4
    middle = Rect(x - margin, y - margin, x + margin + 1, y + margin + 1).clip(area)
    if sum(piece.clip(middle).area for piece in free) < middle.area:
        x, y = best.center
    return Aim(x, y, _clipping_list(screen, control or node, found.reachable))


def point_within(node: Node, at: tuple[float, float]) -> tuple[int, int]:
    left, top, _, _ = box = node.bounds
    return left + round(at[0] * (box.width - 1)), top + round(at[1] * (box.height - 1))


def _aim_at(screen: Screen, node: Node, at: tuple[float, float], free: list[Rect]) -> Aim:
    x, y = point_within(node, at)
    if any(piece.holds(x, y) for piece in free):
        return Aim(x, y)
    other = node_at(screen, x, y)
    there = other.describe() if other and other is not node else "something else"
    raise _blocked(node, "covered", f"{there} is at that point of it", "Choose another point, or tap that.")


def _reach(screen: Screen, node: Node) -> Visibility:
    """The visibility of a node that a touch can get to. Raises BLOCKED_INPUT for any other."""
    found = visibility(screen, node)
    if not found.reachable:
        raise out_of_reach(node, found)
    own = node.layer
    if other := own.confused_with:
        why = f"{other.describe()} has the same frame, and Android does not say which is in front"
        raise _blocked(node, "covered", why, "Check a screenshot, then use `--force`.", **_facts(other))
    if own.window and not own.window.touchable:
        raise _blocked(node, "untouchable", "its window takes no touches", "Wait for the app.", **_facts(own))
    return found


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
        return max(_reach(screen, node).reachable, key=lambda piece: piece.area)

    front = next((layer for layer in screen.content if layer.modal_reach or not layer.is_blank), None)
    if front and front.is_dialog and (front.is_error_dialog or not front.nodes):
        message = f"Cannot swipe: {front.describe()} is in the way."
        raise CommandError(Code.BLOCKED_INPUT, message, ANSWER_IT, reason="dialog", package=front.package)
    # A stroke that starts outside a dialog would dismiss it instead of scrolling it.
    in_dialog = front and front.is_dialog and front.modal_reach
    area = front.root.bounds.clip(screen.bounds) if front and in_dialog else screen.bounds
    chrome = [layer for layer in screen.layers if layer.kind is not Kind.CONTENT]
    pieces = without([area], (box for layer in chrome for box in layer.region))
    return max(pieces, key=lambda piece: piece.area, default=area)


def node_at(screen: Screen, x: int, y: int) -> Node | None:
    """The element that a person would say is at this point: the innermost one in front."""
    for layer in screen.layers:
        if any(box.holds(x, y) for box in layer.region):
            here = [node for node in layer.nodes if node.visible and node.bounds.holds(x, y)]
            here = [node for node in here if tree_visibility(screen, node).seen is not False] or here
            telling = [node for node in here if node.tappable or node.scrollable or node.text or node.desc]
            return max(telling or here, key=lambda node: layer.paint_order[node.index], default=None)
        if layer.modal_reach and layer.modal_reach.holds(x, y):
            return None
    return None


def receiver(node: Node) -> Node | None:
    """The control that takes a tap on `node`: itself, or the nearest one around it."""
    return node if node.tappable else node.nearest(_IS_TAPPABLE)


def scroller_of(node: Node) -> Node | None:
    return node.nearest(_IS_SCROLLABLE)


def _stand_in(node: Node, share: float) -> Node | None:
    """The innermost control that fills `node` and says nothing else, so that a person sees the two as one."""
    if (node.is_collection and (node.scrollable or len(node.children) > 1)) or node.role == "webview":
        return None
    needed = share * node.bounds.area
    filling = [
        inner
        for inner in node.subtree()[1:]
        if inner.tappable and inner.visible and inner.bounds.clip(node.bounds).area >= needed
    ]
    labels = {control.label for control in (node, *filling) if control.tappable} - {""}
    return filling[-1] if filling and len(labels) < 2 else None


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


def out_of_reach(node: Node, found: Visibility) -> CommandError:
    """The refusal for a node that no touch gets to."""
    by = found.cover
    if by is None:
        return _blocked(node, "off_screen", "it is off screen", "Bring it into view with `action scroll-to`.")
    if isinstance(by, Node):
        hint = "Close what covers it, or scroll it clear. `--force` taps there anyway."
        if found.state is State.DOUBTFUL:
            hint = "Check a screenshot. If it shows there, `--force` taps it."
        return _blocked(node, "covered", found.explain(), hint, covered_by=by.describe_as_cover())
    facts = _facts(by)
    if by.kind is Kind.KEYBOARD:
        hint = "Hide it with `action keyboard dismiss`, or scroll the element up."
        return _blocked(node, "keyboard", "the keyboard covers it", hint, **facts)
    if by.is_dialog:
        return _blocked(node, "dialog", f"{by.describe()} is in front of it", ANSWER_IT, **facts)
    hint = "Scroll it clear." if by.is_bar else "Close that window first; `ui snapshot` shows it."
    return _blocked(node, "covered", f"{by.describe()} covers it", hint, **facts)


def _facts(window: Layer) -> dict[str, str | None]:
    return {"covered_by": window.describe(), "package": window.package or None}


def _filled_by_controls(node: Node, inner: list[Node]) -> CommandError:
    examples = list(dict.fromkeys(control.describe() for control in inner[:6]))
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
