"""What the text form of a snapshot leaves out. Each element keeps its ref, in JSON and as a target."""

import re

from .elements import Element
from .labels import TAKES_CAPTION, own_words
from .node import Layer, Node
from .screen import Screen
from .visibility import State, Visibility, tree_visibility, without
from .wording import SHOWN_CHARS, tidy

# A sign, a currency or the point in a number belongs to its word: "-1.50" is not "1.50".
_BETWEEN_WORDS = re.compile(r"[\s•·|]+|[.,:;!](?=\s|$)")
_TEST_TAG = re.compile(r"[A-Za-z\d]+(?:_[A-Za-z\d]+)+")
# A shorter text, such as the "4" of a badge, is often in a description by chance.
_MIN_WORD = 3
_MIN_PHRASE = 12
_MAX_INSIDE = 64
_MAX_SEPARATOR = 8


def is_hidden(element: Element, found: Visibility) -> bool:
    """Whether there is nothing of it to see or to touch. What a scrim or the keyboard dims may still show."""
    node = element.node
    if found.reachable or (node.editable and node.focused):
        return False
    if found.seen is False:
        # A progress bar is thin by design.
        is_thin_bar = found.state is State.OFF_SCREEN and node.is_progress_bar
        return not is_thin_bar and not any(_may_show(element.screen, text) for text in element.texts)
    is_blank = not (node.text or node.desc or element.texts) and node.kind in ("button", "list", "scrollable")
    return is_blank and found.state is not State.DOUBTFUL and not isinstance(found.cover, Layer)


def is_idle_wrapper(node: Node, found: Visibility) -> bool:
    """Whether a view with no words of its own takes no touch either, but leaves all to those inside it."""
    if node.scrollable or not node.children:
        return False
    if node.role == "webview":
        return any(inner.role == "webview" for inner in _inside(node))
    controls = [inner.bounds for inner in _inside(node) if inner.tappable]
    return 2 * sum(box.area for box in controls) > found.area.area and not without([found.area], controls)


def only_sums_up(screen: Screen, group: Node) -> bool:
    """Whether a group's description has no word that the lines inside it lack."""
    inner = [text for text in _inside(group) if own_words(text)]
    return _are_among(group.desc, list(map(own_words, inner))) and all(_may_show(screen, t) for t in inner)


def has_test_tag(group: Node) -> bool:
    """Flutter has no texts but descriptions, so there "ada_king" is a name that a person reads."""
    return bool(_TEST_TAG.fullmatch(group.desc)) and any(inner.text for inner in _inside(group))


def strung_texts(card: Node) -> list[Node]:
    """The plain texts with which a card's description begins, one after another."""
    rest, strung = tidy(card.desc)[:SHOWN_CHARS], []
    for inner in _inside(card):
        if inner.desc or not (words := tidy(inner.text)):
            continue
        at = rest.find(words, 0, len(words) + _MAX_SEPARATOR)
        if at < 0 or inner.tappable or any(map(str.isalnum, rest[:at] + rest[at + len(words) :][:1])):
            break
        rest = rest[at + len(words) :]
        strung.append(inner)
    return strung


def is_echo(text: Node, neighbour: Node) -> bool:
    """Whether a plain text that the next or the previous line also has is about the same thing there."""
    if text.contains(neighbour) or (neighbour.contains(text) and not neighbour.is_collection):
        return True
    is_near = text.bounds.gap_to(neighbour.bounds) <= neighbour.bounds.height
    return neighbour.role in TAKES_CAPTION and (is_near or text.bounds.is_level_with(neighbour.bounds))


def said_once(said: dict[str, bool]) -> list[str]:
    """Those of a control's strings that add something. Each maps to whether it is drawn, and not only spoken.

    Of a description and a text with the same words, the text stays.
    """
    kept = list(said)
    for string in reversed(said):
        if not said[string] and _are_among(string, [other for other in kept if other is not string]):
            kept.remove(string)
    parts = {
        part
        for part in kept
        for whole in kept
        if part in whole and part is not whole and _is_part(part, whole, said[whole])
    }
    return [string for string in kept if string not in parts]


def _is_part(part: str, whole: str, is_drawn: bool) -> bool:
    if not _MIN_WORD <= len(part) < len(whole) or part not in whole[:SHOWN_CHARS]:
        return False
    # By whole words: "Invoice 2041" is no part of "Invoice 20417".
    return (len(part) >= _MIN_PHRASE or not is_drawn) and _words(part) <= _words(whole)


def _are_among(description: str, others: list[str]) -> bool:
    words = _words(description)
    return bool(words) and words <= _words(" ".join([other[:SHOWN_CHARS] for other in others]))


def _words(text: str) -> set[str]:
    return set(_BETWEEN_WORDS.split(text.casefold())) - {""}


def _inside(node: Node) -> list[Node]:
    """Only the first few, so that deep nesting costs no more than linear time."""
    first = node.layer.nodes[node.index + 1 : min(node.end, node.index + _MAX_INSIDE)]
    return [inner for inner in first if inner.visible]


def _may_show(screen: Screen, node: Node) -> bool:
    return tree_visibility(screen, node).seen is not False
