"""What a selector that no longer matches may have to become. Nothing here changes a flow."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from agentweb.core.redaction import MASK
from devices.screen import Node, Screen, Selector, Target, ad_selectors, find_all, suggest_selectors
from devices.screen.selectors import parse_ad_target
from devices.screen.suggestions import nearest
from sessions_app.flows import writing
from sessions_app.flows.model import Step

MOST_REPAIRS = 5


class Repair(NamedTuple):
    # As it must be written in the flow's own file.
    selector: str
    element: str
    why: str


def suggest(step: Step, dialect: str, target: Target, screen: Screen, earlier: Screen | None) -> list[Repair]:
    """`earlier` is the screen of this step when the flow last passed."""
    selectors = [each for each in target.alternatives if isinstance(each, Selector)]
    candidates = [*_successors(selectors, screen, earlier)] if earlier else []
    if matches := next(filter(None, (find_all(screen, each) for each in selectors)), None):
        candidates = [entry for entry in candidates if entry[0] in matches]
        candidates += [
            (node, "it is one of the matches") for node in matches[:MOST_REPAIRS] * (len(matches) > 1)
        ]
    else:
        candidates += [(node, "it is the nearest") for each in selectors for node in nearest(screen, each)]
    repairs: dict[str, Repair] = {}
    for node, why in candidates:
        if written := _written(step, dialect, screen, node):
            repairs.setdefault(written, Repair(written, node.describe(), why))
    return list(repairs.values())[:MOST_REPAIRS]


def _successors(selectors: list[Selector], screen: Screen, earlier: Screen) -> Iterator[tuple[Node, str]]:
    """The elements that kept most of what the matched one had."""
    was = next((found[0] for each in selectors if (found := find_all(earlier, each))), None)
    if was is None or screen.activity != earlier.activity:
        return
    kept = {}
    for node in (node for layer in screen.content for node in layer.nodes if node.visible):
        same = {
            "id": was.resource_id and node.resource_id == was.resource_id,
            "label": was.label and node.label == was.label,
            "place": node.bounds == was.bounds,
        }
        if node.kind == was.kind and any(same.values()):
            kept[node] = [name for name, is_same in same.items() if is_same]
    most = max(map(len, kept.values()), default=0)
    for node in [node for node in kept if len(kept[node]) == most][:2]:
        yield (
            node,
            f"it has the {' and '.join(kept[node])} of {was.describe()}, which matched in the last pass",
        )


def _written(step: Step, dialect: str, screen: Screen, node: Node) -> str | None:
    is_header = step.name.startswith("@")
    if dialect == "ad":
        found = next(_ad_selectors(screen, node), None)
        return found if is_header or found is None else writing.ad_selector(found)
    found = stable_selector(screen, node)
    if found is None or (is_header and dialect == "aea"):
        return found
    if dialect == "json":
        return json.dumps(found, ensure_ascii=False)
    return writing.aea_selector(found, as_one_word=step.operation in ("set_text", "drag", "swipe_between"))


def stable_selector(screen: Screen, node: Node) -> str | None:
    return next((each for each in suggest_selectors(screen, node) if MASK not in each), None)


def _ad_selectors(screen: Screen, node: Node) -> Iterator[str]:
    words = "" if node.editable and node.value else node.text or node.desc
    own = {"id": node.resource_id, "label": words or node.label}
    terms = [
        ad_selectors.write(key, value) for key, value in own.items() if value.strip() and MASK not in value
    ]
    role = ad_selectors.write("role", node.class_name.rpartition(".")[2].lower() or "group")
    for source in (*terms, " ".join(terms), *(f"{role} {term}" for term in terms)):
        [selector] = parse_ad_target(source or role).alternatives
        found = find_all(screen, selector) if isinstance(selector, Selector) else []
        if source and source.isprintable() and len(found) == 1 and node.contains(found[0]):
            yield source
