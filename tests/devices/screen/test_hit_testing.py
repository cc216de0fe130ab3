import pytest

from agentweb.core.errors import Code
from devices.parsers.windows import parse_windows
from devices.screen import aim, free_area, node_at, read_screen
from tests.devices.screen.dumps import (
    FULL,
    band,
    button,
    dump,
    keyboard_window,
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

DIALOG = (80, 900, 1000, 1400)


def point(screen, selector: str) -> tuple[int, int]:
    return aim(screen, the(screen, selector))[:2]


def test_a_button_that_sticks_out_of_its_parent_is_tapped_inside_it():
    screen = screen_of(node("LinearLayout", band(200, 260), button("Got it", 400)))
    assert point(screen, "text:Got it") == (540, 430)


def blocked(screen, selector: str):
    error = refusal(aim, screen, the(screen, selector))
    assert error.code is Code.BLOCKED_INPUT
    return error


def test_a_keyboard_that_only_dumpsys_knows_blocks_what_is_under_it():
    app = page(button("Above", 400), button("Half", 1440), button("Pay", 2000))
    screen = stacked([app], keyboard_window(1500), window())
    assert blocked(screen, "text:Pay").message == 'Cannot reach button "Pay": the keyboard covers it.'
    assert point(screen, "text:Above") == (540, 470)
    assert point(screen, "text:Half") == (540, 1470)
    assert point(stacked([app], keyboard_window(visible=False), window()), "text:Pay") == (540, 2070)


def test_a_keyboard_in_the_dump_blocks_without_dumpsys():
    keys = page(button("q", 1600), box=(0, 1500, 1080, 2400), package="org.sample.inputmethod")
    screen = read_screen(dump(keys, page(button("Pay", 2000))))
    assert blocked(screen, "text:Pay").context["reason"] == "keyboard"


def test_a_modal_dialog_blocks_outside_its_frame_too():
    title = "Application Not Responding: com.android.systemui"
    anr = window(title, DIALOG, "SYSTEM_ALERT", package="android")
    screen = stacked([page(button("Pay", 200))], anr, window(), focus=0)
    error = blocked(screen, "text:Pay")
    assert error.context["reason"] == "dialog"
    assert f'"{title}" (android)' in error.message
    assert refusal(free_area, screen, None).context["reason"] == "dialog"


def test_a_swipe_is_not_spent_on_an_anr_dialog_that_is_in_the_dump():
    anr = window("Application Not Responding: org.sample.shop", DIALOG, "SYSTEM_ALERT", package="android")
    screen = stacked([page(button("Wait", 1000), box=DIALOG, package="android")], anr, window(), focus=0)
    assert "Not Responding" in refusal(free_area, screen, None).message


def test_a_focus_line_alone_is_enough_to_know_of_an_anr_dialog():
    state = parse_windows("  mCurrentFocus=Window{1f u0 Application Not Responding: com.android.systemui}")
    screen = read_screen(dump(page(button("Pay", 200))), state)
    assert "com.android.systemui" in blocked(screen, "text:Pay").message


@pytest.mark.parametrize("flags", ["NOT_FOCUSABLE", "NOT_TOUCH_MODAL"])
def test_a_window_that_is_not_modal_blocks_only_its_frame(flags):
    bubble = window("Bubble", DIALOG, "APPLICATION_OVERLAY", flags, "org.chat")
    under = node("Button", (200, 1000, 800, 1100), text="Under")
    screen = stacked([page(button("Pay", 200), under)], bubble, window())
    assert point(screen, "text:Pay") == (540, 270)
    assert "org.chat" in blocked(screen, "text:Under").message


@pytest.mark.parametrize(
    "overlay",
    [
        window("Toast", FULL, "TOAST", "NOT_FOCUSABLE NOT_TOUCHABLE", "android"),
        window("Taskbar", FULL, "NAVIGATION_BAR", "NOT_FOCUSABLE", "org.launcher", region=""),
        window("Cover", FULL, "APPLICATION", package="org.clock", display=1),
    ],
    ids=["untouchable", "empty region", "other display"],
)
def test_windows_that_take_no_touch_block_nothing(overlay):
    assert point(stacked([page(button("Pay", 200))], overlay, window()), "text:Pay") == (540, 270)


def test_the_tree_of_an_app_that_has_just_left_is_not_tapped():
    launcher = window("org.home/org.home.Home", package="org.home")
    screen = stacked([page(button("Pay", 200))], launcher, window(visible=False), focus=0)
    assert "org.home" in blocked(screen, "text:Pay").message


def test_two_windows_that_cannot_be_told_apart_are_both_refused():
    roots = [page(button("Pay", 200)), page(button("Close", 600))]
    screen = stacked(roots, window(type="APPLICATION"), window(), focus=0)
    assert "does not say which is in front" in blocked(screen, "text:Pay").message


def test_an_empty_container_on_top_lets_the_touch_through_but_a_scrim_does_not():
    pay = button("Pay", 200, drawing_order=1)
    assert point(screen_of(page(drawing_order=2), pay), "text:Pay") == (540, 270)
    scrim = page(drawing_order=2, clickable=True, id="scrim")
    assert "id=scrim covers it" in blocked(screen_of(scrim, pay), "text:Pay").message


def test_without_a_drawing_order_the_later_sibling_is_on_top():
    pay, backdrop = button("Pay", 200), page(clickable=True, desc="Map")
    assert point(screen_of(backdrop, pay), "text:Pay") == (540, 270)
    assert blocked(screen_of(pay, backdrop), "text:Pay").context["reason"] == "covered"


def test_a_row_is_not_tapped_on_the_button_in_its_middle():
    middle = node("Button", (400, 200, 700, 350), text="Delete")
    screen = screen_of(node("LinearLayout", band(200), middle, id="row", desc="Fern", clickable=True))
    x, y = point(screen, "id:row")
    assert node_at(screen, x, y).resource_id == "row"


def test_a_wrapper_is_tapped_through_its_one_control_but_a_bar_of_several_is_refused():
    wrapper = node("FrameLayout", band(200), node("Button", band(200), text="Go"), id="login", clickable=True)
    halves = (node("Button", (left, 600, left + 540, 750), text=f"Tab {left}") for left in (0, 540))
    screen = screen_of(wrapper, node("LinearLayout", band(600), *halves, id="tabs", clickable=True))
    assert point(screen, "id:login") == (540, 275)
    assert blocked(screen, "id:tabs").context["reason"] == "container"


def test_hundreds_of_nested_clickable_wrappers_are_one_control():
    inner = ""
    for level in range(900):
        inner = node("FrameLayout", (0, 200, 1080, 1300 + level), inner, clickable=True)
    screen = screen_of(inner)
    assert screen.nodes[1].bounds.holds(*aim(screen, screen.nodes[1])[:2])


def test_the_text_of_a_disabled_control_is_disabled():
    screen = screen_of(node("android.view.View", band(200), text("Pay", 220), clickable=True, enabled=False))
    assert blocked(screen, "text:Pay").context["reason"] == "disabled"


def test_a_sliver_names_the_list_that_clips_it_and_a_row_below_the_screen_is_refused():
    sliver = node("LinearLayout", band(2091, 9), desc="Ivy", clickable=True)
    items = (row("Fern", 300), sliver, row("Oak", 2500))
    screen = screen_of(node("RecyclerView", (0, 300, 1080, 2100), *items, id="list", scrollable=True))
    assert aim(screen, the(screen, "desc:Ivy")).clipped_by is the(screen, "id:list")
    assert aim(screen, the(screen, "text:Fern")).clipped_by is None
    assert blocked(screen, "text:Oak").context["reason"] == "off_screen"


def test_a_swipe_stays_clear_of_the_keyboard_and_the_status_bar():
    bar = window("StatusBar", (0, 0, 1080, 80), "STATUS_BAR", "NOT_FOCUSABLE", "com.android.systemui")
    screen = stacked([page(rows("Fern"))], bar, keyboard_window(1500), window())
    assert free_area(screen, None) == (0, 80, 1080, 1500)
    assert free_area(screen, the(screen, "id:list")) == (0, 300, 1080, 1500)


def test_a_floating_button_does_not_push_a_swipe_aside():
    screen = screen_of(rows("Fern"), node("ImageButton", (880, 1880, 1040, 2040), desc="Add"))
    assert free_area(screen, the(screen, "id:list")) == (0, 300, 1080, 1880)


def test_nothing_is_at_a_point_outside_a_modal_dialog():
    roots = [page(button("Pay", 200)), page(text("Sure?", 1000), box=DIALOG)]
    screen = stacked(roots, window(frame=DIALOG, type="APPLICATION"), window(), focus=0)
    assert node_at(screen, 540, 270) is None
    assert node_at(screen, 540, 1040).text == "Sure?"
