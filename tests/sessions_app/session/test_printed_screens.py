from devices.screen import Listing, diff
from sessions_app.session.printed_screens import PrintedScreens
from tests.devices.screen.dumps import APP, button, page, rows, stacked, window

PLANTS = [f"A plant with the long name of number {at}" for at in range(9)]


def listing(generation, activity, *children):
    return Listing(stacked([page(*children)], window(f"{APP}/{APP}.{activity}")), generation)


def back_at(generation, plants):
    printed, detail = PrintedScreens(), listing(2, "Detail", button("Buy", 200))
    printed.note(listing(1, "Main", rows(*PLANTS)))
    return printed.text_of(diff(detail, listing(generation, "Main", rows(*plants))))


def test_a_screen_that_was_just_read_is_named_and_not_printed():
    assert back_at(3, PLANTS) == ".Main g3\nsame as g1, whose refs are now g3"


def test_it_is_printed_if_a_word_differs_or_it_was_long_ago():
    assert '"Fern"' in back_at(3, [*PLANTS[:-1], "Fern"])
    assert PLANTS[0] in back_at(30, PLANTS)
