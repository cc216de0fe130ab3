import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.parsers.windows import WindowState, parse_windows
from tests.devices.screen.dumps import APP, CAPTURES, keyboard_window, needs_captures, window, window_text

SAMPLE = window_text(keyboard_window(), window(flags="SECURE LAYOUT_IN_SCREEN"), size="1080x2340")


def real(name: str) -> WindowState:
    return parse_windows((CAPTURES / "shell" / "dumpsys-window" / f"{name}.txt").read_text())


def display(number: int, size: str, focus: str) -> str:
    return f"  Display: mDisplayId={number}\n    init={size} 420dpi cur={size}\n  mCurrentFocus={focus}\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r\r\n"])
def test_reads_focus_keyboard_and_the_overridden_size(ending):
    state = parse_windows(SAMPLE.replace("\n", ending))
    assert (state.package, state.activity, state.activity_class) == (APP, ".Main", f"{APP}.Main")
    assert state.focus_line == f"mCurrentFocus=Window{{a1 u0 {APP}/{APP}.Main}}"
    assert (state.size, state.rotation, state.display_id) == ((1080, 2340), 0, 0)
    assert state.keyboard.touchable_region == ((0, 1500, 1080, 2400),)
    assert state.secure


@pytest.mark.parametrize("output", ["", "Can't find service: window\n", "  mCurrentFocus=null\n"])
def test_what_is_not_said_is_unknown(output):
    state = parse_windows(output)
    assert (state.component, state.keyboard_visible, state.size, state.rotation) == (None,) * 4


def test_takes_the_display_with_the_focus_and_any_user():
    focus = f"Window{{9f u10 {APP}/{APP}.Main}}"
    dark = display(0, "720x748", "null") + display(2, "100x100", "null")
    state = parse_windows(dark + display(1, "1080x2640", focus))
    assert (state.component, state.display_id, state.size) == (f"{APP}/.Main", 1, (1080, 2640))


def test_prefers_the_top_focused_display_to_a_cover_screen_with_its_own_focus():
    cover = display(1, "720x748", "Window{1 u0 org.cover/org.cover.Clock}")
    main = display(0, "1080x2640", f"Window{{2 u0 {APP}/.Main}}")
    assert parse_windows(f"{cover}{main}  mTopFocusedDisplayId=0\n").package == APP


@pytest.mark.parametrize("user", ["mode=0 rootTaskId=26 u0", "u0 d0", "u150"])
def test_reads_titles_as_each_maker_writes_them(user):
    hung = window(f"Application Not Responding: {APP}", type="SYSTEM_ALERT", package="android")
    state = parse_windows(window_text(hung, window(), focus=0).replace(" u0 ", f" {user} "))
    assert state.focus_title == state.focus.title == f"Application Not Responding: {APP}"
    assert state.component == f"{APP}/.Main"


@pytest.mark.parametrize(
    ("flags", "touchable", "modal", "secure"),
    [
        ("81810100", True, True, False),
        ("8d812100", True, True, True),
        ("1800518", False, False, False),
        ("28", True, False, False),
        ("#81812100", True, True, True),
        ("DIM_BEHIND SECURE", True, True, True),
        ("NOT_FOCUSABLE\n      if=INPUT_FEATURE_SPY", False, False, False),
    ],
)
def test_reads_flags_as_names_or_as_samsungs_bare_numbers(flags, touchable, modal, secure):
    (read,) = parse_windows(window_text(window(type="2040", flags=flags))).windows
    assert (read.touchable, read.touch_modal, read.secure) == (touchable, modal, secure)
    assert read.type == "NOTIFICATION_SHADE"


def test_ignores_the_state_saved_at_the_last_anr():
    old = "WINDOW MANAGER LAST ANR\n" + display(0, "1x1", "Window{1 u0 org.old/.Old}")
    assert parse_windows(f"{old}WINDOW MANAGER POLICY STATE\n{SAMPLE}").package == APP


@pytest.mark.parametrize(("visible", "package"), [(True, APP), (False, None)])
def test_the_focused_app_counts_only_while_it_shows(visible, package):
    shade = window("NotificationShade", type="NOTIFICATION_SHADE", package="com.android.systemui")
    app = f"  mFocusedApp=ActivityRecord{{5 u0 {APP}/.Main t8}}\n    mRotation"
    text = window_text(shade, window(visible=visible), focus=0).replace("    mRotation", app)
    assert parse_windows(text).package == package


@pytest.mark.parametrize(
    ("record", "kind", "visible", "is_starting"),
    [
        ("5", "BASE_APPLICATION", True, False),
        ("5", "BASE_APPLICATION", False, True),
        ("5", "APPLICATION_STARTING", True, True),
        ("4", "BASE_APPLICATION", True, True),
    ],
)
def test_without_focus_an_activity_is_starting_until_its_own_window_shows(record, kind, visible, is_starting):
    own = window(type=f"{kind} ActivityRecord{{{record} u0 {APP}/.Main t8}}", visible=visible)
    focus = f"  mCurrentFocus=null\n  mFocusedApp=ActivityRecord{{5 u0 {APP}/.Main t8}}\n"
    state = parse_windows(re.sub(r"  mCurrentFocus=.*\n", focus, window_text(own)))
    assert (state.starting, state.component)[:: 1 if is_starting else -1] == (f"{APP}/.Main", None)


def test_a_hidden_secure_window_is_not_a_secure_screen():
    assert not parse_windows(window_text(window(), window(flags="SECURE", visible=False), focus=0)).secure


def test_a_list_cut_before_the_keyboard_does_not_say_that_it_is_hidden():
    assert parse_windows(SAMPLE[: SAMPLE.index("isVisible")]).keyboard_visible is None


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 200), st.text("\n ={}[]#/,:-19", max_size=5))
def test_damaged_output_never_names_another_app(at, dropped, inserted):
    state = parse_windows(f"{SAMPLE[:at]}\n{inserted}\n{SAMPLE[at + dropped :]}")
    assert state.package is None or state.package in APP


@needs_captures
@pytest.mark.parametrize(
    ("api", "frame", "rotation"),
    [
        (26, (0, 0, 1080, 1920), 0),
        (28, (0, 0, 2400, 1080), 3),
        (30, (0, 0, 1080, 2400), 0),
        (34, (0, 0, 1080, 2400), 0),
        (36, (0, 0, 2076, 2152), 0),
    ],
)
def test_reads_each_android_version(api, frame, rotation):
    state = real(f"windows-settings-api{api}")
    assert (state.component, state.rotation) == ("com.android.settings/.Settings", rotation)
    assert (state.keyboard_visible, state.secure) == (False, False)
    showing = [w for w in state.windows if w.visible and w.touchable]
    assert [(w.type, w.frame) for w in showing if w.touch_modal] == [("BASE_APPLICATION", frame)]
    assert "STATUS_BAR" in [w.type for w in showing[:-1]]


@needs_captures
def test_a_real_popup_lies_over_its_activity():
    state = real("windows-with-popup")
    popup, activity = (w for w in state.windows if w.visible and w.touch_modal)
    assert (popup.title, popup.frame) == ("Pop-Up Window", (42, 1169, 519, 2042))
    assert state.component == activity.component


@needs_captures
def test_real_focus_lines_are_enough():
    assert real("focus-lines-api35-grepped").activity == ".NexusLauncherActivity"
