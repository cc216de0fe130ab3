"""A screen as the inspector draws it. A node's id is its place in `Screen.nodes`."""

import hashlib
from functools import cached_property
from typing import Any

from agentweb.core.caches import MB, cached
from agentweb.core.errors import Code, CommandError
from devices.fleet.phone import Observation
from devices.screen import BYTES_PER_CHARACTER, Listing, Node, Screen, tree_visibility
from sessions_app.looks.profiles import density_in_windows
from sessions_app.models import Snapshot
from traces.store import files

# A page stays responsive with this many rows, and a message stays far below the socket's limit.
MAX_NODES_SHOWN = 5000
_MAX_LABEL_CHARS = 120


class Tree:
    def __init__(self, screen: Screen, key: str = "", density: int | None = None) -> None:
        self.density = density
        self.screen = screen
        self.key = key
        self.id_of = {node: at for at, node in enumerate(screen.nodes)}

    @cached_property
    def listing(self) -> Listing:
        """What a snapshot would list if one were taken now."""
        return Listing(self.screen, 1)

    def node(self, node_id: int) -> Node:
        if node_id >= len(self.screen.nodes):
            raise CommandError(
                Code.NOT_FOUND, f"The tree has no node {node_id}.", "Choose one from the list."
            )
        return self.screen.nodes[node_id]

    def as_json(self) -> dict[str, Any]:
        screen = self.screen
        cut = f"only the first {MAX_NODES_SHOWN:,} of {len(screen.nodes):,} nodes are shown"
        numbers = {element: number for number, element in enumerate(self.listing.elements, start=1)}
        indents: dict[object, int] = {None: -1}
        listed = []
        for element in (element for elements in self.listing.by_layer.values() for element in elements):
            indent = indents[element] = indents[element.parent] + 1
            if self.id_of[element.node] < MAX_NODES_SHOWN:
                listed.append(
                    {"node": self.id_of[element.node], "indent": indent, "number": numbers[element]}
                )
        return {
            "key": self.key,
            "width": screen.width,
            "height": screen.height,
            "package": screen.package,
            "activity": screen.activity,
            "doubt": screen.doubt or (cut if len(screen.nodes) > MAX_NODES_SHOWN else None),
            "nodes": [self._node_json(node) for node in screen.nodes[:MAX_NODES_SHOWN]],
            "listed": listed,
        }

    def search(self, text: str) -> list[int]:
        """The nodes that have this in their full id, class or text, of which a page is sent only a part."""
        sought = text.lower()
        return [
            at
            for at, node in enumerate(self.screen.nodes[:MAX_NODES_SHOWN])
            if sought in f"{node.resource_id}\n{node.class_name}\n{node.shown_text}\n{node.desc}".lower()
        ]

    def _node_json(self, node: Node) -> dict[str, Any]:
        element = self.listing.element_of(node)
        is_listed = element is not None and element.node is node
        label = element.label if element and is_listed else node.shown_text or node.desc
        is_telling = bool(node.tappable or node.scrollable or node.text or node.desc)
        return {
            "depth": node.depth,
            "kind": node.kind,
            "class": node.class_name.rpartition(".")[2][:_MAX_LABEL_CHARS],
            "label": (label or "")[:_MAX_LABEL_CHARS],
            "id": node.short_id[:_MAX_LABEL_CHARS],
            "bounds": list(node.bounds),
            "visible": tree_visibility(self.screen, node).seen is not False,
            "tappable": node.tappable,
            # The listed element that this node is, or is a caption of.
            "owner": self.id_of[element.node] if element else None,
            # Of the nodes at a point, the one with the highest rank is the one that a person means.
            "rank": [self._heights[node.layer], int(is_telling), node.layer.paint_order[node.index]],
        }

    @cached_property
    def _heights(self) -> dict[object, int]:
        return {layer: height for height, layer in enumerate(reversed(self.screen.layers))}

    def refs_from(self, given: Listing) -> dict[int, str] | None:
        """The refs of `given` by node id, if it is a listing of this very screen."""
        if given.screen.signature != self.screen.signature:
            return None
        # The signature leaves out the system bars, so their nodes are compared one by one.
        twins = {
            old: new
            for old_layer, new_layer in zip(given.screen.layers, self.screen.layers, strict=False)
            for old, new in zip(old_layer.nodes, new_layer.nodes, strict=False)
            if old.state_line == new.state_line
        }
        return {self.id_of[twins[e.node]]: e.ref for e in given.elements if e.node in twins}


@cached(4 * MB, 16, bytes_per_character=BYTES_PER_CHARACTER)
def tree_of(dump: str, window_text: str) -> Tree:
    """Parsed once, however many pages show it."""
    key = hashlib.sha256(f"{dump}\0{window_text}".encode(errors="replace")).hexdigest()[:16]
    return Tree(Observation.of(dump, window_text).screen, key, density_in_windows(window_text))


def tree_and_listing_of(snapshot: Snapshot) -> tuple[Tree, Listing]:
    tree = tree_of(files.get(snapshot.dump_file).decode(), files.get(snapshot.windows_file).decode())
    return tree, Listing(tree.screen, snapshot.generation, "full" if snapshot.mode == "full" else "compact")
