"""Each typed failure, made to happen, and kept apart from the others."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from agentweb.bench.conditioner import Network
from agentweb.bench.parts.remote import FarCaller
from agentweb.bench.screens import DEEP, FIXTURES
from agentweb.bench.tools import ServerTool, Uiautomator2


@pytest.fixture
def tool(daemon):
    return ServerTool(daemon)


def outcomes(cell):
    return [(sample.failure, sample.first_tree) for sample in cell.samples]


def test_an_empty_tree_fails_its_sample_and_the_tap_that_needed_it(open_screen, tool, device, cell, phone):
    referee = open_screen()

    def while_empty(snapshot):
        phone.faults.spoil_dumps("system_bars", 1000)
        reading = snapshot()
        phone.faults.clear()
        return reading

    for each in (Uiautomator2(device.wire), tool):
        seen = referee.snapshot(cell, lambda each=each: while_empty(each.snapshot))
    referee.tap_on(cell, seen, tool.tap)

    assert outcomes(cell) == [("empty_tree", "empty"), ("empty_tree", "empty"), ("refused", None)]


def test_a_shallow_tree_is_partial(open_screen, device, cell):
    open_screen(DEEP).snapshot(cell, Uiautomator2(device.wire).snapshot)
    assert outcomes(cell) == [("partial_tree", "partial")]


def test_an_answer_that_does_not_come_is_a_timeout(open_screen, daemon, cell, phone):
    referee = open_screen()

    def impatiently(command):
        hasty = daemon.another_caller()
        hasty.session, hasty.timeout_s = daemon.session, 0.05
        phone.faults.slow("dumpsys", before=1)
        return command(hasty)

    referee.snapshot(cell, lambda: impatiently(lambda hasty: hasty.post("/ui/snapshot")))
    referee.snapshot(cell, lambda: impatiently(lambda hasty: hasty.cli("ui", "snapshot", hasty.session)))

    assert outcomes(cell) == [("timeout", "unread")] * 2


def test_an_automation_server_that_dies_is_a_worker_failure_and_the_run_goes_on(
    open_screen, tool, cell, phone
):
    referee = open_screen()
    seen = referee.snapshot(cell, tool.snapshot)
    phone.faults.die_after_next_input = True
    referee.tap_on(cell, seen, tool.tap)
    referee.snapshot(cell, tool.snapshot)
    referee.admit(cell)

    assert outcomes(cell) == [(None, "readable"), ("worker_failure", None), (None, "readable")]
    assert len(cell.values()) == 2


def test_an_old_tree_an_old_report_and_an_old_ref_are_stale(open_screen, tool, cell):
    referee = open_screen()
    old = tool.snapshot()
    referee.change_screen()
    seen = referee.snapshot(cell, lambda: old)

    def reporting_the_tap_before():
        report = tool.tap_and_observe(tool.snapshot().tree.find("counter"))
        report.news = [line.replace("Taps: 2", "Taps: 1") for line in report.news]
        return report

    referee.tap(cell, reporting_the_tap_before, observes=True)
    row = (open_screen(FIXTURES["list"]), tool.snapshot())[1].tree.find("row")
    referee = open_screen()
    referee.tap(cell, lambda: referee.daemons[0].post("/actions/tap", ref=row.ref, timeout_ms=0))

    assert seen.text == "Taps: 0"
    assert [sample.failure for sample in cell.samples] == ["stale_generation"] * 3


def test_a_broken_connection_is_packet_loss(open_screen, daemon, cell, phone):
    referee = open_screen()
    with ExitStack() as cleanup:
        for loss in (0, 1):
            caller = FarCaller(daemon, Network(loss=loss), cleanup)
            caller.connect()
            referee.snapshot(cell, caller.snapshot)
            referee.snapshot(cell, caller.snapshot_by_cli)

    assert outcomes(cell) == [(None, "readable")] * 2 + [("packet_loss", "unread")] * 2
    kept, fresh = (sample.traffic for sample in cell.samples[:2])
    assert (kept.round_trips, fresh.round_trips) == (1, 2)
    assert kept.response_bytes > cell.samples[0].response_bytes > kept.request_bytes > 0


def test_a_tap_is_judged_by_what_the_app_did(open_screen, daemon, cell):
    def tap(**fields):
        return lambda: daemon.post("/actions/tap", **fields)

    referee = open_screen()
    referee.tap(cell, tap(ref="id:toolbar_title"))
    referee.tap(cell, tap(ref="id:counter", count=2))
    referee.tap(cell, tap(ref="id:missing", timeout_ms=0))
    referee.tap(cell, tap(ref="id:counter"))
    switch = replace(FIXTURES["quiet"], package="com.android.settings", activity=None)
    open_screen(replace(switch, anchor="Settings", target="wifi_switch")).tap(cell, tap(ref="id:wifi_switch"))

    assert [sample.failure for sample in cell.samples] == ["no_effect", "wrong_effect", "refused", None, None]
