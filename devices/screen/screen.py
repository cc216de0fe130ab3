"""One reading of the screen: a dump's trees, stacked as the window manager has them."""

import copy
import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

from PIL import Image

from devices.parsers.windows import WindowState

from .covers import Covers
from .doubts import Unreliable, why_incomplete, why_unreliable
from .dump import Dump, read_dump
from .geometry import Rect
from .node import Kind, Layer, Node
from .pixels import Pixels
from .stacking import stack

_SYSTEM_DIALOGS = {
    "GrantPermissions": "runtime_permission",
    "Chooser": "chooser",
    "ResolverActivity": "app_chooser",
    "Application Not Responding": "anr",
    "Application Error": "crash",
}


def read_screen(
    dump: bytes | str, windows: WindowState | None = None, *, depth_limit: int | None = None
) -> "Screen":
    """`depth_limit` is the depth that the device was asked for: a tree that reaches it may be cut."""
    return Screen(read_dump(dump, depth_limit), windows)


class Screen:
    def __init__(self, dump: Dump, windows: WindowState | None) -> None:
        trees = _on_active_display(dump.trees, windows)
        self.windows = windows
        self.cut = dump.cut
        self.rotation = _rotation(dump, windows)
        self.width, self.height = _display_size(dump, trees, windows, self.rotation)
        self.bounds = Rect(0, 0, self.width, self.height)
        self.layers = stack(trees, windows, self.bounds)
        self.content = [layer for layer in self.layers if layer.kind is Kind.CONTENT]
        self.nodes = [node for layer in self.layers for node in layer.nodes]
        # Set when this look proves nothing either way: checks are undetermined, and nothing is aimed at.
        self.unreliable = why_unreliable(windows) if windows else None
        # What `tree_visibility` has found. A snapshot and each selector ask about the same nodes.
        self.judged: dict[Node, object] = {}
        self._covers: dict[Layer, Covers] = {}
        self._picture: Callable[[], Image.Image | None] = lambda: None

    def with_picture(self, picture: Callable[[], Image.Image | None]) -> "Screen":
        """A copy that asks for its picture, once, if the tree cannot tell whether a node is visible."""
        pictured = copy.copy(self)
        pictured._picture = picture
        vars(pictured).pop("pixels", None)
        return pictured

    @cached_property
    def pixels(self) -> Pixels | None:
        image = self._picture()
        return Pixels(image, self.bounds) if image and Pixels.fits(image, self.bounds) else None

    def covers(self, layer: Layer) -> Covers:
        if layer not in self._covers:
            self._covers[layer] = Covers(layer, self.bounds)
        return self._covers[layer]

    def windows_over(self, own: Layer, area: Rect) -> list[tuple[Rect, Layer]]:
        """The windows that take the touches in a part of `area`, from the top down, each with its reach."""
        over = []
        for layer in self.layers:
            if layer is own:
                break
            for box in [layer.modal_reach] if layer.modal_reach else layer.region:
                if box.overlaps(area):
                    over.append((box, layer))
        return over

    def marked_unreliable(self, cause: Unreliable) -> "Screen":
        """A copy that proves nothing, for a cause that one look cannot show, such as a list in motion."""
        marked = copy.copy(self)
        marked.unreliable = cause
        return marked

    @cached_property
    def is_empty(self) -> bool:
        return all(layer.is_blank for layer in self.content)

    @property
    def doubt(self) -> str | None:
        """Why this look cannot prove that something is absent."""
        return self.unreliable.why if self.unreliable else self._incomplete

    @cached_property
    def _incomplete(self) -> str | None:
        return why_incomplete(self.cut, self.windows, self.layers)

    @cached_property
    def opaque_webviews(self) -> list[Node]:
        """WebViews that show a page but expose none of its text."""
        return [
            node
            for layer in self.content
            for node in layer.nodes
            if node.role == "webview"
            and node.visible
            and not any(inner.role == "webview" for inner in node.children)
            and all(inner.role == "webview" for inner in layer.labels.within(node))
        ]

    @cached_property
    def focused_field(self) -> Node | None:
        """The field that typing would reach. Every window remembers a focused view, so the front one wins."""
        focus = self.windows.focus if self.windows else None
        has_focus = [layer for layer in self.content if focus and layer.window is focus]
        for layer in has_focus or self.content:
            for node in layer.nodes:
                if node.editable and node.focused:
                    return node
            if layer.modal_reach and layer.is_dialog:
                break
        return None

    @property
    def keyboard(self) -> Layer | None:
        return next((layer for layer in self.layers if layer.kind is Kind.KEYBOARD), None)

    @property
    def keyboard_visible(self) -> bool | None:
        known = self.windows.keyboard_visible if self.windows else None
        return (True if self.keyboard else None) if known is None else known

    @property
    def package(self) -> str | None:
        if self.windows and self.windows.package:
            return self.windows.package
        trees = [layer for layer in self.content if layer.nodes]
        largest = max(trees, key=lambda layer: (not layer.is_blank, layer.root.bounds.area), default=None)
        return (largest.package or None) if largest else None

    @property
    def activity(self) -> str | None:
        return self.windows.activity if self.windows else None

    @property
    def is_landscape(self) -> bool:
        if self.windows and self.windows.size:
            return self.width > self.height
        # Without the display's size, a lone dialog's shape says nothing.
        fills_display = any(layer.nodes and layer.root.bounds[:2] == (0, 0) for layer in self.content)
        return self.width > self.height if fills_display else self.rotation in (1, 3)

    @cached_property
    def signature(self) -> str:
        """Equal for two readings of a screen that holds still, whatever the system bars do."""
        parts = [f"{self.rotation} {self.activity}"]
        for layer in self.layers:
            if not layer.is_bar:
                parts.append(f"{layer.title} {layer.region}")
                parts += [node.state_line for node in layer.nodes]
                parts.append(str([node.end for node in layer.nodes]))
        return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]

    def context_json(self) -> dict[str, Any]:
        state = self.windows or WindowState()
        title = state.focus_title or state.component or ""
        keyboard = self.keyboard
        return {
            "package": self.package,
            "activity": state.activity,
            "top_resumed_activity": state.component,
            "top_window": state.top_window,
            "orientation": "LANDSCAPE" if self.is_landscape else "PORTRAIT",
            "window_focused": state.top_window is not None,
            "ime_visible": bool(self.keyboard_visible),
            "ime_package": (keyboard.package or None) if keyboard else None,
            "system_dialogs": [kind for sign, kind in _SYSTEM_DIALOGS.items() if sign in title],
            "rotation": self.rotation,
            "width": self.width,
            "height": self.height,
            "secure": state.secure,
            "doubt": self.doubt,
        }


def _on_active_display(trees: list[list[Node]], windows: WindowState | None) -> list[list[Node]]:
    displays = {tree[0].display_id for tree in trees} - {None}
    if len(displays) < 2:
        return trees
    active = windows.display_id if windows else None
    if active not in displays:
        active = min(display for display in displays if display is not None)
    return [tree for tree in trees if tree[0].display_id in (active, None)]


def _rotation(dump: Dump, windows: WindowState | None) -> int:
    stated = dump.header.get("rotation")
    if stated in ("0", "1", "2", "3"):
        return int(stated)
    return (windows.rotation if windows else None) or 0


def _display_size(
    dump: Dump, trees: list[list[Node]], windows: WindowState | None, rotation: int
) -> tuple[int, int]:
    if windows and windows.size:
        width, height = windows.size
        turned_since = windows.rotation is not None and (windows.rotation - rotation) % 2
        return (height, width) if turned_since else (width, height)
    # Appium states a size, but leaves the system bars out of it.
    stated = [dump.header.get(side, "") for side in ("width", "height")]
    width, height = (int(side) if side.isdecimal() and len(side) < 7 else 0 for side in stated)
    frames = [tree[0].bounds for tree in trees]
    if windows:
        frames += [Rect(*w.frame) for w in windows.windows if w.visible and w.touchable and w.frame]
    return max([width, *(f.right for f in frames)]), max([height, *(f.bottom for f in frames)])
