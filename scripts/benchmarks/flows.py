"""Measures a traced flow of 50 steps on the instant virtual phone."""

import statistics
import time

import psutil

from benchmarks.shared import print_machine, running_rig
from tests.support.scenes import SHOP

RUNS = 9
STEPS = 50
TARGET_MS = 25

# Eight of these ten send input, and each of those has its two pictures.
ROUND = """\
tap text:Add right-of:text:"Ocean Lamp"
tap desc:Cart
wait exists id:name text:"Ocean Lamp"
tap id:increase
tap id:checkout
set-text id:full_name "Shopper {number}"
hide-keyboard
back
back
wait text Products
"""
SCRIPT = "".join(ROUND.format(number=number) for number in range(STEPS // ROUND.count("\n")))


def main() -> int:
    print_machine()
    with running_rig() as rig:
        session, server = rig.server.open_session(rig.serial), psutil.Process(rig.server.info["pid"])

        def clocks() -> tuple[float, float, float]:
            return time.monotonic(), sum(server.cpu_times()[:2]), time.process_time()

        samples = []
        for _ in range(1 + RUNS):
            session.do("app reset", package=SHOP)
            rig.phone.launch(SHOP, ".CatalogActivity")
            began = clocks()
            ran = session.do("task script run", script=SCRIPT)
            samples.append([(end - start) * 1000 / STEPS for start, end in zip(began, clocks(), strict=True)])
            assert (ran["verdict"], ran["step_count"]) == ("passed", STEPS)
    wall, host, device = (statistics.median(column) for column in zip(*samples[1:], strict=True))
    beyond = statistics.median(each[0] - each[2] for each in samples[1:])
    print(f"Per step, median of {RUNS} runs of {STEPS} steps, with the trace's start and its archive:")
    print(f"  {host:5.1f} ms  the server's CPU time (target: at most {TARGET_MS})")
    print(f"  {device:5.1f} ms  the virtual phone's CPU time")
    print(f"  {wall:5.1f} ms  wall clock")
    print(f"  {beyond:5.1f} ms  wall clock less the phone's CPU time")
    return int(host > TARGET_MS)
