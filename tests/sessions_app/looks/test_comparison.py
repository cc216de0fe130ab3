"""What counts as a difference between two pictures, and how it is put into words."""

import io
import random

import pytest
from PIL import Image, ImageDraw

from agentweb.client import baselines
from agentweb.core.errors import CommandError
from devices.parsers.windows import parse_windows
from devices.screen import Rect
from devices.screen.doubts import shows_caret_handle
from sessions_app.looks.baselines.changes import describe
from sessions_app.looks.baselines.comparison import compare
from sessions_app.looks.baselines.shots import Part, Shot, Tree, read_shot
from tests.devices.screen.dumps import FULL, window, window_text

DISPLAY = Rect(0, 0, 480, 480)
FIELD = Rect(20, 380, 460, 440)


def shot(
    *, total="Total", ink="#111111", pay=(20, 200, 300, 280), fill="#5347e0", typed="", caret=0, subpixel=0
):
    """Drawn at four times the size, so that its edges are anti-aliased and can move by part of a pixel."""
    large = Image.new("RGB", (1920, 1920), "white")
    draw = ImageDraw.Draw(large)
    draw.text((120 + subpixel, 160), total, ink, font_size=160)
    draw.text((120, 1560), typed, "black", font_size=160)
    parts = [
        Part(name=f'"{total}"', box=Rect(20, 30, 300, 100), kind="text", id="total", words=total),
        Part(name="textfield", box=FIELD, kind="textfield", words=typed, states=("focused",)),
    ]
    if pay:
        draw.rounded_rectangle([4 * edge + subpixel - 1 for edge in pay], 60, fill)
        parts.append(Part(name='button "Pay"', box=Rect(*pay), kind="button", words="Pay"))
    image = large.reduce(4)
    if caret:
        image.paste("#5347e0", (caret, 390, caret + 4, 430))
    return Shot(image, Tree(parts=parts))


def changes(before, after, bars=(), metric="perceptual"):
    found = compare(before, after, list(bars), DISPLAY, metric)
    return describe(before, after, found.changed) if found.differing else []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"subpixel": 1}, []),
        ({"caret": 40}, []),
        ({"pay": (20, 212, 300, 292)}, ['button "Pay" moved down 12 px']),
        ({"pay": (20, 200, 360, 280)}, ['button "Pay" grew from 280x80 to 340x80 px']),
        ({"pay": None}, ['button "Pay" is gone']),
        ({"ink": "#b81f34"}, ['"Total" changed colour from #111111 to #b81f34']),
        ({"fill": "#6053f0"}, ['button "Pay" changed colour from #5347e0 to #6053f0']),
        ({"total": "Total."}, ['"Total" now reads "Total."']),
        ({"typed": "l"}, ['textfield now reads "l"']),
    ],
)
def test_a_change_is_named_by_its_element(change, words):
    assert changes(shot(), shot(**change)) == words


def test_a_pale_button_that_moves_counts_except_by_maestros_rule():
    before, after = shot(fill="#f0f0f0"), shot(fill="#f0f0f0", pay=(32, 200, 312, 280))
    assert changes(before, after) == ['button "Pay" moved right 12 px']
    assert changes(before, after, metric="rgb") == []
    assert changes(shot(), shot(pay=(32, 200, 312, 280)), metric="rgb") == ['button "Pay" moved right 12 px']


def test_a_change_outside_any_element_is_placed_unless_it_is_in_a_bar():
    before, after = shot(), shot()
    after.image.paste("#dddddd", (400, 0, 440, 20))
    assert changes(before, after) == [
        "the area [400,0][440,20] changed colour from #ffffff to #dddddd, outside any element"
    ]
    assert changes(before, after, bars=[Rect(0, 0, 480, 24)]) == []


def test_a_masked_element_may_grow_but_not_move_or_go():
    def masked(*areas):
        image = Image.new("RGB", (480, 480), "white")
        for area in areas:
            image.paste("grey", area)
        return Shot(image, Tree(masks={"id:clock": list(areas)}))

    clock = masked(Rect(20, 20, 100, 60))
    assert not changes(clock, masked(Rect(20, 20, 140, 60)))
    assert changes(clock, masked(Rect(20, 32, 100, 72)))
    assert changes(clock, masked())


def test_a_plain_png_is_a_baseline_and_the_new_tree_names_the_change():
    plain = read_shot(io.BytesIO(Shot(shot().image, None).as_png()))
    assert changes(plain, shot(total="Tonal")) == ['"Tonal" looks different']


def test_a_baseline_is_read_as_it_was_written_or_else_refused():
    original, chance = shot(), random.Random(1)
    png = original.as_png()
    assert read_shot(io.BytesIO(png)).tree == original.tree
    for at in chance.sample(range(len(png) - 12), 40):
        for damaged in (png[:at], png[:at] + bytes([png[at] ^ 4]) + png[at + 1 :]):
            with pytest.raises(ValueError, match=r"^it "):
                read_shot(io.BytesIO(damaged))
    with pytest.raises(ValueError, match="git lfs pull"):
        read_shot(io.BytesIO(b"version https://git-lfs.github.com/spec/v1\n"))


@pytest.mark.parametrize("path", ["conftest.py", "baselines/cart/../1x1-a.png", "baselines/cart/conftest.py"])
def test_the_client_writes_only_where_its_check_asked(path):
    reply = f'Saved as "{path}": {"0" * 64}.png'.encode()
    with pytest.raises(CommandError, match="which no check named"):
        baselines.save([{"name": "cart", "update": True}], reply)


@pytest.mark.parametrize(
    ("frame", "visible", "is_handle"),
    [
        ((90, 700, 216, 826), True, True),
        ((90, 700, 216, 826), False, False),
        ((90, 700, 560, 826), True, False),
    ],
)
def test_the_carets_handle_is_told_from_a_menu(frame, visible, is_handle):
    popup = window("PopupWindow:1", frame, "APPLICATION_SUB_PANEL", "NOT_FOCUSABLE", visible=visible)

    assert shows_caret_handle(parse_windows(window_text(popup, window())), Rect(*FULL)) is is_handle
