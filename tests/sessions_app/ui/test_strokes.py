import pytest

from tests.devices.screen import dumps
from tests.support.scenes import SHOP, button, label, screen, tapped


@pytest.fixture
def catalog(session, phone):
    phone.launch(SHOP, ".CatalogActivity")
    return session


def top_product(phone):
    return phone.elements("product")[0].texts[0]


@pytest.mark.parametrize(
    ("direction", "signs"), [("up", (0, -1)), ("down", (0, 1)), ("left", (-1, 0)), ("RIGHT", (1, 0))]
)
def test_the_direction_is_the_fingers(catalog, phone, direction, signs):
    answer = catalog.do(
        "action swipe", direction=direction, container="id:products", distance=0.5, duration_ms=400
    )

    (stroke,) = phone.inputs
    left, top, right, bottom = answer["bounds"]
    moved = (stroke.end_x - stroke.x, stroke.end_y - stroke.y)
    assert moved == pytest.approx((signs[0] * (right - left) / 2, signs[1] * (bottom - top) / 2), abs=3)
    assert stroke.hold_ms == pytest.approx(400, abs=20)


def test_scrolling_up_shows_what_lies_below(catalog, phone):
    catalog.do("action scroll", direction="up")

    assert top_product(phone) != "Amber Mug"


def test_a_swipe_keeps_off_the_keyboard(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")
    session.do("action tap", ref="id:full_name")

    session.do("action swipe", direction="up")

    assert phone.inputs[-1].package == SHOP


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"direction": "sideways"}, "ERR_INVALID_DIRECTION"),
        ({"direction": "up", "distance": 0}, "ERR_INVALID_DISTANCE"),
        ({"direction": "up", "distance": 1.5}, "ERR_INVALID_DISTANCE"),
        ({"direction": "up", "duration_ms": -1}, "ERR_INVALID_DURATION"),
        ({"direction": "up", "container": "coords:1,2"}, "ERR_INVALID_CONTAINER"),
        ({"direction": "up", "start": "coords:1,2"}, "ERR_INVALID_REQUEST"),
        ({"start": "coords:1,2", "end": "coords:9999,2"}, "ERR_BLOCKED_INPUT"),
        ({}, "ERR_INVALID_REQUEST"),
    ],
)
def test_a_bad_swipe_is_refused(session, phone, fields, code):
    assert session("action swipe", **fields).code == code
    assert phone.inputs == []


def test_a_swipe_between_points(session, phone):
    session.do("action swipe", start="coords:0,900", end="coords:800,901")

    assert [(s.x, s.y, s.end_x, s.end_y) for s in phone.inputs] == [(0, 900, 800, 901)]


def test_a_drag_goes_from_one_element_to_another(session, phone):
    phone.show(
        screen(
            button("Card", (40, 400, 240, 600), long_clickable=True), label("Bin", (800, 1800, 1000, 2000))
        )
    )

    session.do("action drag", start="text:Card", end="text:Bin")

    (drag,) = phone.inputs
    assert (drag.kind, drag.element.text, drag.end_x, drag.end_y) == ("drag", "Card", 900, 1900)


@pytest.mark.parametrize(("direction", "ratio"), [("out", 3), ("in", 1 / 3)])
def test_a_pinch_changes_the_distance_between_the_fingers(catalog, phone, direction, ratio):
    catalog.do("action pinch", direction=direction, scale=3)

    (pinch,) = phone.inputs
    _, other_y, _, other_end_y = pinch.second_finger
    assert (other_end_y - pinch.end_y) / (other_y - pinch.y) == pytest.approx(ratio, rel=0.02)


@pytest.mark.slow
def test_scroll_to_finds_a_row_in_either_direction_and_gives_its_ref(catalog, phone):
    down = catalog.do("action scroll-to", ref="text:Moss Headphones")
    up = catalog.do("action scroll-to", ref="text:Amber Mug")
    catalog.do("action tap", ref=up["ref"])

    assert 0 < down["swipes"] < up["swipes"]
    assert phone.inputs[-1].element.texts[0] == "Amber Mug"


def test_scroll_to_sends_nothing_when_the_element_is_in_view(catalog, phone):
    assert catalog.do("action scroll-to", ref="text:Ocean Lamp")["swipes"] == 0
    assert phone.inputs == []


def test_scroll_to_stops_at_the_end_of_the_list_and_never_taps(catalog, phone):
    answer = catalog("action scroll-to", ref="text:Unicorn", towards="down")

    assert answer.code == "ERR_NOT_FOUND"
    assert "end of the list" in answer.error["message"]
    assert tapped(phone) == []


def test_scroll_to_says_when_it_gave_up_early(catalog, phone):
    answer = catalog("action scroll-to", ref="text:Unicorn", max_swipes=1)

    assert "--max-swipes" in answer.error["message"]
    assert len(phone.inputs) == 1


def test_a_ref_among_identical_rows_does_not_outlive_scrolling_a_sliver_in(session, phone):
    phone.show(dumps.dump(dumps.page(dumps.rows("Fern", "Fern", "Fern", top=200))))

    answer = session("action tap", ref=session.ref_of(text="Delete"), timeout_ms=100)

    assert answer.code == "ERR_STALE_REF"
    assert [received.kind for received in phone.inputs] == ["swipe"]


def test_a_ref_among_identical_rows_does_not_outlive_a_swipe(session, phone):
    phone.show(dumps.dump(dumps.page(dumps.rows("Fern", "Fern", "Fern"))))
    ref = session.ref_of(text="Delete")
    session.do("action swipe", direction="up")
    phone.clear_records()

    assert session("action tap", ref=ref, timeout_ms=0).code == "ERR_STALE_REF"
    assert phone.inputs == []

    session.do("action tap", ref=session.ref_of(text="Delete"))
    assert [touch.element.text for touch in phone.inputs] == ["Delete"]
