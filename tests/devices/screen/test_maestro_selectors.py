"""Which element a selector in Maestro's grammar means."""

import pytest

from devices.screen import parse_target, presence, read_screen, resolve
from devices.screen.maestro_selectors import write
from tests.devices.screen.dumps import (
    APP,
    band,
    button,
    dump,
    field,
    matches,
    node,
    page,
    refusal,
    rows,
    screen_of,
    text,
)

SCREEN = screen_of(
    text("Pay", 100, id=f"{APP}:id/heading"),
    text("Total:\n$5.00 (net)", 190),
    rows("Kettle", "Lamp", "Mug"),
    field(1200, hint="E-mail", text="ada", focused=True),
    node("CheckBox", (40, 1400, 140, 1501), checked=True, enabled=False, desc="Gift"),
    node("FrameLayout", band(1600), text("Help", 1610), desc="Help"),
    text("+1 555 [0100", 1800),
    text("Done ..", 1900),
    button("Pay", 2150, id="checkout/pay"),
)


def top_of(fields, screen=SCREEN):
    return next((found.bounds.top for found in matches(screen, write(fields))), None)


@pytest.mark.parametrize(
    ("fields", "top"),
    [
        ({"text": "pay"}, 2150),
        ({"text": "Pa"}, None),
        ({"text": "Total.*"}, 190),
        ({"text": "Total: $5.00 (net)"}, 190),
        ({"text": "total: $5.00 (net)"}, None),
        ({"text": "+1 555 [0100"}, 1800),
        ({"text": "[a-z&&[^k]]+", "id": "title"}, 460),
        ({"text": "e-mail"}, 1200),
        ({"text": "Done 🎉"}, 1900),
        ({"text": "Help"}, 1610),
        ({"id": "HEAD.*"}, 100),
        ({"id": f"{APP}:id/heading"}, 100),
        ({"id": "pay"}, 2150),
        ({"text": "Pay", "index": 0}, 100),
        ({"text": "Delete", "index": -1}, 620),
        ({"text": "Delete", "index": 3}, None),
        ({"text": "Delete", "below": {"text": "Lamp"}}, 470),
        # The order of the tree decides, not the distance.
        ({"text": "Delete", "above": {"text": "Mug"}}, 320),
        ({"text": "Delete", "rightOf": {"text": "Mug"}}, 320),
        ({"text": "Delete", "leftOf": {"text": "Mug"}}, None),
        ({"text": "Delete", "below": {"text": "Sofa"}}, None),
        ({"id": "row", "containsChild": {"text": "Mug"}}, 600),
        ({"id": "list", "containsChild": {"text": "Mug"}}, None),
        ({"id": "list", "containsDescendants": [{"text": "Mug"}, {"text": "Lamp"}]}, 300),
        ({"id": "row", "containsDescendants": [{"text": "Mug"}, {"text": "Lamp"}]}, None),
        ({"text": "Delete", "childOf": {"id": "row", "index": 1}}, 470),
        ({"focused": True}, 1200),
        ({"checked": True, "enabled": False, "selected": False}, 1400),
        ({"text": "Gift", "enabled": True}, None),
        ({"width": 98, "height": 99, "tolerance": 2}, 1400),
        ({"width": 98}, None),
        ({"traits": ["square"]}, 1400),
        ({"traits": ["text", "long-text"]}, None),
    ],
)
def test_the_rules_choose_one_element(fields, top):
    assert top_of(fields) == top


def test_what_is_covered_is_passed_over_but_still_counts_for_an_index():
    beneath = node("FrameLayout", band(200, 300), button("Buy", 300), drawing_order=1)
    sheet = page(button("Close", 300), box=band(100, 900), clickable=True, drawing_order=2)
    screen = screen_of(beneath, sheet, button("Buy", 1500, drawing_order=3))

    assert top_of({"text": "Buy"}, screen) == top_of({"text": "Buy", "index": 1}, screen) == 1500
    covered = presence(screen, parse_target(write({"text": "Buy", "index": 0})), {})
    assert not covered.found
    assert "cover" in covered.reason


def test_a_miss_names_what_is_nearest():
    miss = refusal(resolve, SCREEN, parse_target(write({"text": "Kettel"})), {})

    assert "Kettle" in miss.message


def test_a_pattern_that_would_never_end_is_an_error_and_not_a_miss():
    screen = screen_of(text("a" * 60 + "!", 100))

    assert "took more than" in refusal(matches, screen, write({"text": "(a|aa|a)+b?"})).message
    assert "repeat counts" in refusal(parse_target, write({"text": "((a{999}){999}){999}"})).message


@pytest.mark.parametrize(
    "written",
    [
        *("", "[]", "{}", '{"traits": []}', '{"text": 1}', '{"txt": "a"}', '{"traits": [[]]}', "[" * 3000),
        *('{"containsDescendants": ["a"]}', '{"below":' * 10 + '{"id": "a"}' + "}" * 10),
    ],
    ids=lambda written: written[:30],
)
def test_a_malformed_one_is_refused(written):
    assert refusal(parse_target, f"maestro:{written}").code.name == "INVALID_SELECTOR"


@pytest.mark.parametrize(
    ("written", "point"), [("50%,10%", (540, 240)), ("100%, 0%", (1079, 0)), ("100,50%", (100, 1200))]
)
def test_a_point_may_be_in_percent_of_the_display(written, point):
    assert resolve(read_screen(dump(page())), parse_target(f"coords:{written}"), {}).point == point
