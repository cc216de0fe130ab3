"""Reads any tool's snapshot into one form, without the screen model, whose work it checks."""

import re
from dataclasses import dataclass
from typing import Any, Self

from lxml import etree

_SYSTEM_BARS = "com.android.systemui"


@dataclass(frozen=True)
class Element:
    resource_id: str
    text: str
    description: str
    checked: bool
    selected: bool
    bounds: tuple[int, ...]
    ref: str = ""

    @property
    def appearance(self) -> tuple[object, ...]:
        """The attributes that a tap may change."""
        return self.text, self.description, self.checked, self.selected

    @property
    def center(self) -> tuple[int, int]:
        left, top, right, bottom = self.bounds
        return (left + right) // 2, (top + bottom) // 2

    def is_called(self, name: str) -> bool:
        return name in (self.resource_id, self.resource_id.partition(":id/")[2], self.text, self.description)


@dataclass(frozen=True)
class Tree:
    elements: list[Element]
    is_empty: bool

    @classmethod
    def of_dump(cls, dump: str) -> Self:
        parser = etree.XMLParser(huge_tree=True, resolve_entities=False, recover=True)
        root = etree.fromstring(dump.encode(errors="replace") or b"<hierarchy/>", parser)
        nodes = [] if root is None else list(root.iter("node"))
        elements = [
            Element(
                node.get("resource-id", ""),
                node.get("text", ""),
                node.get("content-desc", ""),
                node.get("checked") == "true",
                node.get("selected") == "true",
                tuple(map(int, re.findall(r"-?\d+", node.get("bounds", "")))),
            )
            for node in nodes
        ]
        return cls(elements, sum(node.get("package") != _SYSTEM_BARS for node in nodes) <= 1)

    @classmethod
    def of_snapshot(cls, listed: list[dict[str, Any]]) -> Self:
        elements = [
            Element(
                entry["resource_id"] or "",
                entry["text"] or "",
                entry["content_desc"] or "",
                entry["state"]["checked"],
                entry["state"]["selected"],
                tuple(entry["bounds"]),
                entry["ref"],
            )
            for entry in listed
        ]
        # A row's inner texts have no entries of their own.
        inner = (text for entry in listed for text in (entry["label"], *entry.get("texts", ())) if text)
        labels = [Element("", text, "", False, False, (0, 0, 0, 0)) for text in inner]
        return cls(elements + labels, all(each.resource_id.startswith(_SYSTEM_BARS) for each in elements))

    def find(self, name: str | None) -> Element | None:
        return next((element for element in self.elements if name and element.is_called(name)), None)
