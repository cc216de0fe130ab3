"""Commands on a phone that takes time."""

import re

import pytest

from devices.screen.motion import NO_EFFECT_S
from devices.virtual import VirtualPhone
from devices.virtual.system import transitions
from tests.devices.virtual.hooks import on_call
from tests.support.scenes import SHOP, button, calls, label, screen, view
from tests.support.server import ROOT, eventually
from tests.support.timings import ERRANDS, RIGHT, run_trials

SOON = {"timeout_ms": 100}


@pytest.fixture
def starting(session, phone, monkeypatch):
    """The account page is starting over the list of products, and will not draw."""
    monkeypatch.setattr(transitions, "START_MS", (600_000, 600_000))
    phone.launch(SHOP, ".CatalogActivity")
    phone.take_time(1)
    session.do("action tap", ref="id:account")
    phone.clear_records()
    return session


def test_a_start_is_watched_by_its_windows_and_costs_at_most_one_dump(session, phone):
    phone.launch(SHOP, ".CatalogActivity")
    phone.take_time(1, start_ms=1000)

    settled = session.do("action tap", ref="id:account", settle=True, settle_timeout_ms=30_000)

    [touch] = calls(phone, "click")
    assert sum(0 < dump.started - touch.started < 1 for dump in calls(phone, "dumpWindowHierarchy")) <= 1
    assert "Sign out" in str(settled["diff"])


def activities(session):
    return re.findall(rf"{SHOP}/\.(\w+)Activity", session.text("app task-stack"))


def test_during_a_start_nothing_is_touched_and_nothing_is_proved(starting, phone):
    for command, fields in [
        ("action tap", {"ref": "text:Amber Mug"}),
        ("action tap", {"ref": "coords:500,900"}),
        ("action swipe", {"direction": "up"}),
    ]:
        assert starting(command, **fields, **SOON).error["context"]["reason"] == "starting"
    for command, fields in [
        ("expect exists", {"ref": "text:Amber Mug"}),
        ("expect gone", {"ref": "text:Sign out"}),
        ("expect activity", {"activity": "Catalog"}),
        ("expect activity", {"activity": "Account"}),
    ]:
        answer = starting(command, **fields, **SOON)
        assert (answer["verdict"], "starting" in answer["detail"]) == ("undetermined", True)
    assert starting("wait idle", **SOON)["verdict"] != "passed"
    assert phone.inputs == []


def test_no_text_goes_to_the_field_of_the_page_that_is_being_left(session, phone, monkeypatch):
    monkeypatch.setattr(transitions, "START_MS", (600_000, 600_000))
    phone.launch(SHOP)
    session.do("action tap", ref="id:email")
    phone.take_time(1)
    session.do("action tap", ref="id:guest")

    assert session("action type", text="lost", **SOON).error["context"]["reason"] == "starting"
    assert phone.field_value("email") == ""


def test_a_list_that_is_fetching_more_rows_has_not_ended(session, phone, background, monkeypatch):
    def feed(*more):
        return screen(view((0, 200, 1080, 2200), label("First"), *more, scrollable=True))

    phone.show(feed())
    fetching = feed(view((480, 1900, 600, 2020), kind="android.widget.ProgressBar"))
    on_call(monkeypatch, phone, "swipePoints", lambda: phone.show(fetching))
    search = background(lambda: session("action scroll-to", ref="text:Later", towards="down"))
    eventually(lambda: phone.inputs)
    # For longer than a list is given to come to rest.
    eventually(lambda: search.done() or calls(phone, "dumpWindow")[-1].started > phone.inputs[0].at + 2)
    phone.show(feed(label("Later", (40, 900, 1040, 1000))))

    assert search.result()["swipes"] == 1


def test_a_start_that_outlasts_settling_is_named(session, phone, monkeypatch):
    monkeypatch.setattr(transitions, "COLD_START_MS", (600_000, 600_000))
    phone.take_time(1)

    text = session.text("action tap", ref="text:Shop", settle=True, settle_timeout_ms=700)

    assert "unsettled: an activity is starting" in text


def test_the_tree_of_a_page_that_was_never_seen_is_not_taken_for_the_next(session, phone, monkeypatch):
    monkeypatch.setattr(transitions, "TREE_LAG_MS", (450, 450))
    phone.launch(SHOP, ".AccountActivity")
    phone.take_time(1)

    session.do("app deeplink", uri="shop://cart")

    assert "Sign out" not in session.text("ui snapshot")


def test_seeded_timings_give_no_early_settle_wrong_tap_or_false_verdict(rig):
    # Each errand once, and before the judges in turn. `scripts/bench timing` runs thousands.
    seeds = [number + len(ERRANDS) * number for number in range(len(ERRANDS))]
    # With these, the first look after the tap comes before the drawer is in the tree.
    seeds += [86, 1386]

    counts, misses = run_trials(rig.adb, rig.server, seeds, phones=5)

    assert (counts[RIGHT], misses) == (len(seeds), [])


def waited_for_a_reaction(phone, to="click"):
    return calls(phone, "dumpsys window")[-1].started - calls(phone, to)[-1].started >= NO_EFFECT_S


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("expect gone", {"ref": "text:Declined"}),
        ("expect exists", {"ref": "text:Pay"}),
        ("expect text", {"text": "Pay"}),
        ("expect state", {"ref": "text:Pay", "state": "enabled"}),
        ("expect count", {"ref": "text:Pay", "count": 1}),
        ("expect count", {"ref": "text:Pay", "at_least": 1}),
        ("expect current-app", {"package": "com.example.app"}),
        ("expect idle", {"quiet_ms": 1}),
        ("ui find", {"ref": "text:Pay"}),
        ("ui get", {"ref": "text:Pay"}),
        ("ui audit", {}),
        ("ui snapshot", {"diff": True}),
        ("action keyboard status", {}),
        ("action keyboard dismiss", {}),
    ],
)
def test_the_screen_before_an_input_answers_nothing_while_the_app_may_yet_react(
    session, phone, command, fields
):
    phone.show(screen(button("Pay")))
    session.do("ui snapshot")
    session.do("action tap", ref="text:Pay")

    session.do(command, **fields)
    assert waited_for_a_reaction(phone)


def test_an_audit_passes_no_screen_that_is_still_loading(session, phone):
    phone.show(screen(button("Pay")))
    session.do("action tap", ref="text:Pay")
    phone.show(screen(label("Paying"), view((480, 900, 600, 1020), kind="android.widget.ProgressBar")))

    answer = session("expect accessible", **SOON)

    assert (answer["verdict"], "loading" in answer.error["message"]) == ("undetermined", True)


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("expect gone", {"ref": "text:Declined", "timeout_ms": 1}),
        ("expect text", {"text": "Total"}),
        ("expect state", {"ref": "text:Total", "state": "enabled"}),
        ("ui get", {"ref": "text:Total"}),
    ],
)
def test_a_change_elsewhere_is_not_the_reaction_that_was_asked_about(session, phone, command, fields):
    phone.show(screen(label("Total"), button("Pay")))
    session.do("action tap", ref="text:Pay")
    phone.show(screen(label("Total"), button("Paying")))

    session.do(command, **fields)
    assert waited_for_a_reaction(phone)


def test_a_change_that_nobody_saw_before_the_input_is_not_its_reaction(session, phone):
    phone.show(screen(label("Loading")))
    session.do("ui snapshot")
    phone.show(screen(label("Total")))
    session.do("wait time", duration_ms=500)
    session.do("action key", key="enter")

    session.do("expect text", text="Total")
    assert waited_for_a_reaction(phone, "pressKeyCode")


def test_the_answer_to_one_tap_is_not_taken_for_that_to_the_next(session, phone):
    phone.show(screen(label("0", resource_id="count"), button("Add")))
    session.do("action tap", ref="text:Add")
    session.do("action tap", ref="text:Add")
    phone.show(screen(label("1", resource_id="count"), button("Add")))

    session.do("ui get", ref="id:count")
    first, second = calls(phone, "click")
    assert waited_for_a_reaction(phone) or second.started - first.started >= NO_EFFECT_S


def test_a_screen_at_rest_costs_one_look_before_the_input_and_two_after(session, phone):
    phone.launch(SHOP)

    session.do("action tap", ref="id:guest", settle=True)
    assert len(calls(phone, "dumpWindow")) == 3

    session.do("expect gone", ref="id:guest")
    session.do("ui snapshot")
    session.do("action tap", ref="id:cart")
    assert len(calls(phone, "dumpWindow")) == 6


def test_scroll_to_leaves_no_fling_to_skip_a_row(session, phone):
    phone.launch(SHOP, ".CatalogActivity")
    phone.take_time(1)

    # This swipe takes the row to near the top, and a fling would take it further.
    assert session.do("action scroll-to", ref="text:Plum Camera", distance=0.95)["swipes"] == 1


def test_launch_resumes_an_app_as_its_icon_does(session, phone):
    session.do("action tap", ref="text:Shop")
    phone.launch(SHOP, ".CartActivity")

    for fields in ({}, {"activity": "MainActivity"}, {"activity": f"{SHOP}.MainActivity"}):
        session.do("action home")
        launched = session.do("app launch", package=SHOP, **fields)
        assert activities(session) == ["Cart", "Main"]
        assert (launched["did"], launched["activity"]) == (f"resumed {SHOP}/.CartActivity", ".CartActivity")


@pytest.mark.parametrize(
    ("command", "fields"),
    [("app launch", {"package": SHOP, "activity": "CartActivity"}), ("app deeplink", {"uri": "shop://cart"})],
)
def test_a_page_that_began_its_task_is_opened_again(session, phone, command, fields):
    session.do(command, **fields)
    phone.launch(SHOP, ".AccountActivity")

    session.do(command, **fields)

    assert activities(session) == ["Cart"]


@pytest.mark.slow
@pytest.mark.alone
def test_all_examples_pass_on_the_timed_phone(rig, background):
    def on_a_new_phone(*words, scene=None, env=None):
        with VirtualPhone() as phone:
            serial = rig.adb.connect(phone.listen())
            try:
                rig.server.wait_for_device(serial)
                if scene:
                    phone.launch(SHOP, scene)
                phone.take_time(1)
                ran = rig.server.cli(*words, "--device", serial, env=env, cwd=ROOT / "examples")
            finally:
                rig.adb.disconnect(serial)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    runs = [
        background(on_a_new_phone, "task", "test", name)
        for name in ("shop/browse.ad", "shop/checkout.aea", "shop/empty-cart.json", "maestro/order.yaml")
    ]
    signing_in = {"scene": ".MainActivity", "env": {"AD_VAR_PASSWORD": "four"}}
    runs.append(background(on_a_new_phone, "task", "test", "signing-in", **signing_in))
    for span in ("OpenCart", "OpenProduct"):
        words = ("measure", "span", span, "--flows", "spans", "--runs", "1", "--package", SHOP)
        runs.append(background(on_a_new_phone, *words))
    for run in runs:
        run.result()
    # tests/sessions_app/network/test_example.py runs that folder's.
    examples = [path for path in (ROOT / "examples").glob("*/*") if path.parent.name != "network"]
    assert len([path for path in examples if path.is_file()]) == len(runs)
