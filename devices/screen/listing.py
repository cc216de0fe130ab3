"""A screen's elements under their refs: what a snapshot shows."""

from functools import cached_property
from itertools import islice
from typing import Any, Literal

from .elements import Element
from .hit_testing import is_hittable
from .labels import own_words
from .node import Kind, Layer, Node
from .rendering import Line, render_header, render_lines
from .screen import Screen
from .twins import TwinGuard

Mode = Literal["compact", "full"]

# Raise it when the rules of reach change, since they choose the first ref and so may shift the others.
NUMBERING = 3

_MAX_SIBLINGS_TO_REORDER = 64
_MAX_FIRST_CONTROLS = 24


class Listing:
    """The same dump, window state and mode always give the same refs."""

    def __init__(self, screen: Screen, generation: int, mode: Mode = "compact") -> None:
        self.screen = screen
        self.generation = generation
        self.mode = mode
        # Set by whoever swipes: a list of identical rows may then have moved without a sign.
        self.swiped_since = False
        # Set by whoever can take pictures, if the screen has identical rows.
        self.twin_guard: TwinGuard | None = None
        chrome = [layer for layer in screen.layers if layer.kind is not Kind.CONTENT]
        self._numbered_last: set[Element] = set()
        self.by_layer = {layer: self._list(layer) for layer in (*screen.content, *chrome)}
        self.elements = [element for elements in self.by_layer.values() for element in elements]
        # Stored traces hold refs, so a kind of element that they did not list must not shift the others.
        if self._numbered_last:
            self.elements.sort(key=self._numbered_last.__contains__)
        # Examples and first tries use ^g1a1, so that ref goes to something worth tapping.
        if mode == "compact" and (first := self._first_control()):
            self.elements.remove(first)
            self.elements.insert(0, first)
        for number, element in enumerate(self.elements, start=1):
            element.ref = f"^g{generation}a{number}"

    def node_at(self, number: int) -> Node | None:
        return self.elements[number - 1].node if 1 <= number <= len(self.elements) else None

    def element_of(self, node: Node) -> Element | None:
        """The element that shows `node`: its own, or that of the control that it labels."""
        return self._by_node.get(node)

    def ref_of(self, node: Node) -> str | None:
        element = self._by_node.get(node)
        return element.ref if element else None

    def elements_json(self) -> list[dict[str, Any]]:
        return [element.as_json() for element in self.elements]

    def is_in_scope(self, element: Element, scope: Node | None) -> bool:
        return scope is None or element.is_within(scope)

    def text(self, bounds: bool = False, scope: Node | None = None) -> str:
        lines = self._render(bounds, scope) if bounds or scope else self.lines
        return "\n".join([*self.header(), *map(str, lines)])

    @cached_property
    def lines(self) -> list[Line]:
        return self._render(False, None)

    def header(self) -> list[str]:
        return render_header(self.screen, self.generation)

    def _render(self, bounds: bool, scope: Node | None) -> list[Line]:
        return render_lines(self.screen, self.by_layer, self.mode == "full", bounds, scope)

    @cached_property
    def _by_node(self) -> dict[Node, Element]:
        labelled = {text: element for element in self.elements for text in element.texts}
        return labelled | {element.node: element for element in self.elements}

    @property
    def is_first_ref_plain(self) -> bool:
        """Whether each numbering gives these refs, because no rule of reach had a choice to make."""
        controls = self._first_controls([element for each in self.by_layer.values() for element in each])
        if self.mode == "full" or not controls:
            return True
        first = controls[0].node
        apart = (node for node in self.screen.nodes if not (node.contains(first) or first.contains(node)))
        return first is self.node_at(1) and not any(
            node.visible and (node.tappable or node.scrollable) and node.bounds.overlaps(first.bounds)
            for node in apart
        )

    @staticmethod
    def _first_controls(elements: list[Element]) -> list[Element]:
        controls = islice(filter(_is_real_control, elements), _MAX_FIRST_CONTROLS)
        return sorted(controls, key=lambda element: not element.node.clickable)

    def _first_control(self) -> Element | None:
        controls = self._first_controls(self.elements)
        reachable = (element for element in controls if is_hittable(self.screen, element.node))
        return next(reachable, controls[0] if controls else None)

    def _list(self, layer: Layer) -> list[Element]:
        if not layer.nodes:
            return []
        if self.mode == "compact" and layer.kind is not Kind.CONTENT:
            is_navigation = layer.kind is Kind.NAVIGATION_BAR
            buttons = [n for n in layer.nodes if is_navigation and n.visible and n.clickable and own_words(n)]
            return [Element(self.screen, node, None) for node in buttons]

        labels = layer.labels
        everything = self.mode == "full"
        elements = []
        waiting: list[tuple[Node, Element | None]] = [(layer.root, None)]
        while waiting:
            node, parent = waiting.pop()
            if node.visible and (everything or (_is_telling(node) and node not in labels.owner_of)):
                texts = [] if everything else labels.texts_of.get(node, [])
                parent = Element(self.screen, node, parent, texts, is_implied_control=_is_cell(node))
                elements.append(parent)
            elif node.visible and (
                (node.desc and _is_trailing_icon(node)) or (node.children and _is_cell(node))
            ):
                parent = Element(self.screen, node, parent, is_implied_control=True)
                elements.append(parent)
                self._numbered_last.add(parent)
            if len(node.children) == 1:
                waiting.append((node.children[0], parent))
            elif node.children:
                waiting += [(child, parent) for child in reversed(_in_reading_order(node.children))]
        return elements


def _is_telling(node: Node) -> bool:
    if node.tappable or node.scrollable or node.role == "webview":
        return True
    return bool(node.text.strip() or node.desc.strip()) or node.is_progress_bar


def _is_cell(node: Node) -> bool:
    """A list that follows touches itself, as for selecting files, marks its cells only as focusable."""
    if node.tappable or node.parent is None or node.parent.role != "list" or not node.focusable:
        return False
    controls = (inner.bounds.area for inner in node.subtree() if inner.tappable or inner.is_collection)
    return bool(node.layer.labels.within(node)) and 2 * sum(controls) < node.bounds.area


def _is_trailing_icon(node: Node) -> bool:
    """A described icon at the end of a control with other words, such as the cross that removes a chip."""
    labels = node.layer.labels
    control = labels.owner_of.get(node)
    if (
        control is None
        or any(map(str.isalnum, node.text))
        or control.editable
        or node.desc in labels.of(control).text
    ):
        return False
    icon, whole = node.bounds, control.bounds
    # A cross may be half of a short chip, but so much of a wide row is a thumbnail.
    parts = 2 if 2 * whole.width < control.layer.root.bounds.thickness else 3
    is_small = icon.width < 2 * icon.height < 4 * icon.width and parts * icon.width <= whole.width
    gaps = [whole.right - icon.right]
    if not labels.of(control).text.isascii() and labels.texts_of[control][-1] is node:
        # In a right-to-left layout the end is on the left.
        gaps.append(icon.left - whole.left)
    return is_small and min(gaps) < min(2 * icon.width, whole.width // 4)


def _is_real_control(element: Element) -> bool:
    node = element.node
    return (
        node.tappable
        and node.enabled
        and node.layer.kind is Kind.CONTENT
        and not node.is_collection
        and node.role != "webview"
        and bool(element.texts or own_words(node) or _is_icon_or_input(node))
    )


def _is_icon_or_input(node: Node) -> bool:
    return not node.children and (node.role != "clickable" or bool(node.resource_id))


def _in_reading_order(siblings: list[Node]) -> list[Node]:
    """Compose lists a top bar after the content below it. Columns and overlays keep their order."""
    if not 1 < len(siblings) <= _MAX_SIBLINGS_TO_REORDER:
        return siblings
    ordered: list[Node] = []
    for node in siblings:
        left, _, right, bottom = node.bounds
        at = len(ordered)
        while at and (box := ordered[at - 1].bounds).top >= bottom and box.left < right and left < box.right:
            at -= 1
        ordered.insert(at, node)
    return ordered
