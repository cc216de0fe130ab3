import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import Code, CommandError
from devices.screen import (
    Listing,
    Point,
    Ref,
    find_all,
    parse_target,
    read_screen,
    resolve,
    selector_from_filters,
    suggest_selectors,
)
from devices.screen.selectors import write_term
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
    stacked,
    text,
    the,
    window,
)

SHOP = screen_of(
    node("ImageButton", (0, 90, 150, 240), desc="Navigate up"),
    rows("Fern", "Moss", "Ivy"),
    text("Don't\u00a0wait", 2110),
    node("android.view.View", band(2200), text("Pay now", 2220), id="pay", clickable=True, enabled=False),
)


def terms(source: str) -> list[tuple[str, str]]:
    return [(term.key, term.value) for term in parse_target(source).alternatives[0].terms]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("text:Sign in now", [("text", "Sign in now")]),
        ("text:'a \"b\"' enabled:true", [("text", 'a "b"'), ("enabled", "true")]),
        (r'text:"a || b\n\"c\""', [("text", 'a || b\n"c"')]),
        (r'text-matches:"\d+\n"', [("text-matches", r"\d+\n")]),
        ("id:org.sample:id/pay", [("id", "org.sample:id/pay")]),
        ("text:12:30", [("text", "12:30")]),
    ],
)
def test_parses_values(source, expected):
    assert terms(source) == expected


def test_parses_alternatives():
    first, second, third, fourth = parse_target("^g2a7||g2a8 || text:Sign in || coords:0, 15").alternatives
    assert (first, second, fourth) == (Ref(2, 7, "^g2a7"), Ref(2, 8, "g2a8"), Point(0, 15, "coords:0, 15"))
    assert third.source == "text:Sign in"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "empty"),
        ("text:a ||", "empty"),
        ("text:", "no value"),
        ('text:""', "no value"),
        ('text:"open', "not closed"),
        ("Sign in", 'text:"Sign in"'),
        ("text:Sign in enabled:true", "Quote a value"),
        ("txet:a", "Did you mean text:?"),
        ("text:a text:b", "twice"),
        ("enabled:yes", "true, false"),
        ("role:knob", "button"),
        ("nth:0", "counts from 1"),
        ("coords:1", "two whole numbers"),
        ("text-matches:(", "not valid"),
        ("text-matches:(a{9999}){9999}", "too large"),
        ("within:(text:a", "bracket"),
        ("within:^g1a1", "ref cannot be an anchor"),
        ("within:" * 9 + "text:a", "nests"),
    ],
)
def test_explains_a_bad_selector(source, cause):
    error = refusal(parse_target, source)
    assert error.code is Code.INVALID_SELECTOR
    assert cause in f"{error.message} {error.remediation}"


@pytest.mark.parametrize(
    ("selector", "tops"),
    [
        ("text:Moss", [460]),
        ("text:moss", []),
        ("text:Mos", []),
        ("text-contains:os", [460]),
        ("text-matches:Fern|Iv", [310]),
        (r"text-matches:\QPay\E.\p{L}+", [2220]),
        ("text:Don't wait", [2110]),
        ("text:Navigate up", [90]),
        ("desc:Navigate up", [90]),
        ("label:Navigate up", [90]),
        ("label:Moss", [450]),
        ("id:delete", [320, 470, 620]),
        (f"id:{APP}:id/delete nth:2", [470]),
        ("id:org.other:id/delete", []),
        (f"id:{APP}:id/pay", [2200]),
        ("id-matches:.*/del.* nth:-1", [620]),
        ("id:delete nth:4", []),
        ("class:android.widget.ImageButton", [90]),
        ("role:list scrollable:true", [300]),
        ('role:button text:"Pay now"', [2220]),
        ('text:"Pay now" enabled:true', []),
        ('text:"Pay now" hittable:false', [2220]),
        ("text:Delete within:text:Moss", [470]),
        ('text:Delete within:"id:list"', [320, 470, 620]),
        ("text:Delete within:(id:row nth:3)", [620]),
        ("text:Delete right-of:Fern", []),
        ("text:Delete right-of:text:Fern", [320]),
        ("id:title left-of:(text:Delete nth:2)", [460]),
        ("id:title below:text:Fern", [460, 610]),
        ("id:title above:text:Ivy", [460, 310]),
        ("text:Delete within:text:Oak", []),
    ],
)
def test_matches(selector, tops):
    assert [found.bounds.top for found in matches(SHOP, selector)] == tops


def test_filters_are_anded_and_an_unknown_one_is_refused():
    selector = selector_from_filters({"textContains": "o", "resourceId": "title", "enabled": True})
    assert [found.text for found in find_all(SHOP, selector)] == ["Moss"]
    assert refusal(selector_from_filters, {"xpath": "//a"}).code is Code.INVALID_SELECTOR
    assert refusal(selector_from_filters, {}).code is Code.INVALID_SELECTOR


def test_a_pathological_pattern_is_an_error_instead_of_a_hang():
    error = refusal(matches, screen_of(text("a" * 60 + "!", 200)), "text-matches:(a|aa)+")
    assert error.code is Code.INVALID_SELECTOR


def test_several_matches_are_refused_each_with_a_ref_and_a_unique_selector():
    error = refusal(resolve, SHOP, parse_target("text:Delete || id:pay"), {1: Listing(SHOP, 1)})
    assert (error.code, error.context["match_count"]) == (Code.AMBIGUOUS_SELECTOR, 3)
    assert [the(SHOP, c["selector"]).bounds.top for c in error.context["candidates"]] == [320, 470, 620]
    assert '^g1a6 button "Delete": id:delete right-of:text:Moss' in error.message


def test_a_button_centred_in_a_tall_row_is_right_of_the_rows_title():
    def tall_row(title: str, top: int) -> str:
        add = node("Button", (800, top + 100, 1040, top + 200), text="Add")
        return node("LinearLayout", band(top, 300), text(title, top), text("In stock", top + 110), add)

    screen = screen_of(node("RecyclerView", band(300, 900), tall_row("Fern", 300), tall_row("Moss", 600)))
    add = the(screen, "text:Add right-of:text:Moss")
    assert add.bounds.top == 700
    assert suggest_selectors(screen, add)[0] == "text:Add right-of:text:Moss"


def test_a_wrapper_and_its_own_child_count_once():
    screen = screen_of(
        node("FrameLayout", band(200), text("Buy", 220, desc="Buy"), desc="Buy", clickable=True)
    )
    assert [found.clickable for found in matches(screen, "desc:Buy")] == [True]


def test_a_row_and_its_button_are_two_clickable_things():
    assert len(matches(screen_of(rows("Fern")), "clickable:true")) == 2


def test_a_miss_moves_on_and_the_last_lists_the_nearest():
    assert resolve(SHOP, parse_target("text:Oak || text:Ivy"), {}).matched == "text:Ivy"
    error = refusal(the, SHOP, "text:Navigate Up")
    assert error.code is Code.NOT_FOUND
    assert 'button "Navigate up": desc:"Navigate up"' in error.message


def test_system_buttons_match_only_when_asked_for():
    system = {"package": "com.android.systemui"}
    home = node("ImageButton", (400, 2280, 600, 2400), desc="Home", **system)
    screen = read_screen(dump(page(button("Pay", 400)), page(home, box=(0, 2280, 1080, 2400), **system)))
    assert "desc:Home window:system" in refusal(the, screen, "desc:Home").message
    assert the(screen, "desc:Home window:system").package == "com.android.systemui"


def test_a_dialog_wins_over_the_same_words_behind_it():
    box = (0, 900, 1080, 1400)
    roots = [page(button("Delete", 400)), page(button("Delete", 1000), box=box)]
    screen = stacked(roots, window(frame=box, type="APPLICATION"), window(), focus=0)
    assert the(screen, "text:Delete").bounds.top == 1000


def test_typing_goes_to_the_field_that_a_text_names_and_never_to_a_button():
    screen = screen_of(text("Email", 200), field(290), field(600, text("Name", 620)), button("Send", 900))
    assert the(screen, "label:Email").bounds.top == 290
    assert the(screen, "text:Email", purpose="edit").bounds.top == 290
    assert the(screen, "text:Name", purpose="edit").bounds.top == 600
    assert refusal(the, screen, "text:Send", purpose="edit").context["reason"] == "not_editable"


def test_an_emoji_matches_its_dots_with_a_warning():
    resolved = resolve(screen_of(button(".. Party", 200)), parse_target("text:🎉 Party"), {})
    assert "emoji" in resolved.warning
    assert resolve(screen_of(button("🎉 Party", 200)), parse_target("text:🎉 Party"), {}).warning is None


def test_a_point_must_be_on_the_display():
    screen = stacked([page(button("Pay", 400))], window())
    assert resolve(screen, parse_target("coords:0,2399"), {}).point == (0, 2399)
    assert refusal(the, screen, "coords:0,2400").context["reason"] == "off_screen"


def test_a_test_tag_is_suggested_for_the_anonymous_child_that_fills_it():
    inner = node("android.view.View", band(200), clickable=True)
    screen = screen_of(node("android.view.View", band(200), inner, id="login"), button("Help", 600))
    assert suggest_selectors(screen, screen.nodes[2])[0] == "id:login"


quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@quick
@given(st.text("a \\\"'|:()^g1\n\t\u2028é🎉", min_size=1))
def test_any_value_can_be_written_and_read_back(value):
    assert terms(write_term("text", value) + " enabled:true") == [("text", value), ("enabled", "true")]


pieces = ["text:", "id-matches:", "within:", "nth:", "coords:", "^g1a1", "||", *"\"'()\\ 1,-a[{\n", "\ud83d"]


@quick
@given(st.lists(st.sampled_from(pieces), max_size=8).map("".join))
def test_any_input_resolves_or_gives_a_printable_error(source):
    try:
        outcome = resolve(SHOP, parse_target(source), {}).matched
    except CommandError as error:
        outcome = error.message + error.remediation
    assert outcome.encode()
