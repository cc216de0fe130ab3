"""What tells a node from its lookalikes: its own words, and those of its row, its caption and its page."""

from collections import Counter
from functools import cached_property
from itertools import islice, takewhile

from .labels import own_words
from .node import Layer, Node
from .structure import has_value, recycles, shape

Words = tuple[str, ...]

# A group taller than this share of its window is a page, not a row or a card.
_ROW_SHARE = 0.4
_NEARBY_TEXTS = 8
_MAX_WRAPPERS = 8


class Surroundings:
    """The words of one window, arranged for telling its nodes apart."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.labels = layer.labels
        self._words: dict[Node, Words] = {}

    @cached_property
    def counts(self) -> Counter[str]:
        """How many places say each text. A row's switch or icon that repeats its title is no second place."""
        counts: Counter[str] = Counter()
        last_to_say: dict[str, Node] = {}
        for text in self.labels.worded:
            words = self.said(text)
            earlier = last_to_say.get(words)
            counts[words] += earlier is None or not self._echoes(earlier, text)
            last_to_say[words] = text
        return counts

    def _echoes(self, first: Node, second: Node) -> bool:
        if (first.class_name, first.resource_id) == (second.class_name, second.resource_id):
            return False
        owner_of = self.labels.owner_of
        on_one_control = owner_of.get(first, first) is owner_of.get(second, second)
        return on_one_control or first.bounds.is_level_with(second.bounds)

    @cached_property
    def _collections(self) -> list[Node | None]:
        """For each node's index, the nearest collection around it."""
        around: list[Node | None] = [None] * len(self.layer.nodes)
        for node in self.layer.nodes[1:]:
            if parent := node.parent:
                around[node.index] = parent if parent.is_collection else around[parent.index]
        return around

    def collection_around(self, node: Node) -> Node | None:
        return self._collections[node.index]

    def setting(self, node: Node) -> tuple[str | None, int]:
        """The list that a node is in, and how many controls just like it are wrapped around it."""
        collection = self._collections[node.index]
        wrappers = takewhile(
            lambda around: around.bounds == node.bounds and shape(around) == shape(node),
            islice(node.ancestors(), _MAX_WRAPPERS),
        )
        list_id = collection.resource_id if collection and collection.role == "list" else None
        return list_id, sum(wrapper.tappable for wrapper in wrappers)

    @staticmethod
    def said(text: Node) -> str:
        words = own_words(text)
        return words if has_value(text) or text.text in (words, "") else f"{words}\n{text.text}"

    def texts(self, node: Node) -> list[Node]:
        """The words in a subtree that hold still: not a list's content, nor a field's placeholder."""
        if node.is_collection or node.editable or node.role == "webview":
            return [node] if own_words(node) else []
        own_list, owner_of = self._collections[node.index], self.labels.owner_of
        return [
            text
            for text in self.labels.within(node)
            if self._collections[text.index] is own_list
            and not (text in owner_of and owner_of[text].editable)
        ]

    def words(self, node: Node) -> Words:
        if node not in self._words:
            self._words[node] = tuple(map(self.said, self.texts(node)))
        return self._words[node]

    def plain_words(self, node: Node) -> Words:
        """The words in a subtree that are not on a control inside it."""
        owner_of = self.labels.owner_of
        return tuple(
            self.said(text)
            for text in self.texts(node)
            if text is node or (not text.tappable and owner_of.get(text, node).contains(node))
        )

    def row_levels(self, node: Node, lookalikes: list[Node]) -> int:
        """How many levels above `node` its row is: the list item, or else the largest small group."""
        tall = _ROW_SHARE * self.layer.root.bounds.height
        collection = self._collections[node.index]
        in_list = collection is not None and recycles(collection)
        viewport = collection.bounds if collection else None
        row, levels = node, 0
        while (parent := row.parent) and parent is not collection:
            has_more = len(self.words(row)) > len(self.words(node))
            holds_twin = any(parent.contains(other) and not row.contains(other) for other in lookalikes)
            is_page = parent.bounds.height > tall and not (in_list and parent.bounds != viewport)
            is_scrolled_page = not in_list and parent.parent is collection and collection is not None
            if is_page or is_scrolled_page or (holds_twin and (has_more or not in_list)):
                break
            row, levels = parent, levels + 1
        return levels

    def beside(self, row: Node) -> Words:
        """The plain words level with `row`. Compose often lists a row's parts with no node around them."""
        first, last = self.labels.position(row.index), self.labels.position(row.end)
        worded = self.labels.worded
        nearby = worded[max(first - _NEARBY_TEXTS, 0) : first] + worded[last : last + _NEARBY_TEXTS]
        return tuple(
            self.said(text)
            for text in nearby
            if row.parent is not None
            and row.parent.contains(text)
            and (text.parent is row.parent or self.labels.is_plain(text))
            and self._collections[text.index] is self._collections[row.index]
            and text.bounds.is_level_with(row.bounds)
        )

    def caption(self, row: Node) -> list[Node]:
        """The plain texts that lead up to `row`, back to the control before it."""
        caption: list[Node] = []
        if row.parent is None:
            return caption
        nodes = self.layer.nodes
        for index in range(row.index - 1, max(row.parent.index, row.index - 8 * _NEARBY_TEXTS), -1):
            node = nodes[index]
            control = node if node.tappable else self.labels.owner_of.get(node)
            if control and control.editable and not row.editable:
                # What follows a field is its help or its error.
                return []
            if control:
                break
            if node.visible and own_words(node):
                caption.append(node)
        return caption[::-1]

    def heading(self, page: Node) -> Node | None:
        """The first plain text of a page, outside its lists and before its fields."""
        fields = (node for node in self.layer.touch_takers if node.editable and page.contains(node))
        end = next((field.index for field in fields), page.end)
        for text in self.labels.within(page):
            if text.index >= end:
                break
            if self._is_about_the_page(text):
                return text
        return None

    def _is_about_the_page(self, text: Node) -> bool:
        owner = self.labels.owner_of.get(text)
        around = self._collections[text.index]
        in_rows = around is not None and (around.role == "list" or (around.scrollable and recycles(around)))
        on_control = owner is not None and owner.bounds.area <= self.layer.root.bounds.area / 4
        return not (in_rows or on_control or text.tappable or text.is_collection)

    @cached_property
    def message(self) -> list[str]:
        """All that a dialog says, apart from its controls and its lists."""
        return [self.said(text) for text in self.labels.worded if self._is_about_the_page(text)]

    def is_unique(self, words: str) -> bool:
        return self.counts[words] == 1

    def nearest_unique(self, row: Node, direction: int) -> tuple[str, int] | None:
        """The nearest text in the row's list that occurs once, and how many texts away it is."""
        labels = self.labels
        collection = self._collections[row.index] or self.layer.root
        start = labels.position(row.end) if direction > 0 else labels.position(row.index) - 1
        for distance in range(_NEARBY_TEXTS):
            at = start + direction * distance
            if not 0 <= at < len(labels.worded) or not collection.contains(labels.worded[at]):
                break
            if self.is_unique(words := self.said(labels.worded[at])):
                return words, distance
        return None
