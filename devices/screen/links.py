"""A sentence may hold a link of which a dump shows nothing, as in "Have an account? Sign in"."""

import re

from agentweb.core.errors import Code, CommandError

from .hit_testing import receiver
from .node import Node
from .screen import Screen
from .selectors import Selector
from .wording import fold, quote

_WORDS_IN_A_SENTENCE = 4
# A long text is named by its start, and is then meant as a whole.
_LONG_START_CHARS = 24
_WORDS_ANYWHERE = re.compile(r"\^?(?:\.[*+])?([\w '-]+)(?:\.[*+])?\$?")


def require_whole_text(screen: Screen, selector: Selector, node: Node) -> None:
    """Raises BLOCKED_INPUT if the selector names a few words of a sentence, which a touch could miss."""
    words, sentence = fold(_part_named_by(selector)), fold(node.text)
    start = sentence.find(words) if words else -1
    if start < 0 or not _is_a_few_words(sentence, words, start) or not _may_hold_a_link(screen, node, start):
        return
    # Right only if the words fill one line from left to right, so it is offered and not used.
    guess = round(100 * (start + len(words) / 2) / len(sentence))
    raise CommandError(
        Code.BLOCKED_INPUT,
        f"Cannot aim at {quote(words, 40)}: it is a part of {node.describe()}, and no dump says where.",
        f"Find the words in `ui screenshot`, and give their place in the element, such as `--at {guess},50`. "
        "`--at 50,50` taps its middle.",
        reason="part_of_text",
        element=node.describe(),
        bounds=list(node.bounds),
    )


def _part_named_by(selector: Selector) -> str:
    anywhere = _WORDS_ANYWHERE.fullmatch(selector.get("text-matches") or "")
    return selector.get("text-contains") or (anywhere[1] if anywhere else "")


def _is_a_few_words(sentence: str, words: str, start: int) -> bool:
    # What answers a question is a link however short the question is: "New here? Create an account".
    if sentence[:start].rstrip().endswith(("?", "\uff1f", "\u061f")):
        return True
    # Chinese and Japanese put no spaces between words.
    is_sentence = len(sentence.split()) >= _WORDS_IN_A_SENTENCE or (
        not sentence.isascii() and len(sentence) > 8
    )
    return is_sentence and 2 * len(words) < len(sentence) and (start > 0 or len(words) < _LONG_START_CHARS)


def _may_hold_a_link(screen: Screen, node: Node, start: int) -> bool:
    """Not the label of a button or of a row, which takes a tap anywhere."""
    # A checkbox's links, as to the terms, follow the words by which the box itself is named.
    is_prose = node.role in ("text", "element", "clickable") or (node.role == "checkbox" and start > 0)
    if not is_prose or 4 * node.bounds.width < screen.width:
        return False
    control = receiver(node)
    if control and control.parent and control.parent.role == "list":
        return False
    if control is node:
        # A web page's links are nodes of their own.
        return not node.in_webview
    return control is None or control.is_collection or 4 * control.bounds.area > screen.bounds.area
