"""The server's memory and CPU use, when idle and over a long run of commands."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from agentweb.bench import admission
from agentweb.bench.daemons import Daemon
from agentweb.bench.phones import Device
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell
from agentweb.bench.rig import Rig
from agentweb.bench.screens import FIXTURE_APP, Screen
from agentweb.bench.tools import ServerTool

IDLE_SECONDS = 30
SOAK_SCREENS = 20_000
IDLE_CPU = "CPU at rest"
IDLE_MEMORY = "Memory at rest"
MEMORY = "Memory"
CPU_TIME = "CPU time a screen"
THREADS = "Threads"
OPEN_FILES = "Open files"
_WARM_UP_ROUNDS = 10
_STRETCHES = 10
_SCREENS_A_TAP = 10
# With one, the server and the phone would each wait half of the time.
_SOAK_PHONES = 2


def feed(seed: int = 0) -> Screen:
    """As large as a real screen, with new words after each tap."""
    return Screen("feed", FIXTURE_APP, ".FeedActivity", "stories", "counter", f"bench://feed/{seed}")


def memory_mb(daemon: Daemon) -> float:
    """Resident memory, in millions of bytes."""
    return process_of(daemon).memory_info().rss / 1e6


def process_of(daemon: Daemon) -> psutil.Process:
    admission.server_is_the_one_started(daemon)
    assert daemon.process
    return daemon.process


def cpu_s(daemon: Daemon) -> float:
    times = process_of(daemon).cpu_times()
    return times.user + times.system


def second_session(daemon: Daemon, device: Device) -> Daemon:
    """Opens another session and connection on the same server."""
    caller = daemon.another_caller()
    admission.setup_succeeded(caller.open_session(device.serial))
    return caller


def loop(referee: Referee, failures: Cell, rounds: int) -> None:
    """Each round is a snapshot of a new screen, and a tap by ref. Only samples that fail are kept."""
    tool, kept = ServerTool(referee.daemons[0]), failures.model_copy(update={"samples": []})
    referee.daemons[0].reconnect()
    try:
        for _ in range(rounds):
            seen = referee.snapshot(kept, tool.snapshot)
            if referee.screen.target:
                referee.tap_on(kept, seen, tool.tap)
    finally:
        failures.samples.extend(kept.failed())


def _page_through(referee: Referee, failures: Cell, screens: int) -> None:
    """A snapshot of each screen. One in ten is left by a tap by ref, and the others by the phone itself."""
    tool, counter = ServerTool(referee.daemons[0]), referee.look().find(referee.screen.target)
    assert counter
    taps = int(counter.text.removeprefix("Taps: "))
    for number in range(screens):
        if number % _SCREENS_A_TAP == 0:
            referee.look()
            loop(referee, failures, 1)
            continue
        reading = tool.snapshot()
        if not (reading.tree and reading.tree.find(f"Taps: {taps + number}")):
            reading.sample.fail("stale_generation", "It does not show the latest tap.")
            failures.samples.append(reading.sample)
        referee.device.wire.call("click", *counter.center)


def idle(rig: Rig) -> None:
    device, screen = rig.device(), rig.plan.usual_screen
    seconds = rig.amount(rig.plan.seconds, IDLE_SECONDS, short=10)
    daemon = rig.start(rig.ours(device), device)
    referee, failures = Referee(device, screen, daemon), rig.failures(screen)
    referee.open()
    loop(referee, failures, _WARM_UP_ROUNDS)
    process = process_of(daemon)
    began, before = time.monotonic(), sum(process.cpu_times()[:2])
    time.sleep(seconds)
    share = (sum(process.cpu_times()[:2]) - before) / (time.monotonic() - began)
    memory = memory_mb(daemon)
    referee.restart_automation()
    referee.admit(failures)
    rig.result.notes.append(f"It rested for {seconds} s, with a session open that had been used.")
    rig.result.add_figure(IDLE_CPU, 100 * share, "% of a core")
    rig.result.add_figure(IDLE_MEMORY, memory, "MB")


def soak(rig: Rig) -> None:
    devices = rig.virtual_phones(_SOAK_PHONES)
    screens = -(-rig.amount(rig.plan.commands, SOAK_SCREENS, short=1500) // (len(devices) * _STRETCHES))
    daemon = rig.start(rig.ours(devices[0]), devices[0])
    callers = [daemon, *(second_session(daemon, device) for device in devices[1:])]
    referees = [Referee(device, feed(at), callers[at]) for at, device in enumerate(devices)]
    failures = rig.failures(feed())
    memory, cpu, threads, files = (
        rig.result.add_series(name, unit, "screens")
        for name, unit in ((MEMORY, "MB"), (CPU_TIME, "ms"), (THREADS, ""), (OPEN_FILES, ""))
    )
    for referee in referees:
        referee.open()
    with ThreadPoolExecutor() as threads_of_callers:
        for stretch in range(1, _STRETCHES + 1):
            before, done = cpu_s(daemon), stretch * screens * len(devices)
            list(threads_of_callers.map(partial(_page_through, failures=failures, screens=screens), referees))
            cpu.add(done, (cpu_s(daemon) - before) * 1000 / (screens * len(devices)))
            memory.add(done, memory_mb(daemon))
            threads.add(done, process_of(daemon).num_threads())
            files.add(done, process_of(daemon).num_fds())
    for referee in referees:
        referee.admit()
    failures.admitted = True
