"""The audit's rules: Google's accessibility checks, less what a dump and a picture cannot show."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from PIL import Image

from agentweb.core.wording import counted
from devices.screen import Node, Rect, Screen, scroller_of, tree_visibility
from devices.screen.node import Layer
from devices.screen.structure import collection_of
from devices.screen.wording import fold, name
from sessions_app.looks.audit.contrast import measure
from sessions_app.looks.bars import system_bars
from sessions_app.looks.colours import as_hex

_TARGET_DP = 48
_TARGET_AT_EDGE_DP = 32
# A control that takes this much of the display is a scrim or a page, which only keeps touches from others.
_BACKDROP_SHARE = 0.2
# Text under 14 sp is never "large" to WCAG, and its line is lower than this.
_SMALL_LINE_DP = 18
# Their text, if any, is not what they draw.
_WITHOUT_PRINT = ("image", "switch", "slider")
_STRIP_ASPECT = 12
_ORNAMENTS_PER_SIDE = 30
_OVERLAP_SHARE = 0.2
# Bounds the work of the rule that looks at pairs.
_MOST_CONTROLS = 500
# An icon font has its glyphs here, and they are not spoken.
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010fffd]")


class Finding(NamedTuple):
    rule: str
    node: Node
    detail: str


def name_of(node: Node) -> str:
    """A snapshot lends a control the text beside it, which a screen reader does not."""
    if not node.layer.labels.of(node).from_neighbour:
        return node.describe()
    return f"{node.kind} id={name(node.short_id)}" if node.short_id else f"{node.kind} at {node.bounds}"


@dataclass
class Audit:
    screen: Screen
    # In dots per inch.
    density: int | None = None
    picture: Image.Image | None = None

    def findings(self) -> list[Finding]:
        return [
            Finding(name, node, detail)
            for name, rule in RULES.items()
            if name not in self.skipped
            for node, detail in rule.find(self)
        ]

    @cached_property
    def skipped(self) -> dict[str, str]:
        """The rules that cannot run, each with the reason."""
        skipped = {} if self.density else {"small-target": "the density is unknown"}
        if self.picture is None:
            return skipped | {"low-contrast": "there is no picture"}
        if not self.screen.width or self.picture.height < 0.98 * self.screen.height * self.scale:
            return skipped | {"low-contrast": "the picture has another shape than the screen"}
        return skipped

    @property
    def scale(self) -> float:
        """A picture may be scaled down. One that is wider shows more than the dump, as around a dialog."""
        assert self.picture
        return min(1, self.picture.width / self.screen.width)

    def dp(self, pixels: int) -> int:
        assert self.density
        return round(pixels * 160 / self.density)

    @cached_property
    def layers(self) -> list[Layer]:
        """What lies behind a dialog is dimmed, and out of a screen reader's reach."""
        layers = []
        for layer in self.screen.content:
            layers.append(layer)
            if layer.is_dialog and not layer.is_blank:
                break
        return layers

    @cached_property
    def all_controls(self) -> dict[Node, None]:
        """An ordered set."""
        return {
            node: None
            for layer in self.layers
            for node in layer.nodes
            if node.visible
            and (node.clickable or node.long_clickable or node.editable)
            and not (node.is_collection or node.role == "webview")
            and node.bounds.area < _BACKDROP_SHARE * self.screen.bounds.area
        }

    @cached_property
    def control_around(self) -> dict[Node, Node]:
        """For each node in a control, the innermost."""
        around: dict[Node, Node] = {}
        for node in self.screen.nodes:
            if control := node if node in self.all_controls else around.get(node):
                around |= dict.fromkeys(node.children, control)
        return around

    @cached_property
    def controls(self) -> list[Node]:
        """Those that a person can see and touch."""
        seen = ((node, tree_visibility(self.screen, node)) for node in self.all_controls)
        return [node for node, found in seen if found.seen and found.reachable]

    def cut_sides(self, node: Node) -> tuple[bool, bool]:
        """Whether its width, and its height, may be only the part that a list or the keyboard leaves."""
        box = node.bounds
        if (collection := collection_of(node)) is None:
            return False, False
        edge = self._edges[collection]
        across = box.left <= edge.left or box.right >= edge.right
        down = box.top <= edge.top or box.bottom >= edge.bottom
        covers = [*system_bars(self.screen), *(self.screen.keyboard.region if self.screen.keyboard else ())]
        return across, down or any(box.grown(1).overlaps(cover) for cover in covers)

    @cached_property
    def _edges(self) -> dict[Node, Rect]:
        """Of each collection, the part that those around it leave."""
        edges: dict[Node, Rect] = {}
        for node in self.screen.nodes:
            if node.is_collection:
                outer = collection_of(node)
                edges[node] = node.bounds.clip(edges[outer]) if outer else node.bounds
        return edges


Found = Iterator[tuple[Node, str]]


def _small_targets(audit: Audit) -> Found:
    display = audit.screen.bounds
    for node in audit.controls:
        if _is_in_a_page(node) or _has_a_larger_stand_in(audit, node):
            continue
        box, (is_cut_across, is_cut_down) = node.bounds, audit.cut_sides(node)
        width, height = audit.dp(box.width), audit.dp(box.height)
        least_width = _TARGET_AT_EDGE_DP if box.left <= 0 or box.right >= display.right else _TARGET_DP
        least_height = _TARGET_AT_EDGE_DP if box.top <= 0 or box.bottom >= display.bottom else _TARGET_DP
        if (width < least_width and not is_cut_across) or (height < least_height and not is_cut_down):
            yield node, f"is {width}x{height} dp, under {_TARGET_DP}"


def _is_in_a_page(node: Node) -> bool:
    """A web page's links run with its text, and its bounds are often those of another scroll position."""
    return node.in_webview


def _has_a_larger_stand_in(audit: Audit, node: Node) -> bool:
    """A row toggles its switch, a frame focuses its field, and a padded wrapper acts for its icon."""
    around = audit.control_around.get(node)
    if around is None:
        return False
    is_wrapper = around.controls_inside == node.tappable
    is_alone = is_wrapper and _speech(around) in ("", _speech(node))
    return node.checkable or node.editable or is_alone


def _speech(node: Node) -> str:
    """What a screen reader says for it: its description, or else its words and those inside it."""
    said, waiting = [], [node]
    while waiting:
        each = waiting.pop()
        if each.desc.strip():
            said.append(each.desc)
        # Words that were read from a picture are just what a screen reader lacks.
        elif each.source != "picture":
            said += [each.shown_text, "" if each.hint == each.text else each.hint]
            waiting += [
                child for child in reversed(each.children) if not (child.clickable or child.long_clickable)
            ]
    return _PRIVATE_USE.sub("", fold(" ".join(said))).strip()


def _unnamed_controls(audit: Audit) -> Found:
    for node in audit.controls:
        # A dump does not show `labelFor`, by which a caption names an input.
        may_have_caption = (node.editable or node.checkable or node.role == "slider") and node.label
        is_a_group = node.controls_inside > 0
        # The dump leaves out the words of a row that is scrolled nearly out of view.
        is_strip = node.bounds.width > _STRIP_ASPECT * node.bounds.height
        is_cut = node.role == "clickable" and (audit.cut_sides(node)[1] or (is_strip and scroller_of(node)))
        is_excused = may_have_caption or is_a_group or is_cut or _is_in_a_page(node)
        if not (_speech(node) or is_excused or _is_an_ornament(audit, node)):
            yield node, "has no text or description for a screen reader"


def _is_an_ornament(audit: Audit, node: Node) -> bool:
    """Some toolkits mark all that is inside a control as clickable, down to a rating's stars."""
    is_tiny = max(node.bounds.width, node.bounds.height) * _ORNAMENTS_PER_SIDE < audit.screen.bounds.thickness
    return is_tiny and node in audit.control_around


def _duplicate_labels(audit: Audit) -> Found:
    by_speech: dict[tuple[Layer, str], list[Node]] = defaultdict(list)
    for node in audit.controls:
        if not node.editable and (speech := _speech(node)):
            twins = by_speech[node.layer, speech]
            twins += [node] * (not any(twin.bounds.overlaps(node.bounds) for twin in twins[-5:]))
    for first, *others in by_speech.values():
        if others:
            count = counted(len(others), "other control")
            yield first, f"sounds the same as {count}"


def _is_disabled(node: Node) -> bool:
    return not node.enabled


def _low_contrast(audit: Audit) -> Found:
    assert audit.picture
    picture = audit.picture.convert("RGB")
    for node in (node for layer in audit.layers for node in layer.nodes):
        if (
            node.children
            or node.password
            or node.role in _WITHOUT_PRINT
            or not any(map(str.isalnum, node.text))
        ):
            continue
        # WCAG exempts what is disabled.
        if not node.visible or _is_disabled(node) or node.nearest(_is_disabled):
            continue
        seen = tree_visibility(audit.screen, node)
        if not seen.seen or audit.screen.windows_over(node.layer, seen.area) or audit.cut_sides(node)[1]:
            continue
        if not (found := measure(picture.crop(Rect(*(round(edge * audit.scale) for edge in seen.area))))):
            continue
        # A dump has no text sizes, so the stricter limit is for lines too low to hold large text.
        least = 4.5 if audit.density and audit.dp(node.bounds.height) < _SMALL_LINE_DP else 3.0
        if found.ratio < least - 0.05:
            colours = f"{as_hex(found.ink)} on {as_hex(found.ground)}"
            yield node, f"has a contrast of {found.ratio:.1f} ({colours}), under {least:g}"


def _overlapping_controls(audit: Audit) -> Found:
    for one, other in combinations(audit.controls[:_MOST_CONTROLS], 2):
        shared = one.bounds.clip(other.bounds)
        if shared.area < _OVERLAP_SHARE * min(one.bounds.area, other.bounds.area):
            continue
        # An icon within a field, or a button that floats over a list, is meant to lie there.
        smaller, larger = sorted((one.bounds, other.bounds), key=lambda box: box.area)
        is_inset = shared.width == smaller.width and shared.height == min(smaller.height, larger.height)
        is_floating = one.layer is not other.layer or scroller_of(one) is not scroller_of(other)
        if not (is_inset or is_floating or one.contains(other) or _is_in_a_page(one)):
            yield other, f"overlaps {name_of(one)} by {shared.width}x{shared.height} px"


def _under_system_bars(audit: Audit) -> Found:
    bars = system_bars(audit.screen)
    for node in audit.all_controls:
        bar = next((bar for bar in bars if bar.holds(*node.bounds.center)), None)
        # A list may run under a bar, since its rows can be scrolled clear. A blank view is the bar's backing.
        is_meant = scroller_of(node) or (node.role == "clickable" and not _speech(node))
        if bar and not is_meant and tree_visibility(audit.screen, node).seen is not False:
            is_status_bar = bar.top == 0 and bar.width > bar.height
            yield node, f"lies under the {'status' if is_status_bar else 'navigation'} bar"


class Rule(NamedTuple):
    find: Callable[[Audit], Found]
    # Only a rule that is right in 90% of its findings fails a check. `scripts/bench looks` measures that.
    fails: bool


RULES = {
    "small-target": Rule(_small_targets, fails=True),
    "unnamed": Rule(_unnamed_controls, fails=True),
    "duplicate-label": Rule(_duplicate_labels, fails=False),
    "low-contrast": Rule(_low_contrast, fails=True),
    "overlap": Rule(_overlapping_controls, fails=False),
    "under-bar": Rule(_under_system_bars, fails=False),
}
