"""Measures the mirror on the animating virtual phone, in the system's Chromium."""

import argparse
import multiprocessing
import os
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.shared import p95, print_machine, resident_mib, running_browser, running_rig
from tests.conftest import Rig
from tests.sessions_app.mirror.support import (
    SHOP,
    Player,
    Socket,
    device_id,
    frames_behind,
    number_in,
    scrcpy_jar,
)
from tests.support.server import Server, Session, eventually

ANIMATION_FPS = 60
CLICKS = 40
VIEWERS = 20

Watching = Callable[[Browser, Rig, str], AbstractContextManager[Player | Page]]

COUNT_PICTURES = """(seconds) => new Promise((done) => {
  const numbers = new Set();
  const note = () => numbers.add(animationNumber());
  mirror.addEventListener("frame", note);
  setTimeout(() => {
    mirror.removeEventListener("frame", note);
    done(numbers.size / seconds);
  }, seconds * 1000);
})"""
COUNT_PAINTS = """() => {
  const context = document.querySelector("canvas").getContext("2d"), began = performance.now();
  const draw = context.drawImage.bind(context);
  let paints = 0;
  context.drawImage = (...picture) => (paints++, draw(...picture));
  window.paintsPerSecond = () => (1000 * paints) / (performance.now() - began);
}"""
# From the browser's own time of the release, which is when Android clicks, to the paint that shows it.
TIME_NEXT_CLICK = """(point) => {
  const [[before]] = colorsAt([point]);
  let releasedAt;
  addEventListener("pointerup", (event) => (releasedAt = event.timeStamp), { once: true, capture: true });
  window.clickMs = new Promise((done) => mirror.addEventListener("frame", function look() {
    if (Math.abs(colorsAt([point])[0][0] - before) < 40) return;
    mirror.removeEventListener("frame", look);
    done(performance.now() - releasedAt);
  }));
}"""


def with_scrcpy(server: Server) -> None:
    jar = server.home.with_name("scrcpy-server")
    jar.write_bytes(scrcpy_jar())
    server.env["SCRCPY_SERVER_PATH"] = str(jar)


@contextmanager
def blank_page(browser: Browser, rig: Rig, path: str) -> Iterator[Page]:
    context = browser.new_context(base_url=rig.server.url, viewport={"width": 1280, "height": 800})
    context.request.get(f"/?token={rig.server.token}", max_redirects=0)
    if path == "jpeg":
        context.add_init_script("delete window.VideoDecoder")
    try:
        yield context.new_page()
    finally:
        context.close()


@contextmanager
def playing(browser: Browser, rig: Rig, path: str) -> Iterator[Player]:
    with blank_page(browser, rig, path) as page:
        player = Player(page, device_id(rig))
        player.wait_for("status", state="live", path=path)
        yield player


@contextmanager
def on_the_dashboard(browser: Browser, rig: Rig, path: str) -> Iterator[Page]:
    """The whole page, whose inspector and timeline have a cost too."""
    with blank_page(browser, rig, path) as page:
        page.goto(f"/devices/{device_id(rig)}/")
        page.get_by_text("Live · H.264" if path == "h264" else "Live · JPEG").wait_for()
        yield page


def spread(samples: list[float]) -> str:
    return f"median {statistics.median(samples):.1f} ms, p95 {p95(samples):.1f} ms"


def frame_rate(browser: Browser, rig: Rig, path: str, _stall_s: float) -> str:
    with playing(browser, rig, path) as player:
        time.sleep(1)
        return f"{player.page.evaluate(COUNT_PICTURES, 10):.1f} different pictures a second"


def click_latency(browser: Browser, rig: Rig, path: str, _stall_s: float) -> str:
    rig.phone.launch("com.android.settings")
    switch = rig.phone.elements("wifi_switch")[0].bounds
    on_its_track = [switch.right - 80, switch.center[1] - 26]
    pauses = random.Random(1)
    results = []
    with playing(browser, rig, path) as player:
        for label, fps, pause_s, clicks in (("animating", ANIMATION_FPS, 0.1, CLICKS), ("still", 0, 1.3, 12)):
            rig.phone.faults.animation_fps = fps
            samples = []
            for _ in range(clicks):
                time.sleep(pause_s + pauses.random() / 10)
                player.page.evaluate(TIME_NEXT_CLICK, on_its_track)
                player.click(*switch.center, delay=60)
                samples.append(player.page.wait_for_function("() => clickMs").json_value())
            results.append(f"{label}: {spread(samples)}")
    return "; ".join(results)


def time_snapshots(session: Session, count: int) -> list[float]:
    samples = []
    for index in range(count):
        # Irregular, so that the calls do not fall into step with the frames.
        time.sleep(0.03 + index * 0.007 % 0.04)
        began = time.perf_counter()
        session.do("ui snapshot")
        samples.append((time.perf_counter() - began) * 1000)
    return samples


def _time_snapshots_elsewhere(home: Path, session_id: str) -> list[float]:
    return time_snapshots(Session(Server(home, {}), session_id), 40)


def agent_slowdown(watching: Watching, browser: Browser, rig: Rig, path: str, _stall_s: float) -> str:
    """The agent has its own process, or it would wait for the virtual phone's interpreter lock."""
    session = rig.server.open_session(rig.serial)
    alone, mirrored, rates = [], [], []
    with multiprocessing.get_context("spawn").Pool(1) as agent:
        for _ in range(4):
            alone += agent.apply(_time_snapshots_elsewhere, (rig.server.home, session.id))
            with watching(browser, rig, path) as watched:
                page = watched.page if isinstance(watched, Player) else watched
                time.sleep(1)
                page.evaluate(COUNT_PAINTS)
                mirrored += agent.apply(_time_snapshots_elsewhere, (rig.server.home, session.id))
                rates.append(page.evaluate("paintsPerSecond()"))
            time.sleep(2)
    rig.server.close_sessions()
    ratio = statistics.median(mirrored) / statistics.median(alone)
    return (
        f"{ratio:.2f}x (alone: {spread(alone)}; mirrored: {spread(mirrored)}), "
        f"at {statistics.mean(rates):.1f} paints a second"
    )


def _keep_watching(home: Path, device: int, path: str, count: int, stop: Event) -> None:
    def watch() -> None:
        with Socket(Server(home, {}), device, h264=path == "h264") as socket:
            while not stop.is_set():
                socket.receive()

    viewers = [threading.Thread(target=watch) for _ in range(count)]
    for viewer in viewers:
        viewer.start()
    for viewer in viewers:
        viewer.join()


def crowd(browser: Browser, rig: Rig, path: str, stall_s: float) -> str:
    """One viewer is Chromium, one stalls, and the rest are websockets that only acknowledge."""
    processes, device = multiprocessing.get_context("spawn"), device_id(rig)
    stop = processes.Event()
    others = processes.Process(target=_keep_watching, args=(rig.server.home, device, path, VIEWERS - 2, stop))
    with ExitStack() as cleanup:
        player = cleanup.enter_context(playing(browser, rig, path))
        others.start()
        cleanup.callback(others.join)
        cleanup.callback(stop.set)
        # It answers pings, or the server would hang up on it, which would make the test easier.
        stalled = cleanup.enter_context(Socket(rig.server, device, h264=path == "h264", max_queue=None))
        time.sleep(5)
        rate_before = player.page.evaluate(COUNT_PICTURES, 3)
        memory, rates = [resident_mib(rig.server)], []
        for _ in range(6):
            rates.append(player.page.evaluate(COUNT_PICTURES, stall_s / 6))
            memory.append(resident_mib(rig.server))
        behind_ms = frames_behind(player.animation_number(), ANIMATION_FPS) * 1000 / ANIMATION_FPS
        stalled.wait_for("frames", number=2)
        resumed = stalled.wait_for("frames", number=3)
        age_ms = frames_behind(number_in(resumed), ANIMATION_FPS, resumed["now"]) * 1000 / ANIMATION_FPS
    return (
        f"memory {memory[0]:.1f} MiB, then at most {max(memory):.1f} MiB over {stall_s:.0f} s; Chromium "
        f"{rate_before:.1f}, then {statistics.mean(rates):.1f} pictures a second, {behind_ms:.0f} ms behind; "
        f"the stalled viewer's first new picture was {age_ms:.0f} ms old"
    )


MEASURES: dict[str, Callable[[Browser, Rig, str, float], str]] = {
    "rate": frame_rate,
    "click": click_latency,
    "agent": partial(agent_slowdown, playing),
    "page": partial(agent_slowdown, on_the_dashboard),
    "crowd": crowd,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MEASURES, action="append", help="may be repeated")
    parser.add_argument("--path", choices=["h264", "jpeg"], action="append")
    parser.add_argument("--stall", type=float, default=60, metavar="SECONDS")
    options = parser.parse_args()
    print_machine()
    with running_rig(with_scrcpy) as rig, running_browser() as browser:
        for name in options.only or MEASURES:
            for path in options.path or ["h264", "jpeg"]:
                rig.phone.reset()
                rig.phone.launch(SHOP, ".CatalogActivity")
                rig.phone.faults.animation_fps = ANIMATION_FPS
                result = MEASURES[name](browser, rig, path, options.stall)
                print(f"{name} {path}: {result} [load {os.getloadavg()[0]:.1f}]", flush=True)
                eventually(lambda: not (rig.phone.scrcpy_servers or rig.phone.automation_running))
