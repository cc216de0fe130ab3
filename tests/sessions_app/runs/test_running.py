"""What reaches the phone when a flow runs, and what is said and kept when it fails."""

import json
import math
import os
import re

import pytest

from tests.sessions_app.flows.support import EXAMPLES, keys_pressed, passes, run, written
from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP, button, label, screen, tapped, view
from tests.support.server import contents_of, eventually
from tests.traces.support import finished_bundle, get, members, stored, unique

BACK, HOME, RECENTS = 4, 3, 187
ID = f"{SHOP}:id"


@pytest.mark.slow
def test_an_example_opens_its_own_session_and_reports_each_step_as_it_ends(server, phone):
    path = str(EXAMPLES / "shop" / "checkout.aea")

    ran = server.cli("task", "run", path, "-e", "PRODUCT=Amber Mug", "--progress")

    assert ran.returncode == 0, ran.stdout
    assert [order.items for order in phone.orders] == [{"Amber Mug": 1}]
    assert "Order as a guest, 11 steps and 4 checks" in ran.stdout
    assert [line[0] for line in ran.stderr.splitlines()] == ["R", *"✓" * 15]
    assert server.call("session list")["sessions"] == []


@pytest.mark.alone
def test_a_flows_steps_are_in_the_metrics_and_without_their_fields_in_the_request_log(server, session, phone):
    def presses():
        counted = r'agentweb_commands_total{command="action recents",outcome="ok"} (\d+)'
        return sum(map(int, re.findall(counted, server.call("metrics").text)))

    before = presses()

    passes(session, "recents\nrecents\nhome\n")

    eventually(lambda: presses() == before + 2)
    lines = "".join(path.read_text() for path in server.home.rglob("requests.ndjson")).splitlines()
    steps = [entry for entry in map(json.loads, lines) if entry["path"] == "/actions/recents"]
    assert [entry["request"] for entry in steps[-2:]] == [None, None]


def test_a_secret_is_typed_and_is_nowhere_afterwards(server, session, phone):
    password, address = unique("Quince"), unique("medlar") + "@example.com"
    phone.launch(SHOP)
    words = ["task", "run", str(EXAMPLES / "signing-in" / "sign-in.ad"), "--secret", "EMAIL", "--json"]

    ran = server.cli(*words, env={"AD_VAR_PASSWORD": password, "EMAIL": address})

    assert (ran.returncode, phone.signed_in_as) == (0, address), ran.stdout
    assert password in [received.text for received in phone.inputs]
    reply = json.loads(ran.stdout)
    archive = members(
        stored(server, server.call("trace export", id=reply["trace_id"], format="archive")["file"])
    )
    kept = [ran.stdout.encode(), *archive.values(), server.request("GET", f"/runs/{reply['run_id']}/").body]
    kept += contents_of(server.home).values()
    assert not [text for text in (password, address) if any(text.encode() in each for each in kept)]


def test_a_secret_that_is_written_out_is_masked_in_the_statements_that_repeat_it(server, session, phone):
    typed, unreached = unique("Quince"), unique("Medlar")
    phone.launch(SHOP)

    ran = run(
        session,
        f"""set-text id:password {typed}
        verify text {typed} timeout_ms=1
        set-text id:email {unreached} secret=true
        verify text {unreached}""",
    )

    page = server.request("GET", f"/runs/{ran['run_id']}/").text
    assert "verify text ***REDACTED*** timeout_ms=1" in page
    assert [text for text in (typed, unreached) if text in page] == []


def test_the_statements_of_a_script_reach_the_phone(session, phone):
    ran = passes(
        session,
        f"""launch {SHOP} activity=.CheckoutActivity
        set-text id:full_name "O'Neil k=v"
        type " Jr"
        verify exists text:"O'Neil k=v Jr" focused:true
        clear id:full_name
        verify gone text-contains:Neil
        hide-keyboard
        long-tap text:"Gift wrap" enabled:true
        deeplink "shop://cart?from=flow"
        wait activity Cart
        launch {SHOP} activity=.CatalogActivity
        swipe up container=id:products distance=0.5
        snapshot mode=raw
        recents
        home
        force-stop {SHOP}
        expect idle""",
    )

    held, swiped = [each for each in phone.inputs if each.kind in ("tap", "swipe")][-2:]
    assert (held.element.text, held.hold_ms, swiped.effect, swiped.end_y < swiped.y) == (
        "Gift wrap",
        800,
        "scroll",
        True,
    )
    assert keys_pressed(phone)[-3:] == [BACK, RECENTS, HOME]
    raw = ran["steps"][10]["response"]
    assert (raw["mode"], "Amber Mug" in raw["xml"], "products" in raw["xml"]) == ("raw", False, True)
    trace = get(session.server, "trace show", id=ran["trace_id"])
    assert (trace["label"], trace["outcome"], len(trace["steps"])) == (ran["label"], "passed", 17)


@pytest.mark.slow
def test_an_ad_flow_keeps_its_own_case_and_direction(server, session, phone, tmp_path):
    flow = f"""open {SHOP} --relaunch
        press label="CONTINUE as guest"
        scroll down
        is absent label="Amber Mug"
        scroll top
        is visible label="amber mug"
        find add --first
        get text id="{ID}/cart_count"
        find "cart" click --first
        press label="add one" --count 3 --jitter-px 9
        is text id="{ID}/quantity" 4
        press label=checkout
        find "gift WR"
        is checked id="{ID}/gift_wrap"
        fill id="{ID}/notes" Ring twice
        is focused role=edittext label="ring twice"
        keyboard status
        keyboard dismiss
        wait stable 20
        snapshot -i -s checkout_form
        screenshot ${{AD_ARTIFACTS}}/${{AD_SESSION}}.png
        appstate
        close"""

    ran = server.cli("task", "run", written(tmp_path, a_ad=flow), "--json", cwd=tmp_path)

    reply = json.loads(ran.stdout)
    assert ran.returncode == 0, reply["error"]
    assert (phone.cart, phone.field_value("notes"), phone.keyboard_shown) == (
        {"Amber Mug": 4},
        "Ring twice",
        False,
    )
    assert [line for step in reply["steps"] for line in step.get("output", ())] == [
        "1",
        "The keyboard is showing.",
        f"Saved {tmp_path}/artifacts/{session.id}.png",
        f"{SHOP}/.CheckoutActivity",
    ]
    assert (tmp_path / "artifacts" / f"{session.id}.png").read_bytes().startswith(b"\x89PNG")
    assert {element["role"] for element in reply["steps"][19]["response"]["elements"]} - {"scrollable"} == {
        "textfield",
        "checkbox",
    }
    assert server.call("session list")["sessions"] == []


def test_a_state_that_is_not_so_fails(session, phone):
    phone.launch(SHOP, ".CheckoutActivity")

    def verdict(**fields):
        return session("wait state", timeout_ms=1, **fields)["verdict"]

    assert (
        verdict(ref="id:gift_wrap", state="checked") == verdict(ref="id:nothing", state="checked") == "failed"
    )
    assert (
        verdict(ref="id:section", text="delivery details")
        == verdict(ref="id:section", text="Delivery")
        == "failed"
    )
    assert verdict(ref="id:notes", text="") == verdict(ref="role:textfield", state="editable") == "passed"


def test_gestures_reach_the_phone(session, phone):
    phone.show(screen(button("From"), button("To", (40, 1400, 1040, 1540))))
    flow = """gesture transform 500 1000 40 -60 2 90
        gesture drag label=from label=to 30 30 30
        gesture pinch 0.5
        is exists label=to"""

    passes(session, flow, ".ad")

    turned, dragged, pinched = phone.inputs
    x, y, end_x, end_y = turned.second_finger
    assert (
        (turned.x + x) / 2,
        (turned.y + y) / 2,
        (turned.end_x + end_x) / 2,
        (turned.end_y + end_y) / 2,
    ) == (500, 1000, 540, 940)
    assert (turned.y, turned.end_x) == (y, end_x)
    assert math.isclose((end_y - turned.end_y) / (x - turned.x), 2, rel_tol=0.02)
    assert math.isclose(
        (pinched.second_finger[2] - pinched.end_x) / (pinched.second_finger[0] - pinched.x), 0.5, rel_tol=0.02
    )
    assert (dragged.y, dragged.end_y, dragged.hold_ms >= 90, phone.finger_is_down) == (470, 1470, True, False)


def test_only_react_natives_overlay_is_dismissed(session, phone):
    close = view((900, 2000, 1000, 2100), clickable=True, resource_id="close")
    warning = view(
        (40, 1980, 1040, 2120), close, clickable=True, content_desc="!, Open debugger to view warnings."
    )
    inspector = screen(label("Log 1 of 1"), button("Dismiss"), button("Minimize", (40, 600, 1040, 740)))
    phone.show(inspector, screen(button("Dismiss"), warning), screen(button("Dismiss")))

    passes(session, "react-native dismiss-overlay\nreact-native dismiss-overlay\nwait dismiss", ".ad")

    assert tapped(phone) == ["Dismiss", "close"]


@pytest.mark.slow
def test_a_failure_is_grouped_by_its_step_compared_with_the_last_pass_and_offered_a_repair(
    server, session, phone
):
    name, script = (
        unique("pay") + ".aea",
        'wait text Basket\ntap text:"Pay now" timeout_ms=0\nexpect text Basket',
    )
    phone.show(screen(label("Basket"), button("Pay now")))
    passes(session, script, source_name=name)
    phone.show(
        screen(label("Basket"), button("Complete the order"), button("Pay later", (40, 900, 1040, 1040)))
    )
    phone.clear_records()

    first = run(session, script, source_name=name)
    again = run(session, "# moved down\n" + script, source_name=name, as_text=True)

    assert (first.status, first.exit_code, first["status"], first["step_count"], phone.inputs) == (
        200,
        1,
        "failed",
        2,
        [],
    )
    failure = first["failure"]
    assert (failure["kind"], failure["index"], failure["response"]["error"]["code"]) == (
        "step",
        2,
        "ERR_NOT_FOUND",
    )
    assert [repair["selector"] for repair in first["repairs"]] == ['text:"Complete the order"']
    assert '+button "Complete the order"' in first["comparison"]["screen_diff"]
    assert first["comparison"]["statement"] == "wait text Basket"
    shown = finished_bundle(server, failure["url"])
    assert (shown["failure"]["count"], shown["failure"]["title"]) == (
        2,
        f'{name}: tap text:"Pay now" timeout_ms=0',
    )
    assert f"failed at step 2, {name}:3" in again.text
    assert 'Repair, not applied: text:"Complete the order"' in again.text


def test_an_ambiguous_ad_selector_gets_repairs_in_its_own_grammar(session, phone):
    phone.show(
        screen(button("Pay", resource_id="card"), button("PAY", (40, 900, 1040, 1040), resource_id="cash"))
    )

    ran = run(session, "press label=pay", ".ad")

    assert (ran.error["context"]["cause"], phone.inputs) == ("ERR_AMBIGUOUS_SELECTOR", [])
    assert [repair["selector"] for repair in ran["repairs"]] == ["""'id="card"'""", """'id="cash"'"""]


@pytest.mark.slow
def test_going_on_after_a_failure_still_skips_the_checks_of_what_failed(session, phone):
    missing = {"type": "text", "text": "Unicorn", "timeout_ms": 1}
    steps = [
        {"action": "back", "verify": [missing, {"type": "idle"}]},
        {"action": "tap", "ref": "id:none", "timeout_ms": 0, "verify": [{"type": "idle"}]},
        {"action": "home"},
    ]
    task = {"name": unique("task"), "steps": steps, "verifiers": [{"type": "text", "text": "Shop"}]}

    stopped = session("task json run", task=task)
    assert (keys_pressed(phone), stopped["step_count"], stopped["verifiers"]) == ([BACK], 1, [])
    went_on = session("task json run", task=task, stop_on_failure=False)

    assert keys_pressed(phone) == [BACK, BACK, HOME]
    assert [(step["passed"], len(step["verifiers"])) for step in went_on["steps"]] == [
        (False, 1),
        (False, 0),
        (True, 0),
    ]
    assert (went_on["passed"], went_on["verifiers"][0]["passed"], went_on["verifiers"][0]["scope"]) == (
        False,
        True,
        "task",
    )
    assert (went_on["failure"]["kind"], went_on["failure"]["index"]) == ("verifier", 1)
    assert went_on["failure"]["verifier"] == went_on["steps"][0]["failed_verifier"]


def test_conditions_are_checked_apart_from_the_body(session, phone):
    # An unknown ref fails at once, where an absent element would be waited for.
    never = "^g9a9"
    phone.show(screen(button("Go")))

    before = run(session, f"# @pre text:Go\n# @pre {never}\nback", stop_on_failure=False)
    assert (before["failure"]["kind"], before["steps"], phone.inputs) == ("pre", [], [])
    assert [check["passed"] for check in before["pre"]] == [True, False]
    after = run(session, f"# @post {never}\nwait text Go")

    assert (after.exit_code, after["failure"]["kind"], after["steps"][0]["passed"]) == (1, "post", True)
    assert "a postcondition" in after.error["message"]


def test_a_crash_at_the_last_step_fails_the_flow(session, phone):
    phone.launch(SHOP, ".AccountActivity")

    ran = run(session, "tap id:crash")

    assert (ran.exit_code, ran["verdict"]) == (1, "failed")
    assert finished_bundle(session.server, ran["failure"]["url"])["failure"]["kind"] == "crash"


def test_an_unreadable_screen_is_undetermined_and_is_not_retried(session, phone):
    phone.show("<hierarchy rotation='0'/>")

    ran = run(session, f"wait gone text:Error timeout_ms=1\nlaunch {SHOP}", retries=2, stop_on_failure=False)

    assert (ran.exit_code, ran["verdict"], ran.code) == (3, "undetermined", "ERR_SCREEN_UNREADABLE")
    assert (ran["step_count"], "earlier_attempts" in ran.json) == (1, False)


def test_a_run_within_a_started_trace_is_in_both(server, session):
    outer = session.do("trace start", label="outer")["trace_id"]
    inner = passes(session, "wait text Shop")["trace_id"]
    session.do("action home")

    assert session.do("trace stop")["trace_id"] == outer
    assert [len(get(server, "trace show", id=each)["steps"]) for each in (outer, inner)] == [2, 1]


@pytest.mark.slow
def test_android_emu_agents_own_cli_runs_a_script_here(server, session, phone, tmp_path):
    path = written(
        tmp_path, a_aea=f'launch {SHOP}\ntap text:"Continue as guest" enabled:true\nexpect exists id:products'
    )

    with Peer(needs.peer(), os.environ, server.info["socket"]) as peer:
        reply = peer.json("task", "run", path, "--session", session.id, "--json")

    assert (reply["passed"], reply["step_count"], phone.signed_in_as) == (True, 2, "Guest")


@pytest.mark.slow
def test_a_pattern_that_is_too_slow_fails_its_step_and_not_the_report(session, phone):
    phone.show(screen(label("a" * 200)))

    ran = run(session, "wait exists text-matches:(a|aa)+(a|aa)+b")

    assert (ran["verdict"], ran.error["context"]["cause"]) == ("failed", "ERR_INVALID_SELECTOR")


def test_a_screenshot_that_cannot_be_saved_is_no_pass(server, session, tmp_path):
    ran = server.cli("task", "run", written(tmp_path, a_ad="screenshot a.ad/b.png"), cwd=tmp_path)

    assert (ran.returncode, ran.stdout.partition(":")[0]) == (3, "ERR_CANNOT_WRITE")


def test_neither_a_scripts_text_nor_a_variable_is_in_the_request_log(server, session):
    remark, value = unique("remark"), unique("value")
    passes(
        session,
        f"# {remark}\ninclude a.aea",
        env=[f"A={value}"],
        includes={"a.aea": f"# {remark}\nwait text Shop"},
    )
    last = session.do(
        "task json run", task={"description": remark, "verifiers": [{"type": "text", "text": "Shop"}]}
    )

    log = server.home / "diagnostics" / "requests.ndjson"
    logged = eventually(lambda: last["diagnostic_id"] in (text := log.read_text()) and text)

    assert (remark in logged, value in logged) == (False, False)


def test_the_compiled_task_shows_no_secret_in_any_field(server, session):
    key = unique('Sloe"')
    script = 'if exists text:Nowhere timeout_ms=1\nexpect request "/a?k=${KEY}"\ntap text:"${KEY}"\nend'

    ran = passes(session, script, secrets=[f"KEY={key}"])
    checked = server.call("task script validate", script=script, secrets=[f"KEY={key}"])

    assert [key[-8:] in json.dumps(task) for task in (ran["compiled_task"], checked["task"])] == [False] * 2


def test_a_subflow_whose_variables_fail_is_not_run_and_the_flow_can_go_on(session, phone):
    script = f"appId: {SHOP}\n---\n- runFlow: {{env: {{A: '${{a.b}}'}}, commands: [back]}}\n- pressKey: Home"

    ran = run(session, script, ".yaml", stop_on_failure=False)

    assert (ran.code, ran["verdict"], keys_pressed(phone)) == ("ERR_TASK_FAILED", "failed", [HOME])
