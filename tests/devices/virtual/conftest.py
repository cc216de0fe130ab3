from collections.abc import Iterator

import pytest

from devices.virtual import VirtualPhone
from tests.devices.virtual.driver import Driver
from tests.support.adb import AdbServer


@pytest.fixture(scope="session")
def private_adb() -> Iterator[AdbServer]:
    with AdbServer() as server:
        yield server


@pytest.fixture(scope="session")
def shared_driver(private_adb: AdbServer) -> Iterator[Driver]:
    with VirtualPhone() as phone:
        driver = Driver.attach(private_adb, phone)
        yield driver
        driver.detach()


@pytest.fixture
def driver(shared_driver: Driver) -> Driver:
    shared_driver.phone.reset()
    return shared_driver


@pytest.fixture
def own_driver(private_adb: AdbServer) -> Iterator[Driver]:
    """For a test that breaks the connection or the automation server."""
    with VirtualPhone() as phone:
        driver = Driver.attach(private_adb, phone)
        yield driver
        driver.detach()


@pytest.fixture
def clock(monkeypatch):
    """Holds the phone's time still. `clock.now += seconds` lets it pass."""

    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr("devices.virtual.system.timeline.time", held := Clock())
    return held
