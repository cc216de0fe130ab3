"""Installs and pulls a 200 MB APK through the API, and shows what it costs the server's other callers.

It reads the server's memory from /proc, so it needs Linux.
"""

import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.shared import print_machine, running_rig
from tests.sessions_app.device_setup.building import NOTES, apk
from tests.support.server import Server

SIZE = 200_000_000


def peak_bytes(server: Server) -> int:
    return 1024 * int(
        re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.info['pid']}/status").read_text())[0]
    )


def answer_ms(server: Server) -> float:
    time.sleep(0.01)
    started = time.perf_counter()
    assert server.call("device list").status == 200
    return (time.perf_counter() - started) * 1000


def measure(server: Server, folder: Path, *words: str) -> None:
    idle = statistics.median(answer_ms(server) for _ in range(100))
    peak, started, busy = peak_bytes(server), time.perf_counter(), []
    far_away = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
    with ThreadPoolExecutor() as threads:
        running = threads.submit(server.cli, *words, env=far_away, cwd=folder)
        while not running.done():
            busy.append(answer_ms(server))
    assert running.result().returncode == 0, running.result().stdout
    print(
        f"{' '.join(words[:2])}: {time.perf_counter() - started:.1f} s; "
        f"peak memory grew by {(peak_bytes(server) - peak) / SIZE:.0%} of the file; "
        f"`device list` took {statistics.median(busy) / idle:.1f}x its idle {idle:.1f} ms, "
        f"and {max(busy):.0f} ms at worst"
    )


def main() -> None:
    print_machine()
    with running_rig() as rig:
        folder = rig.server.home.parent
        (folder / "large.apk").write_bytes(apk(entries={"assets/large": os.urandom(SIZE)}))
        measure(rig.server, folder, "app", "install", "large.apk")
        measure(rig.server, folder, "file", "pull", f"{rig.phone.android.packages[NOTES].directory}/base.apk")
        assert (folder / "base.apk").read_bytes() == (folder / "large.apk").read_bytes()
