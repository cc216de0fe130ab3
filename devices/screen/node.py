"""The windows on the screen and their nodes. Each knows the other, so they share this module."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import accumulate
from typing import Self

from devices.parsers.windows import Window

from .geometry import Rect
from .labels import Labels
from .painting import paint_order
from .views import View
from .wording import name, quote

ERROR_DIALOG_TITLES = ("Application Not Responding: ", "Application Error: ")


class Kind(Enum):
    CONTENT = "window"
    KEYBOARD = "keyboard"
    STATUS_BAR = "status bar"
    NAVIGATION_BAR = "navigation bar"


class Node(View):
    """A view in its window."""

    __slots__ = ("layer",)
    layer: "Layer"

    @property
    def label(self) -> str:
        return self.layer.labels.of(self).text

    def contains(self, other: Self) -> bool:
        return self.index <= other.index < self.end and self.layer is other.layer

    def subtree(self) -> list["Node"]:
        return self.layer.nodes[self.index : self.end]

    def nearest(self, test: "Callable[[Node], bool]") -> "Node | None":
        """The innermost ancestor that passes.

        Answers are kept under `test`, so a deep tree is climbed once. Pass a module's function, not a lambda.
        """
        known = self.layer.nearest.setdefault(test, {})
        climbed, around = [], self.parent
        while around and around not in known and not test(around):
            climbed.append(around)
            around = around.parent
        found = known.get(around, around) if around else None
        for node in climbed:
            known[node] = found
        return found

    @property
    def in_webview(self) -> bool:
        return self.nearest(_is_webview) is not None

    @property
    def controls_inside(self) -> int:
        return self.layer.controls_before[self.end] - self.layer.controls_before[self.index + 1]

    def describe(self) -> str:
        if label := self.label:
            return f"{self.kind} {quote(label, 60)}"
        if self.resource_id:
            return f"{self.kind} id={name(self.short_id)}"
        return f"{self.kind} at {self.bounds}"

    def describe_as_cover(self) -> str:
        """A sheet, a page or a drawer has no name of its own, so it goes by its first words."""
        texts = self.layer.labels.within(self)
        if not texts or (self.tappable and len(texts) < 3):
            return self.describe()
        is_drawer = self.parent is not None and self.parent.is_drawer_layout
        first = next((text for text in texts if text.text), texts[0])
        return f"the {'drawer' if is_drawer else 'view'} with {quote(first.label, 40)}"


def _is_webview(node: Node) -> bool:
    return node.role == "webview"


@dataclass(eq=False)
class Layer:
    """A window on the screen, with the part of the tree that it holds.

    `nodes` is empty for a window that only `dumpsys` knows, and `window` is None for the reverse.

    `region` is where it is touched; `modal_reach` is where it also swallows touches meant for those below.
    """

    nodes: list[Node]
    window: Window | None = None
    kind: Kind = Kind.CONTENT
    title: str = ""
    region: list[Rect] = field(default_factory=list)
    modal_reach: Rect | None = None
    is_dialog: bool = False
    # A window with the same owner and frame, when nothing tells which of the two is on top.
    confused_with: "Layer | None" = None
    # What `Node.nearest` has found.
    nearest: dict[object, dict[Node, Node | None]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for node in self.nodes:
            node.layer = self

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @property
    def package(self) -> str:
        return (self.nodes and self.root.package) or (self.window and self.window.package) or ""

    @property
    def is_bar(self) -> bool:
        return self.kind in (Kind.STATUS_BAR, Kind.NAVIGATION_BAR)

    @property
    def is_error_dialog(self) -> bool:
        """Android's own report that an app has hung or crashed."""
        return self.title.startswith(ERROR_DIALOG_TITLES)

    @cached_property
    def is_blank(self) -> bool:
        """Words that were read from a picture do not count, since they may not be all."""
        said = (node for node in self.nodes if node.visible and (node.text or node.desc or node.tappable))
        return all(node.source == "picture" for node in said)

    @cached_property
    def labels(self) -> Labels[Node]:
        return Labels(self.nodes)

    @cached_property
    def touch_takers(self) -> list[Node]:
        """The nodes that keep a touch from those behind them. A plain container lets it through."""
        return [
            node
            for node in self.nodes
            if node.visible and (node.tappable or (node.scrollable and node.drawing_order))
        ]

    @cached_property
    def controls_before(self) -> list[int]:
        """For each index, how many nodes before it are tappable."""
        return list(accumulate((node.tappable for node in self.nodes), initial=0))

    @cached_property
    def paths(self) -> list[int]:
        """For each node's index, a hash of the classes and ids of all its ancestors."""
        paths = [0] * len(self.nodes)
        for node in self.nodes:
            if parent := node.parent:
                paths[node.index] = hash((paths[parent.index], parent.class_name, parent.resource_id))
        return paths

    @cached_property
    def paint_order(self) -> list[int]:
        """For each node's index, when it is drawn: the higher lies on top."""
        return paint_order(self.nodes)

    def describe(self) -> str:
        if self.kind is not Kind.CONTENT:
            return f"the {self.kind.value}"
        words = (node.text for node in self.nodes if node.visible and not node.editable)
        title = self.title if self.is_error_dialog else next(filter(None, words), self.title)
        noun = "dialog" if self.is_dialog else "window"
        described = f"the {noun} {quote(title, 80)}" if title else f"a {noun}"
        return f"{described} ({name(self.package)})" if self.package else described
