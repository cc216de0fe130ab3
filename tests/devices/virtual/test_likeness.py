"""What holds for every real dump holds for the virtual phone's too, at rest and in motion."""

import gzip
import re

import pytest
from lxml import etree

from devices.virtual import VirtualPhone
from devices.virtual.automation import hierarchy
from tests.devices.virtual.driver import SHOP
from tests.support import needs

ATTRIBUTES = (
    "index text resource-id class package content-desc checkable checked clickable enabled focusable focused "
    "scrollable long-clickable password selected visible-to-user bounds drawing-order hint display-id"
)


def box(node):
    return [int(number) for number in re.findall(r"-?\d+", node.get("bounds"))]


def short_id(node):
    return node.get("resource-id").rpartition("/")[2]


def has_area(node):
    left, top, right, bottom = box(node)
    return 0 <= left < right and 0 <= top < bottom


def is_above_keyboard(node):
    """Or a part of it. The keyboard's own views are exempt."""
    keyboards = [root for root in node.getroottree().getroot() if "inputmethod" in root.get("package")]
    is_exempt = node.get("package") == "com.android.systemui" or "inputmethod" in node.get("package")
    return is_exempt or all(box(node)[1] < box(keys)[1] or box(node)[3] > box(keys)[3] for keys in keyboards)


RULES = {
    "has the server's attributes, in its order": lambda n: (
        " ".join(n.attrib).removeprefix("NAF ") == ATTRIBUTES
    ),
    "has an area, on the display": has_area,
    "numbers its children upwards": lambda n: (at := [int(c.get("index")) for c in n]) == sorted(set(at)),
    "shares its package with its children": lambda n: all(c.get("package") == n.get("package") for c in n),
    "has no emoji": lambda n: max(n.get("text") + n.get("content-desc") + " ") <= "\uffff",
    "is not wholly under the keyboard": is_above_keyboard,
    "is marked NAF only if it is clickable and has no label": lambda n: (
        "NAF" not in n.attrib
        or (n.get("clickable"), n.get("text"), n.get("content-desc")) == ("true", "", "")
    ),
    "as a drawer's layout, has the content before the panel": lambda n: (
        not n.get("class").endswith("DrawerLayout")
        or len(n) < 2
        or box(n[0])[2] - box(n[0])[0] >= box(n[-1])[2] - box(n[-1])[0]
    ),
    "as what takes the touches outside a bottom sheet, is the sheet's sibling": lambda n: (
        short_id(n) != "touch_outside" or "design_bottom_sheet" in map(short_id, n.getparent())
    ),
}


def broken_rules(dumps):
    nodes = [node for dump in dumps for node in etree.fromstring(dump).iter("node")]
    assert nodes
    return {name for name, holds in RULES.items() if not all(map(holds, nodes))}


@pytest.mark.slow
def test_the_rules_hold_for_the_recordings_of_real_apps():
    files = sorted((needs.captures() / "recordings" / "dumps").glob("*.xml.gz"))

    assert broken_rules(gzip.decompress(file.read_bytes()) for file in files) == set()


@pytest.mark.parametrize(
    "taps",
    [
        "email",
        "guest add cart checkout full_name",
        "guest name",
        "guest cart up account scan",
        "guest account help topics drawer_item more done contact",
    ],
)
def test_they_hold_for_each_frame_of_the_shop(taps, clock):
    phone, dumps = VirtualPhone(), []
    android = phone.android
    phone.take_time(1)
    phone.launch(SHOP)
    for resource_id in [*taps.split(), None]:
        while phone.is_busy:
            clock.now += 0.05
            dumps.append(hierarchy.dump(android.frame()).encode())
        dumps.append(hierarchy.dump(android.frame()).encode())
        if resource_id:
            android.touchscreen.tap(*phone.elements(resource_id)[0].bounds.center, hold_ms=0)

    assert broken_rules(dumps) == set()
