"""How much an agent reads: snapshots of real screens, and a whole journey.

The dumps, the earlier release and the journey's script are not in the package, so it runs the checkout's.
"""

import json
import subprocess
import sys
from typing import Any

from agentweb.bench import machine
from agentweb.bench.rig import Rig

SNAPSHOTS = {"screens": "Snapshots of real screens", "recordings": "Snapshots of the recordings"}
JOURNEY = "The counted journey"
LOST = "Texts and controls that they lose"


def run(rig: Rig) -> None:
    if read := _script(rig, "tokens"):
        for folder, name in SNAPSHOTS.items():
            rig.result.add_figure(name, 100 * read[folder]["bytes now"] / read[folder]["bytes before"], "%")
        rig.result.add_figure(LOST, sum(figures["lost"] for figures in read.values()), "")
    if rig.plan.short:
        rig.result.notes.append("A short run leaves out the journey.")
    elif walked := _script(rig, "journey"):
        rig.result.add_figure(JOURNEY, 100 * walked["ours"] / walked["theirs"], "%")


def _script(rig: Rig, name: str) -> Any:
    """Its figures, or None with a note that says why."""
    why = "It needs the checkout."
    if root := machine.checkout():
        command = [sys.executable, str(root / "scripts" / "bench"), name, "--json"]
        ran = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if ran.stdout:
            return json.loads(ran.stdout)
        why = ran.stderr.strip().rpartition("\n")[2]
    rig.result.notes.append(f"`scripts/bench {name}` did not run. {why}")
    return None
