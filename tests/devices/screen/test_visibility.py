"""Snapshots, checks and taps agree on what a person can see and reach."""

import pytest
from PIL import Image, ImageDraw, ImageFont

from devices.screen import Listing, aim, parse_target, presence, suggest_selectors
from devices.screen.links import require_whole_text
from tests.devices.screen.dumps import (
    APP,
    FULL,
    band,
    button,
    field,
    keyboard_window,
    matches,
    node,
    page,
    refusal,
    rows,
    screen_of,
    stacked,
    text,
    text_presence,
    the,
    window,
)

VIEW = "android.view.View"
WEB = "android.webkit.WebView"


def verdicts(screen, selector):
    """What a check, a tap and a snapshot say about one element."""
    target = the(screen, selector)
    try:
        tap = bool(aim(screen, target))
    except Exception as error:
        tap = error.context["reason"]
    return (
        presence(screen, parse_target(selector), {}).found,
        tap,
        Listing(screen, 1).element_of(target).obstacle,
    )


def painted(screen, *words, ground="white"):
    """`screen` with a picture on which only these texts are drawn."""
    image = Image.new("RGB", FULL[2:], ground)
    for shown in (n for n in screen.nodes if n.text in words):
        place = shown.bounds.left + 10, shown.bounds.top + 15
        ImageDraw.Draw(image).text(place, shown.text, "black", ImageFont.load_default(40))
    return screen.with_picture(lambda: image)


def two_pages(*upper, ordered=True):
    lower = page(text("Empty basket", 1000), button("Continue", 2000), drawing_order=1 if ordered else None)
    return screen_of(lower, page(*upper, drawing_order=2 if ordered else None))


def test_an_open_drawer_covers_its_siblings_and_dims_the_rest():
    side = node("ImageButton", (900, 300, 1040, 440), desc="Share")
    panel = page(text("Settings", 300, clickable=True), box=(0, 0, 800, 2400))
    screen = screen_of(
        node("androidx.drawerlayout.widget.DrawerLayout", FULL, page(button("Pay", 900), side), panel)
    )
    assert verdicts(screen, "text:Pay") == (False, "covered", "covered")
    assert verdicts(screen, "desc:Share") == (None, "covered", "covered")
    assert verdicts(screen, "text:Settings") == (True, True, "")
    assert 'the drawer with "Settings" covers it' in text_presence(screen, "Pay").reason


MAIN = page(button("Pay", 900), node("ImageButton", (900, 300, 1040, 440), desc="Share"))


def menu(right=800, bottom=2400):
    return page(node("Button", (0, 300, right, 440), text="Settings"), box=(0, 0, right, bottom))


@pytest.mark.parametrize(
    "children",
    [(MAIN, menu(), page()), (menu(), MAIN), (MAIN, menu(right=200)), (MAIN, menu(bottom=1600))],
    ids=["under a clear layer", "listed first", "narrow, as on a tablet", "as short as its menu"],
)
def test_any_open_drawer_takes_the_touches_of_its_page(children):
    screen = screen_of(node("androidx.drawerlayout.widget.DrawerLayout", FULL, *children))
    assert verdicts(screen, "desc:Share") == (None, "covered", "covered")
    assert verdicts(screen, "text:Settings") == (True, True, "")


def test_a_floating_button_in_a_drawer_layout_is_no_drawer():
    floating = page(node("ImageButton", (0, 1800, 140, 1940), desc="Help"))
    screen = screen_of(
        node("androidx.drawerlayout.widget.DrawerLayout", FULL, page(button("Pay", 900)), floating)
    )
    assert verdicts(screen, "text:Pay") == (True, True, "")


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("scrolls", [True, False])
def test_a_page_with_a_scroll_view_hides_the_page_beneath(ordered, scrolls):
    content = node("ScrollView", (0, 200, 1080, 1900), text("Delivery", 300), scrollable=scrolls)
    screen = two_pages(content, button("Continue", 2200, id="upper"), ordered=ordered)
    assert verdicts(screen, "text:Empty basket") == (False, "covered", "covered")
    assert the(screen, "text:Continue").resource_id == "upper"
    assert len(matches(screen, "text:Continue")) == 1


def test_text_printed_over_text_leaves_doubt_that_only_a_picture_can_remove():
    screen = two_pages(text("Thank you", 1000))
    assert verdicts(screen, "text:Empty basket") == (None, "covered", "maybe-covered")
    assert verdicts(painted(screen, "Thank you"), "text:Empty basket")[:2] == (None, "covered")
    assert verdicts(painted(screen, "Thank you"), "text:Continue")[:2] == (False, "covered")


def test_a_large_later_view_hides_only_what_the_picture_lacks():
    screen = two_pages(text("Thank you", 300))
    assert verdicts(screen, "text:Empty basket") == (True, True, "")
    assert verdicts(painted(screen, "Thank you"), "text:Empty basket")[:2] == (False, "covered")
    clear = painted(screen, "Thank you", "Empty basket", "Continue")
    assert verdicts(clear, "text:Empty basket")[:2] == (True, True)


def test_a_web_view_over_a_page_takes_its_touches_and_may_hide_it():
    screen = two_pages(node(WEB, FULL, drawing_order=1))
    assert verdicts(screen, "text:Continue") == (None, "covered", "maybe-covered")
    assert verdicts(painted(screen, "Empty basket", "Continue"), "text:Continue")[:2] == (True, "covered")


@pytest.mark.parametrize(
    "upper",
    [
        [node("android.view.TextureView", FULL)],
        [node("ImageView", (0, 1900, 1080, 2200))],
        [field(200, hint="Search")],
        [node("ImageButton", (0, top, 140, top + 140), desc="Tool") for top in (100, 1500)],
    ],
    ids=["video", "picture", "field", "icons"],
)
def test_a_page_without_texts_hides_what_the_picture_lacks(upper):
    screen = two_pages(*upper)
    assert verdicts(painted(screen), "text:Continue")[:2] == (False, "covered")
    assert verdicts(painted(screen, "Empty basket", "Continue"), "text:Continue")[:2] == (True, True)


def test_a_bar_whose_words_lie_on_others_may_hide_all_that_is_under_it():
    more = node("ImageButton", (940, 100, 1080, 240), desc="More")
    selecting = page(text("1 selected", 130), box=(0, 100, 1080, 240))
    screen = screen_of(page(text("Photos", 130), more, text("May", 600)), selecting)
    assert verdicts(screen, "desc:More") == (None, "covered", "maybe-covered")
    assert verdicts(screen, "text:May") == (True, True, "")


def test_a_layer_that_takes_touches_under_a_spinner_is_a_scrim():
    screen = two_pages(page(node("ProgressBar", (490, 1150, 590, 1250)), clickable=True))
    assert verdicts(screen, "text:Empty basket") == (None, "covered", "covered")


def test_the_black_picture_of_a_secure_window_hides_nothing():
    assert (
        verdicts(painted(two_pages(text("Thank you", 300)), ground="black"), "text:Empty basket")[0] is True
    )


def test_no_picture_is_taken_where_the_tree_decides():
    screen = screen_of(rows("Fern", "Moss"), button("Pay", 2200)).with_picture(lambda: pytest.fail("taken"))
    assert verdicts(screen, "text:Moss") == (True, True, "")


def test_bars_over_both_ends_of_a_list_leave_its_middle_visible():
    items = page(
        text("First", 20), text("Second", 110), text("Middle", 1200), text("Last", 2300), drawing_order=1
    )
    bars = page(text("Shop", 20), text("Sale", 110), text("Total", 2300), drawing_order=2)
    screen = screen_of(items, bars)
    assert verdicts(screen, "text:First")[0] is False
    assert verdicts(screen, "text:Middle") == (True, True, "")


def test_what_a_scrim_dims_is_neither_there_nor_gone():
    sheet = page(text("Delete Fern?", 1700), button("Yes", 1900), box=(0, 1600, 1080, 2400))
    screen = screen_of(page(text("Fern", 300), text("Total", 1810)), page(clickable=True), sheet)
    assert verdicts(screen, "text:Fern") == (None, "covered", "covered")
    assert verdicts(painted(screen, "Fern", ground="grey"), "text:Fern")[0] is None
    assert verdicts(painted(screen, "Fern"), "text:Fern")[:2] == (True, "covered")
    assert verdicts(screen, "text:Total")[0] is False


def test_a_clear_control_over_a_large_card_hides_none_of_its_words():
    card = page(
        text("Storm ahead", 1500), page(box=(0, 300, 1080, 2100), clickable=True), box=(0, 300, 1080, 2100)
    )
    feed = node("RecyclerView", (0, 300, 1080, 2100), card, scrollable=True, drawing_order=1)
    assert verdicts(screen_of(feed, button("Home", 2200)), "text:Storm ahead") == (True, True, "")


def test_a_snackbar_covers_although_it_is_not_clickable():
    words = node("TextView", (40, 2200, 1040, 2340), text="Added", id=f"{APP}:id/snackbar_text")
    screen = screen_of(
        page(node("ImageButton", (880, 2210, 1000, 2330), desc="Add")), page(words, box=band(2190, 160))
    )
    assert verdicts(screen, "desc:Add") == (False, "covered", "covered")


def test_what_is_under_the_keyboard_is_neither_there_nor_gone():
    screen = stacked([page(button("Pay", 2000))], keyboard_window(), window())
    assert verdicts(screen, "text:Pay") == (None, "keyboard", "under-keyboard")


def test_an_app_bar_under_a_later_scroll_view_is_reachable():
    bar = page(node("ImageButton", (0, 60, 140, 200), desc="Back"), box=(0, 0, 1080, 205), drawing_order=1)
    photo = node("ImageView", (0, 0, 1080, 800), clickable=True)
    screen = screen_of(
        bar, node("ScrollView", FULL, photo, text("Hotel", 900), scrollable=True, drawing_order=2)
    )
    assert verdicts(screen, "desc:Back") == (True, True, "")


def test_the_stub_of_a_web_text_below_the_fold_is_off_screen():
    screen = screen_of(
        node(
            WEB, (0, 140, 1080, 2200), text("Top", 200), node("TextView", (40, 2198, 900, 2200), text="Terms")
        )
    )
    assert verdicts(screen, "text:Terms") == (False, "off_screen", "off-screen")


@pytest.mark.parametrize("box", [(0, 140, 1084, -960), (0, 0, 0, 0), (0, 2400, 1080, 4460)])
def test_a_web_page_without_a_place_proves_no_absence(box):
    inner = node(WEB, box, node("Button", box, text="Buy"))
    screen = screen_of(text("Shop", 20), node(WEB, (0, 140, 1080, 2200), inner))
    assert text_presence(screen, "Buy").found is None
    assert "incomplete: a WebView" in Listing(screen, 1).text()


@pytest.mark.parametrize(("frame", "found"), [((40, 500, 1040, 900), None), ((40, 500, 100, 560), False)])
def test_a_popup_that_the_dump_lacks_proves_no_absence_unless_it_is_a_cursor_handle(frame, found):
    popup = window("PopupWindow:1f", frame, "APPLICATION_PANEL", "NOT_FOCUSABLE")
    assert text_presence(stacked([page(field(300))], popup, window()), "Paris").found is found


@pytest.mark.parametrize(("package", "found"), [(APP, None), ("org.chat.heads", False)])
def test_a_floating_window_that_the_dump_lacks_proves_no_absence_if_it_is_the_apps_own(package, found):
    floating = window("Call", (40, 500, 1040, 900), "APPLICATION_OVERLAY", "NOT_FOCUSABLE", package)
    assert text_presence(stacked([page(field(300))], floating, window()), "Hang up").found is found


def test_a_focused_field_under_its_digit_cells_is_reachable():
    cells = [node("TextView", (left, 600, left + 250, 740), clickable=True) for left in range(40, 1040, 250)]
    assert verdicts(screen_of(field(600, id="code", focused=True), *cells), "id:code") == (True, True, "")


def test_a_disabled_field_takes_taps_only_if_compose_keeps_it_focusable():
    def form(**more):
        return screen_of(node(VIEW, FULL, field(600, id="where", enabled=False, **more)))

    assert verdicts(form(focusable=True), "id:where")[1] is True
    assert verdicts(form(focusable=False), "id:where")[1] == "disabled"
    assert verdicts(form(focusable=True, drawing_order=1), "id:where")[1] == "disabled"


def test_a_real_text_wins_over_a_description_unless_it_is_hidden():
    described = button("", 400, desc="Pay", id="icon")
    assert the(screen_of(described, text("Pay", 800, id="words")), "text:Pay").resource_id == "words"
    assert the(screen_of(described, text("Pay", 2800)), "text:Pay").resource_id == "icon"


@pytest.mark.parametrize(
    ("shown", "typed"),
    [
        ("Don’t", "Don't"),
        ("“Go”", '"Go"'),
        ("Wait…", "Wait..."),
        ("Wi\u2011Fi", "Wi-Fi"),
        ("\u22125 °C", "-5 °C"),
        ("❤\ufe0f Like", "❤ Like"),
    ],
)
def test_typographic_marks_equal_typed_ones(shown, typed):
    assert text_presence(screen_of(text(shown, 200)), typed).found
    assert text_presence(screen_of(text(typed, 200)), shown).found


def test_the_cross_of_a_chip_has_its_own_ref_and_shifts_no_other():
    cross = node("ImageView", (340, 220, 400, 280), desc="Remove")
    chip = node(
        VIEW, (40, 200, 420, 300), node("TextView", (60, 220, 320, 280), text="Vegan"), cross, clickable=True
    )
    screen = screen_of(chip, button("Pay", 600))
    lines = Listing(screen, 1).text().splitlines()[1:]
    assert lines == ['^g1a1 button "Vegan"', ' ^g1a3 image "Remove"', '^g1a2 button "Pay"']
    assert aim(screen, Listing(screen, 1).node_at(3))[:2] == (370, 250)


def test_a_row_is_named_by_its_subtitle_before_its_place():
    cities = (
        node(VIEW, band(top, 200), text("Paris", top), text(land, top + 90), clickable=True)
        for top, land in ((200, "France"), (400, "Texas"))
    )
    screen = screen_of(*cities)
    assert suggest_selectors(screen, screen.nodes[4], limit=1) == ["text:Texas"]


def test_a_cross_that_is_a_character_and_half_of_its_chip_has_its_own_ref():
    cross = node("TextView", (140, 210, 220, 290), text="✕", desc="Remove")
    chip = node(
        VIEW, (40, 200, 220, 300), node("TextView", (60, 220, 130, 280), text="XL"), cross, clickable=True
    )
    assert Listing(screen_of(chip), 1).text().splitlines()[1:] == [
        '^g1a1 button "XL"',
        ' ^g1a2 item "Remove" "✕"',
    ]


def test_a_few_words_of_a_sentence_are_refused_but_not_those_of_a_button():
    def check(element, selector):
        screen = screen_of(element)
        require_whole_text(screen, parse_target(selector).alternatives[0], the(screen, selector))

    sentence = "Already have an account with us? Sign in"
    error = refusal(check, text(sentence, 200, clickable=True), 'text-contains:"Sign in"')
    assert "--at 91,50" in error.remediation
    consent = node("CheckBox", band(200), text="I have read and agree to the Terms")
    for element, selector in [
        (text(sentence, 200), 'text-matches:".*Sign in"'),
        (text("New? Create an account", 200), 'text-contains:"Create an account"'),
        (consent, "text-contains:Terms"),
    ]:
        assert refusal(check, element, selector).context["reason"] == "part_of_text"
    check(consent, 'text-contains:"I have read"')
    check(button(sentence, 200), 'text-contains:"Sign in"')
    check(text(sentence, 200, clickable=True), 'text-contains:"Already have an account with"')


def test_thousands_of_views_in_one_place_are_read_and_only_the_top_one_is_reachable():
    screen = screen_of(*(page(button(f"Card {at}", 200), drawing_order=at) for at in range(1, 601)))
    lines = Listing(screen, 1).text().splitlines()[1:]
    assert [line.partition(" ")[2] for line in lines if not line.endswith("covered")] == ['button "Card 600"']


def test_a_lone_text_over_a_button_may_hide_it_but_a_wide_title_beside_one_does_not():
    notice = node("TextView", (0, 560, 1080, 800), text="You are offline")
    screen = screen_of(page(node("Button", (40, 600, 1040, 740), text="Pay"), notice))
    assert verdicts(screen, "text:Pay") == (None, "covered", "maybe-covered")
    screen = screen_of(page(node("Button", (40, 600, 240, 740), text="Cancel"), notice))
    assert verdicts(screen, "text:Cancel") == (True, True, "")


def test_one_text_on_another_puts_the_whole_lower_page_in_doubt():
    screen = two_pages(text("Delivery", 200), text("We deliver on weekdays", 1000))
    assert verdicts(screen, "text:Continue") == (None, "covered", "maybe-covered")
    assert verdicts(painted(screen, "Delivery", "We deliver on weekdays"), "text:Continue")[0] is False


@pytest.mark.parametrize(("controls", "is_overlay"), [(3, True), (1, False)])
def test_a_web_element_that_fills_a_page_already_full_lies_over_it(controls, is_overlay):
    def part(top, bottom, word):
        return node(VIEW, (0, top, 1080, bottom), node("Button", (700, top + 20, 1000, top + 120), text=word))

    tools = [node("Button", (0, 200 * n, 200, 200 * n + 100), text=f"Tool {n}") for n in range(controls)]
    flow = part(0, 800, "Search"), node(VIEW, FULL, *tools), part(800, 2400, "Latest")
    screen = screen_of(node(WEB, FULL, node(VIEW, FULL, *flow)))
    for buried in ("text:Search", "text:Latest"):
        assert verdicts(screen, buried)[:2] == ((None, "covered") if is_overlay else (True, True))
    assert verdicts(screen, 'text:"Tool 0"') == (True, True, "")


def test_a_pile_of_controls_is_not_searched_for_gaps():
    pile = [node("Button", (n, n, 500 + n, 900 + n), text=f"B{n}") for n in range(200)]
    screen = screen_of(page(*pile))
    lowest = the(screen, "text:B0")
    assert len(screen.covers(lowest.layer).over(lowest, lowest.bounds)) < 5
    assert verdicts(screen, "text:B0")[1] == "covered"
    assert verdicts(screen, "text:B199") == (True, True, "")


@pytest.mark.parametrize("box", [FULL, (0, 200, 1080, 1900), (40, 1000, 400, 1080)])
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_ink_under_another_text_does_not_show_a_button(box, is_wrapped):
    terms = node("TextView", box, text="Terms apply")
    lower = page(button("Empty basket", 1000), button("Continue", 2000))
    screen = painted(screen_of(lower, page(terms) if is_wrapped else terms), "Empty basket", "Continue")
    is_beside = not is_wrapped and box[2] == 400
    assert verdicts(screen, 'text:"Empty basket"')[:2] == ((True, True) if is_beside else (None, "covered"))


def test_a_short_scroll_view_of_an_upper_page_hides_what_is_beneath_it():
    screen = two_pages(node("ScrollView", (0, 600, 1080, 1300), text("Delivery", 620)), ordered=False)
    assert verdicts(screen, 'text:"Empty basket"') == (False, "covered", "covered")


def test_a_popup_whose_views_are_all_invisible_proves_no_absence():
    frame = (100, 500, 700, 1100)
    trees = [page(field(300)), node(VIEW, frame, visible_to_user=False)]
    popup = window("PopupWindow:1f", frame, "APPLICATION_PANEL", "NOT_FOCUSABLE")
    assert text_presence(stacked(trees, popup, window()), "Paris").found is None


def test_a_drawer_as_wide_as_the_display_is_a_possible_cover_without_a_list():
    drawer = page(text("Ada", 200), button("Sign out", 400))
    screen = screen_of(
        node("androidx.drawerlayout.widget.DrawerLayout", FULL, page(button("Pay", 1900)), drawer)
    )
    assert verdicts(screen, "text:Pay") == (None, "covered", "maybe-covered")
    assert verdicts(painted(screen, "Ada", "Sign out"), "text:Pay")[:2] == (False, "covered")
    assert verdicts(screen, "text:Sign out") == (True, True, "")


def test_an_overlay_with_only_a_description_hides_what_the_picture_lacks():
    screen = screen_of(page(text("Total", 300), button("Pay", 900)), node(VIEW, FULL, desc="Loading"))
    assert verdicts(painted(screen), "text:Pay")[:2] == (False, "covered")
    assert verdicts(painted(screen, "Total", "Pay"), "text:Pay")[:2] == (True, True)


def test_the_ground_of_a_launcher_is_touched_between_its_icons_but_not_under_a_full_list():
    def home(*icons):
        pages = node("ScrollView", FULL, *icons, scrollable=True, drawing_order=2)
        return screen_of(node(VIEW, (0, 80, 1080, 2300), desc="Home", drawing_order=1), pages)

    screen = home(button("Mail", 1150))
    assert not 1150 <= aim(screen, the(screen, "desc:Home")).y < 1290
    full = home(*(button(f"Row {top}", top) for top in range(0, 2300, 150)))
    assert verdicts(full, "desc:Home")[1] == "covered"
