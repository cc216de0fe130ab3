"""Rows that may have a twin which the screen does not show.

A long list of different rows is evidence that words tell its rows apart. A short one is none.
"""

from collections.abc import Collection, Iterator

from .geometry import Rect, hull
from .node import Layer, Node
from .structure import recycles

# A row's parts. Compose often puts no node around them.
Row = list[Node]

_ROWS_AS_PROOF = 6
# A title and a summary often recur, as "Untitled" and "Draft" do. Three facts seldom all do.
_TEXTS_AS_PROOF = 3
# Shares of the window's height, and of the list's width.
_LIST_SHARE = 0.4
_ROW_SHARE = 0.8


def unproven_rows(layer: Layer, twins: Collection[Node]) -> Iterator[Row]:
    """The rows that say little, in a list that is short or is known to hold `twins`."""
    # A dialog's rows are choices, which stay as long as it does.
    if layer.is_dialog or not layer.nodes:
        return
    least = _LIST_SHARE * layer.root.bounds.height
    with_twins = {twin.parent for twin in twins}
    for holder in layer.nodes:
        if holder.children and holder.bounds.height >= least and holder.visible:
            lines = _lines(holder)
            if holder in with_twins or (len(lines) < _ROWS_AS_PROOF and _is_list(holder, lines)):
                yield from (line for line in lines if _is_row(holder, line) and _says_little(line))


def box_of(row: Row) -> Rect:
    return hull(part.bounds for part in row)


def _lines(holder: Node) -> list[Row]:
    """Its children from the top down, with those that stand side by side together."""
    lines: list[Row] = []
    bottom = holder.bounds.top
    for child in sorted((child for child in holder.children if child.visible), key=lambda c: c.bounds.top):
        if not lines or child.bounds.top >= bottom:
            lines.append([])
        lines[-1].append(child)
        bottom = max(bottom, child.bounds.bottom)
    return lines


def _is_row(holder: Node, line: Row) -> bool:
    """It reaches across the list and takes a tap. A field makes it part of a form."""
    box = box_of(line)
    if box.width < _ROW_SHARE * holder.bounds.width or 2 * box.height >= holder.bounds.height:
        return False
    inner = [node for part in line for node in part.subtree()]
    return any(n.tappable for n in inner) and not any(n.editable or n.is_collection for n in inner)


def _is_list(holder: Node, lines: list[Row]) -> bool:
    """Its rows are built alike, unlike a page's sections. A list that fits may be a plain view in a dump."""
    is_scrolled = holder.scrollable or bool(holder.parent and holder.parent.scrollable)
    whole = lines[1:-1] if is_scrolled and len(lines) > 2 else lines
    if holder.role == "list":
        # Leave out the headers.
        whole = [line for line in whole if any(n.tappable for part in line for n in part.subtree())]
    builds = {tuple((part.class_name, part.resource_id) for part in line) for line in whole}
    if len(builds) != 1 or not all(_is_row(holder, line) for line in whole):
        return False
    if any(map(_is_drawer, (holder, *holder.ancestors()))):
        return False
    if holder.role == "list" or is_scrolled:
        return recycles(holder) or len(lines) > 1
    box, first = holder.bounds, box_of(lines[0])
    # At the top of the window, a lone row is the app's bar.
    is_below_bar = box.top - holder.layer.root.bounds.top > box.width // 8
    return is_below_bar and first.top - box.top < first.height


def _is_drawer(node: Node) -> bool:
    """Its rows are a menu."""
    layout = node.parent
    return layout is not None and layout.is_drawer_layout and node.bounds.width < layout.bounds.width


def _says_little(row: Row) -> bool:
    """Apart from a button's name, which every row has."""
    labels, width = row[0].layer.labels, box_of(row).width
    said = set()
    for text in (text for part in row for text in labels.within(part)):
        control = text if text.tappable else labels.owner_of.get(text)
        if control is None or 3 * control.bounds.width > width or len(labels.within(control)) > 1:
            said.add(text.text or text.desc)
    return len(said) < _TEXTS_AS_PROOF
