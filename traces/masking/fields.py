"""Follows a field that took a secret from one look to the next, while it is edited. It is pure."""

from dataclasses import dataclass

from devices.screen import Node, Screen
from traces.masking.finder import fold, shared_start
from traces.masking.masker import BULLET


@dataclass
class SecretField:
    name: str
    bounds: list[int]
    # What it last held in plain text.
    value: str = ""
    # How many bullets it last showed, which is the length of what "show password" will reveal.
    bullets: int = 0

    @classmethod
    def of(cls, node: Node, value: str = "") -> "SecretField":
        return cls(_name_of(node), list(node.bounds), value)

    def is_at(self, node: Node) -> bool:
        """Compose and WebViews give their fields no id."""
        return self.name == _name_of(node) and bool(node.resource_id or self.bounds == list(node.bounds))

    def find(self, fields: list[Node]) -> Node | None:
        """Rows and screens share ids, so a field must also hold something like what this one did."""
        alike = [
            node for node in fields if self.is_at(node) or (node.focused and self.name == _name_of(node))
        ]
        alike.sort(key=lambda node: (node.value != self.value, self.bounds != list(node.bounds)))
        return next(filter(self._may_hold, alike), None)

    def _may_hold(self, node: Node) -> bool:
        if not node.value or is_hidden(node):
            return self.is_at(node) and self.bounds[::2] == list(node.bounds)[::2]
        is_revealed = len(node.value) == self.bullets and self.is_at(node)
        return is_revealed or _is_edit(self.value, node.value)


def is_hidden(node: Node) -> bool:
    return node.password and (BULLET in node.value or len(node.value) == 1)


def may_be_hint(node: Node) -> bool:
    """Before Android 8, an empty field's "Enter your password" passes for its content."""
    return node.password and not node.reports_hint and node.text.replace(" ", "").isalpha()


def _name_of(node: Node) -> str:
    return f"{node.package} {node.class_name} {node.resource_id or node.hint}"


def _is_edit(before: str, after: str) -> bool:
    """Whether half of the shorter is still there. Apps add spaces and dashes, so those do not count."""
    old, new = ("".join(filter(str.isalnum, fold(text))) or text for text in (before, after))
    if not old:
        return False
    kept = shared_start(old, new) + shared_start(old[::-1], new[::-1])
    return old in new or new in old or 2 * kept >= min(len(old), len(new))


def takes_secret(screen: Screen) -> bool:
    """Whether a tap on one of its keys would enter a character of a PIN or a password."""
    field = screen.focused_field
    return bool((screen.windows and screen.windows.locked) or (field and field.password))
