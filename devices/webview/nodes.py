"""Turns a page's accessibility tree into the nodes of a dump, named as Android's WebView names its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from devices.screen import Rect
from devices.screen.additions import PAGE, Added, AddedCover
from devices.screen.geometry import hull
from devices.screen.views import MASK

Json = dict[str, Any]

WEBVIEW = "android.webkit.WebView"
_GROUP, _TEXT, _FIELD = "android.view.View", "android.widget.TextView", "android.widget.EditText"
_CONTROLS = {
    **dict.fromkeys(("button", "DisclosureTriangle", "ColorWell"), "android.widget.Button"),
    **dict.fromkeys(("checkbox", "menuitemcheckbox"), "android.widget.CheckBox"),
    **dict.fromkeys(("radio", "menuitemradio"), "android.widget.RadioButton"),
    **dict.fromkeys(("combobox", "Date", "DateTime", "InputTime"), "android.widget.Spinner"),
    **dict.fromkeys(("link", "tab", "menuitem", "option", "treeitem"), _GROUP),
    "switch": "android.widget.ToggleButton",
    "slider": "android.widget.SeekBar",
}
_OTHERS = {"image": "android.widget.Image", "progressbar": "android.widget.ProgressBar"}
_SHOW_A_VALUE = (_FIELD, "android.widget.Spinner", "android.widget.SeekBar")
_TEXT_ROLES = ("StaticText", "LineBreak")


@dataclass
class Frame:
    """One document. Its nodes go by the numbers that DevTools gives them, and `measure.js` has the facts."""

    tree: dict[str, Json]
    facts: dict[int, Json]
    # For each element that covers another: its id, and the nodes that may name it.
    covers: list[tuple[str, list[int]]]
    origin: list[float]
    scrolls: bool
    inner: dict[int, "Frame"] = field(default_factory=dict)

    @classmethod
    def of(cls, tree: dict[str, Json], numbers: list[int], measured: Json) -> "Frame":
        facts = {number: it for number, it in zip(numbers, measured["nodes"], strict=True) if it}
        covers = [
            (it["id"], [numbers[at] for at in (it["text"], it["node"]) if at >= 0])
            for it in measured["covers"]
        ]
        return cls(tree, facts, covers, measured["origin"], measured["scrolls"])


def worth_measuring(tree: dict[str, Json]) -> list[int]:
    numbers, waiting = [], list(tree.values())[:1]
    while waiting:
        node = waiting.pop()
        if "backendDOMNodeId" in node and (not node.get("ignored") or _has_styled_text(tree, node)):
            numbers.append(node["backendDOMNodeId"])
        waiting += reversed(_children(tree, node))
    return numbers


def _has_styled_text(tree: dict[str, Json], node: Json) -> bool:
    """A style's `content` is a text without a node of its own, and takes the place of its element."""
    inner = (grandchild for child in _children(tree, node) for grandchild in _children(tree, child))
    return any("backendDOMNodeId" not in each and _said(each, "role") == "StaticText" for each in inner)


def page_node(frame: Frame, place: Rect, shown: Rect) -> Added:
    """`place` is the WebView's on the screen, of which its parents leave `shown`."""
    left, top, scale = frame.origin
    placing = _Placing(place.left + left * scale, place.top + top * scale, scale, place.clip(shown))
    replaced: dict[Added, Added] = {}
    page = _Builder(frame, placing, [], replaced).build(WEBVIEW)

    def final(node: Added) -> Added:
        return final(replaced[node]) if node in replaced else node

    for node in page.walk():
        node.covers = [cover._replace(by=final(cover.by)) for cover in node.covers]
    page.attributes["text"] = _said(next(iter(frame.tree.values())), "name")
    return page


class _Placing(NamedTuple):
    """From a frame's CSS pixels to the display's."""

    left: float
    top: float
    scale: float
    viewport: Rect

    def rect(self, box: list[float]) -> Rect:
        origin = (self.left, self.top) * 2
        return Rect(*(round(at + edge * self.scale) for at, edge in zip(origin, box, strict=True)))


class _Builder:
    def __init__(
        self, frame: Frame, placing: _Placing, covers_of_frame: list[AddedCover], replaced: dict[Added, Added]
    ) -> None:
        """`replaced` gathers the nodes that have been taken into others."""
        self._replaced = replaced
        self._frame, self._placing, self._covers_of_frame = frame, placing, covers_of_frame
        self._made: dict[int, Added] = {}
        self._blocks: dict[Added, int] = {}
        # A node for each cover, which stays only if the accessibility tree has none to name it by.
        self._blanks: dict[int, Added] = {}

    def build(self, class_name: str) -> Added:
        frame = self._frame
        root = Added(PAGE, class_name, self._placing.viewport, {"scrollable": frame.scrolls})
        root.children = self._inside(next(iter(frame.tree.values())))
        for at, blank in self._blanks.items():
            if named := [self._made[number] for number in frame.covers[at][1] if number in self._made]:
                self._replaced[blank] = named[0]
            else:
                root.children.append(blank)
        return root

    def _cover(self, found: Json) -> AddedCover:
        bounds = self._placing.rect(found["box"]).clip(self._placing.viewport)
        blank = Added(PAGE, _GROUP, bounds, {"resource-id": self._frame.covers[found["by"]][0]})
        return AddedCover(found["effect"], bounds, self._blanks.setdefault(found["by"], blank))

    def _inside(self, node: Json) -> list[Added]:
        """Words that follow one another in a paragraph become one text, as a person reads them."""
        nodes: list[Added] = []
        for each in self._nodes_in(node, None):
            last, block = nodes[-1] if nodes else None, self._blocks.get(each)
            is_space = not each.words
            if last and block and self._blocks.get(last) == block and (last.shown == each.shown or is_space):
                last.attributes["text"] = f"{last.attributes['text']}{each.attributes['text']}"
                last.bounds = last.bounds if is_space else hull((last.bounds, each.bounds))
                last.covers += each.covers
                self._replaced[each] = last
            elif not (block and is_space):
                nodes.append(each)
        return nodes

    def _nodes_in(self, node: Json, around: Json | None) -> Iterator[Added]:
        around = self._frame.facts.get(node.get("backendDOMNodeId", 0), around)
        for child in _children(self._frame.tree, node):
            yield from self._nodes_for(child, around)

    def _nodes_for(self, node: Json, around: Json | None) -> Iterator[Added]:
        number = node.get("backendDOMNodeId", 0)
        facts = self._frame.facts.get(number)
        if not number and _said(node, "role") == "StaticText" and any(map(str.isalnum, _said(node, "name"))):
            facts = around
        if facts is None or node.get("ignored"):
            yield from self._nodes_in(node, around)
            return
        made = self._placed(facts, _class_of(node))
        if made.class_name == _TEXT:
            made.attributes["text"] = _said(node, "name")
            self._blocks[made] = facts.get("block", 0)
        elif facts.get("origin"):
            made = self._iframe(made, number, facts["origin"])
        else:
            _describe(made, node, facts)
            if facts.get("inline") and made.class_name == _GROUP and not any(made.attributes.values()):
                yield from self._nodes_in(node, around)
                return
            inside = made.children = self._inside(node)
            _name(made, _said(node, "name"))
            if _said(node, "role") == "link":
                made.attributes["content-desc"] = _said(node, "name").strip()
            self._replaced |= {} if made.children else dict.fromkeys(inside, made)
        # A long page would make every stored screen large.
        if made.children or made.bounds.gap_to(self._placing.viewport) <= self._placing.viewport.height:
            self._made[number] = made
            yield made

    def _placed(self, facts: Json, class_name: str) -> Added:
        placing = self._placing
        whole = placing.rect(facts["box"])
        part = whole.clip(placing.viewport)
        shown = facts["shown"] and part.area > 0
        own = map(self._cover, facts["covers"])
        covers = [cover for cover in (*own, *self._covers_of_frame) if shown and cover.bounds.overlaps(part)]
        return Added(PAGE, class_name, part if shown else whole, {}, shown=shown, covers=covers)

    def _iframe(self, made: Added, number: int, origin: list[float]) -> Added:
        if not (inner := self._frame.inner.get(number)):
            made.class_name = WEBVIEW
            # In a group, or the page around it would pass for its wrapper.
            return Added(PAGE, _GROUP, made.bounds, {}, shown=made.shown, children=[made])
        left, top, scale, _ = self._placing
        placing = _Placing(left + origin[0] * scale, top + origin[1] * scale, scale * origin[2], made.bounds)
        frame = _Builder(inner, placing, made.covers, self._replaced).build(_GROUP)
        frame.attributes["resource-id"] = self._frame.facts[number]["id"]
        return frame


def _describe(made: Added, node: Json, facts: Json) -> None:
    states = _states(node)
    is_control = made.class_name == _FIELD or _said(node, "role") in _CONTROLS
    ticked = states.get("checked", states.get("pressed"))
    made.attributes |= {
        "resource-id": facts.get("id", ""),
        "clickable": is_control or facts.get("clickable", False),
        "checkable": ticked is not None,
        "checked": ticked in ("true", True),
        "selected": bool(states.get("selected")),
        "focusable": bool(states.get("focusable")),
        "focused": facts.get("focused", False),
        "scrollable": facts.get("scrolls", False) and made.class_name != _FIELD,
    }
    if states.get("disabled"):
        made.attributes["enabled"] = "false"
    if made.class_name in _SHOW_A_VALUE:
        value = _said(node, "value")
        made.attributes["text"] = MASK * len(value) if facts.get("password") else value
    if made.class_name == _FIELD:
        made.attributes |= {
            "password": facts.get("password", False),
            "showing-hint": not made.attributes["text"],
        }
        made.attributes["text"] = made.attributes["text"] or facts.get("placeholder", "")


def _name(made: Added, name: str) -> None:
    """A control or a block with one text is that text. A name that is not printed is a description."""
    name = name.strip()
    only = made.children[0] if len(made.children) == 1 else None
    is_control = made.attributes["clickable"]
    if (
        only
        and only.class_name == _TEXT
        and not (only.attributes.get("resource-id") or made.attributes["scrollable"])
    ):
        if is_control and only.shown == made.shown:
            made.children, made.attributes["text"] = [], only.words
        elif not is_control and made.class_name == _GROUP:
            made.children, made.attributes["text"], made.class_name = [], only.words, _TEXT
            made.bounds, made.shown, made.covers = only.bounds, only.shown, only.covers
    printed = "".join(each.words for each in made.walk())
    if made.class_name == _FIELD:
        made.attributes["hint"] = name
    elif made.attributes["checkable"] and not printed:
        made.attributes["text"] = name
    elif _squeezed(name) not in _squeezed(printed):
        made.attributes["content-desc"] = name


def _squeezed(words: str) -> str:
    return "".join(words.split()).casefold()


def _class_of(node: Json) -> str:
    role, states = _said(node, "role"), _states(node)
    if role in _TEXT_ROLES:
        return _TEXT
    if role in ("textbox", "searchbox") or (states.get("editable") and states.get("focusable")):
        return _FIELD
    return _CONTROLS.get(role) or _OTHERS.get(role, _GROUP)


def _children(tree: dict[str, Json], node: Json) -> list[Json]:
    """What is inside a text, a field or a closed list of choices is no element of its own."""
    is_root = "parentId" not in node
    if not (is_root or node.get("ignored")) and _class_of(node) in (_TEXT, *_SHOW_A_VALUE):
        return []
    return [tree[child] for child in node.get("childIds", ()) if child in tree]


def _said(node: Json, what: str) -> str:
    return str(node.get(what, {}).get("value", ""))


def _states(node: Json) -> Json:
    return {each["name"]: each["value"].get("value") for each in node.get("properties", ())}
