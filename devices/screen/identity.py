"""Finds an element of one reading of the screen in a later one, or says why that cannot be done safely."""

from .hit_testing import scroller_of
from .listing import Listing
from .node import Kind, Layer, Node
from .screen import Screen
from .searching import AMONG_TWINS, GONE, Search, Sighting
from .structure import shaped_like


def relocate(old_screen: Screen, node: Node, new_screen: Screen, *, after_input: bool = False) -> Node | None:
    """`node` as it is on `new_screen`, or None when it is gone or its identity is unsure.

    With `after_input`, the caller has just typed into it or toggled it. The focus or an unchanged place is
    then evidence enough, whatever that did to the text around it.
    """
    found = sight(old_screen, node, new_screen).node
    return _after_input(old_screen, node, new_screen) if found is None and after_input else found


def sight_ref(origin: Listing, node: Node, screen: Screen) -> Sighting:
    """As `sight`, with what else is known of a snapshot: the swipes since, and its picture."""
    found = sight(origin.screen, node, screen)
    if found.node is None:
        return found
    if origin.swiped_since and scroller_of(node) and Search(node, node.layer).has_identical_row():
        return Sighting(None, False, "its list has identical rows and may have scrolled since")
    if origin.twin_guard and (objection := origin.twin_guard.objection(node, found.node, screen)):
        return Sighting(None, False, objection)
    return found


def sight(old_screen: Screen, node: Node, new_screen: Screen) -> Sighting:
    old_layer = node.layer
    if not old_layer.is_bar and old_screen.signature == new_screen.signature:
        before, after = ([layer for layer in s.layers if not layer.is_bar] for s in (old_screen, new_screen))
        return Sighting(after[before.index(old_layer)].nodes[node.index])
    if _is_another_activity(old_screen, old_layer, new_screen):
        return Sighting(None, True, "another screen is in front now")

    layers = [layer for layer in new_screen.layers if _could_be(old_layer, layer)]
    sightings = [Search(node, layer).run() for layer in layers]
    found = [sighting for sighting in sightings if sighting.node]
    if found:
        return found[0] if len(found) == 1 else AMONG_TWINS
    return next((sighting for sighting in sightings if not sighting.gone), sightings[0] if layers else GONE)


def _is_another_activity(old_screen: Screen, layer: Layer, new_screen: Screen) -> bool:
    component = layer.window.component if layer.window else None
    shown = {other.window.component for other in new_screen.content if other.window and other.nodes}
    if component and shown:
        return component not in shown
    known = layer.kind is Kind.CONTENT and old_screen.activity and new_screen.activity
    return bool(known) and old_screen.activity != new_screen.activity


def _could_be(old: Layer, new: Layer) -> bool:
    if not new.nodes or (old.kind, old.package) != (new.kind, new.package):
        return False
    if old.window and new.window:
        return (old.window.type, old.window.component) == (new.window.type, new.window.component)
    return True


def _after_input(old_screen: Screen, node: Node, new_screen: Screen) -> Node | None:
    if _is_another_activity(old_screen, node.layer, new_screen):
        return None
    layers = [layer for layer in new_screen.layers if _could_be(node.layer, layer)]
    same = [other for layer in layers for other in shaped_like(node, layer)]
    in_place = [other for other in same if other.bounds == node.bounds]
    focused = [other for other in same if node.editable and node.focused and other.focused]
    # A code's boxes pass the focus on as they fill, so the place counts first.
    for found in (in_place, focused):
        if len(found) == 1 and (found[0].label == node.label or node.editable):
            return found[0]
    return None
