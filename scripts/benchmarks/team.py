"""A team's server under load, and under random kills. It exits 1 if a promise is broken."""

import argparse
import http.client
import json
import multiprocessing
import random
import signal
import statistics
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import psutil

from benchmarks.shared import p95
from devices.virtual import VirtualPhone
from tests.sessions_app.mirror.support import Socket
from tests.support.scenes import button, label, screen
from tests.support.server import Server, eventually
from tests.support.services import Postgres, Redis
from tests.support.team import Team, Worker

BUTTONS, COLUMNS, CELL = 40, 4, (270, 200)
PHONES, AGENTS, VIEWERS, WATCHED = 50, 20, 20, 10
THINK_S = 1.0
WINDOWS = 10
SCREENS_AHEAD = 20
KILL_DEADLINE_S = 3.0
MOST_SLOWDOWN, MOST_GROWTH = 1.5, 1.05


def grid(title: str) -> str:
    cells = ((n, n % COLUMNS * CELL[0], 200 + n // COLUMNS * CELL[1]) for n in range(BUTTONS))
    buttons = (button(f"B{n}.", (x, y, x + CELL[0], y + CELL[1])) for n, x, y in cells)
    return str(screen(*buttons, label(title, (0, 100, 1080, 190))))


def run_phones(count: int, pipe: Connection) -> None:
    """In a process of its own, so that the phones and the agents do not wait for each other."""
    with ExitStack() as stack:
        phones = [stack.enter_context(VirtualPhone()) for _ in range(count)]
        shown_at = dict.fromkeys(phones, 0)

        def show_more(phone: VirtualPhone) -> None:
            """Each tap leads to a screen that nobody has seen, so it is parsed, stored and mirrored anew."""
            phone.show(*(grid(uuid.uuid4().hex) for _ in range(SCREENS_AHEAD)))

        for phone in phones:
            show_more(phone)
        pipe.send([phone.listen() for phone in phones])
        clicks: list[list[tuple[int, float]]] = [[] for _ in phones]
        while True:
            order = pipe.recv() if pipe.poll(2) else ("collect", 0, 0)
            for phone, seen in zip(phones, clicks, strict=True):
                # A phone remembers only its latest requests.
                since = seen[-1][1] if seen else 0.0
                new: list[Any] = [r for r in phone.requests if r.name == "click" and r.started > since]
                seen += [
                    ((r.params[1] - 200) // CELL[1] * COLUMNS + r.params[0] // CELL[0], r.started)
                    for r in new
                ]
                if len(seen) - shown_at[phone] > SCREENS_AHEAD * 3 // 4:
                    shown_at[phone] = len(seen)
                    show_more(phone)
            match order:
                case ("slow", index, seconds):
                    phones[index].faults.slow("*", before=seconds)
                case ("kill", index, _):
                    phones[index].kill_automation()
                case ("clicks", index, _):
                    pipe.send(clicks[index])
                case ("end", _, _):
                    return


@dataclass
class Tap:
    button: int
    sent_at: float
    ended_at: float
    deadline_at: float
    outcome: str
    diagnostic_id: str | None


@dataclass
class Phone:
    worker: Worker
    pipe: Connection
    index: int
    port: int
    session_id: str = ""
    taps: list[Tap] = field(default_factory=list)

    def order(self, what: str, value: float = 0) -> None:
        self.pipe.send((what, self.index, value))


class Agent:
    """It keeps its connection, and never repeats a command."""

    def __init__(self, web: Server) -> None:
        self._connection, self._token = web.connect(), web.token

    def call(self, route: str, deadline_s: float, **fields: object) -> dict[str, Any] | None:
        """None if the connection broke after the request was sent. It raises if there was none."""
        if self._connection.sock is None:
            self._connection.connect()
        headers = {"Authorization": f"Bearer {self._token}", "X-Timeout-Ms": str(int(deadline_s * 1000))}
        try:
            self._connection.request("POST", f"/api/v1/{route}", json.dumps(fields).encode(), headers)
            return dict(json.load(self._connection.getresponse()))
        except (OSError, http.client.HTTPException):
            self._connection.close()
            return None

    def tap(self, phone: Phone, deadline_s: float) -> Tap:
        number, sent_at = len(phone.taps) % BUTTONS, time.monotonic()
        reply = self.call("actions/tap", deadline_s, session_id=phone.session_id, ref=f"text:B{number}.")
        error = reply and reply.get("error")
        is_unknown = not reply or (error and error["context"].get("input_sent") is not False)
        outcome = "unknown" if is_unknown else "not sent" if error else "done"
        key = reply["diagnostic_id"] if reply and not error else None
        phone.taps.append(Tap(number, sent_at, time.monotonic(), sent_at + deadline_s, outcome, key))
        return phone.taps[-1]


@contextmanager
def rig(phone_count: int) -> Iterator[tuple[Team, list[Phone]]]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        services = stack.enter_context(Postgres(durable=True)), stack.enter_context(Redis())
        team = stack.enter_context(Team(folder, *services, {"AGENTWEB_WORKER_LAPSE_SECONDS": ""}))
        phones = []
        for name in ("north", "south"):
            worker = team.new_worker(name, with_phone=False)
            pipe, theirs = multiprocessing.Pipe()
            spawn = multiprocessing.get_context("spawn")
            spawn.Process(target=run_phones, args=[phone_count // 2, theirs], daemon=True).start()
            stack.callback(pipe.send, ("end", 0, 0))
            phones += [Phone(worker, pipe, index, port) for index, port in enumerate(pipe.recv())]
        serials = [phone.worker.adb.connect(phone.port) for phone in phones]
        team.start()
        eventually(
            lambda: team.query("SELECT count(*) FROM devices_device WHERE probed") == [(len(phones),)], 90
        )
        for phone, serial in zip(phones, serials, strict=True):
            phone.session_id = team.web.open_session(serial).id
        yield team, phones


def audit(team: Team, phones: list[Phone]) -> Counter[str]:
    """Holds each answer against the phone's own record and the database's."""
    found: Counter[str] = Counter(
        dict.fromkeys(["lost", "doubled", "late", "wrongly denied", "unrecorded"], 0)
    )
    recorded = {key for (key,) in team.query("SELECT diagnostic_id FROM traces_step")}
    for phone in phones:
        phone.order("clicks")
        received: dict[int, list[float]] = {}
        for number, at in phone.pipe.recv():
            sent = [i for i, tap in enumerate(phone.taps) if tap.button == number and tap.sent_at < at]
            received.setdefault(sent[-1] if sent else -1, []).append(at)
        found["doubled"] += len(received.get(-1, []))
        for index, tap in enumerate(phone.taps):
            times = received.get(index, [])
            found["lost"] += tap.outcome == "done" and not times
            found["doubled"] += len(times) > 1
            found["late"] += any(at > tap.deadline_at for at in times)
            found["wrongly denied"] += tap.outcome == "not sent" and bool(times)
            found["unrecorded"] += tap.outcome == "done" and tap.diagnostic_id not in recorded
    outcomes = Counter(tap.outcome for phone in phones for tap in phone.taps)
    print(f"  {outcomes.total()} taps: {listed(outcomes)}\n  Against the phones' records: {listed(found)}")
    return found


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def processes_of(team: Team) -> dict[str, psutil.Process]:
    named = {"web": team.web, **{worker.name: worker for worker in team.workers}}
    return {name: psutil.Process(each.process.pid) for name, each in named.items()}


def load(seconds: float) -> bool:
    """In every second window one phone hangs. The first two windows warm up."""
    print(f"{PHONES} phones on two workers, {AGENTS} agents, {VIEWERS} viewers, {seconds:.0f} s")
    with rig(PHONES) as (team, phones), ThreadPoolExecutor(AGENTS + VIEWERS) as threads:
        hanging, others = phones[0], phones[1:]
        window_s, began = seconds / WINDOWS, time.monotonic()
        timings: list[tuple[int, float]] = []
        failures: Counter[str] = Counter()
        frames = [0] * VIEWERS
        ending = threading.Event()

        def act(own: list[Phone], seed: int) -> None:
            agent, pauses = Agent(team.web), random.Random(seed)
            while not ending.wait(pauses.uniform(0, 2 * THINK_S)):
                phone, started = pauses.choice(own), time.monotonic()
                look = agent.call("ui/snapshot", 10, session_id=phone.session_id)
                tap = agent.tap(phone, 10)
                if phone is not hanging:
                    timings.append((int((started - began) / window_s), tap.ended_at - started))
                    failures["commands"] += (not look or "error" in look) + (tap.outcome != "done")

        def watch(index: int, device_id: int) -> None:
            with Socket(team.web, device_id, h264=False) as socket:
                while not ending.is_set():
                    with suppress(TimeoutError):
                        frames[index] += socket.receive(timeout=1)["type"] == "frames"

        ids = dict(team.query("SELECT id, device_id FROM sessions_app_session"))
        watched = [ids[phone.session_id] for phone in others[:: len(others) // WATCHED][:WATCHED]]
        running = [threads.submit(act, [hanging], 0)]
        running += [threads.submit(act, others[n :: AGENTS - 1], n + 1) for n in range(AGENTS - 1)]
        running += [threads.submit(watch, n, watched[n % WATCHED]) for n in range(VIEWERS)]
        processes, memory = processes_of(team), []
        try:
            for window in range(WINDOWS):
                hanging.order("slow", window_s * (window % 2))
                time.sleep(max(0, began + (window + 1) * window_s - time.monotonic()))
                memory.append({name: each.memory_info().rss >> 20 for name, each in processes.items()})
                cpu = {name: each.cpu_percent() for name, each in processes.items()}
                busy = psutil.cpu_percent()
        finally:
            ending.set()
        hanging.order("slow", 0)
        for each in running:
            each.result()
        well, hung = ([s * 1000 for w, s in timings if 2 <= w < WINDOWS and w % 2 == odd] for odd in (0, 1))
        print(f"  Snapshot and tap: median {statistics.median(well):.0f} ms, p95 {p95(well):.0f} ms")
        print(f"  With one phone hung: p95 {p95(hung):.0f} ms, {p95(hung) / p95(well):.2f}x")
        print(f"  Failed on healthy phones: {failures.total()}. Fewest pictures for a viewer: {min(frames)}")
        for name in processes:
            print(f"  {name}: {cpu[name]:.0f}% of a core; MB by window: {[each[name] for each in memory]}")
        print(f"  The whole machine was {busy:.0f}% busy")
        # The hung phone takes its time over a tap that it got in time, so only the others can show lateness.
        is_sound = not audit(team, others).total() and not failures.total() and min(frames) > 0
        growth = max(memory[-1][name] / memory[WINDOWS // 2 - 1][name] for name in processes)
        print(f"  Memory in the second half: at most {growth:.2f}x")
        is_sound = is_sound and p95(hung) <= MOST_SLOWDOWN * p95(well) and growth <= MOST_GROWTH
        flat_out(team, others)
        return is_sound


def flat_out(team: Team, phones: list[Phone]) -> None:
    def act(phone: Phone) -> int:
        agent, count = Agent(team.web), 0
        while time.monotonic() < until:
            look = agent.call("ui/snapshot", 30, session_id=phone.session_id)
            count += bool(look and "error" not in look) + (agent.tap(phone, 30).outcome == "done")
        return count

    def cpu_ms() -> list[float]:
        web, *workers = (sum(each.cpu_times()[:2]) * 1000 for each in processes_of(team).values())
        return [web, sum(workers)]

    time.sleep(3)
    before, until = cpu_ms(), time.monotonic() + 10
    with ThreadPoolExecutor(AGENTS) as threads:
        count = sum(threads.map(act, phones[::2][:AGENTS]))
    web, worker = ((after - earlier) / count for earlier, after in zip(before, cpu_ms(), strict=True))
    print(f"  Flat out: {count / 10:.0f} commands/s; CPU each: web {web:.1f} ms, worker {worker:.1f} ms")


def faults_of(team: Team, phones: list[Phone], chance: random.Random) -> dict[str, Callable[[], object]]:
    def kill_worker() -> None:
        worker = chance.choice(team.workers)
        worker.stop(signal.SIGKILL)
        worker.start()

    def kill_web() -> None:
        team.web.stop(signal.SIGKILL)
        team.web.start(port=team.port)

    def restart(service: Any) -> None:
        service.stop()
        time.sleep(chance.uniform(0, 1))
        service.start()

    def kill_adb() -> None:
        worker = chance.choice(team.workers)
        worker.adb.restart()
        for phone in phones:
            if phone.worker is worker:
                worker.adb.connect(phone.port)

    return {
        "worker": kill_worker,
        "web": kill_web,
        "Redis": partial(restart, team.redis),
        "Postgres": partial(restart, team.postgres),
        "adb": kill_adb,
        "automation": lambda: chance.choice(phones).order("kill"),
    }


def kills(taps: int, seed: int) -> bool:
    print(f"{taps} taps on 10 phones under random kills, seed {seed}")
    chance, killed = random.Random(seed), Counter[str]()
    with rig(10) as (team, phones), ThreadPoolExecutor(len(phones)) as threads:

        def act(phone: Phone, agent: Agent) -> None:
            pauses = random.Random(phone.index)
            while len(phone.taps) < taps // len(phones):
                time.sleep(pauses.uniform(0, 0.6))
                with suppress(ConnectionRefusedError):
                    agent.tap(phone, KILL_DEADLINE_S)

        for phone in phones:
            # So that a kill often comes while a tap is under way.
            phone.order("slow", 0.05)
        running = [threads.submit(act, phone, Agent(team.web)) for phone in phones]
        faults = faults_of(team, phones, chance)
        while not all(each.done() for each in running):
            time.sleep(chance.uniform(0.5, 2.5))
            name = chance.choice(["worker", *faults])
            faults[name]()
            killed[name] += 1
        for each in running:
            each.result()
        agent = Agent(team.web)

        def taps_again(phone: Phone) -> bool:
            time.sleep(0.2)
            return agent.tap(phone, KILL_DEADLINE_S).outcome == "done"

        for phone in phones:
            eventually(partial(taps_again, phone))
        time.sleep(KILL_DEADLINE_S)
        overdue_s = max(tap.ended_at - tap.deadline_at for phone in phones for tap in phone.taps)
        print(f"  {killed.total()} kills: {listed(killed)}. Every phone came back by itself")
        print(f"  The slowest answer came {overdue_s:+.2f} s from its deadline")
        return not audit(team, phones).total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["load", "kills"])
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--taps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    parts = {"load": partial(load, options.seconds), "kills": partial(kills, options.taps, options.seed)}
    return 0 if all([part() for name, part in parts.items() if options.only in (None, name)]) else 1  # noqa: C419
