import re

from hypothesis import given, settings
from hypothesis import strategies as st

from devices.screen import Listing, diff, read_screen
from tests.devices.screen.dumps import (
    APP,
    band,
    button,
    dump,
    field,
    keyboard_window,
    node,
    page,
    rows,
    screen_of,
    stacked,
    text,
    the,
    window,
)


def lines(screen, **options) -> list[str]:
    return Listing(screen, 1).text(**options).split("\n")[1:]


def changes(before, after):
    return diff(Listing(before, 1), Listing(after, 2))


def test_a_screen_reads_in_order_with_roles_values_and_states():
    form = page(
        text("Checkout", 100),
        rows("Fern"),
        field(2110, text="Ivy", hint="Name", focused=True),
        button("Pay", 2255, enabled=False),
    )
    assert Listing(stacked([form], keyboard_window(2250), window()), 4).text().split("\n") == [
        f"{APP}/.Main g4",
        '"Checkout"',
        "^g4a3 list scrolls",
        ' ^g4a1 button "Fern"',
        '  ^g4a4 button "Delete"',
        '^g4a5 textfield "Name" value="Ivy" focused',
        '^g4a6 button "Pay" disabled under-keyboard',
        "keyboard shown",
    ]


def test_json_keeps_the_compatible_shape():
    assert Listing(screen_of(button("Pay", 400, id=f"{APP}:id/pay", focusable=True)), 4).elements_json() == [
        {
            "ref": "^g4a1",
            "role": "button",
            "label": "Pay",
            "resource_id": f"{APP}:id/pay",
            "class": "android.widget.Button",
            "bounds": [40, 400, 1040, 540],
            "content_desc": None,
            "text": "Pay",
            "state": dict.fromkeys(("clickable", "focusable", "enabled"), True)
            | dict.fromkeys(("focused", "checked", "selected", "scrollable", "editable"), False),
        }
    ]


def test_unlabelled_controls_borrow_from_a_child_or_a_neighbour():
    tick, icon = node("CheckBox", (900, 200, 1000, 280)), node("ImageButton", (900, 600, 1000, 680), NAF=True)
    screen = screen_of(
        node("LinearLayout", band(200), text("I agree", 200), tick),
        node("android.view.View", band(400), text("Continue", 420), clickable=True),
        node("LinearLayout", band(600), text("Fern", 600), icon, clickable=True),
        text("Email", 900),
        field(990),
    )
    labels = [(e.role, e.label) for e in Listing(screen, 1).elements if e.node.tappable]
    assert labels == [
        ("checkbox", "I agree"),
        ("clickable", "Continue"),
        ("clickable", "Fern"),
        ("button", "Fern"),
        ("textfield", "Email"),
    ]


def test_the_rows_of_a_menu_get_refs_though_they_do_not_say_that_they_are_clickable():
    menu = node("ListView", band(200, 300), node("LinearLayout", band(200), text("Settings", 220)))
    assert lines(screen_of(menu)) == ['^g1a1 button "Settings"']


def test_the_first_ref_goes_to_a_control_and_not_to_the_panel_around_it():
    panel = page(text("Allow the camera?", 200), button("Allow", 400), clickable=True)
    assert lines(screen_of(panel)) == ["^g1a2 button", ' "Allow the camera?"', ' ^g1a1 button "Allow"']


def test_a_top_bar_listed_last_is_read_first():
    assert lines(screen_of(text("Body", 600), text("Title", 100))) == ['"Title"', '"Body"']


def test_full_mode_lists_containers_and_bounds_come_on_request():
    screen = screen_of(button("Pay", 400))
    assert [element.role for element in Listing(screen, 1, "full").elements] == ["element", "button"]
    assert lines(screen, bounds=True) == ['^g1a1 button "Pay" [40,400][1040,540]']


def test_a_scope_keeps_the_refs_of_the_whole_screen():
    screen = screen_of(rows("Fern", "Moss"))
    moss = the(screen, "text:Moss").parent
    assert lines(screen, scope=moss) == ['^g1a4 button "Moss"', ' ^g1a5 button "Delete"']
    listing = Listing(screen, 1)
    assert [e.ref for e in listing.elements if listing.is_in_scope(e, moss)] == ["^g1a4", "^g1a5"]


def test_a_dialog_comes_first_and_the_app_is_marked_as_behind_it():
    box = (0, 900, 1080, 1400)
    roots = [page(button("Pay", 400)), page(button("OK", 1000), box=box)]
    screen = stacked(roots, window(frame=box, type="APPLICATION"), window(), focus=0)
    assert lines(screen) == [
        "dialog:",
        '^g1a1 button "OK"',
        "window (behind, takes no input):",
        '^g1a2 button "Pay"',
    ]


def test_the_last_typed_character_of_a_password_is_masked():
    screen = screen_of(field(200, text="••••Z", password=True, hint="Pin"))
    listing = Listing(screen, 1)
    assert "Z" not in f"{listing.text()} {listing.elements_json()} {screen.nodes[1].attributes()}"


forgeries = st.lists(
    st.sampled_from(['"', "\\", "\n", "\r", "\u2028", "\x85", "\u202e", "^g1a9 button ", "^", "g1a9", " "])
    | st.text("a=:é中🎉", max_size=3),
    max_size=8,
).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(forgeries)
def test_text_on_the_screen_forges_no_line_and_no_ref(forged):
    controls = (button(forged, 200, id=forged), field(400, text=forged + "x", hint=forged))
    screen = read_screen(dump(page(*controls, package=forged)))
    snapshot = Listing(screen, 1).text()
    assert len(snapshot.splitlines()) == 3
    assert re.findall(r"\^g\d+a\d+", snapshot) == ["^g1a1", "^g1a2"]
    assert len(screen.nodes[1].describe().splitlines()) == 1


def test_what_a_reader_cannot_see_is_escaped_and_can_be_copied_into_a_selector():
    screen = screen_of(button("\ue060", 200), button("Pay\U000e0041", 400))
    shown = re.findall(r'".*"', Listing(screen, 1).text())
    assert shown == [r'"\ue060"', r'"Pay\udb40\udc41"']
    assert [the(screen, f"text:{words}") for words in shown] == screen.nodes[1:]


def test_a_row_is_named_after_the_tick_box_that_holds_its_words():
    tick = node("CheckedTextView", (100, 300, 1080, 450), text="Health", checkable=True)
    screen = screen_of(node("ListView", band(300), node("LinearLayout", band(300), tick, clickable=True)))
    assert 'button "Health"' in Listing(screen, 1).text()


PLANTS = ("Fern", "Moss", "Ivy", "Oak", "Reed", "Sage")


def test_a_diff_shows_the_change_and_how_the_other_refs_read_now():
    before = screen_of(rows(*PLANTS), node("Switch", band(2200), text="Gift"))
    after = screen_of(rows(*PLANTS[:4], "Sage"), node("Switch", band(2200), text="Gift", checked=True))
    assert changes(before, after).text().split("\n")[1:] == [
        '- button "Reed"',
        '- button "Delete"',
        '~ ^g2a12 switch "Gift" on (was off)',
        "other refs: g1 is now g2, a12-13 are a10-11",
    ]


def test_a_diff_gives_the_whole_screen_when_it_is_another_one():
    after = stacked([page(rows(*PLANTS))], window(f"{APP}/{APP}.Basket"))
    result = changes(stacked([page(rows(*PLANTS))], window()), after)
    assert result.changed
    assert result.text() == Listing(after, 2).text()


def deep(label: str, levels: int) -> str:
    inner = text(label, 600) if label else ""
    for _ in range(levels):
        inner = page(inner)
    return dump(page(button("Add", 200), inner))


def test_no_effect_is_claimed_only_from_whole_trees():
    assert changes(read_screen(deep("0", 72)), read_screen(deep("0", 72))).changed is False
    assert changes(read_screen(deep("0", 72)), read_screen(deep("1", 72))).changed is True
    shallow = changes(*(read_screen(deep("", 50), depth_limit=50) for _ in range(2)))
    assert shallow.changed is None
    assert "cannot tell" in shallow.text()
    assert changes(screen_of(button("Add", 200)), screen_of()).changed is None


def test_no_effect_is_not_claimed_for_a_webview_that_exposes_nothing():
    screen = screen_of(node("android.webkit.WebView", band(200, 1500)), button("Next", 2000))
    assert changes(screen, screen).changed is None


def test_a_change_that_no_line_shows_still_counts():
    result = changes(screen_of(button("Pay", 400)), screen_of(button("Pay", 500)))
    assert result.changed is True
    assert "only in layout" in result.text()
