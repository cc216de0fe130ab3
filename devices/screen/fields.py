"""Which field takes the text that is meant for an element."""

import re
from itertools import islice

from .hit_testing import is_hittable, receiver
from .node import Node
from .screen import Screen
from .structure import collection_of, shape

_FEWEST_CELLS = 4
_LEVELS_TO_FIELD = 3
_PROMPT = re.compile(
    r"(search|find|type|enter|write|ask|where|what|add (an?|your|comment|note|title|description))\b"
    r"|.*(…|\.\.\.)$",
    re.IGNORECASE,
)
_ID_OF_AN_INPUT = re.compile(r"search|query|url|omnibox|input|field|edit_?text", re.IGNORECASE)
_TOP_SHARE = 0.2


def field_of(node: Node) -> Node | None:
    """The field that `node` is, is inside, wraps, is the caption of, or shows one character of."""
    if field := next((around for around in (node, *node.ancestors()) if around.editable), None):
        return field
    fields = [inner for inner in node.subtree() if inner.editable and inner.visible]
    if not fields and not node.tappable:
        labels = node.layer.labels
        # A web page's field has its caption as its hint.
        fields = [
            n
            for n in node.layer.touch_takers
            if n.editable and (labels.of(n).source is node or (n.source and n.hint == node.text != ""))
        ]
    if not fields and (cell := receiver(node)) and _is_cell(cell):
        around = list(islice(cell.ancestors(), _LEVELS_TO_FIELD))
        near = ([inner for inner in group.subtree() if inner.editable] for group in around)
        fields = [field for field in next(filter(None, near), []) if _lies_behind(field, around[0])]
    return fields[0] if len(fields) == 1 else None


def way_into(screen: Screen, node: Node) -> Node | None:
    """What to touch to type at `node`: its field, a cell that takes that field's taps, or an opener."""
    field = field_of(node)
    if field is None:
        return _opener_of(node)
    if is_hittable(screen, field):
        return field
    # An app draws a code in a row of boxes, over the field that holds it.
    near = (n for n in field.layer.touch_takers if n is receiver(node) or n.bounds.overlaps(field.bounds))
    return next(
        (cell for cell in near if not cell.editable and _is_cell(cell) and field_of(cell) is field), field
    )


def _is_cell(control: Node) -> bool:
    siblings = control.parent.children if control.parent else []
    row = [n for n in siblings if n.tappable and not n.editable and n.bounds.top == control.bounds.top]
    texts = (text for cell in row for text in cell.layer.labels.within(cell))
    return len(row) >= _FEWEST_CELLS and all(len(text.text) < 2 for text in texts)


def _lies_behind(field: Node, cells: Node) -> bool:
    return field.bounds.overlaps(cells.bounds) or (field.focused and field.bounds.thickness < 2)


def _opener_of(node: Node) -> Node | None:
    """The control at `node`, if it is made to look like a field, as a search bar is.

    Typing taps it, so "Pay" or a switch must not pass for one.
    """
    control = receiver(node)
    if control is None or control.is_collection or control.role in ("slider", "webview"):
        return None
    parts = control.subtree()
    if any(part.checkable or part.editable for part in parts):
        return None
    texts = control.layer.labels.within(control)
    if any(_PROMPT.match(words) for text in texts for words in (text.text, text.desc)):
        return control
    if any(part.class_name.endswith("Button") for part in parts if part.bounds == control.bounds):
        return None
    if any(_ID_OF_AN_INPUT.search(part.short_id) for part in parts):
        return control
    # A search bar that shows the last query, at the top of its page. A list's rows and a menu's are as wide.
    box, page = control.bounds, control.layer.root.bounds
    is_bar = 2 * box.width > page.width and box.bottom - page.top < _TOP_SHARE * page.height
    return control if is_bar and texts and not (collection_of(control) or control.layer.is_dialog) else None


def opened_field(before: Screen, tapped: Node, after: Screen) -> Node | None:
    """The field that has the focus because `tapped` opened it, and not by chance."""
    field = after.focused_field
    # Text that was meant for a search bar must not go into a sign-in page.
    if field is None or after.unreliable or (field.password and not tapped.password):
        return None
    if after.package != before.package and tapped.editable:
        return None
    if after.activity != before.activity:
        return field
    # A field that only looks tapped may leave the focus where it was, or pass it to its neighbour.
    rivals = before.nodes if tapped.editable else filter(None, [before.focused_field])
    is_old = any(n.editable and n is not tapped and shape(n) == shape(field) for n in rivals)
    return None if is_old else field
