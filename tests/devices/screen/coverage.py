"""What a snapshot leaves out of a dump, by a reading of the XML that shares nothing with the screen model.

It takes the snapshot as text, and finds its controls by their number in the JSON form.
"""

import json
import re
import unicodedata

from lxml import etree

from devices.screen import Listing

_ACTIONS = ("clickable", "long-clickable", "checkable", "scrollable")
_NOT_THE_APP = re.compile(r"systemui|inputmethod")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_THINNEST = 5
_GRID = 12


def app_elements(dump: bytes) -> list:
    found = []
    for root in etree.fromstring(dump):
        for element in () if _NOT_THE_APP.search(root.get("package")) else root.iter():
            left, top, right, bottom = _bounds(element)
            if right > left and bottom > top and element.get("visible-to-user") != "false":
                found.append(element)
    return found


def quoted(snapshot: str) -> list[str]:
    return [json.loads(string) for string in _STRING.findall(snapshot)]


class Coverage:
    """`lost` are the texts and controls that a snapshot lacks for no reason that the dump shows.

    `folded` are those that it lacks, and that lie off the screen or in one place with other views.
    """

    def __init__(self, dump: bytes, listing: Listing) -> None:
        self.texts = self.controls = 0
        self.lost, self.folded = [], []
        self._elements = app_elements(dump)
        snapshot = listing.text()
        lines = [[_plain(string) for string in quoted(line)] for line in snapshot.split("\n")]
        strings = "\n".join(string for line in lines for string in line)
        printed = set(re.findall(r"\^g\d+a\d+", snapshot))
        with_refs = [(e["class"], tuple(e["bounds"])) for e in listing.elements_json() if e["ref"] in printed]
        # Innermost first: of two nested controls in one place, that one takes the touch.
        for element in reversed(self._elements):
            for attribute in ("text", "content-desc"):
                if words := _plain(element.get(attribute, ""))[:80].strip():
                    self.texts += 1
                    # A description is only spoken, so its words count in any order and case.
                    is_spoken = attribute != "text" and _words(words) <= _words(strings)
                    is_state = words in ("ON", "OFF") and f" {words}" in snapshot
                    if not (words in strings or is_spoken or is_state or element.get("password") == "true"):
                        self._note(element, words)
            if _is_control(element):
                self.controls += 1
                if (key := (element.get("class"), _bounds(element))) in with_refs:
                    with_refs.remove(key)
                elif not _is_filled(element):
                    self._note(element, key)

    def _note(self, element, what) -> None:
        is_hidden = _is_off_screen(element) or self._is_overlaid(element)
        # Beside an open drawer a text is still to be read, but a control is out of reach.
        is_hidden = is_hidden or (not isinstance(what, str) and _is_beside_drawer(element))
        (self.folded if is_hidden else self.lost).append((what, _bounds(element)))

    def _is_overlaid(self, element) -> bool:
        """Whether views with words or controls, neither in it nor around it, take a third of it."""
        kin = {*element.iterancestors(), *element.iter()}
        box = _shown(element)
        near = (e for e in self._elements if e not in kin and _area(_common(box, _bounds(e))))
        others = [
            _bounds(other)
            for other in near
            if any(
                _is_control(inner) or inner.get("text") or inner.get("content-desc") for inner in other.iter()
            )
        ]
        return _share_under(box, others) >= 1 / 3


def _is_control(element) -> bool:
    return any(element.get(action) == "true" for action in _ACTIONS) or "EditText" in element.get("class")


def _is_filled(element) -> bool:
    """Whether every touch on it goes to a control inside it."""
    inner = [_bounds(e) for e in element.iterdescendants() if _is_control(e) or "WebView" in e.get("class")]
    return element.get("scrollable") != "true" and _share_under(_shown(element), inner) >= 0.9


def _is_beside_drawer(element) -> bool:
    layouts = [e for e in element.iterancestors() if e.get("class", "").endswith("DrawerLayout")]
    return any(
        element not in layout[-1].iter() and 0 < _area(_bounds(layout[-1])) < _area(_bounds(layout))
        for layout in layouts
    )


def _is_off_screen(element) -> bool:
    left, top, right, bottom = _shown(element)
    return min(right - left, bottom - top) < _THINNEST


def _shown(element) -> tuple[int, ...]:
    box = _bounds(element)
    for around in element.iterancestors():
        is_root = around.getparent() is not None and around.getparent().getparent() is None
        if (
            is_root
            or around.get("scrollable") == "true"
            or re.search("Scroll|Web|List|Recycler", around.get("class", ""))
        ):
            box = _common(box, _bounds(around))
    return box


def _share_under(box, others) -> float:
    left, top, right, bottom = box
    steps = [(at + 0.5) / _GRID for at in range(_GRID)]
    points = [(left + x * (right - left), top + y * (bottom - top)) for x in steps for y in steps]
    return sum(any(o[0] <= x < o[2] and o[1] <= y < o[3] for o in others) for x, y in points) / len(points)


def _common(one, other) -> tuple[int, ...]:
    return *map(max, one[:2], other[:2]), *map(min, one[2:], other[2:])


def _area(box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _plain(text: str) -> str:
    return " ".join("".join(c for c in text if unicodedata.category(c) != "Cf" and c != "\ufffc").split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _bounds(element) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"-?\d+", element.get("bounds"))))
