"""What a dump leaves out beneath the keyboard or a dialog is not gone."""

import gzip

import pytest

from devices.parsers.windows import parse_windows
from devices.screen import Listing, parse_target, presence, read_screen
from tests.devices.screen.dumps import (
    APP,
    CAPTURES,
    button,
    by_ref,
    dump,
    keyboard_window,
    needs_captures,
    page,
    refusal,
    stacked,
    text,
    the,
    window,
    window_text,
)

FORM = [text("Saving", 300), button("Pay", 2000)]
PROMPT = (70, 800, 1010, 1600)


def found(screen, selector, *earlier):
    return presence(screen, parse_target(selector), {}, earlier).found


def form():
    return stacked([page(*FORM)], window())


def with_keyboard(content_bottom=2400):
    content = page(text("Name", 500), box=(0, 0, 1080, content_bottom), id="android:id/content")
    return stacked([page(content)], keyboard_window(), window())


def with_dialog(package, words="Sure?", focus=0):
    """The activity's window is still listed, but its tree is not."""
    tree = page(text(words, 900, package=package), box=PROMPT, package=package)
    front = window(f"{package}/{package}.Ask", PROMPT, "APPLICATION", package=package)
    listed = window_text(front, window(), focus=focus).replace("Window{a0", "Window{d0")
    return read_screen(dump(tree), parse_windows(listed.replace("Window{a1", "Window{a0")))


def test_absence_under_the_keyboard_is_known_only_for_what_was_last_seen_above_it():
    assert found(with_keyboard(), "text:Pay") is None
    assert found(with_keyboard(), "text:Pay", form()) is None
    assert found(with_keyboard(), "text:Saving", with_keyboard(), form()) is False


def test_the_latest_sighting_counts():
    moved_down = stacked([page(text("Saving", 2000))], window())
    assert found(with_keyboard(), "text:Saving", moved_down, form()) is None


def test_a_page_that_ends_at_the_keyboard_has_nothing_beneath_it():
    resized = with_keyboard(content_bottom=1500)
    assert found(resized, "text:Pay") is False
    assert "the keyboard is showing" in refusal(the, resized, "text:Pay").message


def test_a_ref_under_the_keyboard_is_covered_and_not_stale():
    error = refusal(by_ref, form(), "text:Pay", with_keyboard())
    assert (error.code.wire_name, error.context["reason"]) == ("ERR_BLOCKED_INPUT", "keyboard")
    listing = Listing(form(), 1)
    ref = parse_target(listing.ref_of(the(listing.screen, "text:Pay")))
    assert presence(with_keyboard(), ref, {1: listing}).found is None


def test_an_apps_own_dialog_hides_only_what_was_seen_beneath_it():
    assert found(with_dialog(APP), "text:Pay", form()) is None
    assert found(with_dialog(APP), "text:Error", form()) is False
    assert found(with_dialog(APP, "Done"), "text:Sure?", with_dialog(APP)) is False


def test_another_apps_dialog_may_hide_anything_but_its_own_words():
    assert found(with_dialog("org.other"), "text:Error") is None
    assert found(with_dialog("org.other", "Next"), "text:Sure?", with_dialog("org.other")) is False
    assert '"Sure?"' in refusal(the, with_dialog("org.other"), "text:Pay").message


@pytest.mark.parametrize(
    ("facts", "focus", "reason"),
    [
        ("mAwake=true isKeyguardShowing=true", 0, "locked"),
        ("mAwake=false isKeyguardShowing=false", 1, "asleep"),
        ("mAwake=true mShowingLockscreen=true", 0, "locked"),
        # An alarm over the lock screen, and the shade of a phone that is not locked.
        ("mAwake=true isKeyguardShowing=true", 1, None),
        ("mAwake=true mDreamingLockscreen=true isKeyguardShowing=false", 0, None),
    ],
)
def test_sleep_and_the_lock_are_read_as_each_android_prints_them(facts, focus, reason):
    shade = window("NotificationShade", type="NOTIFICATION_SHADE", package="com.android.systemui")
    listed = window_text(shade, window(), focus=focus).replace("    mRotation", f"    {facts}\n    mRotation")
    cause = read_screen(dump(page(*FORM)), parse_windows(listed)).unreliable
    assert (cause and cause.reason) == reason


@needs_captures
def test_every_real_keyboard_is_named_and_proves_absence_only_where_the_app_made_room():
    paths = [*(CAPTURES / "screens").glob("keyboard-*.xml"), *(CAPTURES / "recordings" / "dumps").iterdir()]
    made_room = []
    for path in paths:
        raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if b"inputmethod" in raw and (screen := read_screen(raw)).keyboard:
            assert "the keyboard" in refusal(the, screen, "id:nowhere").message, path.name
            if found(screen, "id:nowhere") is False:
                made_room.append(path.name.partition("-")[0])
    assert sorted(made_room) == [
        "chewy",
        "duckduckgo",
        "myfitnesspal",
        "thingslist",
        "trivago",
        "uber",
        "weather1",
    ]


@needs_captures
@pytest.mark.parametrize("name", ["permission-camera", "permission-location-precise"])
def test_nothing_is_gone_behind_a_real_permission_prompt(name):
    screen = read_screen((CAPTURES / "screens" / f"{name}.xml").read_bytes())
    assert found(screen, "id:nowhere") is None
    assert "Allow" in refusal(the, screen, "id:nowhere").message
