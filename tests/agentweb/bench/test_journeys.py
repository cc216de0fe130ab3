"""The journeys of the part `realistic`: their floor, their judge and their goals."""

import json
import math

import pytest

from agentweb.bench import journeys
from agentweb.bench.goals import goals_of
from agentweb.bench.journeys import CHECKOUT, ORDER, SHOP, TAPS
from agentweb.bench.parts import realistic
from agentweb.bench.phones import Call, Record, VirtualDevice
from agentweb.bench.plan import Plan
from agentweb.bench.readings import Reading
from agentweb.bench.results import Cell, Sample
from agentweb.bench.rig import Rig
from agentweb.bench.tools import Uiautomator2
from agentweb.bench.trees import Element, Tree
from agentweb.server.virtual_phone import _answer
from devices.virtual import VirtualPhone
from tests.agentweb.bench.test_results import result_of, unpadded

RIGHT = Record([], ["guest", "add", "cart", "checkout", "phone", "place_order"], [(1.0, 2.0)], [ORDER])


def last_page(left=0):
    return Tree([Element("continue_shopping", "Continue", "", False, False, (left, 0, 9, 9))], False)


def test_a_start_and_the_loading_that_follows_are_one_busy_period(monkeypatch):
    monkeypatch.setattr("devices.virtual.apps.shop.store.BACKEND_MS", (700, 700))
    with VirtualPhone() as phone:
        phone.launch(SHOP, ".CatalogActivity")
        phone.take_time(1, start_ms=300)
        phone.launch(SHOP, ".CartActivity")
        phone.android.timeline.advance(math.inf)

        ((began, ends),) = phone.busy_periods

    assert ends - began == pytest.approx(0.3 + 0.7)


def test_the_floor_is_the_apps_time_the_holds_and_the_looks_whatever_a_tool_called():
    record = Record([Call("dumpWindowHierarchy", 0, 1)] * 50, ["cart"] * 9, [(5.0, 5.75)], [])

    tap = journeys.floor_of(TAPS[:1], record, 600)
    checkout = journeys.floor_of(CHECKOUT, record._replace(busy=record.busy * 5), 100)

    assert (tap.wall_ms, tap.steps_ms) == (2650, {"app": 750, "holds": 100, "looks": 1800})
    assert checkout.steps_ms == {"app": 3750, "holds": 500, "looks": 1400}


@pytest.mark.parametrize(
    ("record", "seen", "failure"),
    [
        (RIGHT, {"tree": last_page()}, None),
        (RIGHT, {"tree": last_page(left=4)}, "stale_generation"),
        (RIGHT, {"tree": Tree([], False)}, "stale_generation"),
        (RIGHT, {"news": ['^g2a1 text "Loading"']}, "stale_generation"),
        (RIGHT._replace(busy=[(1.0, 3.5)]), {}, "stale_generation"),
        (RIGHT._replace(taps=["", *RIGHT.taps]), {}, "wrong_effect"),
        (RIGHT._replace(orders=[ORDER, ORDER]), {}, "wrong_effect"),
        (RIGHT._replace(orders=[ORDER | {"postcode": ""}]), {}, "wrong_effect"),
    ],
)
def test_a_wrong_screen_a_lost_tap_and_a_wrong_order_fail(record, seen, failure):
    reading = Reading(Sample(wall_ms=1), **seen)
    journeys.judge(reading, CHECKOUT, record, 3.0, last_page())
    assert reading.sample.failure == failure


def test_a_picture_is_waited_for_unless_it_is_taken_during_a_look():
    look, beside, after = (
        Call("dumpWindowHierarchy", 0, 2),
        Call("takeScreenshot", 1, 3),
        Call("screencap -p", 4, 5),
    )
    assert realistic.waited_for(RIGHT._replace(calls=[look, beside, after])) == (1, 1)


def cell_of(measure, tool, *times_ms):
    samples = [Sample(wall_ms=ms) for ms in times_ms]
    where = {"client": "kept client", "state": "warm", "screen": "shop"}
    return Cell(measure=measure, tool=tool, planned=len(samples), admitted=True, samples=samples, **where)


def test_each_goal_is_judged_by_its_own_samples():
    tap, flow, recorded = (realistic.named(measure, 600) for measure in realistic.JOURNEYS)
    times = {
        (tap, "agentweb"): [100, 138],
        (tap, "floor"): [90, 110],
        (flow, "agentweb"): [116],
        (flow, "floor"): [100],
        (flow, "android-emu-agent"): [200],
        (flow, "uiautomator2"): [117],
        (recorded, "agentweb"): [127],
    }
    result = result_of("realistic", cells=[cell_of(*key, *ms) for key, ms in times.items()])
    assert [goal.is_met for goal in goals_of(result)] == [True, False, True, True]

    result.cell(tap, "agentweb").samples[1].fail("stale_generation", "")
    result.cell(flow, "uiautomator2").samples[0].fail("wrong_effect", "")
    assert [goal.is_met for goal in goals_of(result)] == [False, False, None, True]
    assert "right in 1 of 2" in unpadded([result])


def test_a_result_with_the_first_releases_floor_is_shown_and_not_judged():
    cells = [cell_of("Tap, settle and observe", tool, 412) for tool in ("agentweb", "floor")]
    result = result_of("realistic", cells=cells)

    assert goals_of(result) == []
    assert "| floor | 412 |" in unpadded([result])


def test_agentweb_and_a_peer_make_each_journey(device, daemon, phone, monkeypatch):
    class Shared(VirtualDevice):
        def _ask(self, ask, **given):
            return json.loads(json.dumps(_answer(phone, ask, **given)))

    monkeypatch.setattr(realistic, "_THINKING_S", 0)
    monkeypatch.setattr(realistic, "PICTURE_MS", 0)
    shared, result = Shared(device.adb, realistic.TIMED), result_of("realistic")
    shared.wire = device.wire
    course = realistic.Course(Rig(Plan(), None, result, None), shared, daemon, 0)

    course.race(realistic.TAP, TAPS[1:], [])
    course.race(realistic.FLOW, CHECKOUT, [Uiautomator2(device.wire)])
    course.warm_up()
    assert len(phone.orders) == 1
    looks, _pictures = course.tap_with_and_without_trace()

    assert [cell.samples[0].detail for cell in result.cells] == [""] * 7
    assert looks >= 1
    assert "| Checkout, 0 ms dumps | 0 | 500 | 0 |" in unpadded([result])
