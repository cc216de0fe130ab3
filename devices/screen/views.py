"""What a dump says about one view: its attributes, its role and its place in the tree."""

import re
from collections.abc import Iterator
from typing import Any, Self

from agentweb.core.caches import memo

from .geometry import NOWHERE, Rect

MASK = "•"
ROLES = (
    *("button", "textfield", "text", "image", "checkbox", "switch", "radio", "slider"),
    *("list", "scrollable", "webview", "clickable", "element"),
)

_BOUNDS = re.compile(r"\[(-?\d{1,10}), ?(-?\d{1,10})\] ?\[(-?\d{1,10}), ?(-?\d{1,10})\]")
# These bound the keys of the caches below.
_LONGEST_BOUNDS, _LONGEST_CLASS = 64, 200
_INPUT_ROLES = ("textfield", "slider")
_ROLE_BY_CLASS_PART = (
    ("radiobutton", "radio"),
    ("togglebutton", "switch"),
    ("edittext", "textfield"),
    ("autocomplete", "textfield"),
    ("checkbox", "checkbox"),
    ("button", "button"),
    ("textview", "text"),
    ("imageview", "image"),
    ("seekbar", "slider"),
    ("ratingbar", "slider"),
    ("recyclerview", "list"),
    ("listview", "list"),
    ("gridview", "list"),
    ("scrollview", "scrollable"),
    ("webview", "webview"),
)


@memo(1024)
def _role_of_class(class_name: str) -> str:
    simple = class_name.rpartition(".")[2].lower()
    if simple.endswith(("switch", "switchcompat", "switchmaterial")):
        return "switch"
    return next((role for part, role in _ROLE_BY_CLASS_PART if part in simple), "")


@memo(2048)
def _bounds_of(stated: str) -> Rect | None:
    match = _BOUNDS.match(stated)
    return Rect._make(map(int, match.groups())) if match else None


@memo(256)
def _number_of(digits: str) -> int | None:
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


class View:
    """`index` and `end` bracket its subtree among its window's views, which are in document order.

    `visible` says only that the dump gives it a place. Whether a person can see it is for `visibility`.
    """

    __slots__ = (
        "_attributes",
        "bounds",
        "checkable",
        "children",
        "class_name",
        "clickable",
        "depth",
        "desc",
        "editable",
        "end",
        "index",
        "long_clickable",
        "parent",
        "resource_id",
        "role",
        "scrollable",
        "tappable",
        "text",
        "visible",
    )

    def __init__(self, attributes: dict[str, str], parent: Self | None, index: int) -> None:
        get = attributes.get
        self._attributes = attributes
        self.parent: Self | None = parent
        self.children: list[Self] = []
        self.depth: int = parent.depth + 1 if parent else 0
        self.index = index
        self.end = index + 1
        self.text = get("text", "")
        self.desc = get("content-desc", "")
        self.resource_id = get("resource-id", "")
        self.class_name = get("class", "")
        self.clickable = get("clickable") == "true"
        self.long_clickable = get("long-clickable") == "true"
        self.checkable = get("checkable") == "true"
        self.scrollable = get("scrollable") == "true"

        if bounds := _bounds_of(get("bounds", "")[:_LONGEST_BOUNDS]):
            left, top, right, bottom = self.bounds = bounds
            self.visible = right > left and bottom > top and get("visible-to-user") != "false"
            # A tree marked as not displayed from its root down is still worth reading; see `Screen.doubt`.
            if get("displayed") == "false" and parent and (parent.displayed or not parent.visible):
                self.visible = False
        else:
            self.bounds, self.visible = NOWHERE, False

        role = "textfield" if get("editable") == "true" else _role_of_class(self.class_name[-_LONGEST_CLASS:])
        if not role or (self.checkable and role == "text"):
            role = self._role_by_behaviour()
        self.role = role
        self.editable = role == "textfield"
        self.tappable = self.clickable or self.long_clickable or self.checkable or role in _INPUT_ROLES

    def _role_by_behaviour(self) -> str:
        if self.checkable:
            return "checkbox"
        if self.scrollable:
            return "scrollable"
        return "clickable" if self.clickable or self.long_clickable else "element"

    @property
    def package(self) -> str:
        return self._attributes.get("package", "")

    @property
    def source(self) -> str:
        """Where it was read, if Android did not report it: see `additions`."""
        return self._attributes.get("source", "")

    @property
    def stated_covers(self) -> str:
        return self._attributes.get("covers", "")

    @property
    def displayed(self) -> bool:
        return self._attributes.get("displayed") != "false"

    @property
    def hint(self) -> str:
        return self._attributes.get("hint", "")

    @property
    def reports_hint(self) -> bool:
        """Without this attribute (before Android 8, or in `uiautomator dump`), a hint passes for content."""
        return "hint" in self._attributes or "showing-hint" in self._attributes

    @property
    def enabled(self) -> bool:
        return self._attributes.get("enabled") != "false"

    @property
    def refuses_taps(self) -> bool:
        """Whether it is disabled. A Compose field that only opens a picker says so, but is focusable."""
        if self.enabled:
            return False
        if not (self.editable and self.clickable and self.focusable) or self.drawing_order:
            return True
        in_compose = self.parent is not None and self.parent.class_name == "android.view.View"
        return not in_compose or any(around.role == "webview" for around in self.ancestors())

    @property
    def checked(self) -> bool:
        return self._attributes.get("checked") == "true"

    @property
    def selected(self) -> bool:
        return self._attributes.get("selected") == "true"

    @property
    def focusable(self) -> bool:
        return self._attributes.get("focusable") == "true"

    @property
    def focused(self) -> bool:
        return self._attributes.get("focused") == "true"

    @property
    def password(self) -> bool:
        return self._attributes.get("password") == "true"

    @property
    def drawing_order(self) -> int:
        """Its place among its siblings from the back, counted from 1; 0 when the toolkit does not say."""
        return _number_of(self._attributes.get("drawing-order", "")[:10]) or 0

    @property
    def place(self) -> int | None:
        """Its index in its parent, where the siblings that the dump leaves out count too."""
        return self._number("index")

    @property
    def display_id(self) -> int | None:
        return self._number("display-id")

    def _number(self, attribute: str) -> int | None:
        return _number_of(self._attributes.get(attribute, "")[:10])

    @property
    def short_id(self) -> str:
        return self.resource_id.rpartition(":id/")[2]

    @property
    def is_collection(self) -> bool:
        """A list or scroll view, even one whose content fits and so does not scroll just now."""
        return (self.scrollable and not self.editable) or self.role in ("list", "scrollable")

    @property
    def is_progress_bar(self) -> bool:
        return self.class_name.endswith("ProgressBar")

    @property
    def is_drawer_layout(self) -> bool:
        return self.class_name.endswith("DrawerLayout")

    @property
    def value(self) -> str:
        """A field's content. Android reports the hint as the text of an empty field."""
        showing_hint = self._attributes.get("showing-hint")
        if showing_hint == "true" or (showing_hint is None and self.text == self.hint):
            return ""
        return self.text

    @property
    def may_show_hint(self) -> bool:
        """Whether the dump leaves open if this field's text is its content or its placeholder."""
        return self.editable and bool(self.text) and not self.reports_hint and MASK not in self.text

    @property
    def may_hold_hint(self) -> bool:
        """Whether a field that reads as empty could instead hold the very words of its hint."""
        is_hint = bool(self.text) and self.text == self.hint and "showing-hint" not in self._attributes
        return self.editable and is_hint and not self.password

    @property
    def shown_text(self) -> str:
        """`text`, with a password masked: Android leaves the last typed character readable."""
        if self.text and self.password and self.value and (self.reports_hint or MASK in self.text):
            return MASK * len(self.text)
        return self.text

    @property
    def kind(self) -> str:
        """The role as a snapshot prints it: whatever only takes a tap is a button."""
        return (
            "button"
            if self.tappable and self.role in ("clickable", "element", "text", "image")
            else self.role
        )

    @property
    def state_line(self) -> str:
        """Everything that the dump says about this node, for telling whether anything changed."""
        return "\0".join(self._attributes.values())

    def contains(self, other: Self) -> bool:
        return self.index <= other.index < self.end

    def ancestors(self) -> Iterator[Self]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def attributes(self) -> dict[str, Any]:
        """The dump's attributes under their own names, with flags as booleans and bounds as numbers."""
        flags = {"true": True, "false": False}
        free_text = ("text", "content-desc", "hint", "resource-id")
        typed: dict[str, Any] = {
            key: value if key in free_text else flags.get(value, value)
            for key, value in self._attributes.items()
        }
        return typed | {"text": self.shown_text, "bounds": list(self.bounds), "editable": self.editable}

    def __repr__(self) -> str:
        return f"<Node {self.role} {self.shown_text or self.desc or self.short_id!r} {self.bounds}>"
