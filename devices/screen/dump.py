"""From the bytes of a hierarchy dump to its nodes, whichever tool wrote it and however it was saved."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from xml.parsers import expat

from agentweb.core.errors import Code, CommandError

from .node import Node

MAX_DUMP_BYTES = 32 * 1024 * 1024
MAX_NODES = 50_000
MAX_WINDOWS = 100
# About what a screen and its listing take in memory, for each character of their dump.
BYTES_PER_CHARACTER = 8
# The automation server drops, without a trace, whatever lies deeper than it was asked to go.
DUMP_DEPTH = 1000

_HOW_TO_DUMP = "Save one with `agentweb ui snapshot --raw` or `adb exec-out uiautomator dump /dev/tty`."
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]{0,80}encoding=[\"']([\w-]{1,40})")
# `uiautomator dump --windows` wraps one <hierarchy> for each window in <displays>.
_DOCUMENT = re.compile(r"<(hierarchy|displays)[\s>/]")
_WRAPPERS = frozenset(("hierarchy", "displays", "display", "window"))
_ADAPTER_VIEWS = frozenset(("android.widget.ListView", "android.widget.GridView"))
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHARACTER_REFERENCES = re.compile(r"(?:&#(?:\d{1,10}|x[0-9a-fA-F]{1,8});)+")
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,10}|#x[0-9a-fA-F]{1,8});)")
_INNER_CLASS_TAG = re.compile(r"(</?)[\w.]*\$[\w.$]*")


@dataclass
class Dump:
    """`trees` holds each window's nodes in document order, its root first."""

    trees: list[list[Node]] = field(default_factory=list)
    header: dict[str, str] = field(default_factory=dict)
    cut: str | None = None


def read_dump(dump: bytes | str, depth_limit: int | None = None) -> Dump:
    if len(dump) > MAX_DUMP_BYTES:
        raise _invalid(f"The dump is larger than {MAX_DUMP_BYTES // 2**20} MiB.")
    document = _isolate(dump if isinstance(dump, str) else _decode(dump))
    result, error = _parse(document)
    if error:
        result, error = _parse(_repair(document))
    if error and not result.trees:
        raise _invalid(f"The dump's XML breaks before its first element ({error}).")
    if error:
        result.cut = f"the dump is cut short ({error})"
    elif depth_limit is not None and any(n.depth >= depth_limit for tree in result.trees for n in tree):
        result.cut = f"the tree is cut at depth {depth_limit}"
    return result


def _decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        # XML may name its own encoding. Otherwise the bytes are damaged, as a device's sometimes are.
        declared = _DECLARED_ENCODING.search(data, 0, 4096)
    with suppress(LookupError, UnicodeError):
        return data.decode(declared[1].decode() if declared else encoding, "replace")
    return data.decode(encoding, "replace")


def _isolate(text: str) -> str:
    """The root element alone. Any DOCTYPE goes with the rest, so no entity can ever be declared."""
    start = _DOCUMENT.search(text)
    if start is None:
        first_line = text.strip().partition("\n")[0][:80]
        found = f"It starts with {first_line!r}." if first_line else "It is empty."
        raise _invalid(f"This is not a UI hierarchy dump: it has no <hierarchy> element. {found}")
    closing = f"</{start[1]}>"
    end = text.find(closing, start.start())
    if end < 0:
        self_closed = re.compile(r"<\w+[^<>]*/>").match(text, start.start())
        return self_closed[0] if self_closed else text[start.start() :]
    if _DOCUMENT.search(text, end):
        raise CommandError(Code.INVALID_DUMP, "The file holds more than one dump.", "Keep one dump a file.")
    return text[start.start() : end + len(closing)]


def _parse(document: str) -> tuple[Dump, str | None]:
    """Expat streams, so it has no depth limit and keeps all that came before a break."""
    result = Dump()
    tree: list[Node] = []
    current: Node | None = None
    room = MAX_NODES

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal tree, current, room
        room -= 1
        if room < -1:
            raise _invalid(f"The dump has more than {MAX_NODES:,} elements.")
        if current is None:
            if tag in _WRAPPERS:
                if tag == "hierarchy":
                    result.header = attributes
                return
            if len(result.trees) == MAX_WINDOWS:
                raise _invalid(f"The dump has more than {MAX_WINDOWS} windows.")
            tree = []
            result.trees.append(tree)
        if tag != "node":
            attributes.setdefault("class", tag)
        node = Node(attributes, current, len(tree))
        if current is not None:
            current.children.append(node)
        tree.append(node)
        current = node

    def end(_tag: str) -> None:
        nonlocal current
        if current is not None:
            current.end = len(tree)
            if current.class_name in _ADAPTER_VIEWS:
                _mark_rows_tappable(current, tree)
            current = current.parent

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    try:
        parser.Parse(document, True)
    except (expat.ExpatError, UnicodeEncodeError) as error:
        while current is not None:
            end("")
        return result, str(error)
    return result, None


def _mark_rows_tappable(view: Node, tree: list[Node]) -> None:
    """A ListView takes the taps for its rows, which often do not say that they are clickable."""
    # A RecyclerView with a grid layout also calls itself GridView, and its controls do say so.
    witnesses = view.children if view.class_name.endswith("ListView") else tree[view.index + 1 :]
    if not any(node.clickable for node in witnesses):
        for row in view.children:
            # Web pages report their lists under the same classes, with bare views for items.
            row.tappable |= row.class_name != "android.view.View" and row.role in ("element", "text")


def _repair(document: str) -> str:
    """Replace what XML forbids but Android writes, so that one bad character costs only itself."""
    document = _STRAY_AMPERSAND.sub("&amp;", _FORBIDDEN.sub("\ufffd", document))
    return _INNER_CLASS_TAG.sub(r"\1node", _CHARACTER_REFERENCES.sub(_legal_references, document))


def _legal_references(run: re.Match[str]) -> str:
    numbers = (int(n[1:], 16) if n[0] == "x" else int(n) for n in run[0][2:-1].split(";&#"))
    text = "".join(chr(number) if number <= 0x10FFFF else "\ufffd" for number in numbers)
    # An emoji may come as one reference for each half of its surrogate pair.
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(f"&#{ord(character)};" for character in _FORBIDDEN.sub("\ufffd", paired))


def _invalid(message: str) -> CommandError:
    return CommandError(Code.INVALID_DUMP, message, _HOW_TO_DUMP)
