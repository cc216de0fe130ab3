"""One adb server, one virtual phone and one agentweb server are shared by the end-to-end tests."""

import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pytest

from devices.virtual import VirtualPhone
from tests.support.adb import AdbServer
from tests.support.far_files import carrying_files
from tests.support.needs import MITMPROXY
from tests.support.server import Server, eventually, migrated_home
from tests.support.shares import FixedShares
from tests.support.team import Team

pytest_plugins = ["tests.support.browser"]


# A shell's background job ignores Ctrl-C, and so would each program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Or each server would install its own.
os.environ["PATH"] += f"{os.pathsep}{MITMPROXY}"


def pytest_addoption(parser):
    parser.addoption("--team", action="store_true", help="Run the end-to-end tests on Postgres and Redis.")
    parser.addoption("--device", metavar="SERIAL", help="Run the tests that suit any device on this one.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--device"):
        items[:] = [item for item in items if "any_device" in item.fixturenames]
    elif config.getoption("--team"):
        items[:] = [
            item
            for item in items
            if {"start_rig", "fuzzed"} & {*item.fixturenames} and not item.get_closest_marker("alone")
        ]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting imports lives to the end, and each full run of the collector would walk through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_xdist_make_scheduler(config, log):
    return FixedShares(config, log)


@dataclass
class Rig:
    adb: AdbServer
    phone: VirtualPhone
    serial: str
    server: Server
    team: Team | None = None


@pytest.fixture(scope="session")
def postgres():
    from tests.support.services import Postgres

    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def redis():
    from tests.support.services import Redis

    with Redis() as running:
        yield running


@pytest.fixture(scope="session")
def _shared_team(postgres, redis, tmp_path_factory):
    with Team(tmp_path_factory.mktemp("team"), postgres, redis) as team:
        team.new_worker("north")
        team.new_worker("south")
        yield team.start()


@pytest.fixture
def team(_shared_team):
    """`team.web`, and two `team.workers` with a phone each at its launcher. `team.new_web()` adds one."""
    for worker in _shared_team.workers:
        worker.phone.reset()
    yield _shared_team
    for worker in _shared_team.workers:
        worker.phone.faults.clear()
    _shared_team.web.close_sessions()


@pytest.fixture(scope="session")
def start_rig(request, tmp_path_factory):
    """`start_rig(env)` gives a running rig, in the mode that is tested. It lasts until the tests end."""
    services = [request.getfixturevalue(name) for name in ("postgres", "redis") if request.config.option.team]
    with ExitStack() as cleanup:

        def start(env=None):
            if services:
                team = cleanup.enter_context(Team(tmp_path_factory.mktemp("team"), *services, env))
                worker = team.new_worker("local")
                # Or a program that a test runs beside it would start an adb server, and leave that.
                team.start().web.env |= worker.adb.env
                return Rig(worker.adb, worker.phone, worker.serial, carrying_files(team.web), team)
            adb, phone = cleanup.enter_context(AdbServer()), cleanup.enter_context(VirtualPhone())
            serial = adb.connect(phone.listen())
            server = Server(migrated_home(tmp_path_factory.mktemp("home")), adb.env | (env or {}))
            cleanup.callback(server.stop)
            return Rig(adb, phone, serial, server.start())

        yield start


@pytest.fixture(scope="session")
def _shared_rig(start_rig):
    return start_rig()


@pytest.fixture(scope="module")
def _quiet_rig(_shared_rig):
    """Files run in any order, and a mirror goes on for a moment after its last viewer has left."""
    phone = _shared_rig.phone
    with suppress(AssertionError):
        eventually(lambda: not (phone.automation_running or phone.scrcpy_servers), timeout_s=4)
    # After a lease that another file's test lost, a bare `g1a1` would be refused for five minutes.
    _shared_rig.server.rows("UPDATE sessions_app_session SET lost_because = '' WHERE lost_because <> ''")
    return _shared_rig


@pytest.fixture
def rig(_quiet_rig):
    """The phone is at its launcher, and no session is open."""
    rig = _quiet_rig
    rig.phone.reset()
    yield rig
    rig.phone.faults.clear()
    if rig.adb.state(rig.serial) != "device":
        rig.adb.disconnect(rig.serial)
        rig.adb.connect(int(rig.serial.rpartition(":")[2]))
    rig.server.wait_for_device(rig.serial)
    rig.server.close_sessions()


@pytest.fixture
def phone(rig):
    return rig.phone


@pytest.fixture
def second_phone(rig):
    with VirtualPhone() as phone:
        serial = rig.adb.connect(phone.listen())
        rig.server.wait_for_device(serial)
        yield phone, serial
        rig.server.close_sessions()
        rig.adb.disconnect(serial)
        rig.server.wait_for_device(serial, None)


@pytest.fixture
def server(rig):
    return rig.server


@pytest.fixture
def session(rig):
    opened = rig.server.open_session(rig.serial)
    # The session begins to follow the log a moment after it has answered.
    eventually(lambda: any(" -T " in request.name for request in rig.phone.requests))
    rig.phone.clear_records()
    return opened


@pytest.fixture
def own_rig(tmp_path):
    """For a test that starts, stops or kills things. Its server is not running yet."""
    with AdbServer() as adb, VirtualPhone() as phone:
        server = Server(migrated_home(tmp_path / "home"), adb.env)
        rig = Rig(adb, phone, adb.connect(phone.listen()), server)
        try:
            yield rig
        finally:
            rig.server.stop()


@pytest.fixture
def any_device(request, tmp_path):
    """A session on the device of `--device`, through the user's own adb server, or on the virtual phone."""
    if not (serial := request.config.getoption("--device")):
        yield request.getfixturevalue("session")
        return
    server = Server(tmp_path / "home", {}).start()
    try:
        yield server.open_session(serial)
    finally:
        server.stop()


@pytest.fixture
def background():
    """`background(work)` gives a future."""
    with ThreadPoolExecutor(8) as threads:
        yield threads.submit
