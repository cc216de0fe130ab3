"""The rules by which a node is recognised in a later reading of its window."""

from typing import NamedTuple

from .node import Node
from .pages import TEXT_CHANGED, has_other_content, page_change
from .quantities import without_quantities, without_times
from .rows import Rows
from .structure import (
    ancestor,
    is_clipped,
    outline,
    path,
    recycles,
    repeats,
    shape,
)
from .surroundings import Surroundings


class Sighting(NamedTuple):
    """Without a `node`, `gone` tells an element that has left from one that may be among lookalikes.

    A `successor` has the element's unique id but other words: fit to be read in its stead, not to be tapped.
    """

    node: Node | None
    gone: bool = False
    why: str = ""
    successor: Node | None = None


GONE = Sighting(None, True, "it is no longer on the screen")
AMONG_TWINS = Sighting(None, False, "it can no longer be told from others like it")


def _elsewhere(change: str = TEXT_CHANGED) -> Sighting:
    return Sighting(None, False, f"{change}, so it may now mean something else")


class Search(Rows):
    """The search for one node in one window. Each rule accepts only what a single candidate satisfies."""

    def run(self) -> Sighting:
        rules = (
            self._by_row,
            self._by_position,
            self._by_caption,
            self._by_partial_row,
            self.by_count,
            self.by_badge,
        )
        found = next(filter(None, (rule() for rule in rules)), None)
        if found is None or self._may_be_another_field(found):
            return self._missing()
        row = self.row_of(found)
        if change := page_change(self.node, (self.old, self.row), (self.new, row)):
            return _elsewhere(change)
        if has_other_content(self.node, self.old, found, self.new):
            return _elsewhere("what it holds has changed")
        if not self.is_in_its_section(found, row):
            return _elsewhere("it is in another section")
        return AMONG_TWINS if self.may_be_its_copy(found) else Sighting(found)

    def has_identical_row(self) -> bool:
        if self.node.is_collection or not self.in_list:
            return False
        wanted = self.row_words(self.old, self.node)
        twins = sum(self.row_words(self.old, other) == wanted for other in self.old_alike)
        return twins > 1 and not self._by_caption()

    def _may_be_another_field(self, match: Node) -> bool:
        """A placeholder that came or went is no surprise only if typing or clearing explains it."""
        node = self.node
        was, now = self._inner_label(self.old, node), self._inner_label(self.new, match)
        if not node.editable or node.resource_id or node.hint or match.focused or was == now:
            return False
        if now:
            return bool(node.value)
        return bool(match.value) and any(
            other.value == match.value for other in self.old_shaped if other is not node
        )

    def _by_row(self) -> Node | None:
        """The only node with these words in a row with those words, then and now."""
        wanted = self.row_words(self.old, self.node)
        twins = [other for other in self.old_alike if self.row_words(self.old, other) == wanted]
        found = [other for other in self.new_alike if self.row_words(self.new, other) == wanted]
        if len(twins) > 1 and not self.in_list:
            home = path(self.node)
            twins, found = ([n for n in nodes if path(n) == home] for nodes in (twins, found))
        if len(twins) != 1 or len(found) != 1:
            return None
        match, row = found[0], self.row_of(found[0])
        if is_clipped(self.row) or is_clipped(row):
            return match if self.kept_its_neighbour(row) else None
        stands_alone = len(wanted) == len(self.old.words(self.node))
        return None if stands_alone and self._has_other_caption(match) else match

    def _has_other_caption(self, match: Node) -> bool:
        """A button with nothing beside it belongs to the text above it, and so does a nameless field."""
        if self.node.editable and self._inner_label(self.old, self.node):
            label = self._inner_label(self.new, match)
            return bool(label) and label != self._inner_label(self.old, self.node)
        is_named_field = self.node.editable and bool(self.node.hint or self.node.resource_id)
        is_nameless = not self.old.words(self.node) and not self.node.resource_id and not self.node.hint
        if self.node.is_collection or not (is_nameless or (self.in_list and not is_named_field)):
            return False
        row = self.row_of(match)
        was, now = self.old.caption(self.row), self.new.caption(row)
        if not was or not now:
            return is_nameless and self.in_list and not self.kept_its_neighbour(row)
        said = {without_quantities(self.new.said(text)) for text in now}
        return not all(without_quantities(self.old.said(text)) in said for text in was[-2:])

    @staticmethod
    def _inner_label(side: Surroundings, field: Node) -> str:
        texts = side.labels.texts_of.get(field)
        return side.said(texts[0]) if texts else ""

    def _by_position(self) -> Node | None:
        """Among identical rows only the place is left, and it counts only if none of them has stirred."""
        group = self.collection
        if group is None or not self.in_list:
            group = next((a for a in self.node.ancestors() if all(map(a.contains, self.old_alike))), None)
        if group is None:
            return None
        was = outline(group)
        if self.node not in was:
            return None
        in_place = (other for other in self.new_alike if other.bounds == self.node.bounds)
        for new_group in dict.fromkeys(ancestor(other, self.node.depth - group.depth) for other in in_place):
            if not new_group or len(now := outline(new_group)) != len(was):
                continue
            match = now[was.index(self.node)]
            is_whole = group is self.collection or all(map(new_group.contains, self.new_alike))
            pairs = zip(was, now, strict=True)
            if is_whole and all(self._is_unmoved(group, *pair) for pair in pairs) and match in self.new_alike:
                return None if self._may_have_shifted_unseen(match) else match
        return None

    def _may_have_shifted_unseen(self, match: Node) -> bool:
        """Of a deleted row among identical ones, the only sign may be "11 items" or an Undo elsewhere."""
        if self.node.editable or self.node.checked != match.checked or not self.has_identical_row():
            return False
        was, now = ([without_times(s.said(text)) for text in s.labels.worded] for s in (self.old, self.new))
        return was != now

    def _is_unmoved(self, group: Node, was: Node, now: Node) -> bool:
        if shape(was) != shape(now):
            return False
        if (was.bounds, was.place, was.scrollable) != (now.bounds, now.place, now.scrollable):
            return False
        labels = (
            {self._inner_label(self.old, was), self._inner_label(self.new, now)} if was.editable else set()
        )
        # Rows may differ in nothing but a tick or a value, which then shows that they moved.
        if was is not self.node and (group.scrollable or was.checkable):
            return (was.checked, was.text) == (now.checked, now.text) and len(labels) < 2
        return len(labels - {""}) < 2

    def _by_caption(self) -> Node | None:
        """One of several equal fields or buttons, each under or around a text of its own."""
        if len(self.row_words(self.old, self.node)) > len(self.old.words(self.node)):
            return None
        for describe in (self._inner_label, self._caption_words, self._field_caption):
            if wanted := describe(self.old, self.node):
                twins = [other for other in self.old_alike if describe(self.old, other) == wanted]
                found = [other for other in self.new_alike if describe(self.new, other) == wanted]
                if len(twins) == len(found) == 1 and self._caption_is_whole(found[0]):
                    return found[0]
        return None

    def _caption_words(self, side: Surroundings, node: Node) -> str:
        # Identical rows under one header are not named by it: another may have taken the first place.
        if self.collection and self.collection.role == "list" and not node.editable:
            return ""
        return "\n".join(map(side.said, side.caption(self.row_of(node))))

    def _field_caption(self, side: Surroundings, node: Node) -> str:
        """Only the last text before a field: those before it may be the previous field's error."""
        caption = side.caption(self.row_of(node)) if node.editable else []
        return side.said(caption[-1]) if caption else ""

    def _caption_is_whole(self, match: Node) -> bool:
        if self.node.editable or not self.in_list:
            return True
        caption = [self.old.said(text) for text in self.old.caption(self.row)]
        is_unique = any(self.old.is_unique(words) and self.new.is_unique(words) for words in caption)
        return is_unique and not self.new.beside(self.row_of(match))

    def _by_partial_row(self) -> Node | None:
        """The same row with some of its words clipped away, added or edited."""
        old_words = self.row_words(self.old, self.node)
        if not self.in_list or (self.collection and not recycles(self.collection) and self._is_singular()):
            return self._in_changed_group()
        own = self.old.words(self.node)
        found = []
        for other in self.new_shaped if len(own) > 1 or self.node is self.row else self.new_alike:
            row, new_words = self.row_of(other), self.row_words(self.new, other)
            shared = [
                w for w in old_words if w in new_words and self.old.is_unique(w) and self.new.is_unique(w)
            ]
            if not shared:
                continue
            if is_clipped(self.row) or is_clipped(row):
                whole, part = (new_words, old_words) if is_clipped(self.row) else (old_words, new_words)
                if set(part) <= set(whole) and self.kept_its_neighbour(row):
                    found.append(other)
            elif shared[0] == old_words[0] == new_words[0] and self.is_edited_in_place(other, row):
                found.append(other)
        return found[0] if len(found) == 1 else None

    def _is_singular(self) -> bool:
        return len(self.old_alike) == 1 and len(self.new_alike) == 1 and not repeats(self.row)

    def _in_changed_group(self) -> Node | None:
        """Outside lists, a control stays itself while its group's title does."""
        if self._is_singular():
            return self.new_alike[0] if self._group_is_compatible(self.new_alike[0]) else None
        title = self.row_words(self.old, self.node)[:1]
        if not title or not (self.old.is_unique(title[0]) and self.new.is_unique(title[0])):
            return None
        if len(self.old_shaped) != len(self.new_shaped):
            return None
        is_row = self.node is self.row and repeats(self.row)
        found = [
            other
            for other in (self.new_shaped if is_row else self.new_alike)
            if other.bounds == self.node.bounds and self.row_words(self.new, other)[:1] == title
        ]
        return found[0] if len(found) == 1 and self.is_explained(found[0], self.row_of(found[0])) else None

    def _group_is_compatible(self, match: Node) -> bool:
        """Texts may come or go around it, as error messages do, but none may give way to another."""
        node = self.node
        was, now = self._plain(self.old, node), self._plain(self.new, match)
        if path(node) != path(match) or self._has_other_caption(match):
            return False
        if not node.editable and (is_clipped(self.row) or is_clipped(self.row_of(match))):
            return False
        nothing_replaced = set(was) <= set(now) or set(now) <= set(was)
        if was and was[:1] == now[:1]:
            return nothing_replaced or node.editable or node.checked != match.checked
        is_named = bool(self.old.words(node) or node.resource_id or node.hint)
        same_column = node.bounds[::2] == match.bounds[::2]
        return nothing_replaced and is_named and (same_column or not node.tappable)

    def _plain(self, side: Surroundings, node: Node) -> list[str]:
        row = self.row_of(node)
        own = side.words(node)
        words = [text for text in side.plain_words(row) if text not in own] or side.beside(row)
        return [without_quantities(text) for text in words]

    def _missing(self) -> Sighting:
        """Gone, unless something on the screen could still be it."""
        if not self.in_list and self.node.resource_id:
            same_id = [
                [n for n in side.layer.nodes if n.visible and n.resource_id == self.node.resource_id]
                for side in (self.old, self.new)
            ]
            if len(same_id[0]) == len(same_id[1]) == 1 and not self.new_alike:
                return Sighting(None, False, f"{same_id[1][0].describe()} has taken its place", same_id[1][0])
        if not self.new_shaped or self._row_has_left():
            return GONE
        title = self.old.words(self.node)[:1]
        if not any(self.new.words(other)[:1] == title for other in self.new_shaped):
            return GONE
        return AMONG_TWINS if len(self.old_alike) > 1 or len(self.new_alike) > 1 else _elsewhere()

    def _row_has_left(self) -> bool:
        if self._is_singular() and not (self.collection and recycles(self.collection)):
            return False
        words = self.row_words(self.old, self.node)
        own = self.old.words(self.node)
        title = next((text for text in words if text not in own), own[0] if own else None)
        if title is None:
            return False
        if not self.new.counts[title]:
            return True
        if self.old.is_unique(title):
            return False
        # Rows that share a title: the word that marked this one is gone, and no new word has replaced it.
        lost_its_mark = any(self.old.is_unique(text) and not self.new.counts[text] for text in words)
        in_place = (other for other in self.new_shaped if other.bounds[:2] == self.node.bounds[:2])
        return lost_its_mark and all(
            self.old.counts[text] for other in in_place for text in self.row_words(self.new, other)
        )
