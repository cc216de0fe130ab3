"""What the shape of a tree says about a node: whether it is a row, a tab, or clipped by its list."""

from operator import attrgetter

from .labels import is_on_off
from .node import Layer, Node

_IS_COLLECTION = attrgetter("is_collection")


def shape(node: Node) -> tuple[object, ...]:
    """What stays the same about a node while it is typed into, toggled, moved or clipped."""
    hint = node.hint if node.editable else ""
    return node.class_name, node.resource_id, node.desc, hint, "" if has_value(node) else node.text


def has_value(node: Node) -> bool:
    return node.editable or node.role == "slider" or (node.checkable and is_on_off(node.text))


def ancestor(node: Node, levels: int) -> Node | None:
    found: Node | None = node
    for _ in range(levels):
        found = found.parent if found else None
    return found


def recycles(node: Node) -> bool:
    """Whether its children are rows, which may come, go and be reused for other data."""
    return node.is_collection and (node.role == "list" or len(node.children) > 1 or _is_lazy(node))


def _is_lazy(node: Node) -> bool:
    return node.role == "scrollable" and "ScrollView" not in node.class_name


def is_row(node: Node) -> bool:
    return node.parent is not None and node.parent.is_collection


def collection_of(node: Node) -> Node | None:
    return node.nearest(_IS_COLLECTION)


def shaped_like(node: Node, layer: Layer) -> list[Node]:
    wanted, class_name = shape(node), node.class_name
    return [
        other
        for other in layer.nodes
        if other.class_name == class_name
        and other.visible
        and other.password == node.password
        and shape(other) == wanted
    ]


def outline(group: Node) -> list[Node]:
    """A subtree without the labels inside its fields, which come and go with focus and typing."""
    nodes, field_end = [], 0
    for node in group.subtree():
        if node.tappable or node.index >= field_end:
            nodes.append(node)
        if node.editable:
            field_end = max(field_end, node.end)
    return nodes


def path(node: Node) -> int:
    """Equal for nodes whose ancestors have the same classes and ids."""
    return node.layer.paths[node.index]


def repeats(row: Node) -> bool:
    """Whether a sibling is built like this group, which makes both rows of a list."""

    def build(node: Node) -> tuple[object, ...]:
        return node.class_name, node.resource_id, [child.class_name for child in node.children]

    siblings = row.parent.children if row.parent and len(row.children) > 1 else []
    return any(other is not row and build(other) == build(row) for other in siblings)


def is_tab(node: Node, at_least: int = 3) -> bool:
    """Tabs stay while their pages change: three or more in a row, one of them selected."""
    for tab in (node, node.parent):
        tabs = tab.parent.children if tab and tab.parent else []
        if tab and at_least <= len(tabs) < 10 and all(other.bounds.top == tab.bounds.top for other in tabs):
            return any(inner.selected for other in tabs for inner in other.subtree())
    return False


def ends_list(row: Node) -> bool:
    """Whether it is the last row, with room left after it."""
    collection = collection_of(row)
    is_last = row.parent is not None and row.parent.children[-1] is row
    return (
        is_last
        and collection is not None
        and row.bounds.bottom + row.bounds.height < collection.bounds.bottom
    )


def is_clipped(row: Node) -> bool:
    """Bounds arrive already clipped, so a cut row shows only as a short one at its list's edge."""
    collection = collection_of(row)
    if collection is None or not collection.scrollable or row.parent is None:
        return False
    is_its_own_text = not row.children and bool(row.text or row.desc)
    if is_its_own_text and 2 * row.bounds.width > collection.bounds.width:
        return False
    box, edge = row.bounds, collection.bounds
    peers = [other.bounds for other in row.parent.children[:16] if other.class_name == row.class_name]
    if (box.top <= edge.top) != (box.bottom >= edge.bottom):
        return len(peers) > 1 and box.height < max(peer.height for peer in peers)
    at_one_side = (box.left <= edge.left) != (box.right >= edge.right)
    return at_one_side and box.width < max((peer.width for peer in peers), default=0)
