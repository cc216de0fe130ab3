"""Serialises a frame as the server's `dumpWindowHierarchy` does."""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache

from ..faults import SpoiledDump
from ..ui.views import View
from ..ui.windows import Frame, Window, WindowKind

DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufdd0-\ufddf\ufffe\uffff]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)
_NEVER_UNFRIENDLY = ("GridView", "GridLayout", "ListView", "TableLayout")
_WORD = ("false", "true")


def dump(
    frame: Frame,
    compressed: bool = False,
    max_depth: int = sys.maxsize,
    active_only: bool = False,
    spoiled: SpoiledDump | None = None,
) -> str:
    windows = [window for window in frame.listed if not active_only or window is frame.focus]
    roots = [window.root for window in windows]
    if spoiled == "empty":
        roots = []
    elif spoiled == "one_node":
        roots = [
            View("android.widget.FrameLayout", frame.bounds, package=frame.app.package if frame.app else "")
        ]
    elif spoiled == "system_bars":
        roots = [w.root for w in windows if w.kind in (WindowKind.STATUS_BAR, WindowKind.NAVIGATION_BAR)]
    if not roots:
        return f'{DECLARATION}\r\n<hierarchy rotation="{frame.rotation}" />'
    lines = [DECLARATION, f'<hierarchy rotation="{frame.rotation}">']
    cuts = {window.root: _keyboard_cut(frame, window) for window in windows}
    for root in roots:
        _write_tree(lines, root, compressed, max_depth, cuts.get(root, sys.maxsize))
    return "\r\n".join([*lines, "</hierarchy>"])


def skipped(frame: Frame) -> list[View]:
    """The invisible children of visible views, which a dump logs and leaves out."""
    found: list[View] = []
    for window in frame.listed:
        cut, pending = _keyboard_cut(frame, window), list(window.root.children)
        while pending:
            view = pending.pop()
            if view.visible and view.bounds.top < cut:
                pending += view.children
            else:
                found.append(view)
    return found


def _keyboard_cut(frame: Frame, window: Window) -> int:
    """Android calls a view invisible if it misses the box around what higher windows leave of its own."""
    # A saved screen is served as it was written.
    if not frame.keyboard or frame.needs_sketch or not window.kind.belongs_to_activity:
        return sys.maxsize
    keys, own = frame.keyboard.bounds, window.bounds
    return keys.top if keys.left <= own.left and keys.right >= own.right else sys.maxsize


def _write_tree(lines: list[str], root: View, compressed: bool, max_depth: int, cut: int) -> None:
    pending: list[tuple[View | None, int, int]] = [(root, 0, 0)]
    while pending:
        view, index, depth = pending.pop()
        indent = "  " * (depth + 1)
        if view is None:
            lines.append(f"{indent}</node>")
            continue
        children = _children(view, compressed) if depth < max_depth else []
        children = [entry for entry in children if entry[1].bounds.top < cut]
        lines.append(f"{indent}<node {_attributes(view, index)}{'>' if children else ' />'}")
        if children:
            pending.append((None, 0, depth))
            pending.extend((child, position, depth + 1) for position, child in reversed(children))


def _children(view: View, compressed: bool) -> Sequence[tuple[int, View]]:
    if not compressed:
        return [(child.index, child) for child in view.children if child.visible]
    kept, pending = [], view.children[::-1]
    while pending:
        child = pending.pop()
        if child.visible and _is_important(child):
            kept.append(child)
        elif child.visible:
            pending.extend(reversed(child.children))
    return list(enumerate(kept))


def _is_important(view: View) -> bool:
    acts = view.clickable or view.long_clickable or view.focusable or view.scrollable or view.checkable
    return bool(acts or view.text or view.description)


@lru_cache(maxsize=8192)
def _quoted(value: str) -> str:
    # The server checks UTF-16 units one at a time, so each half of an emoji becomes a dot.
    return _ASTRAL.sub("..", _ILLEGAL.sub(".", value)).translate(_ESCAPES)


def _attributes(view: View, index: int) -> str:
    unlabelled = view.clickable and view.enabled and not (view.text or view.description or view.labels())
    unfriendly = 'NAF="true" ' if unlabelled and not view.class_name.endswith(_NEVER_UNFRIENDLY) else ""
    hint = "" if view.text and view.text == view.unexplained_text else f' hint="{_quoted(view.hint)}"'
    return (
        f'{unfriendly}index="{index}" text="{_quoted(view.text)}" resource-id="{_quoted(view.resource_id)}" '
        f'class="{_quoted(view.class_name)}" package="{_quoted(view.package)}" '
        f'content-desc="{_quoted(view.description)}" checkable="{_WORD[view.checkable]}" '
        f'checked="{_WORD[view.checked]}" clickable="{_WORD[view.clickable]}" '
        f'enabled="{_WORD[view.enabled]}" focusable="{_WORD[view.focusable]}" '
        f'focused="{_WORD[view.focused]}" scrollable="{_WORD[view.scrollable]}" '
        f'long-clickable="{_WORD[view.long_clickable]}" '
        f'password="{_WORD[view.password]}" selected="{_WORD[view.selected]}" '
        f'visible-to-user="{_WORD[view.visible]}" bounds="{view.bounds}" '
        f'drawing-order="{view.drawing_order}"{hint} display-id="0"'
    )
