"""Each check that admits a cell, made to fire."""

from dataclasses import replace

import psutil
import pytest

from agentweb.bench import admission
from agentweb.bench.screens import DEEP, FIXTURE_APP, FIXTURES
from agentweb.bench.tools import ServerTool
from agentweb.bench.wire import result_of
from agentweb.core.errors import CommandError
from devices.screen import read_screen

QUIET = FIXTURES["quiet"]


def stop_of(check, *args, **options):
    with pytest.raises(CommandError) as stop:
        check(*args, **options)
    assert stop.value.code.exit_code == 3
    return f"{stop.value.code.name}: {stop.value.message}"


def test_each_fixture_screen_is_admitted_read_and_tapped(open_screen, daemon, cell, phone):
    for screen in [*FIXTURES.values(), DEEP]:
        referee, tool = open_screen(screen), ServerTool(daemon)
        assert phone.keyboard_shown == (screen.name == "system-surface")
        referee.tap_on(cell, referee.snapshot(cell, tool.snapshot), tool.tap)
        referee.admit(cell)
        assert phone.elements("counter")[0].text == "Taps: 1"

    assert [sample.failure for sample in cell.samples] == [None] * 14
    assert [sample.first_tree for sample in cell.samples] == ["readable", None] * 7
    assert all(sample.server_ms is not None and sample.response_bytes for sample in cell.samples)


def test_the_deep_button_has_72_ancestors(open_screen, device):
    open_screen(DEEP)
    node = next(n for n in read_screen(result_of(device.wire.dump())).nodes if n.text == "Taps: 0")
    ancestors = 0
    while node := node.parent:
        ancestors += 1
    assert ancestors == 72


def test_a_device_that_has_gone_is_not_admitted(open_screen, rig, cell):
    referee = open_screen()
    rig.phone.faults.offline = True
    rig.adb.wait_for(rig.serial, "offline")

    assert stop_of(referee.admit, cell).startswith(f"BENCH_DEVICE_STATE: {rig.serial} should be on")
    assert not cell.admitted


def test_a_device_that_is_still_booting_is_not_admitted(device, phone):
    phone.faults.answer("getprop sys.boot_completed", "\n")
    assert "has not finished booting" in stop_of(admission.device_is_on, device)


def test_a_device_that_stays_on_or_automated_is_not_cold(device, session):
    assert "should be off, and is still on" in stop_of(admission.device_is_off, device)
    assert "refused to reboot" in stop_of(device.switch_off)
    assert "An automation server" in stop_of(admission.device_is_not_automated, device)


def test_another_server_is_not_admitted(open_screen, daemon, cell, monkeypatch):
    referee, answering = open_screen(), daemon.process
    assert stop_of(admission.server_is_stopped, daemon).startswith("BENCH_SERVER_IDENTITY")

    daemon.process = psutil.Process()
    assert f"and process {answering.pid} answers" in stop_of(referee.admit, cell)

    daemon.process = answering
    monkeypatch.setattr(admission, "__version__", "0.0.0")
    assert stop_of(referee.admit, cell).startswith("BENCH_SERVER_IDENTITY: The server is version")
    assert not cell.admitted


def test_a_start_that_finds_a_server_running_is_no_start(daemon):
    assert "BENCH_SERVER_IDENTITY" in (stop := stop_of(admission.setup_succeeded, daemon.start()))
    assert "already running" in stop


def test_a_warm_cell_needs_the_same_app_process_and_a_relaunch_a_new_one(open_screen, device, cell):
    referee = open_screen()
    assert "BENCH_APP_GENERATION" in stop_of(referee.admit, cell, new_process=True)

    device.open(QUIET)
    assert f"should still run as {referee.process}" in stop_of(referee.admit, cell)
    assert not cell.admitted


def test_an_app_that_survives_its_stop_is_not_cold(open_screen, device, phone):
    open_screen()
    phone.faults.survive_force_stop = True
    device.stop_app(FIXTURE_APP)
    assert stop_of(admission.app_is_stopped, device, FIXTURE_APP).startswith("BENCH_APP_GENERATION")


@pytest.mark.parametrize(
    ("screen", "says"),
    [
        (replace(QUIET, anchor="chapters"), "has no element 'chapters'"),
        (replace(QUIET, target="pay"), "has 0 elements 'pay' to tap"),
        (replace(FIXTURES["stress"], target="cell"), "has 250 elements 'cell' to tap"),
    ],
)
def test_the_wrong_screen_is_not_admitted(open_screen, phone, screen, says):
    stop = stop_of(open_screen, screen)
    assert stop.startswith("BENCH_ANCHOR")
    assert says in stop
    assert not phone.inputs


def test_a_target_that_no_tap_changes_stops_the_run(open_screen):
    assert "a tap does not change" in stop_of(
        open_screen(replace(QUIET, target="toolbar_title")).change_screen
    )
