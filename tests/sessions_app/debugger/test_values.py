import json

import pytest

from tests.sessions_app.debugger.programs import line
from tests.support.server import eventually


def test_values_of_every_kind(app):
    stop = app.stop_at("Values.java", "values", "values")
    shown = {each["name"]: each["value"] for each in stop["locals"]}

    plain = {"flag": "true", "small": "-8", "letter": "é", "big": "9007199254740993", "ratio": "0.1"}
    plain |= {"nothing": "NaN", "absent": None, "boxed": "42", "state": "PAID"}
    plain |= {"text": 'a "quoted"\nline \0 😀 <b>', "lengthy": "x" * 200 + "…"}
    assert {name: shown[name] for name in plain} == plain
    assert (shown["numbers"]["length"], shown["numbers"]["more"]) == (12, 2)
    assert shown["numbers"]["items"] == list("3141592653")
    assert app.value("numbers", offset=10)["items"] == ["5", "8"]
    assert len(shown["wide"]["fields"]) == 10
    assert app.value("wide", offset=10)["fields"] == {"k": "11", "l": "12"}
    assert app.value("ring", depth=3)["fields"]["next"]["fields"]["next"]["circular"] is True
    assert app.text("inspect", variable_path="text") == '"a \\"quoted\\"\\nline \\u0000 😀 <b>"\n'

    for name, count in (("lists", 12), ("maps", 6)):
        pages = (app.value(name, depth=2, offset=offset)["entries"] for offset in (0, 10))
        containers = [entry["value"] for page in pages for entry in page]
        assert len(containers) == count
        for each in containers:
            contents = each.get("items") or sorted((e["key"], e["value"]) for e in each["entries"])
            assert contents == (["a", "b"] if name == "lists" else [("a", "1"), ("b", "2")]), each["class"]

    cube = app.do("inspect", variable_path="cube", depth=3)
    assert cube["truncated"]
    assert 2000 < cube["token_usage_estimate"] <= len(json.dumps(cube.json)) / 4 <= 4000


def test_paths_and_expressions(app):
    app.stop_at("Values.java", "values", "values")
    results = {
        "ring.next.name": "slow",
        "numbers[numbers[0]]": "1",
        "numbers.length": "12",
        'stock["item4321"]': "4321",
        'stock["absent"]': None,
        "stock.size()": "5000",
        'byState["OPEN"]': "1",
        'this.maps["java.util.TreeMap"]["b"]': "2",
        'lists["java.util.LinkedList"][1]': "b",
        "text.length": "24",
        "Cart.limit": "99",
        "com.example.shop.Cart.CURRENCY": "EUR",
        "Integer.MAX_VALUE": "2147483647",
        "Values.State.OPEN": "OPEN",
        'state == "PAID" && state != State.OPEN': "true",
        "big == 9007199254740992": "false",
        "ratio == 0.1 && small < -7 && letter == 'é' && boxed >= 42": "true",
        "ring.next.next == ring && ring != ring.next": "true",
        "absent != null && absent.length > 0": "false",
        "!absent && !0 && flag": "true",
        "lengthy.toString()": "x" * 5000,
    }
    assert {expression: app.result(expression) for expression in results} == results

    refusals = {
        "rign": "UNKNOWN_VARIABLE",
        "ring.nxet": "UNKNOWN_VARIABLE",
        "numbers[12]": "UNKNOWN_VARIABLE",
        "numbers[-1]": "UNKNOWN_VARIABLE",
        "Unloaded.field": "CLASS_NOT_FOUND",
        "obj_99999": "OBJECT_COLLECTED",
        "absent.length": "EVAL_FAILED",
        "flag == 1": "EVAL_FAILED",
        'text < "b"': "EVAL_FAILED",
        "ring[0]": "EVAL_FAILED",
        "ring.toString()": "EVAL_FAILED",
        "ring.hashCode()": "EVAL_UNSUPPORTED",
        "small = 3": "EVAL_UNSUPPORTED",
    }
    assert {each: app("eval", expression=each).code.removeprefix("ERR_") for each in refusals} == refusals
    assert "ring" in app("eval", expression="rign").error["context"]["available"]
    assert app("inspect", variable_path="ring", frame=99).code == "ERR_INVALID_FRAME_INDEX"
    assert (app.value("id", frame=1), app.value("this.owner", frame=1)) == ("values", "Ada")


def test_to_string_passes_breakpoints_and_loads_classes_without_hanging(app):
    app.stop_at("Shop.java", "pay-first", "guest")
    app.break_at("Cart.java", "total-first")
    app.break_at("Receipt.java", "receipt")

    assert app.result("cart.toString()") == "Cart of 50, thanks"

    assert [event["type"] for event in app.do("events")["events"]] == ["breakpoint_resolved"]
    assert app.value("quantity") == "2"
    app.do("resume")
    assert app.next_event()["method"] == "total"


@pytest.mark.slow
def test_a_to_string_that_does_not_return_can_be_resumed_and_a_long_stop_is_warned_of(app):
    app.stop_at("Values.java", "values", "values")

    assert "has not returned" in app("eval", expression="ring.next.toString()").error["message"]

    eventually(lambda: "ANR" in app.do("status").json.get("warning", ""))
    app.do("resume")
    app.await_printed("looked")


def test_a_handle_expires_when_its_thread_runs(app):
    app.stop_at("Shop.java", "pay-first", "guest")
    handle = app.value("cart")["object_id"]
    assert app.value(f"{handle}.discount") == "50"

    app.do("step-over")

    assert app("inspect", variable_path=handle).code == "ERR_OBJECT_COLLECTED"


def test_stepping(app):
    app.stop_at("Shop.java", "pay-call", "guest")

    def step(kind):
        stop = app.do(f"step-{kind}")
        return stop["method"], int(stop["location"].rpartition(":")[2])

    assert step("into") == ("total", line("Cart.java", "total-first"))
    assert step("over") == ("total", line("Cart.java", "total-last"))
    assert app.value("gross") == "900"
    assert step("out") == ("pay", line("Shop.java", "pay-call"))
    assert step("over") == ("pay", line("Shop.java", "pay-after"))
    assert app.text("step-over").splitlines()[:3] == [
        f"Stopped at com.example.shop.Shop:{line('Shop.java', 'pay-last')} in pay(), thread main",
        "  quantity = 2",
        "  price = 450",
    ]
    # Not into StringBuilder or println.
    assert step("into") == ("pay", line("Shop.java", "pay-last") + 1)
    app.do("resume")
    assert app.jvm.catches_up(30)


def test_a_step_ends_at_a_breakpoint_on_its_way(app):
    app.stop_at("Shop.java", "pay-call", "guest")
    app.break_at("Cart.java", "total-last")

    stop = app.do("step-over")

    assert (stop["method"], stop["breakpoint_id"]) == ("total", 2)
    app.do("resume")
    assert app.jvm.catches_up(30)


def test_a_step_that_does_not_end_times_out_and_the_thread_can_be_paused(app):
    app.stop_at("Shop.java", "stuck", "stuck")

    late = app("step-over", timeout_seconds=0.3)

    assert (late.status, late["status"], late.code, late.exit_code) == (200, "timeout", "ERR_STEP_TIMEOUT", 1)
    assert app.do("status")["suspended"] is False
    assert app.do("pause")["status"] == "stopped"
    assert "stuck" in [frame["method"] for frame in app.do("stack")["frames"]]
    assert app("eval", expression="System.out.toString()").code == "ERR_EVAL_UNSUPPORTED"
