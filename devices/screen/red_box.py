"""React Native's error screen. A debug build shows it where a release build would crash."""

from typing import NamedTuple

from .node import Node
from .screen import Screen

# LogBox also shows the console's errors and warnings, after which the app goes on.
_FATAL = ("Uncaught Error", "Render Error", "Syntax Error")
_FOOTERS = ("Minimize", "This error cannot be dismissed.")


class RedBox(NamedTuple):
    package: str
    summary: str
    # As a release build's crash gives them: name@file:line:column.
    stack: tuple[str, ...]


def may_have_red_box(dump: str) -> bool:
    """It spares the loop a walk through the tree."""
    return "_redbox_" in dump or any(footer in dump for footer in _FOOTERS)


def red_box(screen: Screen) -> RedBox | None:
    for layer in screen.content:
        nodes = [node for node in layer.nodes if node.text and node.visible]
        if found := _log_box([node.text for node in nodes]) or _native_box(nodes):
            summary, names, places = found
            frames = (f"{name}@{place}" for name, place in zip(names, places, strict=False))
            return RedBox(layer.package, summary[:1000], tuple(frames))
    return None


def _log_box(texts: list[str]) -> tuple[str, list[str], list[str]] | None:
    # Only the header comes before the title.
    title = next((at for at, text in enumerate(texts[:-1][:3]) if text in _FATAL), None)
    if title is None or texts[-1] not in _FOOTERS:
        return None
    listed = texts[texts.index("Call Stack") + 1 :] if "Call Stack" in texts else []
    places = [
        at for at, text in enumerate(listed) if at and ":" in text and text.rpartition(":")[2].isdecimal()
    ]
    return (
        f"{texts[title]}: {texts[title + 1]}",
        [listed[at - 1] for at in places],
        [listed[at] for at in places],
    )


def _native_box(nodes: list[Node]) -> tuple[str, list[str], list[str]] | None:
    """For an error before JavaScript runs, such as a bundle that cannot be loaded."""
    buttons, names, places = (
        [node.text for node in nodes if node.resource_id.endswith(f":id/{name}")]
        for name in ("rn_redbox_reload_button", "rn_frame_method", "rn_frame_file")
    )
    return (nodes[0].text, names, places) if buttons else None
