"""Questions with three answers: is it on the screen, and did the text arrive?"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .additions import PICTURE
from .identity import sight_ref
from .listing import Listing
from .matching import find_all
from .node import Node
from .obstacles import Obstacle, hiding, hiding_element, obstacles_on
from .painted import CANVAS, ONLY_PRESENCE, is_canvas
from .resolving import candidate_line, describe_candidates, emoji_caveat, origin_of
from .screen import Screen
from .selectors import Point, Ref, Selector, Target
from .suggestions import nearest
from .visibility import visibility
from .wording import as_dumped

OPAQUE_WEBVIEW = "a WebView on the screen does not expose its content"
_MAY_MEAN_EMOJI = re.compile(r"\\[pPuUxN]|[\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Presence:
    """`found` is None when the screen cannot show either way; `reason` says why, or what hides a match."""

    found: bool | None
    reason: str | None = None
    nodes: list[Node] = field(default_factory=list)
    _find_nearest: Callable[[], list[str]] = field(default=list, repr=False, compare=False)
    # Set when this is why it cannot be told.
    obstacle: Obstacle | None = None

    @property
    def count(self) -> int:
        return len(self.nodes)

    @property
    def nearest(self) -> list[str]:
        """Lines on what a miss may have meant. Worked out when asked for, since a wait misses often."""
        return self._find_nearest()


def presence(
    screen: Screen, target: Target | Selector, origins: Mapping[int, Listing], earlier: Iterable[Screen] = ()
) -> Presence:
    """Present if any alternative is, absent only if all are. An unknown ref raises NOT_FOUND.

    `earlier` screens, the latest first, say whether it was last seen where an obstacle now stands.
    """
    if screen.unreliable:
        return Presence(None, screen.unreliable.why)
    answers = []
    for alternative in Target.of(target).alternatives:
        if isinstance(alternative, Ref):
            answer = _ref_presence(screen, alternative, origins)
        elif isinstance(alternative, Point):
            answer = Presence(None, "a point is not an element; name one by a ref or a selector")
        else:
            answer = _selector_presence(screen, alternative, earlier)
        if answer.found:
            return answer
        answers.append(answer)
    return next((answer for answer in answers if answer.found is None), answers[0])


def _ref_presence(screen: Screen, ref: Ref, origins: Mapping[int, Listing]) -> Presence:
    origin, was = origin_of(ref, origins)
    node, gone, why, _ = sight_ref(origin, was, screen)
    if node:
        answer = _presence_of(screen, [node])
        return Presence(None, screen.doubt) if answer.found is False and screen.doubt else answer
    if not screen.doubt and (obstacle := hiding_element(screen, was)):
        return Presence(None, obstacle.why, obstacle=obstacle)
    if was.source == PICTURE:
        return Presence(None, ONLY_PRESENCE)
    doubt = screen.doubt or (OPAQUE_WEBVIEW if was.in_webview and screen.opaque_webviews else None)
    return Presence(False if gone and not doubt else None, doubt or f"{ref} was {was.describe()}, but {why}")


def _selector_presence(screen: Screen, selector: Selector, earlier: Iterable[Screen]) -> Presence:
    in_tree = find_all(screen, selector)
    matched = _presence_of(screen, in_tree)
    if matched.found is None:
        return matched
    if not (nodes := matched.nodes):
        hidden = in_tree or find_all(screen, selector, hidden=True)

        def find_nearest() -> list[str]:
            return [candidate_line(c) for c in describe_candidates(screen, nearest(screen, selector), {})]

        def last_seen() -> list[Node]:
            return hidden + next(filter(None, (find_all(each, selector) for each in earlier)), [])

        doubt = screen.doubt or _unreadable_text(screen, selector)
        if not doubt and (obstacle := hiding(screen, last_seen)):
            return Presence(None, obstacle.why, obstacle=obstacle)
        covered = _presence_of(screen, hidden[:1]).reason
        return Presence(None if doubt else False, doubt or covered, [], find_nearest)
    caveats = [emoji_caveat(selector, node) for node in nodes]
    if not all(caveats):
        return Presence(True, nodes=nodes)
    # Dots with nothing else to go by could be any emoji, or just dots.
    has_more = any(character.isalnum() for term in selector.wording for character in as_dumped(term.value))
    return Presence(True if has_more else None, caveats[0], nodes)


def _presence_of(screen: Screen, nodes: list[Node]) -> Presence:
    """Present if a person could see one of these nodes, and absent if they could see none."""
    states = [(node, visibility(screen, node)) for node in nodes]
    if seen := [node for node, found in states if found.seen]:
        return Presence(True, nodes=seen)
    if not states:
        return Presence(False)
    node, found = max(states, key=lambda entry: entry[1].seen is None)
    obstacle = next((each for each in obstacles_on(screen) if each.layer is found.cover), None)
    return Presence(found.seen, f"{node.describe()} is in the tree, but {found.explain()}", obstacle=obstacle)


def _unreadable_text(screen: Screen, selector: Selector) -> str | None:
    if selector.get("ocr") == "true":
        return ONLY_PRESENCE
    wording = list(selector.wording)
    for term in selector.terms:
        wording += term.anchor.wording if term.anchor else []
    if not wording:
        return None
    if screen.opaque_webviews:
        return OPAQUE_WEBVIEW
    if is_canvas(screen):
        return CANVAS
    patterns = [term.value for term in wording if term.key.endswith("-matches")]
    may_mean_emoji = any(map(_MAY_MEAN_EMOJI.search, patterns))
    is_ascii = all(term.value.isascii() for term in wording)
    if is_ascii and not may_mean_emoji:
        return None
    shown = "\n".join(node.text + node.desc for layer in screen.content for node in layer.labels.worded)
    if may_mean_emoji and ".." in shown:
        return "Android dumps emoji as dots, so the pattern cannot be checked against them"
    if not is_ascii and "\ufffd" in shown:
        return "some characters on the screen were lost in the dump"
    return None


def content_of(screen: Screen, field: Node) -> str | None:
    """What a field holds, or None if its text may be a placeholder and no picture tells."""
    if field.may_hold_hint and screen.pixels and screen.pixels.is_grey(field.bounds) is False:
        # Either it holds the words of its hint, or the app draws its hints as dark as text.
        return None
    if not field.may_show_hint:
        return field.value
    is_grey = screen.pixels.is_grey(field.bounds) if screen.pixels else None
    # A disabled field is grey whatever it holds.
    return None if is_grey is None or (is_grey and not field.enabled) else "" if is_grey else field.text


def compare_typed(wanted: str, node: Node) -> Literal["exact", "changed", "unverifiable"]:
    """Whether a field holds `wanted`, as far as a dump can show it."""
    value = node.value
    if not wanted:
        return "exact" if not value else "changed" if node.reports_hint else "unverifiable"
    if node.password:
        # A mask has one bullet for each UTF-16 unit or each character; before Android 8 it may be empty.
        lengths = (len(wanted), len(wanted.encode("utf-16-le", "surrogatepass")) // 2)
        return "changed" if node.reports_hint and len(value) not in lengths else "unverifiable"
    if value == wanted:
        return "exact"
    if not value and node.text == wanted:
        return "unverifiable"
    lost_in_dump = (as_dumped(wanted), re.sub("\ufffd+", "\ufffd", as_dumped(wanted, "\ufffd")))
    return "unverifiable" if value in lost_in_dump else "changed"
