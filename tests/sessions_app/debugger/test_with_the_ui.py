"""What the rest of the product does while a debugger is attached."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scenes import SHOP, button, calls, screen, tapped
from tests.support.server import eventually


def test_ui_commands_say_that_the_main_thread_is_stopped_and_send_nothing(app, rig, session, phone):
    session.do("ui snapshot")
    stop = app.stop_at("Shop.java", "count", "count 1")
    other_session = rig.server.open_session(rig.serial)
    phone.clear_records()

    refused = [
        session("ui snapshot"),
        other_session("ui snapshot"),
        session("action tap", ref="id:guest"),
        session("action back"),
        session("app launch", package=SHOP),
        session("expect text", text="Sign in", timeout_ms=100_000),
    ]

    for each in refused:
        assert (each.code, each.exit_code) == ("ERR_APP_SUSPENDED", 3)
        assert stop["location"] in each.error["message"]
        assert f"debug resume --session {session.id}" in each.error["remediation"]
    assert refused[-1]["verdict"] == "undetermined"
    assert refused[2].error["context"]["input_sent"] is False
    assert phone.inputs == calls(phone, "dumpWindowHierarchy") == []
    session.do("ui screenshot")

    seen = app.do("observe", ref_limit=2)
    assert (seen["app"]["package"], seen["debug"]["suspended"]) == (SHOP, True)
    assert seen["stack"]["frames"][0]["method"] == "count"
    assert (seen["snapshot"]["generation"], len(seen["snapshot"]["refs"])) == (1, 2)

    # With the app out of sight, the rest of the phone can be used.
    session.do("action home")
    assert session.do("ui snapshot")["context"]["package"] != SHOP


def test_a_wait_that_is_under_way_ends_when_the_app_stops(app, session, phone):
    app.break_at("Shop.java", "count")
    phone.faults.slow("dumpWindowHierarchy", before=100)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(session, "wait text", text="Unicorn", timeout_ms=100_000)
        eventually(lambda: calls(phone, "dumpWindowHierarchy"))
        app.click("count 1")
        assert waiting.result(timeout=60).code == "ERR_APP_SUSPENDED"


def test_a_tap_whose_listener_runs_after_the_touch_returns_the_hit_too(app, session, phone):
    phone.show(screen(button("Pay", resource_id="posted")).replace("com.example.app", SHOP))
    app.break_at("Shop.java", "pay-first")

    def tap_and_resume():
        text = session.text("action tap", ref="text:Pay")
        app.next_event()
        app.do("resume")
        # On a loaded machine the hit may come later than a reply waits for it.
        return "Stopped by breakpoint 1" in text and text

    lines = eventually(tap_and_resume).splitlines()

    assert lines[0].startswith("✓ Done")
    assert lines[2] == "  quantity = 3"
    assert set(tapped(phone)) == {"Pay"}
    assert "hit" not in session.do("ui snapshot").json


def test_a_tap_that_is_to_settle_is_done_and_has_the_hit(app, session):
    app.break_at("Shop.java", "pay-first")
    tap = session.do("action tap", ref="id:guest", settle=True)
    assert (tap["settled"], tap["hit"]["method"]) == (False, "pay")
    assert "is stopped at" in tap["warning"]


def test_observe_says_which_parts_it_left_out(install):
    seen = install(None).do("observe", include_events=False)
    assert seen["events"] == {"status": "skipped", "reason": "not_requested"}
    assert seen["stack"] == seen["logpoints"] == {"status": "skipped", "reason": "not_attached"}
    assert seen["snapshot"]["available"] is False


@pytest.mark.slow
def test_hits_are_in_the_trace_without_secrets_and_a_busy_logpoint_adds_few_rows(app, session, server):
    session.do("action set-text", ref="id:password", text="hunter-2000")
    app.break_at("Shop.java", "count", log_message="round {round}")
    app.break_at("Shop.java", "login", log_message="expected {password}, typed {word}")
    app.click("count 120")
    stop = app.stop_at("Shop.java", "login", "login hunter-2000")
    assert [each["value"] for each in stop["locals"][:2]] == ["hunter-2000", "Top-secret"]
    assert app.value("password") == app.result("password") == "Top-secret"
    assert "Top-secret" in app.do("break hits", limit=1)["hits"][0]["message"]
    app.do("detach")

    shown = f"/api/v1/trace/show?id={session.id}"
    steps = server.request("GET", shown)["steps"]
    logged = [step["headline"] for step in steps if step["command"] == "logpoint_hit"]
    assert [each.rpartition(" ")[2] for each in logged] == [
        *map(str, [*range(10), 19, 49, 99]),
        "***REDACTED***",
    ]
    whole = json.dumps([server.request("GET", f"{shown}&step={step['step']}").json for step in steps[-7:]])
    assert stop["location"] in whole
    assert '"word"' in whole
    assert "hunter-2000" not in whole
    assert "Top-secret" not in whole
