"""Which element may be said to have taken another's place."""

import pytest

from devices.screen import parse_target, read_screen
from sessions_app.flows.successors import successor
from tests.support.scenes import FULL, button, label, screen, view

TOP, MIDDLE, LOW = ((40, top, 1040, top + 140) for top in (400, 700, 1000))
PAGE = (label("Welcome"), label("Terms", (40, 2000, 500, 2060)))
LOGO = view((400, 20, 600, 180), kind="android.widget.ImageView", content_desc="Logo", resource_id="logo")


def icon(words):
    return view(
        TOP, kind="android.widget.ImageButton", content_desc=words, clickable=True, resource_id="icon"
    )


def rows(*names):
    places = zip(names, (TOP, MIDDLE, LOW), strict=False)
    return view(FULL, *(button(n, at, resource_id="row") for n, at in places), kind="android.widget.ListView")


def found(selector, now, earlier=None, around=PAGE):
    before = earlier and read_screen(screen(*PAGE, *earlier))
    told = successor(parse_target(selector).alternatives[0], read_screen(screen(*around, *now)), before)
    return told and told.node.label


@pytest.mark.parametrize(
    ("selector", "earlier", "now", "wanted"),
    [
        ('text:"Log in"', None, [LOGO, button("Continue")], None),
        ('text:"Log in"', None, [button("Log out")], None),
        ('text:"Log in"', None, [LOGO, button("LOGIN")], "LOGIN"),
        ('text:"Log in"', None, [button("Login"), button("Log-in", LOW)], None),
        ('text:"Pay 1.50"', None, [button("Pay 150")], None),
        ("id:place_order", None, [button("Buy", resource_id="a:id/btnPlaceOrder")], "Buy"),
        ("text:Go", [button("Go", resource_id="go")], [button("Start", LOW, resource_id="go")], "Start"),
        ("id:go", [button("Go", resource_id="go")], [button("Go", LOW, resource_id="start")], "Go"),
        ("text:Go", [button("Go")], [button("Start"), button("Help", LOW)], "Start"),
        ("text:Go", [button("Go", resource_id="go")], [button("Delete", resource_id="delete")], None),
        ("text:Go", [button("Go"), button("Delete", LOW)], [button("Delete")], None),
        ("desc:Cart", [icon("Cart")], [icon("Basket")], "Basket"),
        ('desc:"Add item"', [icon("Add item")], [icon("Item added")], None),
        ('text:"Sign in"', None, [button("Enter", resource_id="sign_in")], None),
        ("text:Mug", [rows("Mug", "Lamp")], [rows("Vase", "Lamp")], None),
        (
            "text:Go",
            [button("Go", resource_id="a")],
            [button("Go", LOW), button("Go", resource_id="a")],
            "Go",
        ),
    ],
)
def test_only_an_element_that_is_clearly_the_same_is_named(selector, earlier, now, wanted):
    assert found(selector, now, earlier) == wanted


def test_the_same_id_on_another_page_is_another_element():
    earlier, now = [button("Next", resource_id="main")], [button("Pay", resource_id="main")]

    assert found("text:Next", now, earlier, around=[label("Confirm the order")]) is None
