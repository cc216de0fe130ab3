import pytest

from agentweb.core.errors import Code
from devices.screen import Listing, parse_target, presence, relocate, resolve
from tests.devices.screen import changing_app, changing_form, changing_pages
from tests.devices.screen.dumps import (
    APP,
    band,
    button,
    by_ref,
    field,
    node,
    page,
    refusal,
    row,
    rows,
    screen_of,
    stacked,
    text,
    the,
    window,
)

MOSS_DELETE = "text:Delete right-of:text:Moss"


def is_stale(before, selector: str, after) -> bool:
    return refusal(by_ref, before, selector, after).code is Code.STALE_REF


def form(*parts: str, scrollable: bool = False):
    content = node("LinearLayout", (0, 250, 1080, 2300), *parts)
    return screen_of(
        text("Account", 100), node("ScrollView", (0, 250, 1080, 2300), content, scrollable=scrollable)
    )


@pytest.mark.parametrize(
    "play", [changing_app.play, changing_form.play, changing_pages.play], ids=["lists", "forms", "pages"]
)
def test_generated_changes_never_lead_to_a_wrong_tap(play):
    results = [play(seed) for seed in range(400)]
    assert [account for outcome, account in results if outcome == "wrong"] == []
    outcomes = [outcome for outcome, _ in results]
    assert outcomes.count("right") > 6 * sum("still there" in outcome for outcome in outcomes)


def test_what_only_ticks_or_counts_never_makes_a_ref_stale():
    results = [changing_pages.play(seed) for seed in range(400, 700)]
    assert [account for outcome, account in results if "still there" in outcome] == []


def test_a_button_follows_its_row_and_warns():
    resolved = by_ref(
        screen_of(rows("Fern", "Moss", "Ivy")), MOSS_DELETE, screen_of(rows("Moss", "Ivy", "Oak"))
    )
    assert resolved.node.bounds.top == 320
    assert "has moved" in resolved.warning


def test_an_unchanged_screen_gives_no_warning_even_among_identical_rows():
    before, after = (screen_of(rows("Fern", "Fern", "Fern")) for _ in range(2))
    resolved = by_ref(before, "text:Delete nth:3", after)
    assert (resolved.node.bounds.top, resolved.warning) == (620, None)


def test_a_recycled_row_is_stale():
    error = refusal(by_ref, screen_of(rows("Moss")), MOSS_DELETE, screen_of(rows("Oak")))
    assert error.code is Code.STALE_REF
    assert error.context.items() >= {"ref": "^g1a3", "ref_generation": 1, "current_generation": 1}.items()


def test_identical_rows_are_stale_once_they_stir():
    before = screen_of(rows("Fern", "Fern", "Fern"))
    assert is_stale(before, "text:Delete nth:1", screen_of(rows("Fern", "Fern")))


def test_identical_rows_are_stale_when_a_count_says_that_one_has_gone_but_not_when_a_clock_ticks():
    def drafts(summary: str):
        return screen_of(text(summary, 100), rows("Fern", "Fern", "Fern"))

    assert is_stale(drafts("12 items"), "text:Delete nth:1", drafts("11 items"))
    assert by_ref(drafts("09:41"), "text:Delete nth:1", drafts("09:42")).node.bounds.top == 320


def test_identical_rows_that_scrolled_by_a_whole_row_show_it_in_their_index():
    def scrolled(first: int):
        items = (button("Buy", 300 + 150 * at, index=first + at) for at in range(3))
        return form(*items, scrollable=True)

    assert is_stale(scrolled(0), "text:Buy nth:2", scrolled(1))


@pytest.mark.parametrize(("was", "now"), [("Cancel", "Delete account"), ("Pay $5", "Pay $500")])
def test_a_relabelled_button_is_stale(was, now):
    before, after = (screen_of(button(words, 400, id="action")) for words in (was, now))
    assert is_stale(before, "id:action", after)


@pytest.mark.parametrize(("was", "now"), [("Remove Fern?", "Remove Moss?"), ("Order 1041", "Order 1042")])
def test_the_same_button_on_another_page_is_stale(was, now):
    before, after = (screen_of(text(title, 100), button("Confirm", 2000, id="ok")) for title in (was, now))
    assert is_stale(before, "id:ok", after)


@pytest.mark.parametrize(("was", "now"), [("Fern", "Moss"), ("$5.00", "$5,000.00"), ("2 of 5", "3 of 5")])
def test_a_page_with_the_same_title_and_another_subject_is_stale_and_says_what_changed(was, now):
    before, after = (screen_of(text("Details", 100), text(s, 400), button("Buy", 2000)) for s in (was, now))
    error = refusal(by_ref, before, "text:Buy", after)
    assert error.code is Code.STALE_REF
    assert f'"{was}" has become "{now}"' in error.message


def test_a_row_whose_summary_changed_is_not_said_to_be_gone():
    def settings(summary: str):
        items = row("Wi-Fi", 300, text(summary, 380)), row("Bluetooth", 450, text("Off", 530))
        return screen_of(node("RecyclerView", band(300, 1800), *items))

    listing = Listing(settings("On"), 1)
    assert presence(settings("Off"), parse_target("^g1a1"), {1: listing}).found is None


def test_a_subject_is_missed_neither_when_it_moves_nor_when_a_list_beside_it_names_both():
    def two_panes(name: str, top: int):
        index = button("Fern", 1400), button("Moss", 1600)
        return screen_of(text("Plants", 100), text(name, top), *index, button("Buy", 2000))

    assert is_stale(two_panes("Fern", 400), "text:Buy", two_panes("Moss", 700))


@pytest.mark.parametrize(("was", "now"), [("Size: S", "Size: M"), ("Loading…", "In stock")])
def test_a_page_stays_itself_while_it_loads_or_echoes_a_choice(was, now):
    def shirt(words: str):
        sizes = (button(size, top, selected=words[-1] == size) for size, top in (("S", 600), ("M", 800)))
        return screen_of(text("Shirt", 100), text(words, 400), *sizes, button("Buy", 2000))

    assert by_ref(shirt(was), "text:Buy", shirt(now)).node.text == "Buy"


@pytest.mark.parametrize(("was", "now"), [("", "1"), ("1", "99+"), ("4", "")])
def test_an_icon_keeps_its_ref_under_a_badge(was, now):
    before, after = (
        screen_of(node("FrameLayout", band(100), text(badge, 110), desc="Cart", clickable=True))
        for badge in (was, now)
    )
    assert by_ref(before, "desc:Cart", after).node.desc == "Cart"


def test_a_row_with_the_same_title_and_other_words_is_stale():
    def mail(subject: str):
        items = row("Ann", 300, text(subject, 380)), row("Bob", 450, text("Hello", 530))
        return screen_of(node("RecyclerView", band(300, 1800), *items))

    assert is_stale(mail("Lunch"), "text:Delete nth:1", mail("Contract"))
    assert by_ref(mail("2 replies"), "text:Delete nth:1", mail("3 replies")).node.bounds.top == 320


@pytest.mark.parametrize("after", [("Nap", "#Tuesday", "Gym"), ("#Tuesday", "Gym", "Nap")])
def test_an_equal_row_under_another_header_is_stale(after):
    def agenda(*titles: str):
        items = (
            text(title[1:], 300 + 150 * at) if title[0] == "#" else row(title, 300 + 150 * at)
            for at, title in enumerate(titles)
        )
        return screen_of(text("Agenda", 100), node("RecyclerView", band(300, 1800), *items, scrollable=True))

    before, selector = agenda("#Monday", "Gym", "Nap", "#Tuesday"), "text:Delete right-of:text:Gym"
    assert is_stale(before, selector, agenda(*after))
    assert by_ref(before, selector, agenda("Gym", "Nap", "#Tuesday")).node.bounds.top == 320


def test_keys_outlive_the_display_that_they_change():
    def keypad(display: str):
        keys = (button(key, 400 + 150 * at) for at, key in enumerate("0123456789+"))
        return screen_of(text(display, 100), *keys)

    assert by_ref(keypad("4021"), "text:7", keypad("4021+")).node.text == "7"


def test_identical_rows_are_stale_after_a_swipe_that_left_no_sign():
    screen = screen_of(rows("Fern", "Fern", "Moss"))
    listing = Listing(screen, 1)
    listing.swiped_since = True
    fern, moss = (parse_target(listing.ref_of(the(screen, f"text:Delete nth:{n}"))) for n in (2, 3))
    assert refusal(resolve, screen, fern, {1: listing}).code is Code.STALE_REF
    assert resolve(screen, moss, {1: listing}).node.bounds.top == 620


def test_the_same_button_in_the_next_dialog_is_stale():
    def asking(question: str):
        box = (0, 900, 1080, 1400)
        message = node("ScrollView", band(1010, 100), text(question, 1020))
        root = page(text("Confirm", 920), message, button("OK", 1200), box=box)
        return stacked([root], window(frame=box, type="APPLICATION"), window(), focus=0)

    assert is_stale(asking("Send $5?"), "text:OK", asking("Send $500?"))


def test_the_menu_of_another_row_is_stale():
    def menu(top: int):
        root = page(button("Delete", top), box=band(top))
        return stacked([root], window("PopupWindow", band(top), "APPLICATION_PANEL"), window(), focus=0)

    assert is_stale(menu(300), "text:Delete", menu(450))


def test_a_label_whose_text_changed_can_be_read_but_not_tapped():
    before, after = (screen_of(text(words, 200, id="state")) for words in ("Saving", "Saved"))
    read = resolve(after, parse_target("^g1a1"), {1: Listing(before, 1)}, purpose="read")
    assert (read.node.text, "taken its place" in read.warning) == ("Saved", True)
    assert is_stale(before, "id:state", after)


def test_the_same_button_in_another_activity_is_stale():
    before, after = (stacked([page(button("Next", 400))], window(f"{APP}/{APP}.{name}")) for name in "AB")
    assert is_stale(before, "text:Next", after)


@pytest.mark.parametrize(
    ("was", "now"), [("Count: 0", "Count: 1"), ("09:41:07", "09:41:08"), ("3 items", "4 items")]
)
def test_a_counter_or_a_clock_does_not_make_a_button_stale(was, now):
    before, after = (screen_of(text(words, 100), button("Add", 400)) for words in (was, now))
    assert by_ref(before, "text:Add", after).node.text == "Add"


@pytest.mark.parametrize("scrollable", [False, True])
def test_a_form_keeps_its_refs_through_typing_and_error_messages(scrollable):
    def filled(email: str, *error: str):
        return form(
            field(300, id="email", hint="Email", text=email),
            *(text(words, 460) for words in error),
            button("Send", 500 + 100 * len(error)),
            scrollable=scrollable,
        )

    after = filled("ivy@", "Not an address")
    assert by_ref(filled("Email"), "id:email", after).node.value == "ivy@"
    assert by_ref(filled("Email"), "text:Send", after).node.bounds.top == 600
    assert by_ref(filled("", "Required"), "text:Send", after).node.bounds.top == 600


def test_nameless_fields_are_told_apart_by_their_labels_when_the_form_scrolls():
    def showing(*names: str):
        return form(
            *(field(300 + 200 * at, text(name, 310 + 200 * at)) for at, name in enumerate(names)),
            scrollable=True,
        )

    before = showing("Name", "Email", "Phone")
    assert by_ref(before, "label:Email", showing("Email", "Phone", "City")).node.bounds.top == 300
    assert is_stale(before, "label:Name", showing("Email", "Phone", "City"))


def test_a_field_keeps_its_ref_when_typing_removes_its_placeholder():
    city = field(500, text("City", 510))
    before, after = form(field(300, text("Name", 310)), city), form(field(300, text="Ivy"), city)
    assert by_ref(before, "label:Name", after).node.value == "Ivy"


def test_a_placeholder_in_place_of_a_value_is_the_same_field_only_if_it_has_the_focus():
    city = field(500, text("City", 510))
    before = form(field(300, text="Ivy"), city)
    cleared, replaced = (form(field(300, text("Door", 310), focused=has), city) for has in (True, False))
    assert by_ref(before, "text:Ivy", cleared).node.focused
    assert is_stale(before, "text:Ivy", replaced)


def test_a_field_whose_placeholder_vanished_is_found_after_input_by_its_focus():
    before = form(field(300, text("Name", 310)), field(1700, text("City", 1710), focused=True))
    after = form(field(260, text("Name", 270)), field(1200, text="Oslo", focused=True), scrollable=True)
    assert relocate(before, before.focused_field, after, after_input=True).value == "Oslo"


@pytest.mark.parametrize("repeats_title", [False, True])
def test_a_switch_is_found_after_it_changed_its_rows_summary(repeats_title):
    def settings(on: bool):
        def setting(title: str, top: int, on: bool) -> str:
            switch = node(
                "Switch",
                (900, top, 1040, top + 140),
                id="switch",
                desc=title * repeats_title,
                checked=on,
                text="ON" if on else "OFF",
            )
            return node(
                "LinearLayout", band(top), text(title, top), text("On" if on else "Off", top + 70), switch
            )

        items = (setting("Wi-Fi", 300, on), setting("Bluetooth", 450, False))
        return screen_of(node("RecyclerView", (0, 300, 1080, 2100), *items))

    before = settings(False)
    assert relocate(before, the(before, "id:switch nth:1"), settings(True)).checked


def test_a_tab_outlives_its_page():
    def tabs(title: str, chosen: int):
        boxes = [(360 * at, 2200, 360 * at + 360, 2350) for at in range(3)]
        bar = (node("Button", box, text=f"Tab {at}", selected=at == chosen) for at, box in enumerate(boxes))
        return screen_of(text(title, 100), node("LinearLayout", band(2200), *bar))

    assert by_ref(tabs("Home", 0), "text:Tab 2", tabs("Search", 1)).node.text == "Tab 2"


def test_a_row_is_found_when_a_new_one_pushes_it_down():
    before = screen_of(node("RecyclerView", band(300, 1800), row("Moss", 300)))
    after = screen_of(node("RecyclerView", band(300, 1800), row("Oak", 300), row("Moss", 450)))
    assert by_ref(before, MOSS_DELETE, after).node.bounds.top == 470


def test_a_ref_from_an_earlier_generation_warns_and_an_unknown_one_is_not_found():
    screen = screen_of(button("Pay", 400))
    kept = {generation: Listing(screen, generation) for generation in (2, 3)}
    assert "generation 3" in resolve(screen, parse_target("^g2a1"), kept).warning
    assert "g2, g3" in refusal(resolve, screen, parse_target("^g1a1"), kept).message
    assert refusal(resolve, screen, parse_target("^g3a0"), kept).code is Code.NOT_FOUND
    assert resolve(screen, parse_target("^g1a1 || text:Pay"), kept).matched == "text:Pay"


@pytest.mark.parametrize(
    ("now", "is_kept"), [(("Moss", "Ivy", "Oak"), False), (("Fern", "Ivy", "Oak"), True)]
)
def test_a_wrapper_of_the_page_is_stale_once_it_holds_another(now, is_kept):
    def reader(*titles: str):
        return screen_of(node("FrameLayout", (0, 300, 1080, 2100), rows(*titles), id="pane", clickable=True))

    before = reader("Fern", "Ivy", "Yew")
    assert (relocate(before, the(before, "id:pane"), reader(*now)) is not None) == is_kept


@pytest.mark.parametrize("seed", [2000049, 2000920, 2001575, 2003131, 2004055, 2005532, 2007427, 5043627])
def test_a_row_of_a_short_list_is_not_taken_for_a_twin_that_the_snapshot_lacked(seed):
    assert changing_app.play(seed)[0].startswith("refused")


def test_a_row_is_stale_when_a_new_neighbour_may_be_the_row_itself_edited():
    def notes(*pairs):
        items = (
            row(title, 300 + 150 * at, text(detail, 380 + 150 * at))
            for at, (title, detail) in enumerate(pairs)
        )
        return screen_of(node("RecyclerView", (0, 300, 1080, 2100), *items))

    first, meant, last = ("Fern", "Sold"), ("Moss", "Draft"), ("Ivy", "Sent")
    before, delete = notes(first, meant, last), "text:Delete nth:2"
    assert refusal(by_ref, before, delete, notes(first, meant, ("Moss", "Paid"), last)).code is Code.STALE_REF
    assert by_ref(before, delete, notes(first, ("Oak", "Paid"), meant, last)).node.bounds.top == 620
