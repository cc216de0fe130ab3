"""The one node that a Maestro selector means. Several matches are no error there: its rules choose."""

from collections.abc import Callable

from . import maestro_selectors
from .node import Kind, Node
from .screen import Screen
from .selectors import Selector
from .visibility import State, tree_visibility, visibility

# Only the top or the left edges are compared, with any match of the anchor.
_SIDES: dict[str, Callable[[Node], int]] = {
    "below~": lambda node: node.bounds.top,
    "above~": lambda node: -node.bounds.top,
    "rightOf~": lambda node: node.bounds.left,
    "leftOf~": lambda node: -node.bounds.left,
}
_NOT_TESTS = ("index~", "tolerance~", "window")


def choose(screen: Screen, selector: Selector, *, hidden: bool) -> list[Node]:
    """The first match that a person can see or, with `hidden`, the first that is covered.

    `index` counts covered matches too, as Maestro does, so that it never means another element here.
    """
    layers = sorted(screen.layers, key=lambda layer: layer.kind is not Kind.CONTENT)
    doubtful = []
    for node in _matches(screen, selector, [node for layer in layers for node in layer.nodes]):
        seen = visibility(screen, node).seen
        if seen is (not hidden):
            return [node]
        if seen is None and not hidden:
            doubtful.append(node)
    return doubtful[:1]


def _matches(screen: Screen, selector: Selector, scope: list[Node]) -> list[Node]:
    """In the order of preference."""
    if parent := next((term.anchor for term in selector.terms if term.key == "childOf~"), None):
        scope = next((node.subtree() for node in _matches(screen, parent, scope)), [])
    nodes, tolerance = [node for node in scope if node.visible], int(selector.get("tolerance~") or 0)
    tests = [term for term in selector.terms if term.anchor is None and term.key not in _NOT_TESTS]
    for term in tests:
        nodes = list(filter(maestro_selectors.term_test(term.key, term.value, tolerance), nodes))
    nodes = [node for node in nodes if tree_visibility(screen, node).state is not State.OFF_SCREEN]
    if tests:
        outer = _around(nodes)
        nodes = [node for node in nodes if node not in outer]
    for term in selector.terms:
        if term.anchor and term.key != "childOf~" and nodes:
            nodes = _related(nodes, term.key, _matches(screen, term.anchor, scope))
    if (index := selector.get("index~")) is None:
        return sorted(nodes, key=lambda node: (node.layer.kind is not Kind.CONTENT, not node.clickable))
    nodes.sort(key=lambda node: (node.bounds.top, node.bounds.left))
    return [nodes[int(index)]] if -len(nodes) <= int(index) < len(nodes) else []


def _related(nodes: list[Node], relation: str, anchors: list[Node]) -> list[Node]:
    if not anchors:
        return []
    if edge := _SIDES.get(relation):
        first = min(map(edge, anchors))
        return [node for node in nodes if edge(node) > first]
    holders = {anchor.parent for anchor in anchors} if relation == "containsChild~" else _around(anchors)
    return [node for node in nodes if node in holders]


def _around(nodes: list[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in nodes:
        for ancestor in node.ancestors():
            if ancestor in found:
                break
            found.add(ancestor)
    return found
