"""What a page, a sheet or a section of a list is about: the words that say what its controls act on."""

import re
from collections import Counter

from .node import Node
from .structure import is_tab, recycles
from .surroundings import Surroundings

# Ids by which an app says that a text reports on the page, and does not name what is on it.
_PASSING = re.compile(r"error|status|helper|snackbar|toast|progress|count|timer|ticker|clock", re.IGNORECASE)
_MESSAGES_AFTER_FIELD = 2
_TEXTS_IN_ROW = 3
_MAX_ROWS_TO_HEADER = 64


def subject_of(side: Surroundings) -> list[Node]:
    """A window's plain texts, without list rows, carousels, and messages that come and go."""
    window = side.layer.root.bounds
    builds = Counter(_build(side, text) for text in side.labels.worded)
    messages = _field_messages(side) | _switch_summaries(side)
    subject = []
    for text in side.labels.worded:
        passes = text in messages or _PASSING.search(text.short_id.lower().replace("account", ""))
        if passes or text.is_collection or _labels_a_control(side, text):
            continue
        around = side.collection_around(text)
        if around and recycles(around):
            # A detail page is often a list whose rows are each of their own kind.
            is_cut = text.bounds.top <= around.bounds.top or text.bounds.bottom >= around.bounds.bottom
            is_carousel = around.scrollable and 3 * around.bounds.area < window.area
            if is_carousel or builds[_build(side, text)] > 1 or (is_cut and text.text):
                continue
        subject.append(text)
    return subject


def _build(side: Surroundings, text: Node) -> tuple[object, ...]:
    return side.collection_around(text), text.class_name, text.resource_id, text.depth, text.bounds.height


def _labels_a_control(side: Surroundings, text: Node) -> bool:
    """A toolbar, a card or a photo may take taps too, but its words are the page's."""
    control = text if text.tappable else side.labels.owner_of.get(text)
    if control is None or control.editable:
        return control is not None
    if 4 * control.bounds.area > side.layer.root.bounds.area:
        return False
    inner = (node for node in control.subtree()[1:] if node.tappable and not node.checkable)
    return side.collection_around(control) is not None or next(inner, None) is None


def _field_messages(side: Surroundings) -> set[Node]:
    """The help, the error or the count under each field, and its caption."""
    labels, messages = side.labels, set[Node]()
    for field in side.layer.touch_takers:
        if field.editable:
            messages.update(filter(None, [labels.of(field).source]))
            after = labels.position(field.end)
            nearby = labels.worded[max(after - 1, 0) : after + _MESSAGES_AFTER_FIELD]
            messages |= {
                text
                for text in nearby
                if text.bounds.bottom > field.bounds.top
                and text.bounds.gap_to(field.bounds) < field.bounds.height
            }
    return messages


def _switch_summaries(side: Surroundings) -> set[Node]:
    """The texts beside a column of switches, which change as those are set."""
    switches = [node for node in side.layer.touch_takers if node.checkable]
    columns = Counter(switch.bounds.left for switch in switches)
    labels, summaries = side.labels, set()
    for switch in switches:
        if columns[switch.bounds.left] > 1:
            at, box = labels.position(switch.index), switch.bounds
            nearby = labels.worded[max(at - _TEXTS_IN_ROW, 0) : at + _TEXTS_IN_ROW]
            summaries |= {
                text for text in nearby if text.bounds.top < box.bottom and box.top < text.bounds.bottom
            }
    return summaries


def overlay_message(side: Surroundings, row: Node) -> list[str]:
    """What a dialog or a sheet says that is drawn in the page's own window, over a scrim."""
    layer = side.layer
    order = layer.paint_order
    scrims = [
        node
        for node in layer.touch_takers
        if node.tappable and 2 * node.bounds.area > layer.root.bounds.area and not node.is_collection
    ]
    front = max((order[scrim.index] for scrim in scrims if order[scrim.index] < order[row.index]), default=0)
    if not any(order[text.index] < front for text in side.labels.worded):
        return []
    return [side.said(text) for text in subject_of(side) if order[text.index] > front]


def chosen_tab(side: Surroundings, row: Node) -> str | None:
    """The selected tab of a strip across the top or the bottom of the window, if `row` is on its page."""
    window = side.layer.root.bounds
    for tab in side.layer.nodes:
        if not (tab.selected and tab.visible and tab.parent) or not is_tab(tab, at_least=2):
            continue
        first, last = tab.parent.children[0].bounds, tab.parent.children[-1].bounds
        spans = 10 * (max(first.right, last.right) - min(first.left, last.left)) >= 9 * window.width
        heads = row.bounds.top >= tab.bounds.bottom and 5 * (tab.bounds.top - window.top) < window.height
        ends = row.bounds.bottom <= tab.bounds.top and 8 * (window.bottom - tab.bounds.bottom) < window.height
        if spans and (heads or ends) and (words := side.words(tab)):
            return words[0]
    return None


def section_header(side: Surroundings, row: Node, control: Node) -> str | None:
    """The title of the nearest item above `row` in its list that is no row like it."""
    collection = side.collection_around(row)
    item = row
    while collection and item is not collection and (parent := item.parent):
        at = parent.children.index(item)
        earlier = parent.children[max(at - _MAX_ROWS_TO_HEADER, 0) : at]
        controls = [other.bounds for other in (*earlier, item) if other.tappable]
        for other in reversed(earlier):
            stands_alone = other.bounds.bottom <= item.bounds.top and not any(
                box != other.bounds and box.top < other.bounds.bottom and other.bounds.top < box.bottom
                for box in controls
            )
            if stands_alone and _is_header(side, other, item, control, collection):
                return side.words(other)[0]
        item = parent
    return None


def _is_header(side: Surroundings, other: Node, item: Node, control: Node, collection: Node) -> bool:
    def kind(node: Node) -> tuple[str, str]:
        return node.class_name, node.resource_id

    texts, own_texts = side.texts(other), side.texts(item)
    if not texts or any(node.tappable and kind(node) == kind(control) for node in other.subtree()):
        return False
    is_built_alike = kind(other) == kind(item) and any(kind(texts[0]) == kind(text) for text in own_texts)
    # A row that the list's edge has cut may have lost its control.
    return not (is_built_alike and collection.scrollable and other.bounds.top <= collection.bounds.top)
