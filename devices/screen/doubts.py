"""Why a look at the screen may prove nothing, or may not prove that something is absent."""

from typing import NamedTuple

from devices.parsers.windows import WindowState

from .geometry import Rect
from .node import Kind, Layer

_POPUP_TYPES = (
    "APPLICATION_PANEL",
    "APPLICATION_SUB_PANEL",
    "APPLICATION_ABOVE_SUB_PANEL",
    "1005",
    "APPLICATION_ATTACHED_DIALOG",
)
# Other apps keep such windows too, as for a screen filter, and those say nothing about this one.
_OWN_POPUP_TYPES = ("APPLICATION", "APPLICATION_OVERLAY")
_HANDLES_PER_DISPLAY = 6


class Unreliable(NamedTuple):
    """Why a look proves neither that something is on the screen nor that it is gone."""

    # One word for programs. It becomes the `reason` of a refusal.
    reason: str
    # A clause for people, such as "an activity is starting".
    why: str
    remediation: str
    # False where what the tree shows can still be touched, as the keys of a lock screen can.
    blocks_input: bool = True


STARTING = Unreliable(
    "starting",
    "an activity is starting, and the tree is still that of the one before it",
    "Give it longer with --timeout-ms. If it never draws, look at `agentweb artifact logs`.",
)


_UNLOCK = "`action key menu` opens a lock that has no PIN. A PIN is for the device's owner to enter."
ASLEEP = Unreliable("asleep", "the device is asleep", "Wake it with `action key wakeup`.")
ASLEEP_AND_LOCKED = Unreliable("asleep", "the device is asleep and locked", f"{ASLEEP.remediation} {_UNLOCK}")
LOCKED = Unreliable("locked", "the device is locked", _UNLOCK, blocks_input=False)


def asleep_or_locked(windows: WindowState) -> Unreliable | None:
    if windows.awake is False:
        return ASLEEP_AND_LOCKED if windows.keyguard_showing else ASLEEP
    return LOCKED if windows.locked else None


def why_unreliable(windows: WindowState) -> Unreliable | None:
    return asleep_or_locked(windows) or (STARTING if windows.starting else None)


def why_incomplete(cut: str | None, windows: WindowState | None, layers: list[Layer]) -> str | None:
    """Why the tree may lack something that is on the screen. What it does hold can be trusted."""
    content = [layer for layer in layers if layer.kind is Kind.CONTENT]
    if cut:
        return cut
    if all(layer.is_blank for layer in content):
        only_bars = any(layer.nodes for layer in layers) and not any(layer.nodes for layer in content)
        return "the tree holds only system windows" if only_bars else "the tree is empty"
    if not any(layer.nodes and layer.root.displayed for layer in content):
        return "the dump marks the whole tree as not displayed"
    focus = windows.focus if windows else None
    for layer in content:
        if layer.is_blank and (layer.is_dialog if not focus else layer.window is focus) and layer.title:
            return f"{layer.describe()} is in front, but its content is not in the tree"
    return (_missing_popup(windows, content) if windows else None) or _misplaced_web_page(content)


def _missing_popup(windows: WindowState, content: list[Layer]) -> str | None:
    """A menu, a list of suggestions or a tooltip that does not take the focus may be left out of a dump."""
    read = {layer.window for layer in content if any(node.visible for node in layer.nodes)}
    for window in windows.windows:
        if window in read and window.touch_modal:
            break
        is_popup = window.type in _POPUP_TYPES or (
            window.type in _OWN_POPUP_TYPES and window.touchable and window.package == windows.package
        )
        if window.visible and is_popup and window not in read and window.frame:
            frame, page = (
                Rect(*window.frame),
                max(layer.root.bounds.thickness for layer in content if layer.nodes),
            )
            # The handles of a text cursor are popups too.
            if frame.area and not _is_a_handle(frame, page):
                return f"a popup at {frame} is showing, but its content is not in the tree"
    return None


def _is_a_handle(popup: Rect, page_thickness: int) -> bool:
    return max(popup.width, popup.height) * _HANDLES_PER_DISPLAY <= page_thickness


def shows_caret_handle(windows: WindowState, display: Rect) -> bool:
    """Android draws it in a small popup of its own under a tapped field, and removes that after 4 s."""
    popups = (w for w in windows.windows if w.visible and w.type == "APPLICATION_SUB_PANEL")
    frames = (Rect(*popup.frame) for popup in popups if popup.frame)
    return any(frame.area and _is_a_handle(frame, display.thickness) for frame in frames)


def _misplaced_web_page(content: list[Layer]) -> str | None:
    """A WebView that was laid out while out of view can go on reporting its whole page as out of view."""
    for node in (node for layer in content for node in layer.nodes if node.role == "webview"):
        frame = node.parent
        if not (node.children and frame and frame.visible):
            continue
        # An app keeps a WebView of a pixel or two to run scripts in.
        is_shown = frame.role == "webview" and frame.bounds.thickness > 2
        if node.bounds.thickness < 0 or (is_shown and not node.bounds.clip(frame.bounds).area):
            return "a WebView reports no place on the screen for its page"
    return None
