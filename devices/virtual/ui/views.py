"""The view tree. The dump, the picture and touch dispatch all read the same one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .geometry import Point, Rect
from .shapes import Shape

Action = Callable[[], object]
# Where each finger came down and where it lifted.
Fingers = list[tuple[Point, Point]]


def utf16_length(text: str) -> int:
    return len(text) + sum(char > "\uffff" for char in text)


@dataclass(eq=False)
class TextField:
    """The content of an editable view. It outlives the views, which are rebuilt on each change."""

    hint: str = ""
    value: str = ""
    password: bool = False
    multiline: bool = False
    numeric: bool = False
    max_length: int | None = None
    reformat: Callable[[str], str] | None = None
    on_enter: Action | None = None
    all_selected: bool = False
    edited: bool = False

    def replace(self, value: str) -> None:
        if self.reformat:
            value = self.reformat(value)
        if self.max_length is not None:
            # Android counts UTF-16 units, and never keeps half a surrogate pair.
            value = value[: self.max_length]
            while utf16_length(value) > self.max_length:
                value = value[:-1]
        self.value, self.all_selected, self.edited = value, False, True

    def insert(self, text: str) -> None:
        self.replace(text if self.all_selected else self.value + text)

    def backspace(self) -> None:
        self.replace("" if self.all_selected else self.value[:-1])

    @property
    def shown(self) -> str:
        """What accessibility reports: the text as displayed, or the hint when there is none."""
        if not self.value:
            return self.hint
        if self.password:
            return "•" * utf16_length(self.value)
        return self.value if self.multiline else self.value.replace("\n", " ")


@dataclass(eq=False)
class Scroller:
    """The position of a vertical list."""

    offset: int = 0
    limit: int = 0

    def scroll_to(self, offset: int) -> None:
        self.offset = max(0, min(offset, self.limit))

    def fit(self, content_height: int, viewport_height: int) -> None:
        self.limit = max(0, content_height - viewport_height)
        self.scroll_to(self.offset)


@dataclass(slots=True, eq=False)
class View:
    class_name: str
    bounds: Rect
    children: list[View] = field(default_factory=list)
    resource_id: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    unexplained_text: str = ""  # a saved field's text, where its dump did not say whether that is a hint
    package: str = ""
    checkable: bool = False
    checked: bool = False
    clickable: bool = False
    enabled: bool = True
    focusable: bool = False
    focused: bool = False
    scrollable: bool = False
    long_clickable: bool = False
    password: bool = False
    selected: bool = False
    visible: bool = True
    index: int = 0
    drawing_order: int = 0
    shapes: tuple[Shape, ...] = ()
    on_click: Action | None = None
    on_intercept: Action | None = None  # takes a touch before its children, and no dump shows that
    on_gesture: Callable[[Fingers, int], None] | None = None  # for one that follows touches itself
    editor: TextField | None = None
    scroller: Scroller | None = None

    def walk(self) -> Iterator[View]:
        """This view and its visible descendants, in document order."""
        pending = [self]
        while pending:
            view = pending.pop()
            yield view
            pending.extend(child for child in reversed(view.children) if child.visible)

    @property
    def is_web_page(self) -> bool:
        return self.class_name.endswith("WebView")

    def labels(self) -> tuple[str, ...]:
        return tuple(label for view in self.walk() for label in (view.text, view.description) if label)

    def children_as_drawn(self) -> list[View]:
        visible = (child for child in self.children if child.visible)
        return sorted(visible, key=lambda child: child.drawing_order)


def own_views(root: View) -> Iterator[View]:
    """Without what is inside a web page, which lays itself out."""
    yield root
    for child in () if root.is_web_page else root.children:
        yield from own_views(child)


def shift(view: View, dx: int, dy: int) -> View:
    """Move a tree that is not yet attached."""
    if dx or dy:
        for each in view.walk():
            each.bounds = each.bounds.moved(dx, dy)
            each.shapes = tuple(shape._replace(rect=shape.rect.moved(dx, dy)) for shape in each.shapes)
    return view


def attach(view: View, package: str, clip: Rect) -> View:
    """Finish a freshly built tree: qualify ids, number children and clip bounds to their parents."""
    view.package = package
    if view.resource_id and ":" not in view.resource_id:
        view.resource_id = f"{package}:id/{view.resource_id}"
    if view.on_click:
        view.clickable = view.focusable = True
    view.bounds = view.bounds.within(clip)
    view.visible = not view.bounds.is_empty
    if view.visible:
        for index, child in enumerate(view.children):
            child.index, child.drawing_order = index, index + 1
            attach(child, package, view.bounds)
    return view
