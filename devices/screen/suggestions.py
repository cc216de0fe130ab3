"""Selectors to offer: the ones that find only a given node, and the ones that a miss may have meant."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations, islice, takewhile

from .additions import PICTURE
from .hit_testing import receiver
from .labels import own_words
from .matching import find_all
from .node import Kind, Node
from .screen import Screen
from .selectors import MAX_TARGET_CHARS, Selector, Term, parse_target, write_term
from .wording import fold

_MAX_WHOLE_TEXT = 60
_NEAR_ENOUGH = 0.55
_ANCHORS_TRIED = 4
_PARTS_TRIED = 32


def suggest_selectors(screen: Screen, node: Node, limit: int = 5) -> list[str]:
    """Selectors that match only `node`, or the text or control that is one with it. Sturdiest first."""
    proven = (source for source in _unique(_candidates(screen, node)) if _finds_only(screen, source, node))
    return list(islice(proven, limit))


def _unique(sources: Iterator[str]) -> Iterator[str]:
    seen = set()
    for source in sources:
        if source not in seen and len(source) <= MAX_TARGET_CHARS:
            seen.add(source)
            yield source


def _matches(screen: Screen, source: str) -> list[Node]:
    selector = parse_target(source).alternatives[0]
    if not isinstance(selector, Selector):
        return []
    return find_all(screen, selector) or (
        [] if selector.get("nth") else find_all(screen, selector, hidden=True)
    )


def _finds_only(screen: Screen, source: str, node: Node) -> bool:
    found = _matches(screen, source)
    return len(found) == 1 and _is_one_with(found[0], node)


def _is_one_with(found: Node, node: Node) -> bool:
    owner_of = node.layer.labels.owner_of
    if found is node or owner_of.get(found) is node or owner_of.get(node) is found:
        return True
    if node.tappable and not node.is_collection and not found.children and receiver(found) is node:
        return True
    return found.bounds == node.bounds and (found.contains(node) or node.contains(found))


def _candidates(screen: Screen, node: Node) -> Iterator[str]:
    kind = node.layer.kind
    window = "" if kind is Kind.CONTENT else " window:keyboard" if kind is Kind.KEYBOARD else " window:system"
    window += " ocr:true" if node.source == PICTURE else ""
    names = _names(node)
    role = write_term("role", node.kind)
    by_class = [write_term("class", node.class_name)] if node.class_name else []
    yield from (term + window for term in names)
    if node.resource_id:
        yield from (f"{names[0]} {term}{window}" for term in names[1:])
    yield from (f"{role} {term}{window}" for term in names)
    if not names:
        yield role + window
    yield from (term + window for term in _inner_names(node))
    subjects = [*names[:2], role]
    for relation in _relations(node):
        yield from (f"{subject} {relation}{window}" for subject in subjects)
    for subject in (*subjects, *by_class):
        found = _matches(screen, subject + window)
        place = next((at for at, match in enumerate(found, 1) if _is_one_with(match, node)), None)
        if place and len(found) > 1:
            yield f"{subject}{window} nth:{place}"
    yield from (term + window for term in by_class)


def _names(node: Node) -> list[str]:
    # Compose puts a test tag on a parent of the node that takes the tap.
    wrappers = takewhile(lambda around: around.bounds == node.bounds, islice(node.ancestors(), 2))
    ids = [part.short_id for part in (node, *wrappers) if part.short_id]
    names = [write_term("id", ids[0])] if ids else []
    if node.text.strip() and not node.editable and not node.password and node.role != "slider":
        names.append(_wording_term("text", node.text))
    if node.desc.strip():
        names.append(_wording_term("desc", node.desc))
    label = node.label
    is_named_already = label == node.desc or (label == node.text and not node.editable)
    if label and not is_named_already and len(label) <= 2 * _MAX_WHOLE_TEXT:
        names.append(write_term("label", label))
    return names


def _inner_names(control: Node) -> Iterator[str]:
    """The other words on a control, then the ids in it: rows often share a title and differ in a subtitle."""
    if not control.tappable or control.editable or control.is_collection or control.role == "webview":
        return
    parts = [part for part in control.subtree()[1:_PARTS_TRIED] if part.visible and receiver(part) is control]
    texts = [part for part in parts if own_words(part) and not part.password]
    # A price, a count or a time is the likeliest to change, so words without digits come first.
    texts.sort(key=lambda text: any(map(str.isdigit, own_words(text))))
    terms = [
        _wording_term("text", t.text) if t.text.strip() else _wording_term("desc", t.desc) for t in texts
    ]
    yield from terms
    yield from (write_term("id", part.short_id) for part in parts if part.short_id and not part.children)
    yield from (f"{first} within:{second}" for first, second in combinations(terms[:3], 2))


def _wording_term(key: str, words: str) -> str:
    words = fold(words) or words
    if len(words) <= _MAX_WHOLE_TEXT:
        return write_term(key, words)
    return write_term(f"{key}-contains", words[: _MAX_WHOLE_TEXT // 2].strip())


def _relations(node: Node) -> Iterator[str]:
    labels = node.layer.labels
    position = labels.position(node.index)
    nearby = labels.worded[max(position - _ANCHORS_TRIED, 0) : position + _ANCHORS_TRIED]
    counts = Counter(text.text or text.desc for text in labels.worded)
    others = [t for t in nearby if counts[t.text or t.desc] == 1 and not node.contains(t) and not t.password]
    row = next((around for around in node.ancestors() if any(map(around.contains, others))), node)
    # In document order, a row's title comes first.
    for text in sorted(others, key=lambda text: (text.tappable, not _is_beside(text, node, row))):
        anchor = _wording_term("desc", text.desc) if text.desc.strip() else _wording_term("text", text.text)
        if _is_beside(text, node, row):
            yield f"{'right-of' if text.bounds.left < node.bounds.left else 'left-of'}:{anchor}"
        if not text.tappable:
            yield f"within:{anchor}"
    for around in islice((around for around in node.ancestors() if around.short_id), 2):
        yield f"within:{write_term('id', around.short_id)}"


def _is_beside(text: Node, node: Node, row: Node) -> bool:
    is_small_row = row.bounds.height <= 3 * node.bounds.height
    return text.bounds.is_level_with(node.bounds) or (is_small_row and row.contains(text))


def nearest(screen: Screen, selector: Selector, limit: int = 3) -> list[Node]:
    """What a selector that matched nothing may have meant."""
    naming = [term for term in selector.terms if term in selector.wording or term.key.startswith("id")]
    anywhere = (*(term for term in selector.terms if term.key != "window"), Term("window", "any"))
    for relaxed in (anywhere, *((term,) for term in naming)):
        if found := find_all(screen, replace(selector, terms=tuple(relaxed))):
            return found[:limit]
    if not naming:
        return []

    wanted = fold(naming[0].value.rpartition(":id/")[2]).casefold()[:_MAX_WHOLE_TEXT]
    matcher = SequenceMatcher(b=wanted, autojunk=False)
    known: dict[str, float] = {"": 0.0}
    scores = {}
    for node in (node for layer in screen.content for node in layer.nodes if node.visible):
        choices = ("" if node.password else node.text, node.desc, node.hint, node.short_id)
        for words in choices:
            if words not in known:
                known[words] = _likeness(matcher, wanted, fold(words).casefold())
        score = max(known[words] for words in choices)
        if score >= _NEAR_ENOUGH:
            scores[node] = score
    return sorted(scores, key=lambda node: -scores[node])[:limit]


def _likeness(matcher: SequenceMatcher[str], wanted: str, words: str) -> float:
    if wanted and len(words) > 2 and (wanted in words or words in wanted):
        return 0.7 + 0.3 * min(len(wanted), len(words)) / max(len(wanted), len(words))
    matcher.set_seq1(words[: 2 * _MAX_WHOLE_TEXT])
    could_be_near = matcher.real_quick_ratio() >= _NEAR_ENOUGH and matcher.quick_ratio() >= _NEAR_ENOUGH
    return matcher.ratio() if could_be_near else 0.0
