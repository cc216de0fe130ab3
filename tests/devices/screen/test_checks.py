import pytest

from devices.screen import Listing, Unreliable, aim, compare_typed, parse_target, presence
from tests.devices.screen.dumps import (
    band,
    button,
    field,
    node,
    refusal,
    rows,
    screen_of,
    text,
    text_presence,
    the,
)


def is_there(screen, selector: str):
    return presence(screen, parse_target(selector), {}).found


def ref_is_there(before, selector: str, after):
    listing = Listing(before, 1)
    return presence(after, parse_target(listing.ref_of(the(before, selector))), {1: listing}).found


def test_text_is_a_case_sensitive_part_of_a_text_or_a_description():
    screen = screen_of(text("Item 10 placed", 200), button("", 400, desc="Basket"))
    found = [text_presence(screen, words).found for words in ("placed", "Placed", "Basket", "Item 1 ")]
    assert found == [True, False, True, False]
    assert text_presence(screen, "Baskett").nearest == ['button "Basket": desc:Basket']


def test_several_matches_are_present_and_counted():
    assert presence(screen_of(rows("Fern", "Moss")), parse_target("text:Oak || text:Delete"), {}).count == 2


def test_a_webview_that_exposes_nothing_cannot_show_that_text_is_absent():
    opaque = screen_of(node("android.webkit.WebView", band(200, 1500)), button("Next", 2000))
    assert [is_there(opaque, s) for s in ("text:Error", "text:Next", "id:spinner")] == [None, True, False]
    exposed = screen_of(node("android.webkit.WebView", band(200, 1500), text("Welcome", 300)))
    assert is_there(exposed, "text:Error") is False


@pytest.mark.parametrize(
    ("selector", "found"),
    [
        ('text:"Done 🎉"', True),
        ("text-contains:🎉", None),
        ('text-matches:"Done 🎉"', True),
        (r'text-matches:"Done \p{So}"', None),
        ('text:"Failed 🎉"', False),
    ],
)
def test_an_emoji_shown_as_dots_never_passes_as_gone(selector, found):
    assert is_there(screen_of(text("Done ..", 200)), selector) is found


def test_a_ref_is_gone_with_its_row_though_others_like_it_remain():
    before = screen_of(rows("Fern", "Moss"))
    assert ref_is_there(before, "text:Delete nth:1", screen_of(rows("Moss"))) is False
    assert ref_is_there(before, "label:Fern", screen_of(rows("Moss"))) is False
    assert ref_is_there(before, "text:Delete nth:2", screen_of(rows("Moss"))) is True


def test_a_ref_of_unsure_identity_is_neither_there_nor_gone():
    assert ref_is_there(screen_of(rows("Fern", "Fern")), "text:Delete nth:1", screen_of(rows("Fern"))) is None
    saving, saved = (screen_of(text(words, 200, id="state")) for words in ("Saving", "Saved"))
    assert ref_is_there(saving, "id:state", saved) is None
    assert ref_is_there(saving, "id:state", screen_of()) is None


@pytest.mark.parametrize(
    ("wanted", "shown", "outcome"),
    [
        ("Grüße 中文\n#1  x", {"text": "Grüße 中文\n#1  x"}, "exact"),
        ("a 🎉", {"text": "a 🎉"}, "exact"),
        ("a 🎉", {"text": "a .."}, "unverifiable"),
        ("a 👩‍💻", {"text": "a ..\u200d.."}, "unverifiable"),
        ("a 🎉", {"text": "a "}, "changed"),
        ("a\nb", {"text": "a b"}, "changed"),
        ("123456789", {"text": "12 345 6789"}, "changed"),
        ("secret", {"text": "•••••t", "password": True}, "unverifiable"),
        ("secret", {"text": "•••", "password": True}, "changed"),
        ("secret", {"text": "", "password": True, "hint": None}, "unverifiable"),
        ("", {"text": "Email", "hint": "Email"}, "exact"),
        ("", {"text": "Email", "hint": None}, "unverifiable"),
        ("", {"text": "left"}, "changed"),
        ("Email", {"text": "Email", "hint": "Email"}, "unverifiable"),
    ],
)
def test_read_back(wanted, shown, outcome):
    assert compare_typed(wanted, screen_of(field(200, **shown)).nodes[1]) == outcome


def test_an_unreliable_look_proves_neither_presence_nor_absence_and_is_not_tapped():
    trusted = screen_of(button("Pay", 200))
    screen = trusted.marked_unreliable(Unreliable("moving", "a list is moving", "Wait."))
    assert [is_there(screen, selector) for selector in ("text:Pay", "text:Other")] == [None, None]
    assert refusal(aim, screen, the(screen, "text:Pay")).context["reason"] == "moving"
    assert "unreliable: a list is moving. Wait." in Listing(screen, 1).text()
    assert is_there(trusted, "text:Pay") is True
