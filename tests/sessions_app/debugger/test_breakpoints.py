import json

import pytest

from tests.sessions_app.debugger import programs
from tests.sessions_app.debugger.programs import line
from tests.support.scenes import SHOP, tapped
from tests.support.server import eventually
from tests.traces.support import get, stored

MAIN = "com.example.shop.Shop"
RECEIPT = "com.example.shop.Receipt"


def local_values(stop):
    return {each["name"]: each["value"] for each in stop["locals"]}


def test_a_tap_runs_into_a_breakpoint_and_returns_the_hit(app, session, phone):
    at = line("Shop.java", "pay-after")
    added = app.do("break set", class_pattern=MAIN, line=at)
    assert (added["status"], added["breakpoint_id"], added["location"]) == ("set", 1, f"{MAIN}:{at}")

    tap = session.do("action tap", ref="id:guest")

    assert tapped(phone) == ["Continue as guest"]
    assert (tap["hit"]["location"], tap["hit"]["method"], tap["hit"]["thread"]) == (
        f"{MAIN}:{at}",
        "pay",
        "main",
    )
    assert local_values(tap["hit"])["total"] == app.value("total") == "850"
    assert "before it had finished" in tap["warning"]
    assert not any(printed.startswith("paid") for printed in app.jvm.printed)
    assert app.next_event()["breakpoint_id"] == 1
    assert app.do("resume")["resumed"] == ["main"]
    app.await_printed("paid 850 for Tea")
    session.do("expect text", text="Products")
    assert phone.unknown_commands == []


@pytest.mark.parametrize("pattern", [RECEIPT, "Receipt", "Receipt.java", "*.Rec*pt", "com.example.shop.R*"])
def test_a_breakpoint_waits_for_its_class(app, pattern):
    at = line("Receipt.java", "receipt")
    added = app.do("break set", class_pattern=pattern, line=at, condition="number == 7")
    assert (added["status"], added["reason"]) == ("pending", "class_not_loaded")

    app.click("late")

    resolved, hit = app.events_until("breakpoint_hit")
    assert (resolved["type"], resolved["location"]) == ("breakpoint_resolved", f"{RECEIPT}:{at}")
    assert (hit["location"], hit["condition"]) == (f"{RECEIPT}:{at}", "number == 7")
    [listed] = app.do("break list")["breakpoints"]
    assert (listed["status"], listed["hit_count"]) == ("set", 1)


def test_the_outer_class_stands_for_its_lambdas_and_nested_classes(app):
    in_lambda = app.do("break set", class_pattern=MAIN, line=line("Shop.java", "lambda"))
    in_nested = app.do("break set", class_pattern=MAIN, line=line("Shop.java", "anonymous"))
    assert (in_lambda["status"], in_nested["status"]) == ("set", "pending")
    assert "not loaded yet" in in_nested["warning"]

    app.click("nested")

    assert app.next_event()["location"].startswith(f"{MAIN}$1:")
    # One is captured, and the other is a field of the enclosing object.
    assert (app.value("bonus"), app.value("cart.discount")) == ("5", "50")
    app.do("resume")
    assert local_values(app.next_event()) == {"bonus": "5", "number": "5"}


def test_a_line_without_code_is_refused_where_the_vm_can_prove_it(attach):
    app = attach(programs.java(as_art=False))
    refused = app("break set", class_pattern="com.example.shop.Cart", line=2)
    assert refused.code == "ERR_BREAKPOINT_INVALID_LINE"
    assert "nearest lines with code: 3, 5, 6" in refused.error["message"]
    # It has a nested class that is not loaded.
    assert app.do("break set", class_pattern=MAIN, line=line("Shop.java", "anonymous"))["status"] == "pending"

    later = app.do("break set", class_pattern=RECEIPT, line=line("Receipt.java", "receipt-comment"))
    app.click("late")

    assert app.next_event("breakpoint_invalid")["breakpoint_id"] == later["breakpoint_id"] == 2
    app.await_printed("receipt 7")
    assert app.do("break list")["breakpoints"][1]["status"] == "invalid"


def test_without_constant_pools_a_doubtful_line_waits_and_says_so(app):
    comment = line("Shop.java", "pay-comment")
    waiting = app.do("break set", class_pattern=MAIN, line=comment)
    assert waiting["status"] == "pending"
    assert f"{comment - 1}, {comment + 1}" in waiting["warning"]
    assert app("break set", class_pattern=MAIN, line=9999).code == "ERR_BREAKPOINT_INVALID_LINE"
    assert f"but {MAIN} is" in app.do("break set", class_pattern="com.exmaple.Shop", line=40)["warning"]

    app.do("break set", class_pattern=RECEIPT, line=line("Receipt.java", "receipt-comment"))
    app.click("late")
    app.await_printed("receipt 7")
    assert [event["type"] for event in app.do("events")["events"]] == ["breakpoint_pending"]


def test_a_condition_picks_the_round_and_a_failing_one_lets_the_app_go_on(app):
    app.break_at("Shop.java", "count", condition='round >= 3 && !(label == null) && label == "even"')
    app.break_at("Shop.java", "count", condition="label.length > 100")
    app.click("count 6")

    *errors, hit = app.events_until("breakpoint_hit")

    assert local_values(hit)["round"] == "4"
    assert [(each["type"], each["error"]) for each in errors] == [
        ("breakpoint_condition_error", "label is null.")
    ] * 2
    app.do("resume")
    app.await_printed("counted 6")


def test_a_logpoint_logs_without_stopping(app):
    message = "{hitCount}: {round} {label} {this.cart} {nope} {{x}}"
    app.break_at("Shop.java", "count", log_message=message, capture_stack=True, stack_max_frames=2)
    app.break_at("Shop.java", "count", log_message="odd", condition="label == null")
    app.click("count 4")
    app.await_printed("counted 4")

    first, second, *_ = hits = app.do("break hits", breakpoint_id=1)["hits"]
    assert first["message"].startswith("1: 0 even Cart {discount=50} <error: There is no variable nope")
    assert second["message"].startswith("2: 1 null")
    assert first["message"].endswith("> {x}")
    assert [frame["method"] for frame in first["stack"]["frames"]] == ["count", "onClick"]
    assert first["stack"]["truncated"]
    assert app.do("break hits", breakpoint_id=1, limit=1)["hits"] == hits[-1:]
    assert app.do("break hits", since_timestamp_ms="5m ago")["count"] == 6
    assert app.do("break hits", since_timestamp_ms="2999-01-01T00:00:00Z")["count"] == 0
    assert (app.do("events")["count"], app.do("events")["count"], app.do("break hits")["count"]) == (6, 0, 6)


def test_a_removed_breakpoint_is_not_hit_and_its_thread_stays_stopped(app):
    app.stop_at("Shop.java", "count", "count 3")
    app.do("break remove", breakpoint_id=1)
    assert app.value("round") == "0"
    app.do("resume")
    app.await_printed("counted 3")
    assert app.do("events")["count"] == app.do("break list")["count"] == 0


def test_a_hit_stops_only_its_thread(app, session):
    app.break_at("Shop.java", "work")
    app.click("workers")
    app.events_until("breakpoint_hit", times=2)

    states = {each["name"]: (each["state"], each["daemon"]) for each in app.do("threads")["threads"]}
    assert states == {
        "worker-1": ("SUSPENDED", True),
        "worker-2": ("SUSPENDED", True),
        "main": ("RUNNING", False),
    }
    assert app.do("threads", include_daemon=True)["total_threads"] > 3
    assert "worker-2" in app("stack").error["remediation"]
    session.do("ui snapshot")

    assert app.do("resume", thread="worker-2")["scope"] == "thread"
    app.await_printed("worker-2 done")
    assert app.value("name", thread="worker-1") == "worker-1"
    assert "worker-1 done" not in app.jvm.printed


@pytest.mark.parametrize(
    ("pattern", "status"),
    [("com.example.shop.SoldOut", "pending"), ("IllegalArgumentException", "set"), ("*", "set")],
)
def test_an_exception_breakpoint_stops_where_it_is_thrown(app, pattern, status):
    assert app.do("break-exception set", class_pattern=pattern)["status"] == status
    app.click("caught")

    *earlier, hit = app.events_until("exception_hit")

    assert [each["type"] for each in earlier] == ["exception_breakpoint_resolved"] * (status == "pending")
    assert (hit["exception_class"], hit["exception_message"]) == ("com.example.shop.SoldOut", "Sold out")
    assert hit["throw_location"] == f"com.example.shop.Cart:{line('Cart.java', 'throw')}"
    assert hit["catch_location"] == f"{MAIN}:{line('Shop.java', 'catch')}"
    assert app.value(f"{hit['exception_id']}.detailMessage") == "Sold out"
    app.do("break-exception remove", breakpoint_id=1)
    assert app.do("break-exception list")["count"] == 0


def test_an_exception_that_no_frame_catches_stops_its_thread(app):
    app.do("break-exception set", class_pattern="java.lang.IllegalStateException", caught=False)

    app.click("stray")

    hit = app.next_event("exception_hit")
    assert (hit["exception_message"], hit["catch_location"]) == ("No network", None)


def test_what_the_main_loop_catches_only_to_throw_again_counts_as_uncaught(app):
    app.do("break-exception set", caught=False)
    app.click("caught")
    app.click("crash")

    hit = app.next_event("exception_hit")

    assert (hit["exception_message"], hit["catch_location"]) == ("No stock", None)
    assert hit["throw_location"] == f"{MAIN}:{line('Shop.java', 'crash')}"
    app.do("resume")
    [end] = app.events_until("vm_disconnected")
    assert (end["reason"], end["detail"]) == ("app_crashed", "java.lang.IllegalStateException: No stock")


def test_bad_requests_have_their_own_codes_and_set_nothing(app):
    def at(**fields):
        return "break set", {"class_pattern": MAIN, "line": 40} | fields

    refusals = {
        "INVALID_LINE": [at(line=0), at(line=None), at(class_pattern="Shop.java:41")],
        "INVALID_CLASS_PATTERN": [at(class_pattern=""), at(class_pattern="a b"), at(class_pattern="*a*b*c*")],
        "INVALID_CONDITION": [at(condition="a = 1"), at(condition=""), at(condition="__import__('os')")],
        "INVALID_EXPRESSION": [at(log_message="{a +}"), ("eval", {"expression": "a &&"})],
        "INVALID_STACK_CAPTURE": [at(capture_stack=True)],
        "INVALID_STACK_MAX_FRAMES": [at(stack_max_frames=0)],
        "INVALID_BREAKPOINT_ID": [("break remove", {"breakpoint_id": 0})],
        "UNKNOWN_BREAKPOINT": [(each, {"breakpoint_id": 7}) for each in ("break remove", "break hits")],
        "INVALID_EXCEPTION_BREAKPOINT": [
            ("break-exception set", {"caught": False, "uncaught": False}),
            ("break-exception set", {"class_pattern": MAIN}),
        ],
        "INVALID_LIMIT": [("break hits", {"limit": 0}), ("observe", {"event_limit": 0})],
        "INVALID_DATETIME_FORMAT": [("break hits", {"since_timestamp_ms": "teatime"})],
        "INVALID_SINCE_TIMESTAMP": [("break hits", {"since_timestamp_ms": -1})],
        "INVALID_MAX_THREADS": [("threads", {"max_threads": 0})],
        "INVALID_MAX_FRAMES": [("stack", {"max_frames": 0})],
        "INVALID_DEPTH": [("inspect", {"variable_path": "a", "depth": 4})],
        "INVALID_VARIABLE_PATH": [("inspect", {"variable_path": "a..b"})],
        "INVALID_STEP_TIMEOUT": [("step-over", {"timeout_seconds": 0})],
        "INVALID_THREAD": [("stack", {"thread": " "})],
        "UNKNOWN_THREAD": [("stack", {"thread": "mian"}), ("resume", {"thread": "mian"})],
        "NOT_SUSPENDED": [("stack", {}), ("inspect", {"variable_path": "a"})],
        "ALREADY_ATTACHED": [("attach", {"package": SHOP})],
    }
    for code, requests in refusals.items():
        for command, fields in requests:
            assert app(command, **fields).code == f"ERR_{code}", (command, fields)
    assert app.do("break list")["count"] == app.do("break-exception list")["count"] == 0
    assert app.break_at("Shop.java", "count")["breakpoint_id"] == 1


def test_an_event_is_not_marked_as_done_in_its_trace(app, server, session):
    app.stop_at("Shop.java", "login", "login Ada")

    def outcomes():
        return {
            step["command"]: step["outcome"] for step in get(server, "trace show", id=session.id)["steps"]
        }

    eventually(lambda: "breakpoint_hit" in outcomes())
    assert (outcomes()["debug break set"], outcomes()["breakpoint_hit"]) == ("done", "event")
    assert "breakpoint_hit -> event: " in get(server, "trace show", id=session.id, as_text=True).text
    listed = json.loads(server.request("GET", f"/review/{session.id}/steps/from/1").text)["steps"]
    assert {step["command"]: step["outcome"] for step in listed}["breakpoint_hit"] == "event"
    assert "`breakpoint_hit`: event\n" in server.call("trace export", id=session.id)["markdown"]
    report = stored(server, server.call("trace export", id=session.id, format="html")["file"])
    assert b'data-state="event"' in report
