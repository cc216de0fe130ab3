from agentweb.core.permissions import Caller
from devices.screen import Listing, diff
from sessions_app.session.printed_screens import PrintedScreens
from tests.devices.screen.dumps import APP, button, page, rows, stacked, window

ADA = Caller(1, "ada", 1, fingerprint="one")
PLANTS = [f"A plant with the long name of number {at}" for at in range(9)]


def listing(generation, activity, *children):
    return Listing(stacked([page(*children)], window(f"{APP}/{APP}.{activity}")), generation)


def back_at(generation, plants, reader=ADA):
    printed, detail = PrintedScreens(), listing(2, "Detail", button("Buy", 200))
    printed.note(listing(1, "Main", rows(*PLANTS)), ADA)
    return printed.text_of(diff(detail, listing(generation, "Main", rows(*plants))), reader)


def test_a_screen_that_was_just_read_is_named_and_not_printed():
    assert back_at(3, PLANTS) == ".Main g3\nsame as g1, whose refs are now g3"


def test_it_is_printed_if_a_word_differs_or_it_was_long_ago():
    assert '"Fern"' in back_at(3, [*PLANTS[:-1], "Fern"])
    assert PLANTS[0] in back_at(30, PLANTS)


def test_it_is_printed_for_another_agent_on_the_session():
    assert PLANTS[0] in back_at(3, PLANTS, Caller(1, "ada", 1, fingerprint="two"))


def test_an_action_that_led_back_to_the_last_snapshot_does_not_say_no_change():
    news = diff(*(listing(generation, "Detail", button("Buy", 200)) for generation in (1, 2)))

    assert "no change" in PrintedScreens().text_of(news, ADA)
    assert PrintedScreens().text_of(news, ADA, had_effect=True) == '.Detail g2\n^g2a1 button "Buy"'
