"""How long a fresh CLI takes in each state of the device, the server and the app."""

import time
from functools import partial

from agentweb.bench import admission
from agentweb.bench.daemons import Daemon
from agentweb.bench.phones import Device
from agentweb.bench.readings import Reading, in_sequence, ms_since
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell, State
from agentweb.bench.rig import COLD_SAMPLES, WARM_SAMPLES, Rig
from agentweb.bench.screens import Screen
from agentweb.bench.trees import Element
from devices.screen import quote

_COLD_MEASURES: dict[State, str] = {
    "cold-cold": "Start, launch and snapshot",
    "cold": "Start, launch and snapshot",
    "first-interaction": "First tap",
}


def run(rig: Rig) -> None:
    plan, device = rig.plan, rig.device()
    daemon = rig.start(rig.ours(device), device)
    for screen in plan.screens:
        referee = Referee(device, screen, daemon)
        if "warm" in plan.states:
            _warm(referee, daemon, rig.cell("Snapshot", screen, rig.samples(WARM_SAMPLES), "fresh CLI"))
        if "relaunch" in plan.states:
            cell = rig.cell("Launch and snapshot", screen, rig.samples(WARM_SAMPLES), "fresh CLI", "relaunch")
            _relaunch(referee, daemon, cell)
        if not screen.target:
            rig.result.notes.append(
                f"{screen.name} has no --tap: it never changes, and has no first interaction."
            )
    if plan.serial is not None and not plan.reboot and "cold-cold" in plan.states:
        rig.result.notes.append("cold-cold did not run: it reboots the device, which needs --reboot.")
    if len(plan.screens) > 1 and not plan.all_cold and _COLD_MEASURES.keys() & plan.states:
        rig.result.notes.append("The cold states ran on one screen. `--all-cold` runs them on each.")
    for screen in plan.screens if plan.all_cold else [plan.usual_screen]:
        for state, measure in _COLD_MEASURES.items():
            if state in plan.states and _can_run(rig, state, screen):
                cell = rig.cell(measure, screen, rig.samples(COLD_SAMPLES), "fresh CLI", state)
                for _ in range(cell.planned):
                    _cold_sample(rig, Referee(device, screen, daemon), daemon, cell)
                cell.admitted = True


def _can_run(rig: Rig, state: State, screen: Screen) -> bool:
    if state == "cold-cold":
        return rig.plan.serial is None or rig.plan.reboot
    return state == "cold" or screen.target is not None


def _warm(referee: Referee, daemon: Daemon, cell: Cell) -> None:
    referee.open()
    admission.setup_succeeded(_snapshot(daemon))
    for _ in range(cell.planned):
        referee.change_screen()
        referee.snapshot(cell, partial(_snapshot, daemon))
    referee.admit(cell)


def _relaunch(referee: Referee, daemon: Daemon, cell: Cell) -> None:
    device, screen = referee.device, referee.screen
    referee.open()
    for _ in range(cell.planned):
        # The last tree that the server saw is then one of the old process alone.
        referee.change_screen()
        daemon.reconnect()
        daemon.post("/ui/snapshot")
        _stop_app(device, screen)
        reading = referee.take(cell, lambda: in_sequence(_launch(daemon, screen), partial(_snapshot, daemon)))
        referee.admit(new_process=True)
        referee.judge_tree(reading)
    cell.admitted = True


def _cold_sample(rig: Rig, referee: Referee, daemon: Daemon, cell: Cell) -> None:
    device, screen = referee.device, referee.screen
    daemon.stop()
    admission.server_is_stopped(daemon)
    boot_ms = _start_afresh(rig, device, daemon) if cell.state == "cold-cold" else None
    admission.device_is_on(device)
    admission.device_is_not_automated(device)
    _stop_app(device, screen)

    def open_app() -> Reading:
        return in_sequence(
            daemon.start(), lambda: daemon.open_session(device.serial), lambda: _launch(daemon, screen)
        )

    if cell.state == "first-interaction":
        admission.setup_succeeded(open_app())
        referee.admit(new_process=True)
        assert referee.target
        referee.tap(
            cell, partial(daemon.cli, "action", "tap", daemon.session, _selector(referee.target), "--json")
        )
        referee.admit()
    else:
        reading = referee.take(cell, lambda: in_sequence(open_app(), partial(_snapshot, daemon)))
        reading.sample.boot_ms = boot_ms
        referee.admit(new_process=True)
        referee.judge_tree(reading)


def _start_afresh(rig: Rig, device: Device, daemon: Daemon) -> float:
    """Returns how long the device took to boot."""
    device.switch_off()
    admission.device_is_off(device)
    rig.folder.clear(daemon.home)
    began = time.perf_counter()
    device.switch_on()
    return ms_since(began)


def _stop_app(device: Device, screen: Screen) -> None:
    device.stop_app(screen.package)
    admission.app_is_stopped(device, screen.package)


def _launch(daemon: Daemon, screen: Screen) -> Reading:
    activity = ["--activity", screen.activity] if screen.activity else []
    return daemon.cli("app", "launch", daemon.session, screen.package, *activity, "--json")


def _snapshot(daemon: Daemon) -> Reading:
    return daemon.cli("ui", "snapshot", daemon.session)


def _selector(element: Element) -> str:
    known = {"id": element.resource_id, "text": element.text, "desc": element.description}
    return " ".join(f"{key}:{quote(value, None)}" for key, value in known.items() if value)
