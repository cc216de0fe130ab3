"""Whether an element is still on the page that it was on.

The next dialog's OK is another button, and so is Delete on another contact's page.
"""

import re
from collections.abc import Iterator

from .hit_testing import receiver
from .node import Kind, Node
from .quantities import amounts, is_count, without_quantities
from .structure import collection_of, has_value, is_tab, repeats
from .subjects import chosen_tab, overlay_message, subject_of
from .surroundings import Surroundings
from .wording import quote

TEXT_CHANGED = "the text around it has changed"

# What these keys do is to change the text on the page.
_KEY = re.compile(r"[\d+\-−–×÷*/=.,%()#]")
_QUESTION_MARKS = ("?", "？", "؟")
# "Loading…" and "typing…" stand in for nothing.
_ELLIPSES = ("…", "...")
_NAMED_CHARS = 40
_TEXTS_IN_A_QUESTION = 3
_PAGE_SHARE = 0.4


def page_change(node: Node, then: tuple[Surroundings, Node], now: tuple[Surroundings, Node]) -> str | None:
    """What makes it another page. `then` and `now` give a window and the row that holds the element there."""
    (old, old_row), (new, new_row) = then, now
    if node.layer.kind is not Kind.CONTENT or is_tab(node):
        return None
    if not _is_same_dialog(node, then, now):
        return TEXT_CHANGED
    pages = [(old.layer.root, new.layer.root)]
    if old_row.parent and new_row.parent and not node.editable and not repeats(old_row):
        pages.append((old_row.parent, new_row.parent))
    for old_page, new_page in pages:
        if change := _new_title(old, old_page, new, new_page):
            return change
    # Reading a text or scrolling a list does no harm on a page that may be another.
    if node.is_collection or receiver(node) is None or _KEY.fullmatch(node.label):
        return None
    was, chosen = chosen_tab(old, old_row), chosen_tab(new, new_row)
    if was and chosen and without_quantities(was) != without_quantities(chosen):
        return f"the tab {quote(chosen, _NAMED_CHARS)} shows now"
    return _new_subject(node, old, new)


def has_other_content(wrapper: Node, old: Surroundings, match: Node, new: Surroundings) -> bool:
    """A control that fills the page is known only by what it holds, so half of that must have stayed."""
    if not wrapper.tappable or wrapper.is_collection or wrapper.editable or wrapper.role == "webview":
        return False
    if wrapper.bounds.area < _PAGE_SHARE * wrapper.layer.root.bounds.area:
        return False
    was, now = (
        [without_quantities(side.said(text)) for text in side.labels.within(node)]
        for side, node in ((old, wrapper), (new, match))
    )
    return was[:1] != now[:1] or 2 * len({*was} & {*now}) < len({*was, *now})


def _is_same_dialog(node: Node, then: tuple[Surroundings, Node], now: tuple[Surroundings, Node]) -> bool:
    (old, old_row), (new, new_row) = then, now
    if node.layer.is_dialog:
        was, says = old.message, new.message
    else:
        was, says = overlay_message(old, old_row), overlay_message(new, new_row)
        # A sheet with more to say is a page, with counters and messages of its own.
        if not 0 < len(was) <= _TEXTS_IN_A_QUESTION or not says:
            return True
    if any(control.editable for control in old.layer.touch_takers) or _KEY.fullmatch(node.label):
        return not was or (bool(says) and (was[0] == says[0] or (is_count(was[0]) and is_count(says[0]))))
    # A menu has no message: only its place tells which row it was opened for.
    return was == says and (bool(was) or old.layer.root.bounds == new.layer.root.bounds)


def _new_title(old: Surroundings, old_page: Node, new: Surroundings, new_page: Node) -> str | None:
    was, now = old.heading(old_page), new.heading(new_page)
    if was is None or now is None:
        return None
    old_title, new_title = old.said(was), new.said(now)
    if without_quantities(old_title) == without_quantities(new_title):
        return None
    if new.counts[old_title] or old.counts[new_title]:
        return None
    if not any(map(str.isalpha, old_title + new_title)) and _has_keypad(old):
        return None
    scroller = collection_of(was)
    has_scrolled = scroller and scroller.scrollable and was.bounds.top != now.bounds.top
    return None if has_scrolled else _became(old_title, new_title)


def _has_keypad(side: Surroundings) -> bool:
    return all(side.counts[digit] for digit in "0123456789")


def _new_subject(node: Node, old: Surroundings, new: Surroundings) -> str | None:
    """A text that has given way to another in its place: the name on a detail page, the sum to be paid."""
    is_same_choice = _choices(old) == _choices(new)
    for text, heir in _successions(old, new):
        was, now = old.said(text), new.said(heir)
        # What stands beside or after a switch is its effect.
        if node.contains(text) or (node.checkable and text.bounds.bottom > node.bounds.top):
            continue
        if was.endswith(_ELLIPSES) or now.endswith(_ELLIPSES) or _echoes_a_choice(new, was, now):
            continue
        if without_quantities(was) != without_quantities(now) or was.endswith(_QUESTION_MARKS):
            return _became(was, now)
        if amounts(was) != amounts(now) and is_same_choice:
            return _became(was, now)
    return None


def _successions(old: Surroundings, new: Surroundings) -> Iterator[tuple[Node, Node]]:
    """Each text of the page with the different one that has taken over from it."""
    was, now = subject_of(old), subject_of(new)
    if list(map(_kind, was)) == list(map(_kind, now)):
        # The same layout, so texts pair off in order, unless their list has scrolled.
        held_still: set[Node | None] = set()
        for text, heir in zip(was, now, strict=True):
            scroller = old.collection_around(text)
            if text.bounds.top == heir.bounds.top or not (scroller and scroller.scrollable):
                held_still.add(scroller)
            if scroller in held_still and old.said(text) != new.said(heir):
                yield text, heir
        return
    old_words, new_words = set(map(old.said, was)), set(map(new.said, now))
    heirs = {place: text for text in now if new.said(text) not in old_words for place in _places(new, text)}
    for text in was:
        if old.said(text) not in new_words:
            yield from ((text, heirs[place]) for place in _places(old, text) if place in heirs)


def _echoes_a_choice(side: Surroundings, was: str, now: str) -> bool:
    """As "Size: M" does once M is chosen."""
    name, colon, value = now.partition(":")
    chosen = (control.label for control in side.layer.touch_takers if control.selected or control.checked)
    return bool(colon) and was.startswith(name + colon) and value.strip() in chosen


def _kind(text: Node) -> tuple[str, str]:
    return text.class_name, text.resource_id


def _places(side: Surroundings, text: Node) -> list[tuple[object, ...]]:
    """A text that is replaced keeps its top and its left, middle or right. One with an id may move."""
    kind = _kind(text)
    left, top, right, bottom = text.bounds
    columns = ("left", left), ("middle", (left + right + 1) // 4), ("right", right)
    places: list[tuple[object, ...]] = [(kind, top, column) for column in columns]
    scroller = side.collection_around(text)
    if not (scroller and scroller.scrollable):
        places += [(kind, "bottom", bottom, column) for column in columns]
        places += [kind] if text.resource_id else []
    return places


def _choices(side: Surroundings) -> list[object]:
    """What a person can have changed on a page, which would explain a new total."""
    states = [(n.checked, n.selected, has_value(n) and (n.text, n.desc)) for n in side.layer.touch_takers]
    return [*states, *(words for words in map(side.said, side.labels.worded) if is_count(words))]


def _became(was: str, now: str) -> str:
    return f"{quote(was, _NAMED_CHARS)} has become {quote(now, _NAMED_CHARS)}"
