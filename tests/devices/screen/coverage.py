"""What a snapshot leaves out of a dump, by a reading of the XML that shares nothing with the screen model."""

import json
import re
from collections import Counter

from lxml import etree

from devices.screen import Listing

_ACTIONS = ("clickable", "long-clickable", "checkable", "scrollable")
_NOT_THE_APP = re.compile(r"systemui|inputmethod")


def app_elements(dump: bytes) -> list:
    found = []
    for root in etree.fromstring(dump):
        for element in () if _NOT_THE_APP.search(root.get("package")) else root.iter():
            left, top, right, bottom = _bounds(element)
            if right > left and bottom > top and element.get("visible-to-user") != "false":
                found.append(element)
    return found


def texts(dump: bytes) -> list[str]:
    said = (element.get(name, "") for element in app_elements(dump) for name in ("text", "content-desc"))
    return [words for words in said if words.strip()]


def actionable(dump: bytes) -> Counter:
    return Counter(
        (element.get("class"), _bounds(element))
        for element in app_elements(dump)
        if any(element.get(action) == "true" for action in _ACTIONS) or "EditText" in element.get("class")
    )


def missing_texts(dump: bytes, listing: Listing) -> list[str]:
    strings = re.findall(r'"(?:[^"\\]|\\.)*"', listing.text())
    shown = [json.loads(string) for string in strings]
    return [words for words in texts(dump) if not any(words[:80] in string for string in shown)]


def missing_actions(dump: bytes, listing: Listing) -> Counter:
    printed = set(re.findall(r"\^g\d+a\d+", listing.text()))
    with_refs = ((e["class"], tuple(e["bounds"])) for e in listing.elements_json() if e["ref"] in printed)
    return actionable(dump) - Counter(with_refs)


def _bounds(element) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"-?\d+", element.get("bounds"))))
