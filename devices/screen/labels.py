"""Which text names which control, within one window."""

from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

from .views import View

ViewT = TypeVar("ViewT", bound=View)

_MAX_OWN_TEXTS = 8
_PANEL_SHARE_OF_WINDOW = 0.5
_NEIGHBOURS = 4
_NEIGHBOUR_LEVELS = 3
TAKES_CAPTION = ("textfield", "checkbox", "switch", "radio", "slider")


class Label(NamedTuple, Generic[ViewT]):
    text: str
    source: ViewT | None = None
    from_neighbour: bool = False


def own_words(node: View) -> str:
    """What a node calls itself. The text of a field or a slider is its value, not its name."""
    if node.desc.strip():
        return node.desc
    if node.editable or node.role == "slider" or (node.role == "switch" and is_on_off(node.text)):
        return ""
    return node.shown_text if node.text.strip() else ""


def is_on_off(text: str) -> bool:
    return text.lower() in ("on", "off")


def _is_panel(control: ViewT, texts: list[ViewT], nodes: list[ViewT]) -> bool:
    """A card or a dialog may take taps only to keep them from what is behind. Its texts are no label."""
    is_large = control.bounds.area > _PANEL_SHARE_OF_WINDOW * nodes[0].bounds.area
    has_controls = is_large and any(node.tappable for node in nodes[control.index + 1 : control.end])
    return len(texts) > _MAX_OWN_TEXTS or (has_controls and not control.editable)


class Labels(Generic[ViewT]):
    def __init__(self, nodes: list[ViewT]) -> None:
        self.worded: list[ViewT] = []
        self.texts_of: dict[ViewT, list[ViewT]] = {}
        # For each node's index, the nearest control around it, unless a list lies between the two.
        controls: list[ViewT | None] = [None] * len(nodes)
        for node in nodes:
            if node.tappable and node.visible and node.role != "webview":
                control = None if node.is_collection else node
            elif node.parent is None or node.is_collection or node.role == "webview":
                control = None
            else:
                control = controls[node.parent.index]
            controls[node.index] = control
            if node.visible and (node.text or node.desc) and own_words(node):
                self.worded.append(node)
                if control is not None and control is not node:
                    self.texts_of.setdefault(control, []).append(node)
        self.texts_of = {c: texts for c, texts in self.texts_of.items() if not _is_panel(c, texts, nodes)}
        self.owner_of = {text: control for control, texts in self.texts_of.items() for text in texts}
        marks = [0] * len(nodes)
        for node in self.worded:
            marks[node.index] = 1
        self._counts_before = list(accumulate(marks, initial=0))
        self._known: dict[ViewT, Label[ViewT]] = {}

    def within(self, node: ViewT) -> list[ViewT]:
        """The nodes with words in this subtree."""
        return self.worded[self.position(node.index) : self.position(node.end)]

    def are_within(self, node: ViewT) -> bool:
        """Whether this subtree has any words."""
        return self._counts_before[node.end] > self._counts_before[node.index]

    def position(self, index: int) -> int:
        """How many nodes with words come before the node at `index`."""
        return self._counts_before[index]

    def is_plain(self, node: ViewT) -> bool:
        """Whether these words stand by themselves, rather than on a control."""
        return not node.tappable and node not in self.owner_of

    def of(self, node: ViewT) -> Label[ViewT]:
        label = self._known.get(node)
        if label is None:
            label = self._known[node] = self._find(node)
        return label

    def _find(self, node: ViewT) -> Label[ViewT]:
        if words := own_words(node):
            return Label(words, node)
        if node.editable and node.hint:
            return Label(node.hint, node)
        if texts := self.texts_of.get(node):
            return Label(own_words(texts[0]), texts[0])
        if not node.tappable or node.is_collection or node.role == "webview":
            return Label("")
        first = self.position(node.index)
        if first < len(self.worded) and node.contains(self.worded[first]):
            return Label(own_words(self.worded[first]), self.worded[first])
        neighbour = self._neighbour(node, first)
        return Label(own_words(neighbour), neighbour, True) if neighbour else Label("")

    def _neighbour(self, node: ViewT, position: int) -> ViewT | None:
        """The text in the same row or, for an input, the caption just above."""
        nearby = self.worded[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS]
        bounds, around, levels = node.bounds, node, 0
        while around.parent and levels < _NEIGHBOUR_LEVELS and not around.is_collection:
            around = around.parent
            levels += len(around.children) > 1
            texts = [text for text in nearby if around.contains(text) and self._may_name(text, node)]
            if not texts:
                continue
            beside = [text for text in texts if text.bounds.is_level_with(bounds)]
            if beside:
                # In a row with a title over a summary, both are level with the switch: take the title.
                nearest = min(beside, key=lambda text: text.bounds.gap_to(bounds))
                return next(t for t in beside if t is nearest or t.bounds.left == nearest.bounds.left)
            if around.tappable and around in self.texts_of:
                return texts[0]
            above = [text for text in texts if text.index < node.index and text.bounds.top < bounds.top]
            if above and node.role in TAKES_CAPTION and above[-1].bounds.gap_to(bounds) <= bounds.height:
                return above[-1]
            return None
        return None

    def _may_name(self, text: ViewT, control: ViewT) -> bool:
        owner = text if text.tappable else self.owner_of.get(text)
        return not text.is_collection if owner is None else owner.contains(control)
