"""The screen model against recordings of real apps. What their screenshots show is model-labelled."""

import gzip
import json
from functools import cache

import pytest
from PIL import Image

from agentweb.core.errors import CommandError
from devices.screen import (
    Listing,
    aim,
    content_of,
    is_hittable,
    parse_target,
    presence,
    read_screen,
    receiver,
    suggest_selectors,
    visibility,
)
from tests.devices.screen.dumps import CAPTURES, needs_captures, text_presence, the

pytestmark = needs_captures
RECORDINGS = CAPTURES / "recordings"
# A recording names the element under the finger, and sometimes takes a buried one for it.
BURIED_TARGETS = {
    *("chewy-611-10", "chewy-612-9", "chewy-612-16", "fs3-27-2", "ticktick-2-5", "ticktick-2-10"),
    *(f"ubereats-609-{step}" for step in (10, 11, 12, 14, 15, 16, 17, 18, 24)),
}


def recorded(name):
    path = RECORDINGS / "dumps" / f"{name}.xml.gz"
    if path.exists():
        return read_screen(gzip.decompress(path.read_bytes()))
    return read_screen((CAPTURES / "screens" / f"{name}.xml").read_bytes())


def pictured(name):
    paths = (RECORDINGS / "jpegs" / f"{name}.jpg", CAPTURES / "screens" / f"{name}.png")
    with Image.open(next(path for path in paths if path.exists())) as file:
        image = file.convert("RGB")
    return recorded(name).with_picture(lambda: image)


@cache
def actions():
    lines = map(json.loads, (RECORDINGS / "actions.jsonl").read_text().splitlines())
    return {action["file"].removeprefix("dumps/").removesuffix(".xml.gz"): action for action in lines}


def target_of(screen, action):
    wanted = [action["bounds"], action["class"], action["id"], action["text"], action["desc"]]
    nodes = (node for layer in screen.content for node in layer.nodes)
    same = [n for n in nodes if [list(n.bounds), n.class_name, n.resource_id, n.text, n.desc] == wanted]
    return max(same, key=lambda node: (node.tappable, node.layer.paint_order[node.index]), default=None)


def test_recorded_actions_are_allowed_and_nearly_all_have_a_selector_without_nth():
    refused, named = set(), []
    for name, action in actions().items():
        if action["kind"] not in ("tap", "long_tap", "type") or "bounds" not in action:
            continue
        screen = recorded(name)
        node = target_of(screen, action)
        control = node and receiver(node)
        if not control or control.bounds.area > screen.bounds.area / 2:
            continue
        named.append(any("nth:" not in each for each in suggest_selectors(screen, control, limit=1)))
        try:
            aim(screen, control)
        except CommandError:
            refused.add(name)
    assert refused == BURIED_TARGETS
    assert len(named) > 450
    assert sum(named) / len(named) >= 0.96


def test_no_control_behind_an_open_drawer_is_reachable_and_each_in_it_is():
    screens = [
        recorded(name) for name, action in actions().items() if "open drawer" in action.get("shows", "")
    ]
    assert len(screens) == 8
    for screen in screens:
        layouts = (node for node in screen.nodes if node.class_name.endswith("DrawerLayout"))
        *page, panel = next(node for node in layouts if node.children[-1].bounds.width < 768).children
        assert not any(is_hittable(screen, node) for part in page for node in part.subtree() if node.tappable)
        texts = [node for node in panel.subtree() if node.text and node.bounds.height > 20]
        assert texts
        assert all(visibility(screen, node).seen for node in texts)


@pytest.mark.parametrize(
    ("name", "selector", "found"),
    [
        ("keyboard-gboard-compose-todo-u2", 'text-contains:"May 17"', False),
        ("keyboard-gboard-compose-todo-u2", 'text:"Got it"', True),
        ("flutter-sliders-sheet", "text:Randomize", True),
        ("permission-camera", "text:Don't allow", True),
        ("long-list-weather-hourly-u2", 'text:"Mon, May 27, 2024"', False),
        ("yelp-608-3", "desc-contains:Vietwich", True),
        ("obsidian-4-6", "text:Create new note", True),
        ("rememberthemilk-8-0", "text:Inbox", True),
        ("chewy-612-12", "text:Apply", True),
        ("chewy-612-12", "text:Sort", False),
        ("weather2-26-1", "text-contains:Broken Clouds", True),
        ("weather2-26-2", "text-contains:Broken Clouds", False),
    ],
)
def test_the_tree_alone_tells_what_shows(name, selector, found):
    assert presence(recorded(name), parse_target(selector), {}).found is found


@pytest.mark.parametrize(
    ("name", "words", "found"),
    [
        ("buzzfeed-920-1", "14 Times Celebs", False),
        ("ubereats-609-19", "McFlurry", False),
        ("ubereats-609-19", "Uber Cash", True),
        ("keyboard-gboard-compose-todo-u2", "Priority", True),
        ("deep-bottom-sheet-calendar-u2", "May 23", None),
        ("rememberthemilk-8-0", "Tomorrow", True),
        ("weather2-26-1", "Broken Clouds", True),
    ],
)
def test_the_picture_tells_the_rest(name, words, found):
    assert text_presence(pictured(name), words).found is found


def test_a_grey_placeholder_is_not_the_value_of_its_field():
    screen = recorded("react-native-qr-form")
    snapshot = Listing(screen, 1).text()
    assert 'value-or-hint="Paste live QR"' in snapshot
    assert content_of(screen, the(screen, "role:textfield")) is None
    screen = pictured("react-native-qr-form")
    assert content_of(screen, the(screen, "role:textfield")) == ""


def test_a_focusable_cell_has_a_ref():
    assert ' item "IMG_00031-47.jpeg' in Listing(recorded("barcode_scanner-19-2"), 1).text()


@pytest.mark.parametrize(("words", "found"), [("VIDEOS", False), ("Latest", False), ("Visual Search", True)])
def test_a_lightbox_in_the_middle_of_a_pages_source_lies_over_the_rest(words, found):
    assert text_presence(recorded("edge-205-4"), words).found is found
