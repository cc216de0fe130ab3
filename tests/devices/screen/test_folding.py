"""What the text form leaves out, and what it must not."""

import pytest

from devices.screen import Listing, diff
from devices.screen.visibility import visibility
from tests.devices.screen.dumps import band, button, field, node, page, screen_of, text, the


def lines(screen, mode="compact") -> list[str]:
    return Listing(screen, 1, mode).text().split("\n")[1:]


def scrolling_page(*children):
    return page(node("ScrollView", (0, 0, 1080, 2400), *children, scrollable=True))


BURIED = scrolling_page(text("Menu", 200), button("Pie", 400), button("Cola", 600))


def test_a_buried_page_is_one_line_and_keeps_its_refs():
    screen = screen_of(BURIED, scrolling_page(text("Basket", 200), button("Pay", 400), text("Total", 600)))
    assert lines(screen) == [
        "^g1a6 scrollable",
        ' "Basket"',
        ' ^g1a1 button "Pay"',
        ' "Total"',
        "hidden: 4 covered (a2-5)",
    ]
    pie = Listing(screen, 1).elements_json()[3]
    assert (pie["ref"], pie["label"], pie["obstacle"]) == ("^g1a4", "Pie", "covered")
    assert '"Pie"' in "".join(lines(screen, "full"))


def test_the_page_above_a_sheet_is_still_listed():
    sheet = scrolling_page(text("Share", 1500), button("Copy", 1700))
    screen = screen_of(BURIED, sheet)

    assert '"Pie"' in "".join(lines(screen))
    assert visibility(screen, next(node for node in screen.nodes if node.text == "Pie")).seen is None


def test_a_diff_gives_only_the_new_count():
    def screen(count):
        below = (button("More", 2500 + 200 * at) for at in range(count))
        return Listing(screen_of(*(button(f"Row {at}", 200 * at) for at in range(9)), *below), count)

    assert diff(screen(1), screen(2)).text().split("\n")[1:] == [
        "+ hidden: 2 off-screen (a10-11)",
        "other refs: g1 is now g2",
    ]


@pytest.mark.parametrize(
    ("description", "texts", "said"),
    [
        ("$1.79, 210 Cal.", ["$1.79 • 210 Cal."], '"$1.79 • 210 Cal."'),
        ("Library", ["LIBRARY"], '"LIBRARY"'),
        ("Fern, In stock", ["Fern", "In stock"], '"Fern" "In stock"'),
        ("Home, Tab 1 of 4", ["Home"], '"Home, Tab 1 of 4"'),
        ("Home, Tab 1 of 4", ["Home", "4"], '"Home, Tab 1 of 4" "4"'),
        ("Address", ["Add"], '"Address" "Add"'),
        ("-1.50", ["1.50"], '"-1.50" "1.50"'),
        ("1,500", ["1.500"], '"1,500" "1.500"'),
        ("Not paid", ["Paid"], '"Not paid" "Paid"'),
        ("", ["Invoice 2041", "Invoice 20417"], '"Invoice 2041" "Invoice 20417"'),
        ("", ["1,250,000.00", "-1,250,000.00"], '"1,250,000.00" "-1,250,000.00"'),
        ("", ["Total", "Total with tip"], '"Total" "Total with tip"'),
    ],
)
def test_a_control_says_each_thing_once(description, texts, said):
    inner = (text(words, 200 + 100 * at) for at, words in enumerate(texts))
    card = node("android.view.View", band(200, 400), *inner, desc=description, clickable=True)
    assert lines(screen_of(card)) == [f"^g1a1 button {said}"]


def test_a_test_tag_is_said_once_but_a_name_in_flutter_each_time():
    def times_said(attribute):
        def card(top):
            reply = node("Button", band(top + 100), clickable=True, **{attribute: "Reply"})
            return node("android.view.View", band(top, 300), reply, desc="ada_king")

        return "".join(lines(screen_of(card(200), card(600)))).count("ada_king")

    assert (times_said("text"), times_said("desc")) == (1, 2)


def test_a_caption_is_said_on_its_field_but_a_title_and_equal_values_stay():
    form = [text("Sign in", 100), button("Sign in", 250), text("Email", 900), field(990)]
    assert lines(screen_of(*form, text("0%", 1400), text("0%", 1600))) == [
        '"Sign in"',
        '^g1a1 button "Sign in"',
        '^g1a4 textfield "Email"',
        '"0%"',
        '"0%"',
    ]


def test_a_caption_at_the_other_end_of_its_row_is_said_once():
    row = [node("TextView", (40, 220, 300, 280), text="Gift"), node("Switch", (900, 200, 1040, 300))]
    assert lines(screen_of(*row)) == ['^g1a1 switch "Gift" off']


def test_marks_and_spare_spaces_are_dropped_from_a_text_but_not_from_a_value():
    screen = screen_of(button("\u200e \u2068Ada\u2069  pays ", 200), field(400, text=" a  b", hint="Name"))
    assert lines(screen) == ['^g1a1 button "Ada pays"', '^g1a2 textfield "Name" value=" a  b"']
    assert the(screen, 'text:"Ada pays"') is screen.nodes[1]


def test_a_wrapper_has_a_line_only_if_a_touch_can_reach_it():
    def wrapped(box):
        inner = node("Button", band(200), text="Pay", clickable=True)
        return lines(screen_of(node("FrameLayout", box, inner, clickable=True)))

    assert wrapped(band(200)) == ['^g1a1 button "Pay"']
    assert wrapped(band(200, 400)) == ["^g1a2 button", '^g1a1 button "Pay"']
