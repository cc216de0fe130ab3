"""A tap reaches the element that was meant, or nothing is sent."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.devices.virtual.hooks import on_call
from tests.support.scenes import SHOP, button, calls, label, nested, scene, screen, tapped, view, window
from tests.support.server import eventually

KEYBOARD = window(
    button("g", (0, 1500, 1080, 2400)),
    bounds=(0, 1500, 1080, 2400),
    package="com.google.android.inputmethod.latin",
)


def refused(answer, phone, code):
    assert answer.code == code, answer.text
    assert answer.error["context"]["input_sent"] is False
    assert phone.inputs == []
    return answer.error


def add_button_of(session, product):
    return session.do("ui find", ref=f'text:Add right-of:text:"{product}"')["matches"][0]["ref"]


def test_a_tap_has_a_realistic_hold_and_waits_on_the_device_twice(session, phone, monkeypatch):
    phone.show(screen(button("Pay")))
    ref = session.ref_of(text="Pay")
    phone.clear_records()
    both_asked = threading.Barrier(2, timeout=20)
    for name in ("dumpWindowHierarchy", "dumpsys window displays"):
        on_call(monkeypatch, phone, name, both_asked.wait)

    answer = session.do("action tap", ref=ref)

    assert tapped(phone) == ["Pay"]
    assert phone.inputs[0].hold_ms >= 50
    assert "warning" not in answer.json
    (dump,), (windows,), (click,) = (calls(phone, name) for name in ("dumpWindow", "dumpsys", "click"))
    assert len(phone.requests) == 3
    assert windows.started < dump.ended < click.started
    assert dump.started < windows.ended


def test_a_button_under_the_keyboard_is_refused(session, phone):
    phone.show(scene(KEYBOARD, window(button("Pay", (40, 2000, 1040, 2140)))))

    error = refused(session("action tap", ref="text:Pay", timeout_ms=100), phone, "ERR_BLOCKED_INPUT")

    assert "keyboard" in error["message"]


def test_force_taps_a_covered_button_anyway(session, phone):
    phone.show(scene(KEYBOARD, window(button("Pay", (40, 2000, 1040, 2140)))))

    session.do("action tap", ref="text:Pay", force=True)

    assert tapped(phone) == ["g"]


def test_a_half_covered_button_is_tapped_where_it_shows(session, phone):
    phone.show(scene(KEYBOARD, window(button("Pay", (40, 1400, 1040, 1900)))))

    session.do("action tap", ref="text:Pay")

    assert tapped(phone) == ["Pay"]


def test_a_disabled_button_is_refused(session, phone):
    phone.show(screen(button("Pay", enabled=False)))

    error = refused(session("action tap", ref="text:Pay", timeout_ms=0), phone, "ERR_BLOCKED_INPUT")

    assert error["context"]["reason"] == "disabled"


def test_a_tap_waits_for_its_target_and_lets_others_use_the_device(session, phone):
    phone.show(screen(button("Next")), screen(button("Pay")))
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(session, "action tap", ref="text:Pay", timeout_ms=30_000)
        eventually(lambda: len(calls(phone, "dumpWindow")) > 1)
        session.do("action tap", ref="text:Next")

        assert waiting.result().code is None
    assert tapped(phone) == ["Next", "Pay"]


def test_a_not_responding_dialog_is_named(session, phone):
    phone.launch(SHOP)
    ref = session.ref_of(text="Sign in")
    phone.faults.anr = "com.android.systemui"

    error = refused(session("action tap", ref=ref, timeout_ms=0), phone, "ERR_BLOCKED_INPUT")
    refused(session("action swipe", direction="up", timeout_ms=0), phone, "ERR_BLOCKED_INPUT")

    assert "com.android.systemui" in error["message"]


def test_a_permission_prompt_is_reported_and_can_be_answered(session, phone):
    phone.launch(SHOP, ".AccountActivity")
    session.do("action tap", ref="id:scan")

    assert session.do("ui snapshot")["context"]["system_dialogs"] == ["runtime_permission"]
    session.do("action tap", ref="text-contains:While using")
    assert session("expect text", text="Camera ready")["passed"]


def test_several_matches_are_listed_each_with_a_selector_that_works(session, phone):
    rows = [
        view(
            (0, top, 1080, top + 200),
            label(name, (40, top, 500, top + 200)),
            button("Delete", (600, top, 1040, top + 200)),
        )
        for name, top in [("Fern", 300), ("Cactus", 500), ("Ivy", 700)]
    ]
    phone.show(screen(*rows))

    error = refused(session("action tap", ref="text:Delete"), phone, "ERR_AMBIGUOUS_SELECTOR")
    for candidate in error["context"]["candidates"]:
        session.do("action tap", ref=candidate["selector"])

    assert error["context"]["match_count"] == 3
    assert [touch.element.parent_texts[0] for touch in phone.inputs] == ["Fern", "Cactus", "Ivy"]


def test_a_wrapper_and_its_child_count_once(session, phone):
    phone.show(
        screen(view((40, 200, 1040, 300), label("Save"), clickable=True, text="Save", resource_id="save"))
    )

    session.do("action tap", ref="text:Save")
    session.do("action tap", ref="id:save")

    assert [touch.element.resource_id for touch in phone.inputs] == ["save", "save"]


def test_alternatives_are_tried_from_the_left(session, phone):
    phone.show(screen(button("Pay")))

    answer = session.do("action tap", ref="text:Buy || text:Pay")

    assert (answer["selector"], answer["matched_selector"]) == ("text:Buy || text:Pay", "text:Pay")
    assert tapped(phone) == ["Pay"]


def test_a_miss_names_the_nearest(session, phone):
    phone.show(screen(button("Checkout")))

    error = refused(session("action tap", ref="text:Chekout", timeout_ms=0), phone, "ERR_NOT_FOUND")

    assert "Checkout" in error["message"]


def test_a_stale_cancel_is_not_healed_onto_another_button(session, phone):
    phone.show(screen(button("Cancel", resource_id="android:id/button1")))
    ref = session.ref_of(text="Cancel")
    phone.show(screen(button("Delete account", resource_id="android:id/button1")))

    error = refused(session("action tap", ref=ref, timeout_ms=100), phone, "ERR_STALE_REF")

    assert error["context"]["ref"] == ref


def test_rows_that_share_an_id_are_told_apart_after_a_scroll(session, phone):
    phone.launch(SHOP, ".CatalogActivity")
    first, third, sixth = (
        add_button_of(session, p) for p in ("Amber Mug", "Coral Headphones", "Amber Bottle")
    )
    session.do("action tap", ref=third)
    session.do("action swipe", direction="up", distance=0.3, duration_ms=2000)

    healed = session.text("action tap", ref=sixth)
    gone = session("action tap", ref=first, timeout_ms=0)

    assert "Warning" in healed
    assert gone.code == "ERR_STALE_REF"
    assert phone.cart == {"Coral Headphones": 1, "Amber Bottle": 1}


def test_a_sliver_of_a_row_is_scrolled_in_before_it_is_tapped(session, phone):
    phone.launch(SHOP, ".CatalogActivity")

    def last_row():
        return max(phone.elements("product"), key=lambda row: row.bounds.top)

    for _ in range(40):
        if 0 < last_row().bounds.height < 30:
            break
        session.do("action swipe", start="coords:300,1500", end="coords:300,1455", duration_ms=3000)
    sliver = last_row()
    assert sliver.bounds.height < 30
    ref = session.ref_of(bounds=list(sliver.bounds))
    phone.clear_records()

    answer = session("action tap", ref=ref, timeout_ms=500)

    assert phone.inputs[0].kind == "swipe"
    # A row that showed nothing of itself cannot be told from its neighbours once the list has moved.
    assert tapped(phone) == ([] if answer.code else ["product"])
    assert all(touch.element.bounds.height > 200 for touch in phone.inputs if touch.kind == "tap")


@pytest.mark.parametrize("target", ["text:Below", "coords:500,2500", "coords:1080,10"])
def test_what_is_off_the_screen_is_refused(session, phone, target):
    phone.show(screen(label("Title"), button("Below", (40, 2500, 1040, 2640))))

    answer = session("action tap", ref=target, timeout_ms=0)

    assert answer.code in ("ERR_BLOCKED_INPUT", "ERR_NOT_FOUND")
    assert phone.inputs == []


@pytest.mark.parametrize("depth", [90, 300])
def test_a_deep_button_is_reached(session, phone, depth):
    phone.show(screen(nested(depth, button("Deep"))))

    session.do("action tap", ref=session.ref_of(text="Deep"))

    assert tapped(phone) == ["Deep"]


def test_a_still_button_is_tapped_on_a_screen_that_never_idles(session, phone):
    phone.launch(SHOP)
    phone.faults.never_idle = True

    session.do("action tap", ref=session.ref_of(text="Continue as guest"))

    assert phone.signed_in_as == "Guest"


def test_a_size_override_is_the_coordinate_space(session, phone):
    phone.faults.physical_size, phone.faults.size_override = (1440, 3120), (1080, 2340)

    session.do("action tap", ref="coords:540,2300")
    swiped = session.do("action swipe", direction="up")

    assert (phone.inputs[0].x, phone.inputs[0].y) == (540, 2300)
    assert swiped["bounds"][2] == 1080
    assert swiped["bounds"][3] <= 2340


def test_a_turned_display_is_tapped_in_its_own_coordinates(session, phone):
    phone.launch("com.android.settings")
    phone.rotate(1)

    assert session.do("ui snapshot")["context"]["orientation"] == "LANDSCAPE"
    session.do("action tap", ref="id:wifi_switch")
    assert phone.inputs[0].x > 1080
    assert not phone.wifi


def test_long_and_double_taps(session, phone):
    phone.show(screen(button("Photo", long_clickable=True)))

    session.do("action long-tap", ref="text:Photo")
    double = session("action double-tap", ref="text:Photo")

    assert [touch.effect for touch in phone.inputs] == ["long_click", "click", "click"]
    # A busy machine may really be too slow, and then the reply must say so.
    assert double.code is None or phone.inputs[2].at - phone.inputs[1].at > 0.2


def test_two_slow_taps_are_not_called_a_double_tap(session, phone):
    phone.show(screen(button("Photo")))
    phone.faults.slow("click", before=0.4)

    assert session("action double-tap", ref="text:Photo").code == "ERR_ACTION_FAILED"


def test_refs_last_for_three_whole_snapshots_and_any_number_of_diffs(session, phone):
    phone.show(screen(button("Pay")))
    ref = session.ref_of(text="Pay")
    for _ in range(6):
        session.do("ui snapshot", diff=True)
    for _ in range(2):
        session.do("ui snapshot")

    assert "warning" in session.do("action tap", ref=ref).json
    session.do("ui snapshot")
    phone.clear_records()
    refused(session("action tap", ref=ref), phone, "ERR_NOT_FOUND")
    assert len(calls(phone, "dumpWindow")) == 1


def test_a_button_that_is_sliding_in_is_tapped_where_it_comes_to_rest(session, phone, monkeypatch):
    frames = [screen(button("Confirm", (40, top, 1040, top + 140))) for top in (2200, 1800, 1400)]
    session.do("action swipe", direction="up")
    phone.clear_records()
    on_call(monkeypatch, phone, "dumpWindowHierarchy", lambda: frames and phone.show(frames.pop(0)))

    session.do("action tap", ref="text:Confirm", timeout_ms=30_000)

    assert [(touch.element and touch.element.text, touch.y) for touch in phone.inputs] == [("Confirm", 1470)]
