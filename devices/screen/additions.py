"""Nodes that Android did not report, written into its dump: a web page's, and words read from a picture.

They are stored, masked and read again with the rest. Each has a `source`, and says itself what covers it.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .geometry import Rect
from .node import Node

PAGE, PICTURE = "page", "picture"

_FLAGS = ("checkable", "checked", "clickable", "focusable", "focused", "scrollable", "password", "selected")
_BLANK = {"text": "", "resource-id": "", "content-desc": "", **dict.fromkeys(_FLAGS, False), "enabled": True}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# An effect, its place, and how many nodes further on its cause is.
_COVER = re.compile(r"([a-z ]+)\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\](-?\d{1,9})")


class AddedCover(NamedTuple):
    effect: str
    bounds: Rect
    by: "Added"


@dataclass(eq=False)
class Added:
    source: str
    class_name: str
    bounds: Rect
    attributes: dict[str, str | bool]
    shown: bool = True
    children: list["Added"] = field(default_factory=list)
    covers: list[AddedCover] = field(default_factory=list)

    @property
    def words(self) -> str:
        return str(self.attributes.get("text", "")).strip()

    def walk(self) -> Iterator["Added"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def with_additions(
    dump: str, additions: Mapping[Node | None, list[Added]], *, replacing: bool = False
) -> str:
    """Puts nodes inside those of the dump, or for None beside its windows. Broken XML stays as it is.

    With `replacing`, they take the place of the page that a WebView reported by itself.
    """
    from lxml import etree

    try:
        parser = etree.XMLParser(huge_tree=True, resolve_entities=False)
        document = etree.fromstring(dump.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return dump
    windows = [list(window.iter(etree.Element)) for window in document]

    def write(parent: etree._Element, node: Added, places: dict[Added, int]) -> None:
        covers = {
            f"{effect}{bounds}{places.get(by, places[node]) - places[node]}": None
            for effect, bounds, by in node.covers
        }
        said = {"index": len(parent), "class": node.class_name, "package": parent.get("package", "")}
        said |= {
            **_BLANK,
            "hint": "",
            **node.attributes,
            "visible-to-user": node.shown,
            "bounds": node.bounds,
        }
        said |= {"source": node.source} | ({"covers": ";".join(covers)} if covers else {})
        element = etree.SubElement(parent, "node", {name: _spelled(value) for name, value in said.items()})
        for child in node.children:
            write(element, child, places)

    def element_of(host: Node) -> etree._Element | None:
        candidates = (window[host.index] for window in windows if host.index < len(window))
        return next((it for it in candidates if "\0".join(it.attrib.values()) == host.state_line), None)

    for host, nodes in additions.items():
        if (element := element_of(host) if host else document) is None:
            continue
        if replacing and host:
            for page in [element[at] for at, known in enumerate(host.children) if known.role == "webview"]:
                element.remove(page)
        for node in nodes:
            write(element, node, {each: place for place, each in enumerate(node.walk())})
    return etree.tostring(document, encoding="UTF-8", xml_declaration=True, standalone=True).decode()


def stated_covers(node: Node) -> Iterator[tuple[str, Rect, Node]]:
    nodes = node.layer.nodes
    for effect, *edges, offset in _COVER.findall(node.stated_covers):
        at = node.index + int(offset)
        yield effect, Rect(*map(int, edges)), nodes[at] if 0 <= at < len(nodes) else node


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else _NOT_XML.sub("\ufffd", str(value))
