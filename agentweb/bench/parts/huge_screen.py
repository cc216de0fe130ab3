"""Whether the server gives its memory back after a screen that is nearly too large to read."""

import time
from dataclasses import replace

from agentweb.bench.parts.footprint import feed, loop, memory_mb
from agentweb.bench.referee import Referee
from agentweb.bench.rig import Rig
from agentweb.bench.screens import FIXTURES
from agentweb.bench.tools import ServerTool

SECONDS = 60
HELD = "Memory on the huge screen"
AFTER_SMALL = "Memory after a minute of small screens"
AFTER_REST = "Memory after a minute of rest"
# Three views to a cell make 49,000 nodes.
_HUGE = replace(FIXTURES["stress"], name="huge", link="bench://cells/16333")


def run(rig: Rig) -> None:
    device, seconds = rig.device(), rig.amount(rig.plan.seconds, SECONDS, short=30)
    daemon = rig.start(rig.ours(device), device)
    small, huge = Referee(device, feed(), daemon), Referee(device, _HUGE, daemon)
    failures = rig.failures(small.screen)
    snapshots, taps = (rig.cell(name, _HUGE, 2, "kept client") for name in ("Snapshot", "Tap"))
    tool, held = ServerTool(daemon), 0.0
    small.open()
    loop(small, failures, 10)
    for figure in (AFTER_REST, AFTER_SMALL):
        huge.open()
        daemon.reconnect()
        huge.tap_on(taps, huge.snapshot(snapshots, tool.snapshot), tool.tap)
        held, until = max(held, memory_mb(daemon)), time.monotonic() + seconds
        if figure == AFTER_SMALL:
            small.open()
        while (left := until - time.monotonic()) > 0:
            if figure == AFTER_SMALL:
                loop(small, failures, 1)
            time.sleep(min(left, 2))
        rig.result.add_figure(figure, memory_mb(daemon), "MB")
    small.admit(failures, snapshots, taps)
    rig.result.add_figure(HELD, held, "MB")
    rig.result.notes.append(f"The huge screen had {len(huge.truth.elements):,} nodes.")
