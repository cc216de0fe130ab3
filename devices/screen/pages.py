"""Whether an element is still on the page that it was on.

The next dialog's OK is another button, and so is Delete on another contact's page.
"""

from .layers import Kind
from .node import Node
from .structure import collection_of, is_tab, repeats
from .surroundings import Surroundings, without_quantities


def is_same_page(node: Node, then: tuple[Surroundings, Node], now: tuple[Surroundings, Node]) -> bool:
    """`then` and `now` each give a window and the row that holds the element there."""
    (old, old_row), (new, new_row) = then, now
    if node.layer.kind is not Kind.CONTENT or is_tab(node):
        return True
    if node.layer.is_dialog and not _is_same_dialog(old, new):
        return False
    pages = [(old.layer.root, new.layer.root)]
    if old_row.parent and new_row.parent and not node.editable and not repeats(old_row):
        pages.append((old_row.parent, new_row.parent))
    return not any(_is_retitled(old, old_page, new, new_page) for old_page, new_page in pages)


def _is_same_dialog(old: Surroundings, new: Surroundings) -> bool:
    was, now = old.message, new.message
    if any(node.editable for node in old.layer.touch_takers):
        return was[:1] == now[:1] or not was
    # A menu has no message: only its place tells which row it was opened for.
    return was == now and (bool(was) or old.layer.root.bounds == new.layer.root.bounds)


def _is_retitled(old: Surroundings, old_page: Node, new: Surroundings, new_page: Node) -> bool:
    was, now = old.heading(old_page), new.heading(new_page)
    if was is None or now is None:
        return False
    old_title, new_title = old.said(was), new.said(now)
    if without_quantities(old_title) == without_quantities(new_title):
        return False
    if new.counts[old_title] or old.counts[new_title]:
        return False
    scroller = collection_of(was)
    return not (scroller and scroller.scrollable) or was.bounds.top == now.bounds.top
