"""Counts early settles, wrong taps and false verdicts on timed virtual phones."""

import argparse
import tempfile

from tests.support.adb import AdbServer
from tests.support.server import AGENTWEB, Server
from tests.support.timings import FAULTS, GAVE_UP, RIGHT, run_trials


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="How many seeds.")
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--phones", type=int, default=12, help="How many run at once.")
    parser.add_argument("--dump-ms", type=int, default=0, help="How long a dump takes. Default: 25 to 120.")
    parser.add_argument("--program", default=AGENTWEB, help="The `agentweb` to try, such as an older one.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, AdbServer() as adb:
        server = Server(home, adb.env)
        server.program = args.program
        try:
            seeds = range(args.first, args.first + args.count)
            counts, misses = run_trials(adb, server.start(), seeds, args.phones, args.dump_ms)
        finally:
            server.stop()
    print(*misses, sep="\n")
    for ending in (RIGHT, *FAULTS, GAVE_UP):
        print(f"{counts[ending]:6}  {ending}")
    return int(bool(misses))
