"""Which nodes of a screen a selector matches."""

from collections.abc import Callable, Iterable

from agentweb.core.errors import Code, CommandError

from . import ad_selectors, maestro_matching, maestro_selectors
from .additions import PICTURE
from .geometry import Rect
from .hit_testing import is_hittable
from .node import Kind, Layer, Node
from .patterns import pattern_test
from .screen import Screen
from .selectors import FLAG_KEYS, Selector, Term
from .structure import recycles, repeats
from .visibility import tree_visibility
from .wording import as_dumped, fold

_SAME_PLACE = 0.85
# Of anchors with the nodes of their window. No screen of up to 1,400 nodes can reach it.
_MOST_COMPARISONS = 2_000_000
_TEXT_KEYS = ("text", "text-contains", "text-matches")

Test = Callable[[Node], bool]

_SIDES: dict[str, Callable[[Rect, Rect], bool]] = {
    "below": lambda box, anchor: box.center[1] >= anchor.bottom and box.top > anchor.top,
    "above": lambda box, anchor: box.center[1] < anchor.top and box.bottom < anchor.bottom,
    "left-of": lambda box, anchor: box.center[0] < anchor.left,
    "right-of": lambda box, anchor: box.center[0] >= anchor.right,
}


def find_all(screen: Screen, selector: Selector, *, hidden: bool = False) -> list[Node]:
    """The matches, front window first, in document order or else nearest to their anchor first.

    Those that the tree shows to be covered or off screen are left out; `hidden` gives only those.
    """
    if selector.source.startswith(maestro_selectors.PREFIX):
        return maestro_matching.choose(screen, selector, hidden=hidden)
    nodes = _matches(screen, selector, hidden, term_test)
    # A snapshot quotes descriptions and hints as it does texts, so they match where no text does.
    if not nodes and any(term.key in _TEXT_KEYS for term in selector.terms):
        nodes = _matches(screen, selector, hidden, _quoted_words_test)
    if nth := int(selector.get("nth") or 0):
        return [nodes[nth - 1 if nth > 0 else nth]] if abs(nth) <= len(nodes) else []
    return nodes


def _matches(
    screen: Screen, selector: Selector, hidden: bool, test_for: Callable[[Term, bool], Test]
) -> list[Node]:
    nodes = [node for layer in _searched(screen, selector) for node in layer.nodes]
    # agent-device's grammar can ask for what is not visible.
    wants_unseen = selector.get("hidden=") == "true" or selector.get("visible=") == "false"
    nodes = [node for node in nodes if node.visible != wants_unseen]
    by_wording = bool(selector.wording)
    for term in selector.terms:
        if term.anchor is None and term.key not in ("nth", "window", "hittable"):
            nodes = list(filter(test_for(term, by_wording), nodes))
    if not wants_unseen:
        nodes = [node for node in nodes if (tree_visibility(screen, node).seen is False) == hidden]
    if selector.get("label") is not None:
        nodes = _prefer_controls(nodes)
    nodes = _count_wrappers_once(nodes, selector)
    for term in selector.terms:
        if term.anchor is not None and nodes:
            anchors = find_all(screen, term.anchor) + (
                find_all(screen, term.anchor, hidden=True) if hidden else []
            )
            nodes = _related(nodes, term.key, anchors)
    if hittable := selector.get("hittable"):
        nodes = [node for node in nodes if is_hittable(screen, node) == (hittable == "true")]
    return nodes


def _quoted_words_test(term: Term, by_wording: bool) -> Test:
    if term.key not in _TEXT_KEYS:
        return term_test(term, by_wording)
    fits = _wording_test(term)
    return lambda node: any(
        words and fits(words) for words in (node.desc, node.hint if node.editable else "")
    )


def _wording_test(term: Term) -> Callable[[str], bool]:
    if term.key.endswith("-matches"):
        return pattern_test(term.value)
    return _words_test(term.value, term.key.endswith("-contains"))


def _searched(screen: Screen, selector: Selector) -> Iterable[Layer]:
    """The keyboard has a "Delete" and the system a "Back" too: they match only when asked for."""
    by_full_id = ":id/" in (selector.get("id") or selector.get("id=") or "")
    window = selector.get("window") or ("any" if by_full_id else "app")
    if window == "keyboard":
        return (layer for layer in screen.layers if layer.kind is Kind.KEYBOARD)
    if window == "system":
        return (layer for layer in screen.layers if layer.is_bar)
    return screen.content if window == "app" else screen.layers


def term_test(term: Term, by_wording: bool = False) -> Test:
    """With `by_wording`, a text has the role and state of the control that it labels, as in a snapshot."""
    key, value = term.key, term.value
    if key.endswith("="):
        return ad_selectors.test(key, value)
    if key.endswith(maestro_selectors.SIGN):
        return maestro_selectors.term_test(key, value)
    if key == "id":
        short = value.rpartition(":id/")[2]
        return lambda node: node.resource_id in (value, short) or node.short_id == value
    if key == "id-matches":
        matches = pattern_test(value)
        return lambda node: bool(node.resource_id) and (matches(node.resource_id) or matches(node.short_id))
    if key == "class":
        return lambda node: node.class_name == value or node.class_name.endswith(f".{value}")
    if key == "role":
        return lambda node: any(value in (n.role, n.kind) for n in _with_owner(node, by_wording))
    if key == "ocr":
        return lambda node: value == "true" or node.source != PICTURE
    if key in FLAG_KEYS:
        combine = all if key == "enabled" else any
        wanted = value == "true"
        return lambda node: combine(getattr(n, key) for n in _with_owner(node, by_wording)) == wanted

    fits = _wording_test(term)
    if key.startswith("text"):
        return lambda node: bool(node.text) and fits(node.text)
    if key.startswith("desc"):
        return lambda node: bool(node.desc) and fits(node.desc)
    return lambda node: any(words and fits(words) for words in _label_choices(node))


def _label_choices(node: Node) -> tuple[str, ...]:
    """A wrapper's label is its child's, and that child matches in its place."""
    if not node.tappable:
        return node.desc, node.text
    label = node.layer.labels.of(node)
    is_borrowed_from_control = label.source is not node and label.source is not None and label.source.tappable
    return node.desc, node.text, "" if is_borrowed_from_control else label.text


def _with_owner(node: Node, by_wording: bool) -> tuple[Node, ...]:
    owner = node.layer.labels.owner_of.get(node) if by_wording else None
    return (node, owner) if owner else (node,)


def _words_test(value: str, anywhere: bool) -> Callable[[str], bool]:
    forms = {fold(value), fold(as_dumped(value))}
    if "" in forms:
        return lambda text: value in text if anywhere else value == text
    if anywhere:
        # A space at either end is meant: "Item 1 " must not find "Item 10".
        before, after = " " * value[0].isspace(), " " * value[-1].isspace()
        return lambda text: any(f"{before}{form}{after}" in f" {fold(text)} " for form in forms)
    return lambda text: fold(text) in forms


def _prefer_controls(nodes: list[Node]) -> list[Node]:
    """A caption and the input that it names are one match: the input. A row outranks the icons in it."""
    matched = set(nodes)
    dropped, slider_groups = set(), set()
    for node in nodes:
        label = node.layer.labels.of(node)
        if label.from_neighbour and label.source in matched:
            in_control = not node.layer.labels.is_plain(label.source)
            is_icon = node.kind == "button"
            dropped.add(node if in_control or is_icon else label.source)
        elif node.role == "slider" and node.desc:
            slider_groups.add(node.parent)
    return [
        node for node in nodes if node not in dropped and (node.tappable or node.parent not in slider_groups)
    ]


def _count_wrappers_once(nodes: list[Node], selector: Selector) -> list[Node]:
    if len(nodes) < 2:
        return nodes
    by_wording, by_id = bool(selector.wording), bool(selector.get("id") or selector.get("id="))
    # Backwards through document order, the matches inside a node are the last ones kept.
    kept: list[Node] = []
    for outer in reversed(nodes):
        inside = [node for node in kept[-2:] if outer.contains(node)]
        if inside and by_wording and outer.tappable and _are_its_texts(outer, kept):
            while kept and outer.contains(kept[-1]):
                kept.pop()
        elif len(inside) == 1:
            inner = inside[0]
            same_place = outer.bounds.likeness(inner.bounds) >= _SAME_PLACE
            if same_place or by_wording or (by_id and not (outer.tappable and inner.tappable)):
                if (outer.tappable or outer.scrollable) and same_place and not inner.tappable:
                    kept[-1] = outer
                continue
        kept.append(outer)
    kept.reverse()
    return _one_text_per_control(kept) if by_wording else kept


def _are_its_texts(control: Node, kept: list[Node]) -> bool:
    owner_of = control.layer.labels.owner_of
    for node in reversed(kept):
        if not control.contains(node):
            break
        if owner_of.get(node) is not control:
            return False
    return True


def _one_text_per_control(nodes: list[Node]) -> list[Node]:
    """A tab's icon and its caption often say the same, and a tap on either is the same tap."""
    first: dict[Node, Node] = {}
    for node in nodes:
        first.setdefault(node.layer.labels.owner_of.get(node, node), node)
    return list(first.values())


def _related(nodes: list[Node], relation: str, anchors: list[Node]) -> list[Node]:
    if relation == "within":
        inside = set(map(row_of, anchors))
        for layer in {anchor.layer for anchor in anchors}:
            for node in layer.nodes:
                if node.parent in inside:
                    inside.add(node)
        return [node for node in nodes if node.parent in inside]
    if sum(len(anchor.layer.nodes) for anchor in anchors) > _MOST_COMPARISONS:
        raise CommandError(
            Code.INVALID_SELECTOR,
            f"The anchor of `{relation}` matches {len(anchors):,} elements, too many on a screen this large.",
            "Make the anchor more exact, or add `nth` to it.",
        )
    is_on_side = _SIDES[relation]
    gaps: dict[Node, int] = {}
    for anchor in anchors:
        near = [
            node for node in nodes if node.layer is anchor.layer and is_on_side(node.bounds, anchor.bounds)
        ]
        for node in _in_row_with(anchor, near) if relation.endswith("-of") else near:
            gap = node.bounds.gap_to(anchor.bounds)
            gaps[node] = min(gap, gaps.get(node, gap))
    return sorted((node for node in nodes if node in gaps), key=gaps.__getitem__)


def _in_row_with(anchor: Node, nodes: list[Node]) -> list[Node]:
    """Those level with `anchor`, or else in its list row: a button is often centred below the title."""
    if level := [node for node in nodes if node.bounds.is_level_with(anchor.bounds)]:
        return level
    row = row_of(anchor)
    is_list_row = row.parent is not None and (recycles(row.parent) or repeats(row))
    return [node for node in nodes if is_list_row and row.contains(node)]


def row_of(anchor: Node) -> Node:
    """Nothing is within a text, so as an anchor it stands for the smallest group that has a control."""
    if anchor.children:
        return anchor
    for around in anchor.ancestors():
        if around.is_collection:
            break
        if around.tappable or around.controls_inside > anchor.tappable:
            return around
    return anchor
