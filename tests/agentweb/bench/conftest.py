"""The harness's parts, pointed at the shared server and phone, whose faults a test can switch on."""

import signal
import subprocess
import sys

import psutil
import pytest

from agentweb.bench import admission, referee
from agentweb.bench.daemons import OURS, Daemon
from agentweb.bench.phones import AttachedDevice
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell
from agentweb.bench.screens import FIXTURES
from agentweb.cli.main import main
from devices.virtual.apps import bench as bench_app
from tests.support.server import AGENTWEB


@pytest.fixture
def device(rig, monkeypatch):
    # The virtual phone changes at once, so nothing is gained by waiting for a check to come true.
    monkeypatch.setattr(admission, "PATIENCE_S", 0)
    monkeypatch.setattr(referee, "PATIENCE_S", 0)
    with rig.phone.android.changing():
        rig.phone.android.add_package(bench_app.package())
    with AttachedDevice(("127.0.0.1", rig.adb.port), rig.serial) as attached:
        yield attached


@pytest.fixture
def daemon(server, session):
    shared = Daemon(OURS, [AGENTWEB], server.env, server.home)
    shared.process, shared.session = psutil.Process(server.info["pid"]), session.id
    return shared


@pytest.fixture
def open_screen(device, daemon):
    def opened(screen=FIXTURES["quiet"]):
        judge = Referee(device, screen, daemon)
        judge.open()
        return judge

    return opened


@pytest.fixture
def cell():
    return Cell(measure="Snapshot", tool=OURS, client="kept client", state="warm", screen="quiet", planned=1)


@pytest.fixture
def bench(tmp_path, monkeypatch, capfd):
    """Runs `agentweb bench` in a folder of the test's own, and in this process, which has it loaded."""

    def run(*words, env=None):
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["agentweb", "bench", *map(str, words)])
        return subprocess.CompletedProcess(words, main(), *capfd.readouterr())

    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)
