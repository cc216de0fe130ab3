"""Needs only Android's Settings app, so `scripts/test --device SERIAL` runs it on a real device."""

import pytest

SETTINGS = "com.android.settings"


@pytest.fixture
def settings(any_device):
    any_device.do("app force-stop", package=SETTINGS)
    any_device.do("app launch", package=SETTINGS, settle=True)
    return any_device


def test_the_launched_app_is_in_front(settings):
    assert settings.do("app current")["package"] == SETTINGS
    assert settings("expect current-app", package=SETTINGS)["verdict"] == "passed"
    assert settings("expect current-app", package="com.example.other")["verdict"] == "failed"


def test_a_snapshot_has_refs_that_can_be_found_again(settings):
    snapshot = settings.do("ui snapshot")
    ref = next(e["ref"] for e in snapshot["elements"] if e["text"])

    assert snapshot["context"]["package"] == SETTINGS
    assert settings("expect exists", ref=ref)["verdict"] == "passed"
    assert settings("expect exists", ref="text:No such words", timeout_ms=200)["verdict"] == "failed"


def test_the_screenshot_and_the_tree_have_one_size(settings):
    context, picture = settings.do("ui snapshot")["context"], settings.do("ui screenshot")

    assert (picture["width"], picture["height"]) == (context["width"], context["height"])


def test_tapping_a_row_opens_a_page_and_back_returns(settings):
    about = 'text-matches:"About (phone|tablet|device|emulated device)"'
    settings.do("action scroll-to", ref=about)

    assert settings.do("action tap", ref=about, settle=True)["changed"] is True
    assert settings.do("action back", settle=True)["changed"] is True
    assert settings("expect exists", ref=about)["verdict"] == "passed"


def test_home_leaves_the_app(settings):
    settings.do("action home", settle=True)

    assert settings.do("app current")["package"] != SETTINGS


def test_the_clipboard_takes_any_text(settings):
    earlier = settings.do("action clipboard get")["text"]
    settings.do("action clipboard set", text="Grüße 👩‍💻")

    assert settings.do("action clipboard get")["text"] == "Grüße 👩‍💻"
    settings.do("action clipboard set", text=earlier or "")
