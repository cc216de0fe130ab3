"""A page that the server draws again shows what its controls say, or says that it does not."""

import pytest
from playwright.sync_api import expect

from tests.support.scenes import button, scene, window
from tests.traces.support import fail, unique


def fail_in(app, session, phone, word):
    phone.show(scene(window(button(app), package=app)))
    fail(session, word)


@pytest.mark.slow
def test_rows_do_not_pass_for_the_matches_of_a_filter_that_got_no_answer(page, session):
    word = unique("Receipt")
    fail(session, word)
    page.goto(f"/failures/?search={word}")
    row, banner = page.get_by_role("row").filter(has_text=word), page.get_by_text("this page is out of date")
    expect(row).to_be_visible()

    # The socket stays up, as it seems to for some seconds after the network has gone.
    page.route("**/failures/?*", lambda route: route.abort())
    page.get_by_label("Kind").select_option("crash")
    expect(banner).to_be_visible()
    expect(page.locator("#failures")).to_have_css("opacity", "0.4")

    page.unroute("**/failures/?*")
    page.get_by_label("Kind").select_option("anr")
    expect(page.get_by_text("No failure matches")).to_be_visible()
    expect(banner).to_be_hidden()
    expect(page.locator("#failures")).to_have_css("opacity", "1")


@pytest.mark.slow
def test_a_page_that_is_refused_when_it_is_drawn_again_shows_the_refusal(page, session):
    fail(session)
    page.goto("/failures/")
    page.route("**/failures/?*", lambda route: route.fulfill(status=404, body="It is gone"))
    page.get_by_label("Kind").select_option("crash")
    expect(page.get_by_text("It is gone")).to_be_visible()


@pytest.mark.slow
def test_a_filter_keeps_its_choice_when_an_option_is_added_before_it(page, session, phone):
    word = unique("Receipt")
    first, second, third = (f"app.{word.replace('-', '')}.{letter}" for letter in "abc")
    for app in (second, third):
        fail_in(app, session, phone, word)
    page.goto("/failures/")
    choice = page.get_by_label("App", exact=True)
    for app in (third, second):
        choice.select_option(app)
        expect(page.locator("#failures tbody code")).to_have_text([app])

    fail_in(first, session, phone, word)
    expect(choice).to_contain_text(first)
    expect(choice).to_have_value(second)
