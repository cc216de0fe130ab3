"""What the benchmarks share: a server with one virtual phone, a browser, and ways to measure."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

from devices.virtual import VirtualPhone
from tests.conftest import Rig
from tests.support.adb import AdbServer
from tests.support.browser import QUIET_ARGUMENTS
from tests.support.needs import chromium
from tests.support.server import Server


@contextmanager
def running_rig(prepare: Callable[[Server], object] = lambda server: None) -> Iterator[Rig]:
    """`prepare` gets the server before it starts. The folder above the server's home is free to use."""
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, AdbServer() as adb, VirtualPhone() as phone:
        serial, server = adb.connect(phone.listen()), Server(Path(folder, "home"), adb.env)
        prepare(server)
        server.start()
        try:
            server.wait_for_device(serial)
            yield Rig(adb, phone, serial, server)
        finally:
            server.stop()


@contextmanager
def running_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=QUIET_ARGUMENTS)


def print_machine() -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} before the run. The device is virtual.")


def wall_ms(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def p95(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=20)[-1]


def resident_mib(server: Server) -> float:
    return psutil.Process(server.info["pid"]).memory_info().rss / 2**20
