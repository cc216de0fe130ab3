"""Each crash is filed when it happens, on the step that caused it, and stops what was planned after it."""

import pytest
from playwright.sync_api import expect

from tests.sessions_app.dashboard.pages import steps
from tests.sessions_app.mirror.support import device_id
from tests.support.scenes import SHOP, tapped
from tests.support.server import eventually
from tests.traces.failures.test_signatures import JDK
from tests.traces.support import finished_bundle, get, stored, unique
from traces.failures import signatures

CRASH = {"command": "action tap", "ref": "id:crash"}


@pytest.fixture(params=[None, 3], ids=["instant", "timed"])
def account(request, phone):
    phone.launch(SHOP, ".AccountActivity")
    if request.param:
        phone.take_time(request.param)


def crash(phone, stack="java.lang.Error: late\n\tat dev.agentweb.shop.Sync.run(Sync.kt:1)"):
    with phone.android.changing():
        phone.android.activities.crash(SHOP, stack)


def crashed_steps(server, session):
    steps = get(server, "trace show", id=session.id)["steps"]
    return [step["command"] for step in steps if step["outcome"] == "crashed"]


def bundle_of(server, session):
    query = "select b.key from traces_bundle b join traces_trace t on t.id = b.trace_id where session_key = ?"
    [row] = eventually(lambda: server.rows(query, session.id))
    return finished_bundle(server, row["key"])


@pytest.mark.parametrize(
    "then",
    [{"command": "expect gone", "ref": "text:Error"}, {"command": "action tap", "ref": "text:Settings"}],
)
def test_a_crash_stops_and_fails_a_batch(account, session, server, phone, then):
    answer = session("batch", commands=[CRASH, then, {"command": "action home"}], as_text=True)

    assert answer.exit_code == 1
    assert answer.text.count(f"{SHOP} crashed") == 1
    assert "[3]" not in answer.text
    assert len(phone.inputs) == 1
    assert crashed_steps(server, session) == ["action tap"]


def test_a_batch_that_was_planned_before_a_crash_sends_nothing(session, server, phone):
    session.do("app launch", package=SHOP)
    crash(phone)
    bundle_of(server, session)

    answer = session("batch", commands=[{"command": "action tap", "ref": "text:Settings"}])

    assert (answer.code, answer["completed"], tapped(phone)) == ("ERR_APP_CRASHED", 0, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("artifact logs", {"follow": True}),
        ("artifact logs", {"follow": True, "cursor": "lapsed:0"}),
        ("task script run", {"script": "wait time 1"}),
    ],
)
def test_a_reply_that_nobody_reads_leaves_the_crash_for_the_next(session, server, phone, command, fields):
    session.do("app launch", package=SHOP)
    crash(phone)
    bundle_of(server, session)

    session(command, **fields)
    answer = session("batch", commands=[{"command": "action tap", "ref": "text:Settings"}])

    assert (answer.code, tapped(phone)) == ("ERR_APP_CRASHED", [])
    assert "crashes" not in session.do("app current").json


def test_a_crash_is_printed_though_the_file_of_its_reply_cannot_be_saved(session, server, phone, tmp_path):
    session.do("app launch", package=SHOP)
    crash(phone)
    bundle_of(server, session)
    (tmp_path / "file").touch()

    ran = server.cli("ui", "screenshot", "-s", session.id, "-o", str(tmp_path / "file" / "shot.png"))

    assert "ERR_CANNOT_WRITE" in ran.stdout
    assert "java.lang.Error: late" in ran.stdout


def test_a_crash_is_on_its_tap_and_never_shows_the_relaunched_app(account, session, server):
    replies = [session.do("action tap", ref="id:crash"), session.do("app launch", package=SHOP, settle=True)]

    shown = bundle_of(server, session)
    assert crashed_steps(server, session) == ["action tap"]
    assert "Continue as guest" not in shown["summary"]
    [told] = [crash for reply in replies for crash in reply.json.get("crashes", ())]
    assert "crashes" in replies[0].json or told["after"]["diagnostic_id"] == replies[0]["diagnostic_id"]


def test_a_late_crash_is_filed_without_a_command_and_told_with_the_next(session, server, phone):
    launched = session.do("app launch", package=SHOP)
    session.do("ui snapshot")
    frames = [f"\tat android.os.Looper.loop{n}(Looper.java:1)" for n in range(29)]
    crash(phone, "\n".join(["java.lang.Error", *frames, "\tat dev.agentweb.shop.Sync.run(Sync.kt:1)"]))

    bundle = bundle_of(server, session)["bundle"]
    told = session.do("app launch", package=SHOP)

    assert len(bundle["crashes"][0]["stack"]) == 30
    assert b"launcher" in stored(server, bundle["tree_file"])
    assert crashed_steps(server, session) == ["app launch"]
    assert told["crashes"][0]["after"]["diagnostic_id"] == launched["diagnostic_id"]
    assert told["crashes"][0]["stack"][1:] == ["… 28 more lines", "at dev.agentweb.shop.Sync.run(Sync.kt:1)"]
    assert bundle["bundle_id"] in told["url"]


def test_a_report_that_ends_after_later_input_is_one_crash_of_the_earlier_step(session, server, phone):
    session.do("app launch", package=SHOP)
    log = phone.android.log
    signal = "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0"
    log.write("F", "libc", f"Fatal {signal} in tid 77 (main), pid 77 (v.agentweb.shop)", 77, "crash")

    session.do("action home")
    tombstone = [f"pid: 77, tid: 77, name: main  >>> {SHOP} <<<", signal, "  #00 pc 01  /data/app/libshop.so"]
    log.write("F", "DEBUG", "\n".join(tombstone), 78, "crash")

    assert bundle_of(server, session)["bundle"]["missing"].keys() == {"screenshot", "tree"}
    assert crashed_steps(server, session) == ["app launch"]


def test_a_crash_that_a_person_causes_is_kept_when_they_stop_the_session(rig, session, server, phone):
    phone.launch(SHOP, ".AccountActivity")
    x, y = phone.elements("crash")[0].bounds.center

    server.call("mirror touch", device_id=device_id(rig), x=x, y=y, width=1080, height=2400)
    bundle_of(server, session)
    session.do("session stop")

    assert crashed_steps(server, session) == ["mirror touch"]


@pytest.mark.slow
def test_open_pages_take_back_the_tick_of_a_step_that_then_crashes(session, server, phone, open_page):
    timeline, viewer = open_page(server), open_page(server)
    timeline.goto(f"/sessions/{session.id}/")
    viewer.goto(get(server, "trace show", id=session.id)["url"])
    session.do("app launch", package=SHOP)
    expect(steps(timeline).last).to_contain_text("app launch")
    expect(viewer.locator("#step-2")).to_be_visible()

    crash(
        phone, "\n".join(["java.lang.IndexOutOfBoundsException", *JDK, f"\tat {SHOP}.Cart.total(Cart.kt:9)"])
    )

    expect(steps(timeline).last.get_by_role("img", name="crashed")).to_be_visible()
    expect(viewer.locator("#step-2")).to_contain_text("crashed")
    viewer.locator("#step-2").click()
    viewer.get_by_text("The whole stack, 6 lines").click()
    expect(viewer.locator(".crash details")).to_contain_text("ArrayList.get")


@pytest.mark.slow
def test_the_list_of_sessions_counts_a_step_that_failed_and_crashed_once(session, server, phone, open_page):
    session.do("app launch", package=SHOP)
    assert session("app launch", package=SHOP, activity=".Absent").code == "ERR_LAUNCH_FAILED"
    crash(phone)
    bundle_of(server, session)

    page = open_page(server)
    page.goto("/sessions/")

    expect(page.locator(f"#{session.id} .badge[data-tone=bad]")).to_have_text(["1 crashed"])


def test_a_crash_after_a_stopped_trace_is_a_step_of_its_own(session, server, phone):
    session.do("trace start")
    session.do("app launch", package=SHOP)
    session.do("trace stop")

    crash(phone)

    bundle_of(server, session)
    assert crashed_steps(server, session) == ["crash"]


def test_a_flow_fails_at_the_step_that_crashed_the_app(account, session, phone, tmp_path):
    flow = tmp_path / "crash.aea"
    flow.write_text("tap id:crash\ntap text:Settings\n")

    ran = session.server.cli("task", "run", str(flow), "--session", session.id)

    assert ran.returncode == 1
    assert "crash.aea:1" in ran.stdout + ran.stderr
    assert len(phone.inputs) == 1


def test_a_failure_of_the_last_release_keeps_its_comments_and_only_its_own_crash(session, server, phone):
    thrown = f"java.lang.{unique('Bounds').replace('-', '')}Exception: Index 3"

    def failure_of(where):
        session.do("app launch", package=SHOP)
        crash(phone, "\n".join([thrown, *JDK, f"\tat {SHOP}.{where}(A.kt:1)"]))
        reply = eventually(lambda: "crashes" in (answer := session("app current")).json and answer)
        return get(server, "failure show", id=reply["url"])["failure"]

    first = failure_of("Cart.total")["failure_id"]
    server.call("failure set", id=first, status="app-bug")
    cut = {"kind": "java", "package": SHOP, "summary": thrown, "stack": [line.strip() for line in JDK]}
    server.rows(
        "update traces_failure set signature = ? where key = ? returning id",
        signatures.by_top_frames(cut),
        first,
    )

    again, other = failure_of("Cart.total"), failure_of("Orders.last")

    assert (again["failure_id"], again["failure_status"]) == (first, "app-bug")
    assert (other["failure_id"] != first, other["failure_status"]) == (True, "new")


@pytest.mark.slow
def test_a_crash_while_the_server_is_down_is_filed_after_its_start_and_only_once(own_rig):
    server, phone = own_rig.server.start(), own_rig.phone
    server.wait_for_device(own_rig.serial)
    session = server.open_session(own_rig.serial)
    session.do("app launch", package=SHOP)
    crash(phone, "java.lang.Error: watched\n\tat dev.agentweb.shop.Sync.run(Sync.kt:1)")
    watched = bundle_of(server, session)
    server.stop()
    phone.launch(SHOP, ".AccountActivity")
    crash(phone, "java.lang.Error: unwatched\n\tat dev.agentweb.shop.Push.run(Push.kt:1)")
    server.start().wait_for_device(own_rig.serial)

    [told] = eventually(lambda: session.do("ui snapshot").json.get("crashes"))

    assert told["summary"] == "java.lang.Error: unwatched"
    [row] = eventually(
        lambda: server.rows("select key from traces_bundle where key <> ?", watched["bundle"]["bundle_id"])
    )
    assert "could not watch" in finished_bundle(server, row["key"])["bundle"]["missing"]["screenshot"]
