"""A node's row in two readings of a window, and the signs that it is one and the same row."""

from .node import Layer, Node
from .quantities import amounts, is_count, is_next_count, without_quantities
from .structure import ancestor, collection_of, ends_list, is_clipped, is_tab, recycles, repeats, shaped_like
from .subjects import section_header
from .surroundings import Surroundings, Words


class Rows:
    """Nodes are `shaped` like the one sought if they are built the same, and `alike` if they say the same."""

    def __init__(self, node: Node, layer: Layer) -> None:
        self.node = node
        self.old, self.new = Surroundings(node.layer), Surroundings(layer)
        setting = self.old.setting(node)
        self.old_shaped = [n for n in shaped_like(node, node.layer) if self.old.setting(n) == setting]
        self.new_shaped = [n for n in shaped_like(node, layer) if self.new.setting(n) == setting]
        own = self.old.words(node)
        self.old_alike = [other for other in self.old_shaped if self.old.words(other) == own]
        self.new_alike = [other for other in self.new_shaped if self.new.words(other) == own]
        self.levels = self.old.row_levels(node, self.old_alike)
        self.row = ancestor(node, self.levels) or node
        self.collection = collection_of(node)
        self.in_list = self.collection is not None and (
            self.collection.scrollable or recycles(self.collection)
        )
        self._row_words: dict[Node, Words] = {}

    def row_of(self, node: Node) -> Node:
        return ancestor(node, self.levels) or node.layer.root

    def row_words(self, side: Surroundings, node: Node) -> Words:
        if node not in self._row_words:
            row = self.row_of(node)
            words = side.words(row)
            self._row_words[node] = words + side.beside(row) if len(words) == len(side.words(node)) else words
        return self._row_words[node]

    def kept_its_neighbour(self, row: Node, sides: tuple[int, ...] = (-1, 1)) -> bool:
        """Whether the nearest unique text on one side of the row is still the nearest on that side."""
        for side in sides:
            was = self.old.nearest_unique(self.row, side)
            if was is not None and was == self.new.nearest_unique(row, side):
                return True
        return False

    def is_edited_in_place(self, match: Node, row: Node) -> bool:
        """A row keeps its title and place while a later row keeps both too: nothing slid in or out."""
        if row.bounds[:2] != self.row.bounds[:2]:
            return False
        if self.old.words(self.node)[:1] != self.new.words(match)[:1] or not self.is_explained(match, row):
            return False
        titles = _titles_around(self.old, self.row)
        if len(set(titles)) > 1 and titles == _titles_around(self.new, row):
            return True
        if self.collection and (not self.collection.scrollable or (ends_list(self.row) and ends_list(row))):
            return len(self.collection.children) == 1 or self.kept_its_neighbour(row)
        return self.kept_its_neighbour(row, sides=(1,))

    def may_be_its_copy(self, match: Node) -> bool:
        """A new row beside it has some of its words. That may be the row itself, copied and then edited."""
        if not self.in_list or self.node.editable:
            return False
        own = set(self.row_words(self.old, self.node))
        then, now = self._neighbours(self.old, self.node), self._neighbours(self.new, match)
        return any(
            was and own & words - was and not all(self.old.counts[text] for text in words)
            for was, words in zip(then, now, strict=True)
        )

    def _neighbours(self, side: Surroundings, node: Node) -> list[set[str]]:
        """The words of the row before and of the row after. One that its list cuts counts as none."""
        kind = node.class_name, node.resource_id, node.depth, side.collection_around(node)
        peers = [
            other
            for other in side.layer.touch_takers
            if (other.class_name, other.resource_id, other.depth, side.collection_around(other)) == kind
        ]
        before, after = [n for n in peers if n.index < node.index], [n for n in peers if n.index > node.index]
        return [
            set(self.row_words(side, near[0])) if near and not is_clipped(self.row_of(near[0])) else set()
            for near in (before[-1:], after)
        ]

    def is_explained(self, match: Node, row: Node) -> bool:
        """A switch changes its row's summary, and a stepper its price. Other new words may be another row."""
        ticks = [[n.checked for n in group.subtree() if n.checkable] for group in (self.row, row)]
        if ticks[0] != ticks[1] and len(ticks[0]) == len(ticks[1]):
            return True
        was, now = self.row_words(self.old, self.node), self.row_words(self.new, match)
        old_words, new_words = (set(map(without_quantities, words)) for words in (was, now))
        if not (old_words <= new_words or new_words <= old_words):
            return False
        is_repriced = list(map(amounts, was)) != list(map(amounts, now)) and len(was) == len(now)
        return not is_repriced or list(filter(is_count, was)) != list(filter(is_count, now))

    def is_in_its_section(self, match: Node, row: Node) -> bool:
        """Under "Monday" and under "Tuesday", equal rows are two things."""
        is_row = self.collection and (self.collection.role == "list" or repeats(self.row) or repeats(row))
        if not is_row or self.node.editable:
            return True
        was, now = section_header(self.old, self.row, self.node), section_header(self.new, row, match)
        if was is None and now is None:
            return True
        if was is not None and now is not None:
            return without_quantities(was) == without_quantities(now)
        # A header that was below the row, or is now, cannot be its own.
        is_below = self.new.counts[was] if was is not None else self.old.counts[now or ""]
        return not is_below and self.kept_its_neighbour(row)

    def by_count(self) -> Node | None:
        """A control that shows how often it was tapped, as a like or a cart does."""
        own = self.old.words(self.node)
        if not self.node.tappable or all(words == without_quantities(words) for words in own):
            return None
        was, now = self._counting_alike(self.old), self._counting_alike(self.new)
        beside = self._words_beside(self.old, self.node)
        if self.in_list or len(was) > 1 or len(now) > 1:
            if not any(self.old.is_unique(words) and self.new.is_unique(words) for words in beside):
                return None
            was = [other for other in was if self._words_beside(self.old, other) == beside]
        now = [other for other in now if self._words_beside(self.new, other) == beside]
        if len(was) != 1 or len(now) != 1 or not (self.in_list or now[0].bounds.overlaps(self.node.bounds)):
            return None
        pairs = [pair for pair in zip(own, self.new.words(now[0]), strict=True) if pair[0] != pair[1]]
        return now[0] if pairs and all(is_next_count(*pair) for pair in pairs) else None

    def by_badge(self) -> Node | None:
        """The one icon or tab of its name, whatever number has come to sit on it."""
        node = self.node
        texts = self.old.texts(node)
        if not node.tappable or self.in_list or not (is_tab(node) or any(text.desc for text in texts)):
            return None

        def name(side: Surroundings, control: Node) -> list[str]:
            words = [words for words in side.words(control) if not is_count(words.removesuffix("+"))]
            return list(map(without_quantities, words)) if is_tab(node) else words

        wanted = node.class_name, node.resource_id, name(self.old, node)
        was, now = (
            [n for n in side.layer.touch_takers if (n.class_name, n.resource_id, name(side, n)) == wanted]
            for side in (self.old, self.new)
        )
        if not wanted[2] or len(was) != 1 or len(now) != 1 or not now[0].bounds.overlaps(node.bounds):
            return None
        match = now[0]
        is_only_change = self._words_beside(self.old, node) == self._words_beside(self.new, match)
        return match if is_only_change and self.old.words(node) != self.new.words(match) else None

    def _counting_alike(self, side: Surroundings) -> list[Node]:
        node = self.node
        wanted = list(map(without_quantities, self.old.words(node)))
        return [
            other
            for other in side.layer.touch_takers
            if (other.class_name, other.resource_id) == (node.class_name, node.resource_id)
            and list(map(without_quantities, side.words(other))) == wanted
        ]

    def _words_beside(self, side: Surroundings, control: Node) -> list[str]:
        return [words for words in self.row_words(side, control) if words not in side.words(control)]


def _titles_around(side: Surroundings, row: Node) -> list[Words]:
    return [side.words(other)[:1] for other in (row.parent.children if row.parent else [])]
