from tests.sessions_app.debugger.programs import line

BASKET = "com.example.basket.Basket"
TAX = "com.example.basket.TaxKt"


def names(stop):
    return [each["name"] for each in stop["locals"]]


def test_a_breakpoint_in_an_inline_function_is_hit_in_each_copy(kotlin_app):
    app = kotlin_app
    first = app.stop_at("Tax.kt", "tax-last", "guest")

    assert (first["location"], first["method"]) == (f"{TAX}:{line('Tax.kt', 'tax-last')}", "taxed")
    assert {each["name"]: each["value"] for each in first["locals"]}["tax"] == "270"
    inlined, caller = app.do("stack")["frames"][:2]
    assert (inlined["source"], inlined["inlined"]) == ("Tax.kt", True)
    assert caller == {
        "index": 1,
        "class": BASKET,
        "method": "sum",
        "line": line("Basket.kt", "sum-inline"),
        "source": "Basket.kt",
    }
    assert (app.value("net", frame=1), app.value("lines[1].name", frame=1)) == ("1350", "Cup")
    assert (app.value('names["shop"]', frame=1), app.value("Settings.shop")) == ("Corner", "Corner")
    assert app.result("lines[0].toString()", frame=1) == "Line(name=Tea, cents=450)"

    app.do("resume")
    app.next_event()
    assert app.value("tax") == "324"
    assert app.do("stack")["frames"][1]["line"] == line("Basket.kt", "sum-again")


def test_steps_go_by_the_source_and_not_by_inlined_code(kotlin_app):
    app = kotlin_app
    app.stop_at("Basket.kt", "sum-library", "guest")

    def step(kind):
        return app.do(f"step-{kind}")["location"]

    assert step("over") == f"{BASKET}:{line('Basket.kt', 'sum-inline')}"
    assert step("into") == f"{TAX}:{line('Tax.kt', 'tax-first')}"
    assert step("over") == f"{TAX}:{line('Tax.kt', 'tax-last')}"
    assert step("out") == f"{BASKET}:{line('Basket.kt', 'sum-inline')}"
    assert step("over") == f"{BASKET}:{line('Basket.kt', 'sum-again')}"
    last = app.do("step-over")
    assert last["location"] == f"{BASKET}:{line('Basket.kt', 'sum-last')}"
    assert names(last) == ["names", "net", "gross", "again", "this"]
    assert app("break set", class_pattern=BASKET, line=200).code == "ERR_BREAKPOINT_INVALID_LINE"


def test_a_lambda_sees_what_it_captured_and_a_coroutine_keeps_its_own_frames(kotlin_app):
    app = kotlin_app
    app.do("break set", class_pattern=BASKET, line=line("Basket.kt", "lambda"), condition='name == "Ada"')
    app.click("later")
    app.next_event()
    assert (app.value("calls"), app.value("greeting"), app.value("lines.size")) == ("1", "Hello", "2")
    app.do("resume")

    stop = app.stop_at("Basket.kt", "suspend", "load")

    assert app.value("loaded") == "30"
    frames = [each for each in app.do("stack")["frames"] if each.get("method") != "access$load"]
    assert [frame.get("method") for frame in frames[:3]] == ["load", "invokeSuspend", None]
    assert (
        frames[2]
        == stop["frame_filters"][0]
        == {"filtered": True, "count": 1, "reason": "coroutine_internal"}
    )
    assert (
        app.value("id", frame=next(each["index"] for each in frames if each.get("method") == "onClick"))
        == "load"
    )
