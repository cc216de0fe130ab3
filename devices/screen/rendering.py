"""The text form of a snapshot, written for a model to read. docs/snapshots.md describes it."""

from collections import Counter
from typing import NamedTuple

from . import folding
from .additions import PICTURE
from .elements import Element
from .labels import is_on_off, own_words
from .node import Kind, Layer, Node
from .screen import Screen
from .structure import is_row
from .visibility import Visibility, tree_visibility
from .wording import name, quote, tidy

_MAX_INDENT = 6
_MAX_JOINED = 12


class Line(NamedTuple):
    indent: int
    refs: tuple[str, ...]
    body: str
    node: Node | None = None
    # A system bar's buttons share one line, each ref before its own label.
    labels: tuple[str, ...] = ()

    @property
    def is_fold(self) -> bool:
        """Whether it counts hidden elements, and has their refs."""
        return self.node is None and self.body.startswith("hidden:")

    def __str__(self) -> str:
        if self.is_fold:
            return f"{self.body} ({_ranges(self.refs)})" if self.refs else self.body
        if self.labels:
            return " ".join((self.body, *map(" ".join, zip(self.refs, self.labels, strict=True))))
        return " " * self.indent + " ".join((*self.refs, self.body))


def number_of(ref: str) -> int:
    return int(ref.rpartition("a")[2])


def _ranges(refs: tuple[str, ...]) -> str:
    runs: list[list[int]] = []
    for number in sorted(map(number_of, refs)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return " ".join(f"a{'-'.join(map(str, run))}" for run in runs)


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
        # The texts that a card's line has said, and the first group with each test tag.
        self.strung: set[Node] = set()
        self.tagged: dict[str, Node] = {}
        self.hidden: dict[Element, str] = {}
        # The heading of a window behind a dialog says so once, for all its lines.
        self.is_behind = _is_behind_dialog(screen, layer)

    def write(self, elements: list[Element]) -> list[Line]:
        lines: list[Line] = []
        inner_indent: dict[Element | None, int] = {}
        joined = 0
        self.with_own_line = {element.node for element in elements if element.is_implied_control}
        bodies = self._bodies(elements)
        for element in elements:
            node, body = element.node, bodies.get(element)
            indent = inner_indent[element] = inner_indent.get(element.parent, 0)
            if body is None:
                continue
            has_ref = self.full or self.with_bounds or _is_worth_a_ref(element)
            line = Line(indent, (element.ref,) if has_ref else (), body, node)
            is_bare = (
                " " not in body and body == node.kind and not node.scrollable and not self._is_panel(node)
            )
            inner_indent[element] = indent if is_bare and not self.full else min(indent + 1, _MAX_INDENT)

            last = lines[-1] if lines and not (self.full or self.with_bounds) else None
            may_join = last is not None and last.indent == indent and joined < _MAX_JOINED
            if last and may_join and has_ref and last.body == body and _shares_a_line(node, body, is_bare):
                lines[-1] = last._replace(refs=(*last.refs, element.ref))
                joined += 1
            elif last and may_join and not has_ref and not last.refs and _continues_row(last, line):
                lines[-1] = last._replace(body=f"{last.body} {body}")
                joined += 1
            else:
                lines.append(line)
                joined = 0
        return [*lines, _fold_line(self.hidden)] if self.hidden else lines

    def _bodies(self, elements: list[Element]) -> dict[Element, str]:
        """What each element's line says. One that is hidden, or adds nothing, has no line."""
        bodies: dict[Element, str] = {}
        # The mark that a line need not repeat, since one around it has it.
        marks: dict[Element | None, str] = {}
        is_brief = not (self.full or self.with_bounds)
        last: Element | None = None
        for element in elements:
            node = element.node
            around = marks[element] = marks.get(element.parent, "")
            found = None if self.is_behind else tree_visibility(self.screen, node)
            obstacle = ""
            if found and not found.reachable:
                obstacle = element.word_for(found)
                if not self.full and folding.is_hidden(element, found):
                    self.hidden[element] = obstacle or "covered"
                    continue
            body = self._body(element, obstacle if obstacle != around else "")
            if is_brief:
                if (node.children or node in self.strung) and self._adds_nothing(element, body, found):
                    continue
                if last and body in bodies[last] and _is_echo(element, body, last, bodies[last]):
                    continue
                if last and bodies[last] in body and _is_echo(last, bodies[last], element, body):
                    del bodies[last]
                if node.desc and node.children and not element.texts and node.tappable:
                    self.strung.update(folding.strung_texts(node))
            bodies[element], marks[element], last = body, obstacle, element
        return bodies

    def _adds_nothing(self, element: Element, body: str, found: Visibility | None) -> bool:
        node = element.node
        if body.endswith('"'):
            return not _is_worth_a_ref(element) and self._is_said(node)
        # A wrapper's id is worth keeping only if the control inside has none.
        is_named_inside = node.children and node.children[0].tappable and node.children[0].resource_id
        is_nameless = body == node.kind or (is_named_inside and body == f"button id={node.short_id}")
        return bool(is_nameless) and found is not None and folding.is_idle_wrapper(node, found)

    def _is_said(self, node: Node) -> bool:
        """Whether the lines around this plain string, or inside it, have it too."""
        if node in self.strung or node.text or not node.desc:
            return node in self.strung
        if folding.has_test_tag(node):
            return self.tagged.setdefault(node.desc, node) is not node
        return folding.only_sums_up(self.screen, node)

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
        return bool(
            element.texts or own_words(node) or (node.children and self.layer.labels.are_within(node))
        )

    def _words(self, element: Element) -> list[str]:
        node = element.node
        has_value = node.editable or node.role == "slider"
        is_simple = node.text and not (node.desc or element.texts or has_value or node.role == "switch")
        if is_simple and not self.full and (words := tidy(node.shown_text)):
            return [quote(words)]
        strings = [(node.desc, False), (node.hint if node.editable else "", True)]
        if not has_value and not (node.role == "switch" and is_on_off(node.text)):
            strings.append((node.shown_text, True))
        for text in element.texts:
            if text not in self.with_own_line:
                strings += ((text.desc, False), (text.shown_text, True))
        said: dict[str, bool] = {}
        for string, is_drawn in strings:
            if string and (string := string if self.full else tidy(string)).strip():
                said[string] = is_drawn or said.get(string, False)
        parts = [
            quote(string) for string in (said if self.full or len(said) < 2 else folding.said_once(said))
        ]
        if not parts and node.tappable and not self.full:
            label = self.layer.labels.of(node)
            around = element.parent
            is_clear = node.resource_id or (around is not None and around.node.label == label.text)
            if label.from_neighbour and (node.kind != "button" or not is_clear):
                # An input shows its caption whole, which then needs no line of its own.
                words = tidy(label.text)
                parts.append(f"near {quote(words, 40)}" if node.kind == "button" else quote(words))
            elif is_row(node) and label.source and label.source.checkable:
                parts.append(quote(tidy(label.text), 40))
        if has_value and node.value:
            parts.append(f"{'value-or-hint' if node.may_show_hint else 'value'}={quote(node.shown_text)}")
        elif has_value and node.text and node.text.strip() not in said:
            parts.append(quote(node.text))
        return parts


def _fold_line(hidden: dict[Element, str]) -> Line:
    counts = ", ".join(f"{count} {word}" for word, count in sorted(Counter(hidden.values()).items()))
    return Line(0, tuple(element.ref for element in hidden), f"hidden: {counts}")


def _is_echo(plain: Element, body: str, neighbour: Element, other_body: str) -> bool:
    is_in_other = f" {body} " in f" {other_body} "
    return is_in_other and not _is_worth_a_ref(plain) and folding.is_echo(plain.node, neighbour.node)


def _is_worth_a_ref(element: Element) -> bool:
    node = element.node
    takes_touches = element.is_implied_control or node.tappable or node.scrollable
    return takes_touches or node.role == "webview" or node.source == PICTURE


def _shares_a_line(node: Node, body: str, is_bare: bool) -> bool:
    """Whether a control has no words of its own, and no lines under it that a shared line would confuse."""
    is_icon = body.startswith(("button id=", "button near ")) and not node.children
    return (is_bare or is_icon) and not is_row(node)


def _kind(element: Element) -> str:
    node = element.node
    if element.is_implied_control and node.role in ("element", "text"):
        return "item"
    return "progress" if node.is_progress_bar else node.kind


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
