"""Puts a dump's trees in z-order. Dumps list windows in no useful order, so it comes from `dumpsys`."""

from devices.parsers.windows import Window, WindowState

from .geometry import Rect
from .node import ERROR_DIALOG_TITLES, Kind, Layer, Node

_KIND_BY_WINDOW_TYPE = {
    "INPUT_METHOD": Kind.KEYBOARD,
    "STATUS_BAR": Kind.STATUS_BAR,
    "STATUS_BAR_ADDITIONAL": Kind.STATUS_BAR,
    "NAVIGATION_BAR": Kind.NAVIGATION_BAR,
    "NAVIGATION_BAR_PANEL": Kind.NAVIGATION_BAR,
}
_DIALOG_IDS = frozenset(("parentPanel", "touch_outside", "design_bottom_sheet"))
_KEYBOARD_PACKAGE_PARTS = ("inputmethod", "keyboard", "honeyboard", "swiftkey")
_BAR_ASPECT = 6
_DIALOG_SHARE_OF_DISPLAY = 0.8


def stack(trees: list[list[Node]], state: WindowState | None, display: Rect) -> list[Layer]:
    """The layers from top to bottom."""
    layers = [Layer(tree) for tree in trees]
    for layer in layers:
        layer.kind = _guess_kind(layer, layers, display)
        layer.region = [layer.root.bounds] if layer.root.visible else []
        layer.is_dialog = layer.kind is Kind.CONTENT and _is_small(layer.root.bounds, display)
    layers.sort(key=_guessed_depth)
    if state is None:
        return layers

    showing = [window for window in state.windows if window.visible]
    paired = _pair(layers, showing)
    ordered = []
    for window in showing:
        if window.token in paired or (window.touchable and (window.touchable_region or window.touch_modal)):
            ordered.append(_adopt(paired.get(window.token) or Layer([]), window, display))
    unpaired = [layer for layer in layers if layer.window is None]
    # An app's tree without a window is left over from a transition, so whatever shows now lies above it.
    ordered = [
        *(layer for layer in unpaired if layer.kind is not Kind.CONTENT),
        *ordered,
        *(layer for layer in unpaired if layer.kind is Kind.CONTENT),
    ]
    title = state.focus_title or ""
    if state.focus is None and title.startswith(ERROR_DIALOG_TITLES):
        dialog = next((layer for layer in unpaired if layer.package == "android"), None) or Layer([])
        dialog.title, dialog.modal_reach, dialog.is_dialog = title, display, True
        ordered = [dialog, *(layer for layer in ordered if layer is not dialog)]
    return ordered


def _guess_kind(layer: Layer, layers: list[Layer], display: Rect) -> Kind:
    bounds, package = layer.root.bounds, layer.package
    largest = max(layers, key=lambda other: other.root.bounds.area)
    is_guest = package != largest.package
    if (is_guest or bounds.top > display.height // 3) and (
        any(part in package for part in _KEYBOARD_PACKAGE_PARTS)
        or any(node.resource_id == "android:id/inputArea" for node in layer.nodes[:12])
    ):
        return Kind.KEYBOARD
    on_edge = sum(mine == edge for mine, edge in zip(bounds, display, strict=True)) >= 3
    if _is_strip(bounds) and (package == "com.android.systemui" or (is_guest and on_edge)):
        return Kind.STATUS_BAR if bounds.top == 0 and bounds.width > bounds.height else Kind.NAVIGATION_BAR
    return Kind.CONTENT


def _is_strip(bounds: Rect) -> bool:
    return max(bounds.width, bounds.height) >= _BAR_ASPECT * bounds.thickness


def _is_small(bounds: Rect, display: Rect) -> bool:
    return bounds.area < _DIALOG_SHARE_OF_DISPLAY * display.area


def _guessed_depth(layer: Layer) -> tuple[object, ...]:
    """Bars lie over the keyboard, that over apps, and a small window over a large one."""
    rank = 0 if layer.is_bar else 1 if layer.kind is Kind.KEYBOARD else 2
    bounds = layer.root.bounds
    return rank, bounds.area, bounds, layer.is_blank, not _looks_in_front(layer), len(layer.nodes)


def _looks_in_front(layer: Layer) -> bool:
    return any(node.short_id in _DIALOG_IDS for node in layer.nodes[:12])


def _pair(layers: list[Layer], windows: list[Window]) -> dict[str, Layer]:
    """Each window's tree, by owner and frame. Of equal windows the upper wins: it hides the lower's tree."""
    offers = []
    for layer_at, layer in enumerate(layers):
        for window_at, window in enumerate(windows):
            if fit := _fit(layer, window):
                offers.append((not window.touchable, -fit, window_at, layer_at))
    paired: dict[str, Layer] = {}
    for *_, window_at, layer_at in sorted(offers):
        window, layer = windows[window_at], layers[layer_at]
        if layer.window is None and window.token not in paired:
            layer.window = window
            paired[window.token] = layer
    _mark_confusable(list(paired.values()))
    return paired


def _fit(layer: Layer, window: Window) -> float:
    boxes = (*window.touchable_region, window.frame) if window.frame else window.touchable_region
    likeness = max((layer.root.bounds.likeness(Rect(*box)) for box in boxes), default=0.0)
    if window.package in (layer.package, None):
        return 1 + likeness if likeness else 0.0
    # System processes share a user id, and may label a window's tree with another of their packages.
    return likeness if likeness > 0.9 and window.component is None and window.touchable else 0.0


def _mark_confusable(layers: list[Layer]) -> None:
    for at, upper in enumerate(layers):
        for lower in layers[at + 1 :]:
            alike = upper.package == lower.package and upper.root.bounds == lower.root.bounds
            if alike and not lower.is_blank and _looks_in_front(upper) == _looks_in_front(lower):
                upper.confused_with, lower.confused_with = lower, upper


def _adopt(layer: Layer, window: Window, display: Rect) -> Layer:
    frame = Rect(*window.frame) if window.frame else display
    layer.window, layer.title = window, window.title
    layer.kind = _KIND_BY_WINDOW_TYPE.get(window.type or "", Kind.CONTENT)
    # Up to Android 10 the status bar's own window grows into the notification shade and the lock screen.
    if layer.kind is Kind.STATUS_BAR and frame.height > display.height // 2:
        layer.kind = Kind.CONTENT
    layer.region = [Rect(*box) for box in window.touchable_region] if window.touchable else []
    if window.touch_modal:
        task = Rect(*window.task_bounds) if window.task_bounds and window.component else display
        layer.modal_reach = task if task.area else display
    is_activity = window.type == "BASE_APPLICATION"
    layer.is_dialog = layer.modal_reach is not None and (
        _is_small(frame, layer.modal_reach) or not (is_activity or window.type == "NOTIFICATION_SHADE")
    )
    return layer
