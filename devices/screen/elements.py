"""One entry of a snapshot, and its JSON form."""

from dataclasses import dataclass, field
from typing import Any

from .node import Kind, Layer, Node
from .screen import Screen
from .visibility import State, Visibility, tree_visibility


@dataclass(eq=False, slots=True)
class Element:
    """`texts` are the nodes inside a control whose words it shows as its own."""

    screen: Screen
    node: Node
    parent: "Element | None"
    texts: list[Node] = field(default_factory=list)
    ref: str = ""
    # A list's cell, or an icon in a control, that takes taps without the dump saying so.
    is_implied_control: bool = False

    @property
    def role(self) -> str:
        return self.node.role

    @property
    def label(self) -> str | None:
        return self.node.label or (self.node.shown_text if self.node.editable else "") or None

    @property
    def obstacle(self) -> str:
        """The word for what keeps it from a person, if anything does."""
        return self.word_for(tree_visibility(self.screen, self.node))

    def word_for(self, found: Visibility) -> str:
        if found.state is State.VISIBLE:
            return "covered" if self.node.tappable and not found.reachable else ""
        if isinstance(found.cover, Layer) and found.cover.kind is Kind.KEYBOARD:
            return "under-keyboard"
        return {State.OFF_SCREEN: "off-screen", State.DOUBTFUL: "maybe-covered"}.get(found.state, "covered")

    def is_within(self, scope: Node) -> bool:
        return scope.contains(self.node) or any(map(scope.contains, self.texts))

    def as_json(self) -> dict[str, Any]:
        node = self.node
        element: dict[str, Any] = {
            "ref": self.ref,
            "role": node.role,
            "label": self.label,
            "resource_id": node.resource_id,
            "class": node.class_name,
            "bounds": list(node.bounds),
            "content_desc": node.desc or None,
            "text": node.shown_text or None,
            "state": {
                "clickable": node.clickable,
                "focusable": node.focusable,
                "focused": node.focused,
                "enabled": node.enabled,
                "checked": node.checked,
                "selected": node.selected,
                "scrollable": node.scrollable,
                "editable": node.editable,
            },
        }
        if node.editable:
            element["value"] = None if node.may_show_hint else node.shown_text if node.value else ""
        if node.source:
            element["source"] = node.source
        if obstacle := self.obstacle:
            element["obstacle"] = obstacle
        inner = dict.fromkeys(words for text in self.texts for words in (text.desc, text.shown_text))
        if texts := [words for words in inner if words.strip() and words != element["label"]]:
            element["texts"] = texts
        return element
