"""From no server to the first snapshot, by the same three commands in both tools."""

from functools import partial

from agentweb.bench import admission
from agentweb.bench.daemons import Daemon
from agentweb.bench.readings import Reading, in_sequence
from agentweb.bench.referee import Referee
from agentweb.bench.rig import COLD_SAMPLES, Rig

COLD_START = "Cold start to first snapshot"


def run(rig: Rig) -> None:
    device, screen, rounds = rig.device(), rig.plan.usual_screen, rig.samples(COLD_SAMPLES)
    daemons = [daemon for daemon in (rig.ours(device), rig.peer(device)) if daemon]
    # The first start of each makes its database, which is cold-cold's subject.
    for daemon in daemons:
        rig.start(daemon, device)
        if daemon is not daemons[0]:
            rig.note_version(daemon)
        daemon.stop()
    turns = [
        (daemon, rig.cell(COLD_START, screen, rounds, "fresh CLI", "cold", daemon.name)) for daemon in daemons
    ]
    for _ in range(rounds):
        for daemon, cell in turns:
            for each in daemons:
                admission.server_is_stopped(each)
            admission.device_is_not_automated(device)
            referee = Referee(device, screen, daemon)
            device.open(screen)
            referee.process = admission.app_is_new(device, screen.package, "")
            reading = referee.take(cell, partial(_three_commands, daemon, device.serial))
            referee.admit()
            referee.judge_tree(reading)
            daemon.stop()
        turns.reverse()
    for _, cell in turns:
        cell.admitted = True


def _three_commands(daemon: Daemon, serial: str) -> Reading:
    return in_sequence(
        daemon.start(),
        lambda: daemon.open_session(serial),
        lambda: daemon.cli("ui", "snapshot", daemon.session),
    )
