"""From a target to the one element that it means on the live screen, or to the reason why there is none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from agentweb.core.errors import Code, CommandError

from .fields import field_of, way_into
from .hit_testing import out_of_reach
from .identity import sight, sight_ref
from .listing import Listing
from .matching import find_all, term_test
from .node import Kind, Layer, Node
from .obstacles import explain_miss
from .screen import Screen
from .selectors import Point, Ref, Selector, Target
from .suggestions import nearest, suggest_selectors
from .visibility import State, Visibility, visibility
from .wording import as_dumped

Purpose = Literal["tap", "edit", "scroll", "read"]

_MAX_CANDIDATES = 10
_NEW_SNAPSHOT = "Take a new `ui snapshot` and use a ref from it."


@dataclass(frozen=True, slots=True)
class Resolved:
    node: Node | None
    point: tuple[int, int] | None
    matched: str
    warning: str | None = None


def resolve(
    screen: Screen, target: Target | Selector, origins: Mapping[int, Listing], *, purpose: Purpose = "tap"
) -> Resolved:
    """Try the alternatives from the left. A miss moves on to the next; several matches stop the search."""
    target = Target.of(target)
    ref_errors = []
    for alternative in target.alternatives:
        if isinstance(alternative, Point):
            return _resolve_point(screen, alternative)
        if isinstance(alternative, Selector):
            if matches := _narrow(screen, find_all(screen, alternative), purpose):
                if len(matches) > 1:
                    raise _ambiguous(screen, alternative, matches, origins)
                node = _fit_for(screen, purpose, matches[0])
                return Resolved(node, None, alternative.source, emoji_caveat(alternative, matches[0]))
            continue
        try:
            node, warning = _resolve_ref(screen, alternative, origins, purpose)
        except CommandError as error:
            ref_errors.append(error)
        else:
            return Resolved(_fit_for(screen, purpose, node), None, alternative.source, warning)
    # A match that is covered is still the best answer: the refusal to touch it then names its cover.
    for selector in (each for each in target.alternatives if isinstance(each, Selector)):
        if not selector.get("nth") and (covered := find_all(screen, selector, hidden=True)):
            if len(covered) == 1:
                return Resolved(_fit_for(screen, purpose, covered[0]), None, selector.source)
            raise out_of_reach(covered[0], visibility(screen, covered[0]))
    raise ref_errors[0] if ref_errors else explain_miss(screen, _not_found(screen, target, origins))


def origin_of(ref: Ref, origins: Mapping[int, Listing]) -> tuple[Listing, Node]:
    """The snapshot that gave out `ref`, and the node that it meant there. Raises NOT_FOUND."""
    origin = origins.get(ref.generation)
    node = origin.node_at(ref.number) if origin else None
    if origin and node:
        return origin, node
    if origin:
        why = f"snapshot g{ref.generation} has {len(origin.elements)} elements"
    elif origins:
        why = f"the snapshots still kept are {', '.join(f'g{kept}' for kept in sorted(origins))}"
    else:
        why = "this session has no snapshot yet"
    raise CommandError(
        Code.NOT_FOUND, f"{ref} is unknown: {why}.", _NEW_SNAPSHOT, ref=str(ref), unknown_ref=True
    )


def emoji_caveat(selector: Selector, node: Node) -> str | None:
    for term in selector.wording:
        if as_dumped(term.value) != term.value and as_dumped(shown := node.text + node.label) == shown:
            return (
                f"Android dumps emoji as dots, so {node.describe()} matched without its emoji being checked."
            )
    return None


def _resolve_point(screen: Screen, point: Point) -> Resolved:
    x, y = (
        # 100% is the last pixel.
        value * side // 100 - (value == 100) if in_percent else value
        for value, side, in_percent in zip(
            (point.x, point.y), (screen.width, screen.height), point.in_percent, strict=True
        )
    )
    size_is_known = screen.windows is not None and screen.windows.size is not None
    if min(x, y) < 0 or (size_is_known and not screen.bounds.holds(x, y)):
        raise CommandError(
            Code.BLOCKED_INPUT,
            f"{x},{y} is outside the {screen.width}x{screen.height} display.",
            "Coordinates are pixels of the display as it is turned now, from its top left.",
            reason="off_screen",
        )
    return Resolved(None, (x, y), point.source)


def _resolve_ref(
    screen: Screen, ref: Ref, origins: Mapping[int, Listing], purpose: Purpose
) -> tuple[Node, str | None]:
    origin, was = origin_of(ref, origins)
    current = max(origins)
    node, _, why, successor = sight_ref(origin, was, screen)
    if successor and purpose == "read":
        return successor, f"{ref} was {was.describe()}, but {why}."
    if node is None:
        # A new ref is no help where rows keep changing their looks, or cannot be pictured.
        in_place = sight(origin.screen, was, screen).node if origin.twin_guard else None
        selectors = suggest_selectors(screen, in_place, limit=1) if in_place else []
        stale = CommandError(
            Code.STALE_REF,
            f"{ref} was {was.describe()}, but {screen.doubt or why}.",
            _NEW_SNAPSHOT + "".join(f" Whatever is in its place now is {each}" for each in selectors),
            ref=str(ref),
            ref_generation=ref.generation,
            current_generation=current,
            doubt=screen.doubt,
        )
        raise explain_miss(screen, stale, was)
    age = f" is from before generation {current} and" if ref.generation != current else ""
    if node.bounds == was.bounds:
        return node, f"{ref}{age} has not moved." if age else None
    moved = f"{node.describe()} has moved from {was.bounds} to {node.bounds}"
    return node, f"{ref}{age} was found again: {moved}."


def _narrow(screen: Screen, matches: list[Node], purpose: Purpose) -> list[Node]:
    """Of several matches, those that the action could apply to."""
    if len(matches) < 2:
        return matches
    states = {node: visibility(screen, node) for node in matches}
    matches = [node for node in matches if states[node].seen is not False] or matches[:1]
    if purpose == "read":
        return matches
    matches = [node for node in matches if not _is_shut_off(states[node])] or matches
    if purpose == "edit":
        return list(dict.fromkeys(filter(None, map(field_of, matches)))) or matches
    if purpose == "scroll":
        return [node for node in matches if node.is_collection] or matches
    return matches


def _is_shut_off(found: Visibility) -> bool:
    """Whether it is under a dialog or another view. What is under the keyboard may be meant all the same."""
    if isinstance(found.cover, Layer):
        return found.cover.modal_reach is not None
    return not found.reachable and found.state is not State.DOUBTFUL


def _fit_for(screen: Screen, purpose: Purpose, node: Node) -> Node:
    if purpose != "edit":
        return node
    if taker := way_into(screen, node):
        return taker
    raise CommandError(
        Code.BLOCKED_INPUT,
        f"Cannot type into {node.describe()}: it is not a text field, and does not look like one.",
        "Name a textfield from `ui snapshot`. If this opens one, tap it and use `action type`.",
        reason="not_editable",
        element=node.describe(),
    )


def describe_candidates(
    screen: Screen, nodes: list[Node], origins: Mapping[int, Listing]
) -> list[dict[str, Any]]:
    """Each node with a selector proven unique and, if the latest snapshot is of this very screen, its ref."""
    latest = origins[max(origins)] if origins else None
    is_current = latest is not None and latest.screen.signature == screen.signature
    candidates = []
    for node in nodes:
        listed = sight(screen, node, latest.screen).node if latest and is_current else None
        candidates.append(
            {
                "element": node.describe(),
                "selector": next(iter(suggest_selectors(screen, node, limit=1)), None),
                "ref": latest.ref_of(listed) if latest and listed else None,
                "bounds": list(node.bounds),
            }
        )
    return candidates


def candidate_line(candidate: Mapping[str, Any]) -> str:
    named = " ".join(filter(None, (candidate["ref"], candidate["element"])))
    return f"{named}: {candidate['selector']}" if candidate["selector"] else named


def _ambiguous(
    screen: Screen, selector: Selector, matches: list[Node], origins: Mapping[int, Listing]
) -> CommandError:
    candidates = describe_candidates(screen, matches[:_MAX_CANDIDATES], origins)
    lines = [f"{len(matches)} elements match {selector.source}:"]
    lines += [f"  {candidate_line(candidate)}" for candidate in candidates]
    if len(matches) > len(candidates):
        lines.append(f"  and {len(matches) - len(candidates)} more")
    return CommandError(
        Code.AMBIGUOUS_SELECTOR,
        "\n".join(lines),
        "Use the ref or the selector of the one you mean.",
        selector=selector.source,
        match_count=len(matches),
        candidates=candidates,
    )


def _not_found(screen: Screen, target: Target, origins: Mapping[int, Listing]) -> CommandError:
    selectors = [alternative for alternative in target.alternatives if isinstance(alternative, Selector)]
    near = list(dict.fromkeys(node for selector in selectors for node in nearest(screen, selector)))
    candidates = describe_candidates(screen, near[:3], origins)
    message = f"Nothing matches {target.source}."
    remediation = "Check it against `ui snapshot`; if it is further down a list, use `action scroll-to`."
    if screen.doubt:
        message += f" It may be there all the same: {screen.doubt}."
    elif any(_is_out_of_view(screen, selector) for selector in selectors):
        message += " It is in the tree, but not in view."
    elif screen.opaque_webviews:
        message += " A WebView here does not expose its content."
        remediation = "If it is in the WebView, use a debuggable build, or `ui snapshot --ocr`."
    if candidates:
        message += " Nearest:" + "".join(f"\n  {candidate_line(candidate)}" for candidate in candidates)
    return CommandError(
        Code.NOT_FOUND,
        message,
        remediation,
        selector=target.source,
        candidates=candidates,
        doubt=screen.doubt,
    )


def _is_out_of_view(screen: Screen, selector: Selector) -> bool:
    tests = [term_test(term) for term in selector.terms if term in selector.wording or term.key == "id"]
    hidden = (node for node in screen.nodes if not node.visible and node.layer.kind is Kind.CONTENT)
    return bool(tests) and any(all(test(node) for test in tests) for node in hidden)
