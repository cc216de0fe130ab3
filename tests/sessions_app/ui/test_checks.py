"""Passed, failed, or undetermined: a screen that cannot be read is neither of the first two."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scenes import FULL, SHOP, button, calls, label, nested, screen, view
from tests.support.server import eventually

SOON = {"timeout_ms": 150}


def verdict(answer):
    assert answer.exit_code == {"passed": 0, "failed": 1, "undetermined": 3}[answer["verdict"]]
    return answer["verdict"]


@pytest.mark.parametrize("kind", ["wait", "expect"])
@pytest.mark.parametrize(
    ("condition", "holds", "does_not"),
    [
        ("exists", {"ref": "text:Sign in"}, {"ref": "text:Sign out"}),
        (
            "exists",
            {"selector": {"resourceId": "guest", "clickable": "true"}},
            {"selector": {"text": "sign in"}},
        ),
        ("gone", {"selector": {"textContains": "Error"}}, {"ref": "id:email"}),
        ("text", {"text": "Welcome"}, {"text": "welcome"}),
        ("activity", {"activity": "shop.MainActivity"}, {"activity": "Cart"}),
    ],
)
def test_each_condition_passes_and_fails(session, phone, kind, condition, holds, does_not):
    phone.launch(SHOP)

    passed = session(f"{kind} {condition}", **holds)
    failed = session(f"{kind} {condition}", **does_not, **SOON)

    assert (verdict(passed), passed["status"]) == ("passed", "done")
    assert (verdict(failed), failed.status) == ("failed", 200)
    expected = {"wait": ("timeout", "ERR_TIMEOUT"), "expect": ("error", "ERR_EXPECTATION_FAILED")}[kind]
    assert (failed["status"], failed.code) == expected
    assert failed["url"].startswith(session.server.url + {"wait": "/traces/", "expect": "/bundles/"}[kind])
    assert phone.inputs == []


def test_current_app(session, phone):
    phone.launch(SHOP, ".CartActivity")

    assert verdict(session("expect current-app", package=SHOP, activity=".CartActivity")) == "passed"
    wrong = session("expect current-app", package="com.android.settings")
    assert (verdict(wrong), wrong["actual"]["package"]) == ("failed", SHOP)
    assert session("expect current-app").code == "ERR_EXPECTATION_REQUIRED"


def test_a_wait_sees_a_later_change_and_lets_a_person_act_meanwhile(session, phone):
    phone.show(screen(button("Allow")), screen(label("Ready")))
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(session, "wait text", text="Ready", timeout_ms=3_600_000)
        eventually(lambda: len(calls(phone, "dumpWindow")) > 2)
        session.do("action tap", ref="text:Allow")

        assert verdict(waiting.result()) == "passed"


def test_stopping_a_session_ends_its_wait(session, phone):
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(session, "wait text", text="Never", timeout_ms=3_600_000)
        eventually(lambda: calls(phone, "dumpWindow"))
        session.do("session stop")

        assert waiting.result().code == "ERR_SESSION_EXPIRED"
    assert not phone.automation_running


@pytest.mark.parametrize("spoiled", ["empty", "one_node", "system_bars"])
@pytest.mark.parametrize("command", ["expect gone", "expect exists", "wait gone"])
def test_an_empty_tree_proves_nothing(session, phone, spoiled, command):
    phone.faults.spoil_dumps(spoiled, 1000)

    answer = session(command, ref="text:Error", **SOON)

    assert (verdict(answer), answer.code) == ("undetermined", "ERR_SCREEN_UNREADABLE")


def test_an_empty_tree_is_not_idle(session, phone):
    phone.faults.spoil_dumps("empty", 1000)

    assert verdict(session("expect idle", **SOON)) == "undetermined"


def test_a_tree_that_is_briefly_empty_is_read_again(session, phone):
    phone.faults.spoil_dumps("empty", 2)

    assert verdict(session("expect gone", ref="text:Error")) == "passed"
    assert len(calls(phone, "dumpWindow")) == 3


def test_a_deep_element_is_not_called_gone(session, phone):
    phone.show(screen(label("Top"), nested(300, label("Error"))))

    assert verdict(session("expect gone", ref="text:Error", **SOON)) == "failed"


def test_text_in_a_webview_that_exposes_none_is_undetermined(session, phone):
    phone.show(screen(label("Title"), view(FULL, kind="android.webkit.WebView")))

    assert verdict(session("expect gone", ref="text:Error", **SOON)) == "undetermined"
    assert verdict(session("expect text", text="Welcome", **SOON)) == "undetermined"


def test_emoji_are_never_called_gone_by_mistake(session, phone):
    phone.show(screen(label("Paid 🎉")))

    assert verdict(session("expect gone", ref="text:Paid 🎉", **SOON)) != "passed"
    assert verdict(session("expect exists", ref="text:Paid 🎉")) == "passed"


def test_idle_passes_on_a_still_screen_only(session, phone):
    assert verdict(session("wait idle")) == "passed"
    phone.faults.never_idle = True
    assert verdict(session("wait idle", timeout_ms=500)) == "failed"


def test_idle_is_not_called_failed_for_want_of_a_second_look(session, phone):
    phone.faults.slow("dumpWindowHierarchy", before=0.1)

    assert verdict(session("expect idle", timeout_ms=50)) == "passed"


def test_a_ref_is_checked_by_identity(session, phone):
    phone.launch(SHOP)
    ref = session.ref_of(text="Continue as guest")

    assert verdict(session("expect exists", ref=ref)) == "passed"
    session.do("action tap", ref=ref)
    assert verdict(session("expect gone", ref=ref)) == "passed"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({}, "ERR_SELECTOR_REQUIRED"),
        ({"ref": "^g9a9"}, "ERR_NOT_FOUND"),
        ({"ref": "colour:red"}, "ERR_INVALID_SELECTOR"),
        ({"ref": "coords:1,1"}, "ERR_INVALID_SELECTOR"),
        ({"selector": {"colour": "red"}}, "ERR_INVALID_SELECTOR"),
        ({"ref": "id:total", "selector": {"text": "$5"}}, "ERR_INVALID_SELECTOR"),
    ],
)
def test_a_check_that_cannot_be_made_does_not_pass(session, fields, code):
    answer = session("expect gone", **fields)

    assert (answer.code, answer["verdict"], answer["passed"]) == (code, "undetermined", False)
