"""Why a look at the screen may prove nothing, or may not prove that something is absent."""

from collections.abc import Callable
from typing import NamedTuple

from devices.parsers.windows import WindowState

from .node import Kind, Layer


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


def _starting(windows: WindowState, _layers: list[Layer]) -> Unreliable | None:
    is_held_back = windows.awake is False or windows.locked
    return STARTING if windows.starting and not is_held_back else None


# Each rule gets the window manager's state and the windows from top to bottom. The first answer counts.
_UNRELIABLE_RULES: tuple[Callable[[WindowState, list[Layer]], Unreliable | None], ...] = (_starting,)


def why_unreliable(windows: WindowState | None, layers: list[Layer]) -> Unreliable | None:
    if windows is None:
        return None
    return next(filter(None, (rule(windows, layers) for rule in _UNRELIABLE_RULES)), None)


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
    return None
