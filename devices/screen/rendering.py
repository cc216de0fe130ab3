"""The text form of a snapshot, written for a model to read. docs/snapshots.md describes it."""

from typing import NamedTuple

from .additions import PICTURE
from .elements import Element
from .labels import is_on_off, own_words
from .node import Kind, Layer, Node
from .screen import Screen
from .wording import name, quote

_MAX_INDENT = 6
_MAX_JOINED = 12


class Line(NamedTuple):
    indent: int
    refs: tuple[str, ...]
    body: str
    node: Node | None = None
    # A system bar's buttons share one line, each ref before its own label.
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.labels:
            return " ".join((self.body, *map(" ".join, zip(self.refs, self.labels, strict=True))))
        return " " * self.indent + " ".join((*self.refs, self.body))


def render_header(screen: Screen, generation: int) -> list[str]:
    app = name(screen.package) if screen.package else "unknown app"
    facts = [f"{app}/{name(screen.activity)}" if screen.activity else app, f"g{generation}"]
    if screen.is_landscape:
        facts.append("landscape")
    if screen.windows and screen.windows.secure:
        facts.append("secure")
    lines = [" ".join(facts)]
    if screen.unreliable:
        lines.append(f"unreliable: {screen.unreliable.why}. {screen.unreliable.remediation}")
    elif screen.doubt:
        lines.append(f"incomplete: {screen.doubt}")
    elif screen.windows and not screen.windows.windows:
        lines.append("note: the device does not list its windows, so their order is a guess")
    return lines


def render_lines(
    screen: Screen, by_layer: dict[Layer, list[Element]], full: bool, bounds: bool, scope: Node | None
) -> list[Line]:
    lines: list[Line] = []
    shown = [layer for layer in screen.content if by_layer[layer] or _is_unread_dialog(layer)]
    for layer, elements in by_layer.items():
        if scope is not None:
            elements = [element for element in elements if element.is_within(scope)]
        elif layer.kind is not Kind.CONTENT and not full:
            if layer.kind is Kind.KEYBOARD:
                lines.append(Line(0, (), "keyboard shown"))
            elif elements:
                lines.append(_bar_line(elements))
            continue
        elif layer.kind is not Kind.CONTENT:
            lines.append(Line(0, (), f"{layer.kind.value}:"))
        elif layer in shown and (len(shown) > 1 or layer.is_dialog):
            lines.append(Line(0, (), _window_heading(screen, layer)))
        lines += _Writer(screen, layer, bounds, full).write(elements)
    return lines


def _is_unread_dialog(layer: Layer) -> bool:
    return layer.is_dialog and bool(layer.title)


def _bar_line(elements: list[Element]) -> Line:
    labels = tuple(quote(element.node.label) for element in elements)
    return Line(0, tuple(element.ref for element in elements), "system bar:", labels=labels)


def _window_heading(screen: Screen, layer: Layer) -> str:
    words = ["dialog" if layer.is_dialog else "window"]
    if layer.package and layer.package != screen.package:
        words.append(name(layer.package))
    if not layer.nodes:
        words.append(quote(layer.title))
    elif _is_behind_dialog(screen, layer):
        words.append("(behind, takes no input)")
    return " ".join(words) + ":"


def _is_behind_dialog(screen: Screen, layer: Layer) -> bool:
    above = screen.layers[: screen.layers.index(layer)] if layer.nodes else []
    return any(other.modal_reach and other.modal_reach.encloses(layer.root.bounds) for other in above)


class _Writer:
    """Writes the lines of one window."""

    def __init__(self, screen: Screen, layer: Layer, bounds: bool, full: bool) -> None:
        self.screen = screen
        self.layer = layer
        self.with_bounds = bounds
        self.full = full
        self.with_own_line: set[Node] = set()
        # The heading of a window behind a dialog says so once, for all its lines.
        self.is_behind = _is_behind_dialog(screen, layer)

    def write(self, elements: list[Element]) -> list[Line]:
        lines: list[Line] = []
        inner_indent: dict[Element | None, int] = {}
        obstacles: dict[Element | None, str] = {}
        joined = 0
        self.with_own_line = {element.node for element in elements if element.is_implied_control}
        for element in elements:
            node = element.node
            indent = inner_indent.get(element.parent, 0)
            obstacle = obstacles[element] = "" if self.is_behind else element.obstacle
            is_news = obstacle != obstacles.get(element.parent, "")
            body = self._body(element, obstacle if is_news else "")
            has_ref = self.full or self.with_bounds or _is_worth_a_ref(element)
            line = Line(indent, (element.ref,) if has_ref else (), body, node)
            is_bare = body == node.kind and not node.scrollable and not self._is_panel(node)
            inner_indent[element] = indent if is_bare and not self.full else min(indent + 1, _MAX_INDENT)

            last = lines[-1] if lines and not (self.full or self.with_bounds) else None
            may_join = last is not None and last.indent == indent and joined < _MAX_JOINED
            if last and may_join and has_ref and is_bare and not _is_row(node) and last.body == body:
                lines[-1] = last._replace(refs=(*last.refs, element.ref))
                joined += 1
            elif last and may_join and not has_ref and not last.refs and _continues_row(last, line):
                lines[-1] = last._replace(body=f"{last.body} {body}")
                joined += 1
            else:
                lines.append(line)
                joined = 0
        return lines

    def _is_panel(self, node: Node) -> bool:
        """Whether a control has too many texts to show as its own, so that they follow on their own lines."""
        source = self.layer.labels.of(node).source
        return source is not None and node.contains(source) and self.layer.labels.is_plain(source)

    def _body(self, element: Element, obstacle: str) -> str:
        node = element.node
        is_plain_text = not self.full and not _is_worth_a_ref(element) and node.role != "image"
        words = self._words(element)
        parts = words if is_plain_text and words else [_kind(element), *words]
        if node.resource_id and (self.full or (not is_plain_text and not self._has_own_name(element))):
            parts.append(f"id={name(node.short_id)}")
        parts += _states(node)
        if node.role == "webview" and node in self.screen.opaque_webviews:
            parts.append("content-not-exposed")
        if node.source == PICTURE:
            parts.append("ocr")
        if obstacle:
            parts.append(obstacle)
        if self.with_bounds:
            parts.append(str(node.bounds))
        return " ".join(parts)

    def _has_own_name(self, element: Element) -> bool:
        node = element.node
        if node.editable:
            return bool(node.label)
        return bool(element.texts or own_words(node) or (node.children and self._wraps_words(node)))

    def _wraps_words(self, node: Node) -> bool:
        labels = self.layer.labels
        return not node.is_collection and labels.position(node.index) < labels.position(node.end)

    def _words(self, element: Element) -> list[str]:
        node = element.node
        has_value = node.editable or node.role == "slider"
        said = [node.desc, node.hint if node.editable else ""]
        if not has_value and not (node.role == "switch" and is_on_off(node.text)):
            said.append(node.shown_text)
        for text in (text for text in element.texts if text not in self.with_own_line):
            said += (text.desc, text.shown_text)
        distinct = [words for words in dict.fromkeys(said) if words.strip()]
        parts = [quote(words) for words in _without_repeats(distinct)]
        if not parts and node.tappable and not self.full:
            label = self.layer.labels.of(node)
            around = element.parent
            is_clear = node.resource_id or (around is not None and around.node.label == label.text)
            if label.from_neighbour and (node.kind != "button" or not is_clear):
                parts.append(f"{'near ' if node.kind == 'button' else ''}{quote(label.text, 40)}")
            elif _is_row(node) and label.source and label.source.checkable:
                parts.append(quote(label.text, 40))
        if has_value and node.value:
            parts.append(f"{'value-or-hint' if node.may_show_hint else 'value'}={quote(node.shown_text)}")
        elif has_value and node.text and node.text not in distinct:
            parts.append(quote(node.text))
        return parts


def _without_repeats(said: list[str]) -> list[str]:
    """A control's description often strings together the texts inside it, which then need no repeating."""
    if len(said) < 2:
        return said
    return [words for words in said if len(words) < 12 or not any(_repeats(words, other) for other in said)]


def _repeats(words: str, other: str) -> bool:
    return len(words) < len(other) and words in other[:80]


def _is_worth_a_ref(element: Element) -> bool:
    node = element.node
    takes_touches = element.is_implied_control or node.tappable or node.scrollable
    return takes_touches or node.role == "webview" or node.source == PICTURE


def _is_row(node: Node) -> bool:
    return node.parent is not None and node.parent.is_collection


def _kind(element: Element) -> str:
    node = element.node
    if element.is_implied_control and node.role in ("element", "text"):
        return "item"
    return "progress" if node.class_name.endswith("ProgressBar") else node.kind


def _continues_row(last: Line, line: Line) -> bool:
    both_texts = last.body.startswith('"') and last.body.endswith('"') and line.body.startswith('"')
    return both_texts and bool(last.node and line.node and last.node.bounds.is_level_with(line.node.bounds))


def _states(node: Node) -> list[str]:
    states = []
    if node.checkable or node.checked or (node.role == "switch" and is_on_off(node.text)):
        on_off = node.text if is_on_off(node.text) else "on" if node.checked else "off"
        states.append(on_off if node.role == "switch" else "checked" if node.checked else "unchecked")
    if node.selected:
        states.append("selected")
    if not node.enabled:
        states.append("disabled" if node.refuses_taps else "read-only")
    if node.editable:
        states += [state for state in ("password", "focused") if getattr(node, state)]
    elif node.long_clickable and not node.clickable:
        states.append("long-tap")
    if node.scrollable and node.role != "scrollable":
        states.append("scrolls")
    return states
