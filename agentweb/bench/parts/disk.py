"""How much the home folder grows for a step, with a new screen at each snapshot."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from agentweb.bench import admission
from agentweb.bench.parts.footprint import feed, loop
from agentweb.bench.referee import Referee
from agentweb.bench.rig import Rig

STEPS = 1000
STEP = "A step"
TRACED_STEP = "A traced step"
ARCHIVED_STEP = "A traced step, with its share of the archive"


def run(rig: Rig) -> None:
    device, rounds = rig.device(), -(-rig.amount(rig.plan.commands, STEPS, short=200) // 2)
    daemon = rig.start(rig.ours(device), device)
    referee, failures = Referee(device, feed(), daemon), rig.failures(feed())
    referee.open()
    loop(referee, failures, 1)
    before = _kb_in(daemon.home)
    loop(referee, failures, rounds)
    rig.result.add_figure(STEP, (_kb_in(daemon.home) - before) / (2 * rounds), "KB")

    before = _kb_in(daemon.home)
    admission.setup_succeeded(daemon.post("/trace/start"))
    loop(referee, failures, rounds)
    rig.result.add_figure(TRACED_STEP, (_kb_in(daemon.home) - before) / (2 * rounds), "KB")
    admission.setup_succeeded(daemon.post("/trace/stop"))
    rig.result.add_figure(ARCHIVED_STEP, (_kb_in(daemon.home) - before) / (2 * rounds), "KB")
    referee.admit(failures)
    rig.result.notes.append(f"Each screen had {len(referee.truth.elements)} nodes.")


def _kb_in(folder: Path) -> float:
    """Counts whole blocks, in thousands of bytes."""
    # SQLite's log grows to a few MB however many steps there are, so it is first moved into the database.
    with closing(sqlite3.connect(folder / "agentweb.sqlite3", timeout=20)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    blocks = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            blocks += path.lstat().st_blocks
    return blocks * 512 / 1000
