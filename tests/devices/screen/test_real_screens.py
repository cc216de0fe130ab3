import re

import pytest

from devices.screen import (
    Listing,
    aim,
    find_all,
    parse_target,
    read_screen,
    relocate,
    suggest_selectors,
    tree_visibility,
)
from tests.devices.screen import coverage
from tests.devices.screen.dumps import CAPTURES, by_ref, matches, needs_captures, refusal, the

pytestmark = needs_captures
SCREENS = sorted((CAPTURES / "screens").glob("*.xml"))
every_screen = pytest.mark.parametrize("path", SCREENS, ids=lambda path: path.stem)


def real(name: str):
    return read_screen((CAPTURES / "screens" / f"{name}.xml").read_bytes())


def test_all_snapshots_fit_the_budget():
    snapshots = [Listing(read_screen(path.read_bytes()), 1).text() + "\n" for path in SCREENS]
    assert len("".join(snapshots).encode()) <= 32_000


@every_screen
def test_a_snapshot_shows_every_text_and_control_that_nothing_hides(path):
    dump = path.read_bytes()
    assert coverage.Coverage(dump, Listing(read_screen(dump), 1)).lost == []


@every_screen
def test_a_text_selector_finds_whatever_a_snapshot_quotes(path):
    screen = read_screen(path.read_bytes())
    for string, cut in set(re.findall(r'("(?:[^"\\]|\\.)*")(…?)', Listing(screen, 1).text())):
        (selector,) = parse_target(f"text{'-contains' * bool(cut)}:{string} window:any").alternatives
        assert "•" * 4 in string or find_all(screen, selector) or find_all(screen, selector, hidden=True)


@every_screen
def test_every_element_is_found_again_when_the_dump_differs_only_in_noise(path):
    dump = path.read_bytes()
    before, after = read_screen(dump), read_screen(dump.replace(b" bounds=", b' noise="1" bounds='))
    assert before.signature != after.signature
    twins = dict(zip(before.nodes, after.nodes, strict=True))
    for element in Listing(before, 1).elements:
        assert relocate(before, element.node, after) is twins[element.node]


@every_screen
def test_suggested_selectors_match_only_their_element(path):
    screen = read_screen(path.read_bytes())
    for element in Listing(screen, 1).elements[:12]:
        selectors = suggest_selectors(screen, element.node, limit=2)
        assert selectors or tree_visibility(screen, element.node).seen is False
        for selector in selectors:
            found = the(screen, selector, purpose="read")
            assert found.contains(element.node) or element.node.contains(found)


def test_a_bottom_sheet_blocks_the_page_behind_it_but_not_its_own_controls():
    screen = real("deep-bottom-sheet-calendar-u2")
    assert refusal(aim, screen, the(screen, 'text:"May 2024"')).context["reason"] == "covered"
    assert aim(screen, the(screen, 'role:textfield text:"pick up milk"'))[:2] == (384, 794)


def test_uninstall_on_the_page_of_another_app_is_stale():
    dump = (CAPTURES / "screens" / "settings-app-info-u2.xml").read_bytes()
    before, after = read_screen(dump), read_screen(dump.replace(b"WeChat", b"Wallet"))
    assert '"WeChat" has become "Wallet"' in refusal(by_ref, before, "text:Uninstall", after).message


def test_a_real_keyboard_takes_one_line():
    screen = real("keyboard-gboard-translator-u2")
    snapshot = Listing(screen, 1).text()
    assert screen.keyboard_visible
    assert "keyboard shown" in snapshot
    assert '"Shift"' not in snapshot
    assert matches(screen, "desc:Shift window:keyboard")
