"""Times the debugger beside jdb, on a HotSpot JVM behind the virtual phone and a real adb server.

It says nothing of a device's speed.
"""

import argparse
import io
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from benchmarks.shared import print_machine, resident_mib, running_rig
from devices.debugger.source.mapping import Mapping
from devices.virtual.jvm import Jvms
from tests.sessions_app.debugger import jdb as jdb_support
from tests.sessions_app.debugger import programs

SHOP, MAIN_CLASS = "dev.agentweb.shop", "com.example.shop.Shop"
GOAL = 3.0
RATE = 200
# A program that falls this far behind its own pace is being held up.
MOST_DELAY = 1.05
MOST_GROWTH_MIB = 5.0


class Bench:
    def __init__(self, cleanup: ExitStack) -> None:
        rig = cleanup.enter_context(running_rig())
        self.adb, self.phone, self.serial, self.server = rig.adb, rig.phone, rig.serial, rig.server
        self.jvms = cleanup.enter_context(Jvms(self.phone.android, {SHOP: programs.java()}))
        self.session = self.server.open_session(self.serial)
        self.samples_ms: defaultdict[str, list[float]] = defaultdict(list)

    def restart_app(self) -> None:
        self.session.do("app force-stop", package=SHOP)
        self.phone.launch(SHOP)
        self.click("nothing")
        self.jvms[SHOP].catches_up(60)

    def click(self, scene: str) -> None:
        self.jvms[SHOP].post(f"click {scene}")

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """The program is by then passing the line 500 times a second."""
        self.restart_app()
        self.click("count 1000000 500")
        started = time.perf_counter()
        yield
        self.samples_ms[name].append((time.perf_counter() - started) * 1000)

    def get(self, route: str) -> Any:
        return self.server.request("GET", f"/api/v1/debug/{route}")

    def first_hit_by_rest(self, line: int) -> None:
        with self.timing("agentweb, REST"):
            self.session.do("debug attach", package=SHOP)
            self.session.do("debug break set", class_pattern=MAIN_CLASS, line=line)
            assert self.get("events?wait=true")["events"][0]["location"] == f"{MAIN_CLASS}:{line}"
        self.session.do("debug detach")

    def first_hit_by_cli(self, line: int) -> None:
        with self.timing("agentweb, three CLI calls"):
            self.server.cli("debug", "attach", "--package", SHOP, check=True)
            self.server.cli("debug", "break", "set", MAIN_CLASS, str(line), check=True)
            assert f"1 at {MAIN_CLASS}:{line}" in self.server.cli("debug", "events", "--wait").stdout
        self.session.do("debug detach")

    def first_hit_by_batch(self, line: int) -> None:
        commands = [
            f"debug attach --package {SHOP}",
            f"debug break set {MAIN_CLASS} {line}",
            "debug events --wait",
        ]
        with self.timing("agentweb, one `batch` from the CLI"):
            assert f"by breakpoint 1 at {MAIN_CLASS}:{line}" in self.server.cli("batch", *commands).stdout
        self.session.do("debug detach")

    def first_hit_by_jdb(self, line: int, *, through_adb: bool) -> None:
        """It is given the pid, and its forward is made without starting a program."""
        with ExitStack() as cleanup, self.timing("jdb" if through_adb else "jdb, without adb in between"):
            process = self.phone.android.processes.named(SHOP)
            assert process
            device = self.adb.client.device(self.serial)
            port = device.forward_port(f"jdwp:{process.pid}") if through_adb else self.jvms[SHOP].take_port()
            jdb = cleanup.enter_context(jdb_support.Jdb(port))
            jdb.until("> $")
            jdb.run(f"stop at {MAIN_CLASS}:{line}", until=f"line={line} ")

    def count(self, rounds: int, rate: int) -> float:
        """The seconds that the program says it took."""
        self.click(f"count {rounds} {rate}")
        self.jvms[SHOP].catches_up(3600)
        return int(self.jvms[SHOP].printed[-1].rpartition(" ")[2]) / 1000

    def logpoint(self, seconds: int) -> bool:
        self.restart_app()
        self.session.do("debug attach", package=SHOP)
        at = programs.line("Shop.java", "count")
        self.session.do(
            "debug break set", class_pattern=MAIN_CLASS, line=at, log_message="{round} is {label}"
        )
        # This also fills the buffers, after which memory has no reason to grow.
        flat_out = 3000 / self.count(3000, 0)
        before_mib = resident_mib(self.server)
        took_s = self.count(RATE * seconds, RATE)
        growth_mib = resident_mib(self.server) - before_mib
        [last] = self.get("logpoint_hits?limit=1")["hits"]
        lost = 3000 + RATE * seconds - last["hit_count"]
        print(f"\nA logpoint with a number and a string. Flat out: {flat_out:.0f} hits a second.")
        print(f"At {RATE} a second, {seconds} s of work took {took_s:.2f} s, and {lost} hits were lost.")
        print(f"The server had {before_mib:.0f} MiB, and grew by {growth_mib:.1f} MiB.")
        return not lost and took_s <= seconds * MOST_DELAY and growth_mib <= MOST_GROWTH_MIB


def large_mapping(mib: int) -> None:
    members = "".join(f"    {n}:{n}:void com.example.Util.inlined(int):{n}:{n} -> a\n" for n in range(1, 40))
    block = "com.example.feature.Class{0} -> a.b{0}:\n" + members
    text = "".join(map(block.format, range((mib << 20) // len(block)))).encode()
    started = time.perf_counter()
    mapping = Mapping(io.BytesIO(text))
    loaded = time.perf_counter()
    mapping.classes_holding(7, lambda name: name.endswith("Class777"), "Class777")
    print(f"\nA made-up {mib} MiB mapping ({mapping.class_count} classes) loads in {loaded - started:.1f} s.")
    print(f"Finding a breakpoint's line in it takes {(time.perf_counter() - loaded) * 1000:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=30, help="How long the logpoint runs.")
    options = parser.parse_args()
    line = programs.line("Shop.java", "count")
    print_machine()
    with ExitStack() as cleanup:
        bench = Bench(cleanup)
        for _ in range(1 + options.rounds):
            bench.first_hit_by_rest(line)
            bench.first_hit_by_batch(line)
            bench.first_hit_by_cli(line)
            bench.first_hit_by_jdb(line, through_adb=True)
            bench.first_hit_by_jdb(line, through_adb=False)
        medians = {name: statistics.median(samples[1:]) for name, samples in bench.samples_ms.items()}
        print(f"From attach to the first hit, on a fresh JVM. Median of {options.rounds} rounds.\n")
        print("| | ms | Times faster than jdb |\n|---|---|---|")
        for name, median in medians.items():
            print(f"| {name} | {median:.0f} | {medians['jdb'] / median:.1f} |")
        keeps_up = bench.logpoint(options.seconds)
    large_mapping(100)
    if medians["jdb"] / medians["agentweb, REST"] < GOAL or not keeps_up:
        sys.exit(
            f"\nBelow a goal: {GOAL:g} times faster over REST, and {RATE} hits a second in bounded memory."
        )
