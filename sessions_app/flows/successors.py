"""The one element that has clearly taken the place of another. Being the nearest is never enough."""

import re
from collections import Counter
from typing import NamedTuple

from devices.screen import Node, Screen, Selector, find_all, receiver
from devices.screen.wording import fold

# Of what else the window showed, this much must be left for it to be the same page.
_SAME_PAGE = 0.6
# An element that has only its place to show for it needs more.
_SAME_LAYOUT = 0.9
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+|[+−$€£¥%<>]|(?<!\w)-(?=\d)")
_FILLERS = ("btn", "button", "field", "input")
_ATTRIBUTES = {"text": "shown_text", "desc": "desc", "label": "label", "id": "resource_id"}

_Name = tuple[str, str]


class Successor(NamedTuple):
    node: Node
    why: str


def successor(selector: Selector, screen: Screen, earlier: Screen | None) -> Successor | None:
    """For a selector that matches nothing, or several. `earlier` is a screen on which it worked."""
    found = find_all(earlier, selector) if earlier else []
    if not earlier or len(found) != 1:
        return _respelt(selector, screen)
    was = _control_of(found[0])
    if (screen.package, screen.activity) != (earlier.package, earlier.activity):
        return None
    known, now = _elements(earlier), _elements(screen)
    around = (node for node in known if node.layer is was.layer and not was.contains(node))
    others, left = (
        Counter(filter(None, (n.label or n.resource_id for n in nodes))) for nodes in (around, now)
    )
    share_left = (others & left).total() / others.total() if others else 1
    if share_left < _SAME_PAGE:
        return None
    if matches := find_all(screen, selector):
        same = [node for node in map(_control_of, matches) if _name(node) == _name(was)]
        is_clear = len(same) == 1 and all(_name(was))
        return Successor(same[0], "it is the one that matched in the last pass") if is_clear else None
    # What was there before has only moved, as a row does when the one above it is gone.
    names = set(map(_name, known))
    new = [node for node in now if _name(node) not in names and _acts_like(node, was)]
    for kept, candidates in _by_what_is_kept(was, known, now, share_left):
        if candidates:
            why = f"it has the {kept} of {was.describe()}, which matched in the last pass"
            return Successor(candidates[0], why) if len(candidates) == 1 and candidates[0] in new else None
    return None


def _by_what_is_kept(
    was: Node, known: list[Node], now: list[Node], share_left: float
) -> list[tuple[str, list[Node]]]:
    """The surest sign first."""
    alike = [node for node in now if _acts_like(node, was)]
    peers = [node for node in known if node is not was and _acts_like(node, was)]
    signs = []
    if (words := _spelling(was.label)) and all(_spelling(peer.label) != words for peer in peers):
        signs.append(("words", [node for node in alike if _spelling(node.label) == words]))
    # A row's id and place stay when it shows another item.
    if _is_row(was):
        return signs
    alike = [node for node in alike if not _is_row(node) and not _is_another_state(node, was)]
    # Words that the page had already are no new name.
    old_words = {text.label for text in was.layer.labels.worded}
    alike = [node for node in alike if node.label not in old_words]
    if was.resource_id and all(peer.resource_id != was.resource_id for peer in peers):
        signs.append(("id", [node for node in alike if node.resource_id == was.resource_id]))
    if not was.resource_id and was.label and share_left >= _SAME_LAYOUT:
        signs.append(("place", [n for n in alike if n.label and not n.resource_id and _is_at(n, was)]))
    return signs


def _respelt(selector: Selector, screen: Screen) -> Successor | None:
    """With no earlier screen, only the same words will do, as in "Log in" and "LOGIN"."""
    if len(selector.terms) != 1 or find_all(screen, selector) or find_all(screen, selector, hidden=True):
        return None
    [term] = selector.terms
    key = term.key.rstrip("=~")
    if key not in _ATTRIBUTES or not (words := _spelling(term.value, is_id=key == "id")):
        return None
    found = {
        _control_of(node)
        for layer in screen.content
        for node in layer.nodes
        if node.visible and _spelling(getattr(node, _ATTRIBUTES[key]), is_id=key == "id") == words
    }
    controls = [node for node in found if node.tappable or node.editable]
    return Successor(controls[0], f"its {key} is only written differently") if len(controls) == 1 else None


def _elements(screen: Screen) -> list[Node]:
    """The controls, and the words that stand by themselves."""
    return [
        node
        for layer in screen.content
        for node in layer.nodes
        if node.visible and not node.is_collection and _control_of(node) is node
        if node.tappable or node.editable or node.label
    ]


def _control_of(node: Node) -> Node:
    owner = node.layer.labels.owner_of.get(node)
    taker = None if node.label or node.tappable else receiver(node)
    return owner or (taker if taker and taker.bounds == node.bounds else node)


def _name(node: Node) -> _Name:
    return node.resource_id, node.label


def _acts_like(node: Node, was: Node) -> bool:
    return (node.kind, node.tappable, node.password) == (was.kind, was.tappable, was.password)


def _is_row(node: Node) -> bool:
    """Lists that a framework draws itself often show only as repeated shapes."""
    if any(around.role == "list" for around in node.ancestors()):
        return True
    for part in (node, *node.ancestors()):
        siblings = part.parent.children if part.parent else ()
        if sum(_shape(sibling) == _shape(part) for sibling in siblings) >= 3:
            return True
    return False


def _is_another_state(node: Node, was: Node) -> bool:
    """An icon describes its state or its item: "Open menu" is not renamed when it reads "Close menu"."""
    new, old = (set(re.findall(r"[^\W\d]+", each.label.casefold())) for each in (node, was))
    is_icon = bool(was.desc) and not was.text
    return (node.checked, node.selected) != (was.checked, was.selected) or (
        is_icon and new != old and bool(new & old)
    )


def _shape(node: Node) -> tuple[str, str, int, int]:
    return node.class_name, node.resource_id, node.bounds.left, node.bounds.height


def _is_at(node: Node, was: Node) -> bool:
    """Other words may make it wider or narrower."""
    new, old = node.bounds, was.bounds
    shared = min(new.right, old.right) - max(new.left, old.left)
    return (new.top, new.bottom) == (old.top, old.bottom) and 2 * shared > max(new.width, old.width)


def _spelling(text: str, *, is_id: bool = False) -> tuple[str, ...]:
    """Without case, spacing and punctuation. Numbers stay apart, since 1.5 is not 15."""
    words = [word.casefold() for word in _WORDS.findall(fold(text.rpartition(":id/")[2] if is_id else text))]
    letters = "".join(word for word in words if not (is_id and word in _FILLERS))
    return (letters, *filter(str.isdigit, words)) if letters else ()
