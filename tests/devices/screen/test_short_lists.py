"""A row of a short list is known by its words and its thumbnail."""

import io

import pytest
from PIL import Image, ImageDraw

from devices.screen import TwinGuard, needs_picture
from tests.devices.screen.dumps import FULL, node, row, rows, screen_of, text, the

WHITE, GREY = "white", "#e0e0e0"


def picture(colour, top=300, ripple=False):
    image = Image.new("RGB", FULL[2:], "#eeeeee" if ripple else WHITE)
    ImageDraw.Draw(image).rectangle((660, top + 20, 780, top + 130), colour)
    image.reduce(2).save(encoded := io.BytesIO(), "JPEG")
    return encoded.getvalue()


def outcome(kept, *later, top=300):
    """Whether the ref holds, and how many pictures that took."""
    before, after = screen_of(rows("Untitled")), screen_of(rows("Untitled", top=top))
    left = list(later)
    guard = TwinGuard(before, kept, lambda: left.pop(0))
    objection = guard.objection(the(before, "text:Delete"), the(after, "text:Delete"), after)
    return objection is None, len(later) - len(left)


def test_another_thumbnail_ends_the_ref_and_a_move_or_a_ripple_does_not():
    assert outcome(picture("red"), picture("blue"), picture("blue")) == (False, 2)
    assert outcome(picture("red"), picture("red", ripple=True)) == (True, 1)
    assert outcome(picture("red"), picture("red", top=437), top=437) == (True, 1)


@pytest.mark.parametrize("placeholder", [WHITE, GREY])
def test_a_row_that_had_no_thumbnail_yet_needs_no_second_picture(placeholder):
    assert outcome(picture(placeholder), picture("red")) == (True, 0)


def test_words_decide_where_a_video_plays_or_no_picture_can_be_had():
    assert outcome(picture("red"), picture("blue"), picture("green")) == (True, 2)
    assert outcome(None) == (True, 0)


def test_a_list_needs_no_picture_if_it_is_long_or_its_rows_say_much():
    wordy = row("Mug", 300, text("Stoneware", 340), text("$12", 370))
    assert needs_picture(screen_of(rows(*"ABCDE")))
    assert not needs_picture(screen_of(rows(*"ABCDEF")))
    menu = node("FrameLayout", (0, 0, 900, 2400), rows(*"ABC"))
    assert not needs_picture(screen_of(node("androidx.drawerlayout.widget.DrawerLayout", FULL, menu)))
    assert not needs_picture(screen_of(node("RecyclerView", (0, 300, 1080, 2100), wordy)))
