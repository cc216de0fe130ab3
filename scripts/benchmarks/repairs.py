"""What `task repair` offers on real screens. It exits 1 if it names a wrong element for a planted change.

docs/performance.md gives the method.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from lxml import etree

from devices.screen import Screen, Selector, find_all, parse_target, read_screen
from sessions_app.flows.successors import successor
from tests.support.needs import CAPTURES

_FOLDER = CAPTURES / "recordings"
_ATTRIBUTES = {"text": ("text", "content-desc"), "desc": ("content-desc", "text"), "id": ("resource-id",)}


def main() -> int:
    steps = [json.loads(line) for line in (_FOLDER / "actions.jsonl").read_text().splitlines()]
    counts: Counter[str] = Counter()
    offers = set()
    for step in steps:
        for key, selector in _selectors(step):
            earlier = _screen(step["file"])
            for other in (_screen(each["file"]) for each in steps if each["activity"] == step["activity"]):
                if not find_all(other, selector):
                    counts["pairs of recorded screens"] += 1
                    found = filter(None, (successor(selector, other, known) for known in (earlier, None)))
                    offers |= {f"{selector.source} -> {each.node.describe()}: {each.why}" for each in found}
            for change in ("renamed", "removed"):
                if not find_all(changed := _changed(step, key, change), selector):
                    named = successor(selector, changed, earlier)
                    [was] = find_all(earlier, selector)
                    is_right = named and change == "renamed" and named.node.bounds.encloses(was.bounds)
                    counts[
                        f"{change}: {'right' if is_right else 'wrong' if named else 'nothing offered'}"
                    ] += 1
    print(*sorted(offers), *(f"{count:5} {what}" for what, count in sorted(counts.items())), sep="\n")
    return any(what.endswith("wrong") for what in counts)


@cache
def _screen(file: str) -> Screen:
    return read_screen(gzip.decompress((_FOLDER / file).read_bytes()))


def _selectors(step: dict[str, Any]) -> Iterator[tuple[str, Selector]]:
    """By its words and by its id, where they match only the recorded target."""
    if "bounds" not in step or "inputmethod" in step["id"]:
        return
    for key in ("text" if step["text"].strip() and step["kind"] != "type" else "desc", "id"):
        if step[key].strip():
            [selector] = parse_target(f"{key}:{json.dumps(step[key], ensure_ascii=False)}").alternatives
            if isinstance(selector, Selector) and len(find_all(_screen(step["file"]), selector)) == 1:
                yield key, selector


def _changed(step: dict[str, Any], key: str, change: str) -> Screen:
    dump = gzip.decompress((_FOLDER / step["file"]).read_bytes())
    tree = etree.fromstring(dump, etree.XMLParser(huge_tree=True))
    nodes = list(tree.iter("node"))
    target = nodes[step["node"]]
    control = next((n for n in (target, *target.iterancestors()) if n.get("clickable") == "true"), target)
    if change == "removed" and (parent := control.getparent()) is not None:
        parent.remove(control)
    else:
        old = target.get(_ATTRIBUTES[key][0])
        for node, name in ((n, name) for n in nodes for name in _ATTRIBUTES[key] if n.get(name) == old):
            node.set(name, "app:id/other" if key == "id" else "Other words")
    return read_screen(etree.tostring(tree))
