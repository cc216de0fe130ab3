"""What a selector that no longer matches may have to become. Nothing here changes a flow."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from agentweb.core.wording import MASK
from devices.screen import (
    Node,
    Screen,
    Selector,
    Target,
    ad_selectors,
    find_all,
    maestro_selectors,
    parse_target,
    suggest_selectors,
)
from devices.screen.selectors import parse_ad_target
from sessions_app.flows import writing
from sessions_app.flows.model import Step
from sessions_app.flows.successors import successor

MOST_REPAIRS = 5


class Repair(NamedTuple):
    # As it must be written in the flow's own file.
    selector: str
    element: str
    why: str
    # As a command takes it.
    ref: str


def clear_repair(
    step: Step, dialect: str, target: Target, screen: Screen, earlier: Screen | None
) -> Repair | None:
    """`earlier` is the screen of this step when the flow last passed."""
    selectors = [each for each in target.alternatives if isinstance(each, Selector)]
    # Of several alternatives, only the one that was used then says what was meant.
    used = [each for each in selectors if earlier and find_all(earlier, each)][:1]
    found = [each for selector in used or selectors if (each := successor(selector, screen, earlier))]
    if len({each.node for each in found}) != 1:
        return None
    if dialect == "maestro":
        return _maestro_repair(selectors[0], screen, *found[0])
    return _repair(step, dialect, screen, *found[0])


def suggest(step: Step, dialect: str, target: Target, screen: Screen, earlier: Screen | None) -> list[Repair]:
    """The clear one or else, for a selector that is ambiguous, one for each of its matches."""
    if repair := clear_repair(step, dialect, target, screen, earlier):
        return [repair]
    selectors = (each for each in target.alternatives if isinstance(each, Selector))
    matches = next(filter(None, (find_all(screen, each) for each in selectors)), [])
    chosen = matches[:MOST_REPAIRS] if len(matches) > 1 and dialect != "maestro" else []
    return [*filter(None, (_repair(step, dialect, screen, n, "it is one of the matches") for n in chosen))]


def _repair(step: Step, dialect: str, screen: Screen, node: Node, why: str) -> Repair | None:
    found = next(_ad_selectors(screen, node), None) if dialect == "ad" else stable_selector(screen, node)
    if found is None:
        return None
    ref = ad_selectors.PREFIX + found if dialect == "ad" else found
    return Repair(_written(step, dialect, found), node.describe(), why, ref)


def _maestro_repair(selector: Selector, screen: Screen, node: Node, why: str) -> Repair | None:
    """Only a lone `text` or `id`, which keeps its key and gets another value."""
    fields = (
        maestro_selectors.read(selector.source)
        if selector.source.startswith(maestro_selectors.PREFIX)
        else {}
    )
    if list(fields) not in (["text"], ["id"]):
        return None
    words = node.short_id if "id" in fields else node.label
    value = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", words)
    ref = maestro_selectors.write(dict.fromkeys(fields, value))
    [repaired] = parse_target(ref).alternatives
    found = find_all(screen, repaired) if value and isinstance(repaired, Selector) else []
    if MASK in words or len(found) != 1 or not node.contains(found[0]):
        return None
    return Repair(json.dumps(value, ensure_ascii=False), node.describe(), why, ref)


def _written(step: Step, dialect: str, found: str) -> str:
    if step.name.startswith("@") and dialect != "json":
        return found
    if dialect == "ad":
        return writing.ad_selector(found)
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
