"""A screenshot with its tree. As a file it is one PNG, with the tree in a text chunk."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from PIL import Image, PngImagePlugin, UnidentifiedImageError
from pydantic import BaseModel, ConfigDict, Field

from devices.screen import Node, Rect, Screen, tree_visibility
from devices.screen.labels import own_words
from devices.screen.node import Kind
from devices.screen.wording import quote

MAX_PIXELS = 40_000_000
MAX_PARTS = 1000
_CHUNK = "agentweb-tree"
_STATES = ("checked", "selected", "focused")


class Part(BaseModel):
    """An element that draws something."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    box: Rect
    kind: str = ""
    id: str = ""
    words: str = ""
    states: tuple[str, ...] = ()


class Tree(BaseModel):
    model_config = ConfigDict(defer_build=True)

    parts: list[Part] = Field(default=[], max_length=MAX_PARTS)
    # What is painted over in the picture, by the selector that asked for it.
    masks: dict[str, list[Rect]] = {}


@dataclass(frozen=True)
class Shot:
    image: Image.Image
    # None for a PNG from another tool, or one whose text an optimiser has removed.
    tree: Tree | None

    @property
    def bounds(self) -> Rect:
        return Rect(0, 0, *self.image.size)

    def as_png(self) -> bytes:
        text = PngImagePlugin.PngInfo()
        if self.tree:
            text.add_itxt(_CHUNK, self.tree.model_dump_json(exclude_defaults=True), zip=True)
        encoded = io.BytesIO()
        self.image.save(encoded, "PNG", pnginfo=text, compress_level=3)
        return encoded.getvalue()


def read_shot(file: IO[bytes]) -> Shot:
    """Raises ValueError, with a clause that says what is wrong with the file."""
    start = file.read(40)
    file.seek(0)
    try:
        image = Image.open(file, formats=["PNG"])
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # Decoding does not look at the checksums, and a flipped bit would pass for a change of the app.
        image.verify()
        file.seek(0)
        image = Image.open(file, formats=["PNG"])
        pixels, written = image.convert("RGB"), image.info.get(_CHUNK)
        shot = Shot(pixels, Tree.model_validate_json(written) if written else None)
    except Image.DecompressionBombError:
        raise ValueError(f"it has over {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        if start.startswith(b"version https://git-lfs"):
            raise ValueError("it is a Git LFS pointer, so run `git lfs pull`") from None
        raise ValueError("it is not a PNG" if start else "it is empty") from None
    except (OSError, SyntaxError, ValueError):
        raise ValueError("it is cut short or corrupt") from None
    if shot.tree and not all(map(shot.bounds.encloses, _boxes(shot.tree))):
        # The picture was cropped or scaled since.
        return Shot(pixels, None)
    return shot


def _boxes(tree: Tree) -> list[Rect]:
    return [*(part.box for part in tree.parts), *(area for areas in tree.masks.values() for area in areas)]


def parts_of(screen: Screen, frame: Rect, masked: list[Rect], mask: Callable[[str], str]) -> list[Part]:
    """The elements within `frame`, measured from its corner. Nothing is kept of what is masked."""
    parts = []
    for layer in screen.layers:
        if layer.kind is Kind.KEYBOARD and layer.region:
            parts.append(Part(name="the keyboard", box=layer.region[0].clip(frame), kind="keyboard"))
        for node in filter(_draws, layer.nodes if layer.kind is Kind.CONTENT else ()):
            seen = tree_visibility(screen, node)
            if seen.seen is not False:
                is_masked = any(area.encloses(seen.area.clip(frame)) for area in masked)
                parts.append(_part(node, seen.area.clip(frame), mask, is_masked))
    return [
        part.model_copy(update={"box": part.box.moved(-frame.left, -frame.top)})
        for part in parts
        if part.box.area
    ][:MAX_PARTS]


def _draws(node: Node) -> bool:
    is_named_leaf = not node.children and bool(node.resource_id)
    is_control = node.tappable and not node.is_collection
    return node.visible and (is_control or is_named_leaf or node.role == "image" or bool(own_words(node)))


def _part(node: Node, box: Rect, mask: Callable[[str], str], is_masked: bool) -> Part:
    words = "" if is_masked else mask(node.shown_text or node.desc)[:200]
    label = "" if is_masked else mask(node.label)
    if label:
        name = quote(label, 60) if node.kind == "text" else f"{node.kind} {quote(label, 60)}"
    else:
        name = f"{node.kind} id={node.short_id}" if node.short_id else f"{node.kind} at {box}"
    states = [state for state in _STATES if getattr(node, state)] + ["disabled"] * (not node.enabled)
    return Part(name=name, box=box, kind=node.kind, id=node.short_id, words=words, states=tuple(states))
