"""Replays the recorded journeys through real adb: snapshot, act by ref, check. It exits 1 on a wrong result.

docs/performance.md gives the method.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.shared import running_rig
from tests.support.needs import CAPTURES
from tests.support.recordings import Outcome, Replay, read_journeys


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=CAPTURES / "recordings", help="has actions.jsonl")
    parser.add_argument("names", nargs="*", help="the start of a journey's name, such as spotify")
    options = parser.parse_args()
    if not (options.folder / "actions.jsonl").is_file():
        parser.error(f"There are no recordings in {options.folder}.")
    journeys = read_journeys(options.folder)
    names = [name for name in journeys if name.startswith(tuple(options.names) or "")]
    outcomes: list[Outcome] = []
    whole = 0
    with running_rig() as rig:
        for name in names:
            session = rig.server.open_session(rig.serial)
            played = Replay(options.folder, session, rig.phone, rig.server.home.parent).journey(
                journeys[name]
            )
            session.do("session stop")
            misses = [outcome for outcome in played if outcome.result != "right"]
            for miss in misses:
                print(f"{miss.result}: {miss.what} on {Path(miss.file).name}: {miss.detail}", flush=True)
            outcomes += played
            whole += bool(played) and not misses
    print(f"\n{whole} of {len(names)} journeys were right throughout.")
    for (what, result), count in sorted(Counter((each.what, each.result) for each in outcomes).items()):
        print(f"  {count:4} {what}: {result}")
    return any(outcome.result == "wrong" for outcome in outcomes)
