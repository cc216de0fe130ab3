"""What a series of looks says. Times are given, so nothing here waits."""

from dataclasses import replace

import pytest

from devices.parsers.windows import parse_windows
from devices.screen import read_screen
from devices.screen.motion import Motion, Unrest
from tests.devices.screen.dumps import APP, window, window_text
from tests.support.scenes import button, label, scene, view
from tests.support.scenes import window as tree

SPINNER = view((480, 900, 600, 1020), kind="android.widget.ProgressBar")
BAR = view((0, 900, 1080, 920), kind="android.widget.ProgressBar")


def page(*views, activity="Main", package=APP):
    windows = parse_windows(window_text(window(f"{APP}/{APP}.{activity}")))
    return read_screen(scene(tree(*views, package=package)), windows)


def at(top):
    return page(button("Pay", (40, top, 1040, top + 140)))


def after_input(before, looks, *, fling=False):
    """The input is at 0 s. `looks` has each later screen by the time at which it is read."""
    motion = Motion()
    motion.note(before, 90, 90)
    motion.expect(100, fling=fling)
    return [motion.note(screen, 100 + when, 100.01 + when) for when, screen in looks.items()]


def test_a_new_layout_moves_until_a_later_look_finds_it_again():
    looks = {0.0: at(900), 0.1: at(500), 0.12: at(500), 0.2: at(500)}

    assert after_input(at(400), looks) == [Unrest.MOVING] * 3 + [None]


def test_the_same_layout_or_a_change_long_after_needs_no_second_look():
    assert after_input(page(label("1")), {0.0: page(label("2")), 4.0: at(900)}) == [None, None]


def test_a_carousel_holds_things_up_only_for_a_moment():
    assert after_input(at(400), {0.0: at(500), 0.3: at(600), 0.6: at(700)})[1:] == [Unrest.MOVING, None]


def test_a_list_that_has_moved_on_by_whole_rows_is_moving():
    first, second = (page(view((0, 0, 1080, 2000), label(name), scrollable=True)) for name in "AB")

    assert after_input(first, {2.0: second, 2.2: second}, fling=True) == [Unrest.MOVING, None]


@pytest.mark.parametrize(
    ("before", "after", "unrest"),
    [([], [SPINNER], Unrest.LOADING), ([SPINNER], [SPINNER], None), ([], [BAR], None)],
)
def test_only_a_spinner_that_the_input_brought_up_is_loading_and_not_for_ever(before, after, unrest):
    now = page(label("Cart"), *after)

    assert after_input(page(label("Cart"), *before), {0.0: now, 1.0: now, 9.0: now})[1:] == [unrest, None]


def test_the_old_tree_under_a_new_activity_is_a_start_for_as_long_as_it_can_lag():
    lingering = page(label("Products"), activity="Cart")

    assert (
        after_input(page(label("Products")), {0.3: lingering, 0.6: lingering, 0.9: lingering})[:2]
        == [Unrest.STARTING] * 2
    )
    assert after_input(page(label("Products")), {0.3: lingering, 0.9: lingering, 1.0: lingering})[2] is None


def test_so_is_another_apps_tree_though_it_was_never_seen():
    looks = {0.3: page(label("Home"), activity="Cart", package="com.example.launcher")}

    assert after_input(page(label("Products")), looks) == [Unrest.STARTING]


def test_after_a_dialog_the_lag_counts_from_the_return_of_the_focus():
    lingering = page(label("Allow?"), activity="Account")
    no_focus = replace(lingering.windows, focus=None, focus_title=None)
    unfocused = read_screen(scene(tree(label("Allow?"), package=APP)), no_focus)
    looks = {0.1: unfocused, 0.5: unfocused, 0.8: unfocused, 0.9: lingering, 1.3: lingering, 1.5: lingering}

    unrest = after_input(page(label("Allow?"), activity="Prompt"), looks)

    assert unrest == [Unrest.STARTING] * 5 + [Unrest.MOVING]


def windows_of(activity):
    return page(activity=activity).windows


def after_unseen_start(looks):
    """Dumps take 0.6 s. Only the windows are read until the new activity has the focus, at 0.3 s."""
    motion = Motion()
    motion.note(page(label("Products")), 90, 90.6)
    motion.expect(100)
    assert motion.may_be_starting
    motion.note_windows(replace(windows_of("Main"), starting=f"{APP}/.Cart"), 100.05)
    motion.note_windows(windows_of("Cart"), 100.3)
    return [motion.note(screen, 100 + when, 100.6 + when) for when, screen in looks.items()]


def test_a_tree_within_the_lag_of_an_unseen_start_is_trusted_only_once_a_later_one_agrees():
    old, cart = page(label("Signing in"), activity="Cart"), page(button("Pay"), activity="Cart")

    assert after_unseen_start({0.3: cart, 0.9: cart}) == [Unrest.STARTING, None]
    assert after_unseen_start({0.3: old, 0.9: cart, 1.5: cart}) == [Unrest.STARTING, Unrest.MOVING, None]


@pytest.mark.parametrize(
    ("look_s", "age_s", "is_fresh"), [(0.6, 0.05, True), (0.6, 0.2, False), (0.01, 0.05, False)]
)
def test_a_look_is_fresh_for_a_moment_and_never_after_input(look_s, age_s, is_fresh):
    motion = Motion()
    motion.note(at(400), 100 - look_s, 100)

    assert motion.is_fresh(100 + age_s) is is_fresh
    motion.expect(100)
    assert not motion.is_fresh(100 + age_s)
